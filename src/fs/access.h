// Who may read a file or enter a folder: reading that from the disk, and judging it as Linux does.
#pragma once

#include "fs/mounts.h"

enum { ACCESS_READ = 4, ACCESS_ENTER = 1 };

// Who asks.
typedef struct {
    uint32_t user;
    const uint32_t *groups; // ascending, with the primary one
    size_t group_count;
} Caller;

// What decides the access to one entry.
typedef struct {
    int64_t user; // each of the three may be VALUE_UNKNOWN
    int64_t group;
    int64_t mode;
    Text acl; // as access_read_acl() gives it. Without `data`, access cannot be worked out
} AccessRule;

// Whether the caller has one ACCESS_* right. Where that cannot be worked out, only the owner and root do.
bool access_allows(const AccessRule *rule, const Caller *caller, unsigned right);

// Whether a server or a daemon decides access in this mount, by rules that modes and POSIX ACLs do not show. Takes
// NULL.
bool access_is_opaque(const Mount *mount);

// Replaces the contents of `acl` with what the POSIX ACL of an open file adds to its mode, which is nothing for most.
// O_PATH will do. False if the file has an ACL of another kind, or if it cannot be read.
bool access_read_acl(int fd, Buffer *acl);

// The positive key of a RECORD_ACL. Whoever does not know the salt cannot make two ACLs with one key.
int64_t access_acl_key(Text acl, uint64_t salt);

// Appends the rules of the folders above an absolute, real path, as a RECORD_ABOVE holds them.
void access_append_above(Buffer *out, const MountTable *mounts, const char *path);

// Whether the caller may enter all of those. `above` has no data if they were not recorded.
bool access_allows_above(Text above, const Caller *caller);
