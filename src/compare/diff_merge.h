// The entries that differ between two snapshots of one root, in path order.
#pragma once

#include "base/cancel.h"
#include "index-format/snapshot.h"

// One path's entry in each snapshot, or NO_ID.
typedef struct {
    uint32_t older;
    uint32_t newer;
} EntryPair;

typedef struct {
    const Snapshot *older;
    const Snapshot *newer;
    const IdRange *hidden; // entries of `newer` that count as absent: ascending and disjoint
    size_t hidden_count;
    Pool *pool;
    const Cancel *cancel;
    bool metadata; // as in DiffOptions
} MergeJob;

typedef struct DiffMerge DiffMerge;

// The job is copied, and what it points to outlives the merge.
Status diff_merge_open(const MergeJob *job, DiffMerge **merge, Error *error);

// Both ids are NO_ID at the end.
Status diff_merge_next(DiffMerge *merge, EntryPair *pair, Error *error);

// Takes NULL.
void diff_merge_close(DiffMerge *merge);

// Whether two entries of one path count as modified.
bool diff_merge_differs(const Snapshot *older, uint32_t old_entry, const Snapshot *newer, uint32_t new_entry,
                        bool metadata);
