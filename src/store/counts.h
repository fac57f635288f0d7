// How much of a root a snapshot holds.
#pragma once

#include "index-format/snapshot.h"

typedef struct {
    uint64_t entries;
    uint64_t unreadable; // folders
    uint64_t skipped;    // folders and archives
} RootCounts;

// `overlay` may be NULL.
RootCounts counts_of(const Snapshot *snapshot, const Snapshot *overlay);

// Whether over a tenth of the entries have gone.
bool counts_fell(uint64_t before, uint64_t after);

// Whether they fell because folders turned unreadable. If so, `warning` says that.
bool counts_lost_access(const char *root, RootCounts before, RootCounts after, Error *warning);
