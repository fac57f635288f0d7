// How the walk reads and judges one entry, for those who must come to the same result, as the watch does.
#pragma once

#include "walk/walker.h"

typedef struct {
    EntryFacts facts;
    uint64_t device;
    bool mounted; // something is mounted there, or would be on entering
} WalkEntry;

// Examines `name` in the folder `fd`, or `fd` itself if the name is empty, without following a link or triggering a
// mount. Returns 0 or an errno.
int walker_examine(int fd, const char *name, WalkEntry *entry);

// The same, and a network file system asks its server whatever it has cached.
int walker_examine_afresh(int fd, const char *name, WalkEntry *entry);

// For a shared root: examines the open file `fd` with its ACL, so that who may look inside is known of the very file
// that is read. `acl` gets the bytes of its RECORD_ACL, if it has one. Returns 0 or an errno.
int walker_examine_access(const WalkRules *rules, int fd, WalkEntry *entry, Buffer *acl);

// The same for a regular file that has been examined by its name. If that fails, its ACL stays unknown.
void walker_examine_file_access(const WalkRules *rules, int folder_fd, const char *name, WalkEntry *entry, Buffer *acl);

// The facts of an entry of which only the d_type of its listing is known.
EntryFacts walker_listed_facts(unsigned char listed_type, EntryType otherwise);

// Whether an errno means that the entry is no longer there.
bool walker_is_gone(int code);

// Whether the folder holds a valid CACHEDIR.TAG.
bool walker_has_cache_tag(int folder_fd);

// A store is a folder that holds this file and a snapshot. It is never entered.
#define WALK_STORE_LOCK "publish.lock"
#define WALK_REASON_STORE "a warpfind store"

bool walker_is_store(int folder_fd);

// Whether an entry of this name could make its folder one.
bool walker_is_sign_of_store(const char *name);

// Why else the open folder `fd`, which lies below the root, is not to be entered, or NULL.
const char *walker_reason_to_skip(const WalkRules *rules, const char *path, int fd, bool changes_device);

// The reason for a folder that is `mounted`.
#define WALK_REASON_MOUNTED "a mount point"
