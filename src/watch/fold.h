// Folds an overlay into its base, on a thread of its own.
#pragma once

#include "store/publish.h"
#include "watch/job.h"

// Zero-initialise it.
typedef struct {
    WatchJob job;
    Publication *publication;
    Snapshot *base;
    Snapshot *overlay;
    Snapshot *result;
    Pool *pool;
} Fold;

// `written` is the size of all overlays of this base so far. `fold_at` is as in WatchOptions.
bool fold_is_worthwhile(const Snapshot *base, const Snapshot *overlay, uint64_t written, uint64_t fold_at);

// `wake` is as for job_start().
Status fold_start(Fold *fold, const char *store, const Snapshot *base, const Snapshot *overlay, Pool *pool, int wake,
                  Error *error);

// Once the job is done: the new snapshot, not yet published, until fold_end().
Status fold_result(Fold *fold, const Snapshot **result, Error *error);

// STATUS_BUSY if a refresh has replaced the base meanwhile.
Status fold_publish(const Fold *fold, const char *id, Error *error);

// Stops it if it runs, and leaves it as new.
void fold_end(Fold *fold);
