// The private part of a Snapshot. Internal to index-format/.
#pragma once

#include "index-format/checksum.h"
#include "index-format/mapping.h"
#include "index-format/snapshot.h"

typedef struct SnapshotState {
    Mapping *mapping;
    ChecksumFunction *checksum;
    Buffer metadata;         // a copy, so that its strings outlast a lost mapping
    uint32_t *window_checks; // pages checked in each FETCH_WINDOW; a window in much use is read whole
    uint64_t last_fetched;   // the page of checksums that was last asked for
    char *file;
    char *prefix;
    int fd;             // -1 where descriptors are scarce
    uint64_t last_word; // of the file, in that case
    int references;
    int damaged;
} SnapshotState;

// Checks the header of a file of `file_size` bytes, and finds the sections.
Status header_parse(Snapshot *snapshot, uint64_t file_size, Error *error);

// The error for a file that fails a check. `what` ends the sentence "it is damaged: ...".
Status snapshot_damage_error(const Snapshot *snapshot, const char *what, Error *error);

// Checks the pages of a range of the file on all of the pool's threads.
bool snapshot_check_extent(const Snapshot *snapshot, SectionExtent extent, Pool *pool);

// Whether every record can be found by its key.
bool records_are_sound(const Snapshot *snapshot);
