// Whether two ranks see the same folder at a root's path. Device numbers differ between machines, and are no part of
// it.
#pragma once

#include "store/root.h"

typedef struct {
    char type[DRIVE_MARK_SIZE]; // of the file system
    char boot[DRIVE_MARK_SIZE]; // tells machines apart
    int64_t inode;
    int64_t modified;
    int64_t created;
    MountKind kind;
    bool is_known_drive; // the root's record fits it
} Sighting;

// What this rank sees.
Status sighting_make(const RootRecord *record, Sighting *sighting, Error *error);

// Fails unless this rank sees what the leader does.
Status sighting_check(const RootRecord *record, const Sighting *leader, Error *error);
