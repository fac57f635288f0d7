// What `index` and `refresh` share: a run under the store's lock, and the making of one root's snapshot. For
// src/refresh/ only.
#pragma once

#include "refresh/refresh.h"
#include "store/inventory.h"

typedef struct {
    const RefreshOptions *options;
    RefreshReport *report;
    Inventory inventory;
    int lock;
    bool refreshing;      // then unchanged archives are not read again, and a deleted nested root is dropped when named
    bool has_interrupted; // some root has a checkpoint to resume
    // While run_roots() runs:
    pthread_mutex_t mutex; // for the inventory and the report
    unsigned lanes;        // how many crawls may run at once
    ScratchLimits limits;  // of each
    const void *shown;     // the crawl that has the progress line
} RefreshRun;

typedef struct {
    KnownRoot *root;
    const char **folders; // absolute and below the root; none for all of it
    size_t folder_count;
} RootJob;

static inline void run_lock(RefreshRun *run) {
    pthread_mutex_lock(&run->mutex);
}

static inline void run_unlock(RefreshRun *run) {
    pthread_mutex_unlock(&run->mutex);
}

// Locks the store, clears what earlier runs left, and reads the inventory. End the run after a failure too.
Status run_begin(RefreshRun *run, const RefreshOptions *options, RefreshReport *report, Error *error);
void run_end(RefreshRun *run);

// Crawls each root with its record as it stands, publishes the snapshot, and reports. A root that is offline or fails
// is reported as such, so this fails only if the run must end.
Status run_roots(RefreshRun *run, const RootJob *jobs, size_t count, Error *error);

// The same for one root. The caller of this and the next function holds the run's lock.
Status run_root(RefreshRun *run, const RootJob *job, Pool *pool, Error *error);

// Judges the root's presence as of now. A drive that may hang is asked whether it is alive, which also wakes an
// automounter.
Status run_look(RefreshRun *run, KnownRoot *root, Error *error);

// Reports the failure in `error`, unless it is one that ends the run.
Status run_report_failure(RefreshRun *run, const char *id, const char *path, Status status, Error *error);

Status run_report_offline(RefreshRun *run, const KnownRoot *root, Error *error);

// Forgets each root that was deleted from the drive of a root above it, if this run wrote that one's snapshot.
Status run_drop_nested(RefreshRun *run, Error *error);

// Whether the report has the root.
bool run_has_reported(const RefreshRun *run, const KnownRoot *root);
