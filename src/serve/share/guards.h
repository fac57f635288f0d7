// What decides how a snapshot looks to each caller, gathered in one pass so that no caller needs another.
#pragma once

#include "fs/access.h"
#include "index-format/entry.h"

// A folder or an archive that someone may be unable to look into.
typedef struct {
    uint32_t entry;
    uint32_t user; // these two are NO_ID if unknown
    uint32_t group;
    uint16_t mode; // UINT16_MAX if unknown
    bool is_folder;
    bool has_acl; // or it is not known whether it has
} Guard;

// One of several hard links.
typedef struct {
    uint64_t file; // the same for all links to a file
    uint32_t entry;
    bool is_repeat;
} HardLink;

typedef struct {
    Snapshot *snapshot;
    Guard *guards; // by entry
    size_t guard_count;
    HardLink *links; // by file, then entry
    size_t link_count;
    unsigned references;
} Guards;

Status guards_make(const Snapshot *snapshot, Guards **guards, Error *error);

// They are counted references. guards_close() takes NULL.
Guards *guards_retain(Guards *guards);
void guards_close(Guards *guards);

// Whether the caller may list and enter the folder, or read the archive.
bool guards_admit(const Guards *guards, const Guard *guard, const Caller *caller);

// The first guard whose entry is not before `entry`, or the end.
const Guard *guards_from(const Guards *guards, uint32_t entry);
