// Roots on different drives are crawled side by side, each drive's one after another. The lanes share the run under one
// lock, which a crawl releases while it reads or builds. They split the limit on memory evenly.
#include <stdlib.h>

#include "refresh/run.h"

enum { MAX_LANES = 8 };

typedef struct {
    RefreshRun *run;
    const RootJob *jobs;
    size_t count;
    size_t *drive_of; // by job: its place in `drives`
    uint64_t *drives;
    size_t drive_count;
} Lanes;

// Peers work on one root at a time.
static void group_by_drive(Lanes *lanes) {
    const RefreshRun *run = lanes->run;
    for (size_t i = 0; i < lanes->count; i++) {
        const KnownRoot *root = lanes->jobs[i].root;
        if (root->presence != DRIVE_PRESENT || run->options->peers)
            continue;
        uint64_t drive = drive_device(mounts_holding(&run->inventory.mounts, root->record.path));
        size_t place = 0;
        while (place < lanes->drive_count && lanes->drives[place] != drive)
            place++;
        if (place == lanes->drive_count)
            lanes->drives[lanes->drive_count++] = drive;
        lanes->drive_of[i] = place;
    }
    lanes->drive_count = max_u64(lanes->drive_count, 1);
}

static Status crawl_drive(void *context, size_t drive, unsigned worker, Error *error) {
    const Lanes *lanes = context;
    RefreshRun *run = lanes->run;
    Pool *own = worker ? pool_create(pool_width(run->options->pool)) : NULL;
    Status status = STATUS_OK;
    run_lock(run);
    for (size_t i = 0; status == STATUS_OK && i < lanes->count; i++) {
        if (lanes->drive_of[i] == drive)
            status = run_root(run, &lanes->jobs[i], worker ? own : run->options->pool, error);
    }
    run_unlock(run);
    pool_destroy(own);
    return status;
}

Status run_roots(RefreshRun *run, const RootJob *jobs, size_t count, Error *error) {
    Lanes lanes = {run, jobs, count, calloc(count + 1, sizeof *lanes.drive_of),
                   calloc(count + 1, sizeof *lanes.drives)};
    Status status = lanes.drive_of && lanes.drives ? STATUS_OK : error_no_memory(error);
    if (status == STATUS_OK) {
        group_by_drive(&lanes);
        ScratchLimits limits = run->options->limits;
        uint64_t memory = limits.memory ? limits.memory : scratch_default_memory();
        run->lanes = (unsigned)max_u64(1, min_u64(min_u64(lanes.drive_count, MAX_LANES), memory / SCRATCH_MIN_MEMORY));
        run->limits = (ScratchLimits){memory / run->lanes, limits.folder ? limits.folder : run->options->store};
        Pool *pool = pool_create(run->lanes);
        status = pool_try(pool, &(PoolJob){lanes.drive_count, crawl_drive, &lanes}, error);
        pool_destroy(pool);
    }
    free(lanes.drive_of);
    free(lanes.drives);
    return status == STATUS_OK ? run_drop_nested(run, error) : status;
}
