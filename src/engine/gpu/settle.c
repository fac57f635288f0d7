// What an automaton answers with DFA_MAYBE comes to the host as a list of ids, and those that match go back.
#include <stdlib.h>

#include "engine/gpu/private.h"

enum { SETTLE_CHUNK = 512 }; // about as long as a worker takes to wake and compile the pattern

typedef struct {
    Judge *judge;
    Status status;
    Error error;
} Worker;

typedef struct {
    const EngineJob *job;
    uint32_t leaf;
    uint32_t *ids; // one that does not match becomes NO_ID
    uint32_t count;
    Worker *workers;
    Cancel failed;
} Settling;

static Status settle_ids(Settling *settling, Worker *worker, uint32_t first, uint32_t end) {
    if (!worker->judge)
        TRY(judge_open(settling->job, &worker->judge, &worker->error));
    bool by_name = leaf_is_name(plan_leaf(settling->job->plan, settling->leaf));
    for (uint32_t i = first; i < end && !cancel_requested(&settling->failed); i++) {
        if (cancel_requested(settling->job->cancel))
            return error_cancelled(&worker->error);
        bool matches = false;
        TRY((by_name ? judge_name : judge_leaf)(worker->judge, settling->leaf, settling->ids[i], &matches,
                                                &worker->error));
        if (!matches)
            settling->ids[i] = NO_ID;
    }
    return STATUS_OK;
}

static void settle_chunk(void *context, size_t chunk, unsigned index) {
    Settling *settling = context;
    Worker *worker = &settling->workers[index];
    if (cancel_requested(&settling->failed))
        return;
    uint32_t first = (uint32_t)chunk * SETTLE_CHUNK;
    worker->status = settle_ids(settling, worker, first, (uint32_t)min_u64(first + SETTLE_CHUNK, settling->count));
    if (worker->status != STATUS_OK)
        cancel_request(&settling->failed);
}

// Leaves the ids that match.
static Status settle_all(Settling *settling, Pool *pool, Error *error) {
    settling->workers = calloc(pool_width(pool), sizeof *settling->workers);
    if (!settling->workers)
        return error_no_memory(error);
    pool_run(pool, groups_of(settling->count, SETTLE_CHUNK), settle_chunk, settling);
    Status status = STATUS_OK;
    for (unsigned i = 0; i < pool_width(pool); i++) {
        Worker *worker = &settling->workers[i];
        if (worker->status != STATUS_OK) {
            status = worker->status;
            *error = worker->error;
        }
        if (worker->judge)
            judge_close(worker->judge);
    }
    free(settling->workers);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < settling->count; i++)
        if (settling->ids[i] != NO_ID)
            settling->ids[kept++] = settling->ids[i];
    settling->count = kept;
    return status;
}

static Status round_trip(GpuHits *hits, Settling *settling, const GpuOutcomes *outcomes, Error *error) {
    GpuEngine *gpu = hits->gpu;
    const GpuSnapshot *view = &hits->resident->view;
    uint32_t bit_count = leaf_is_name(plan_leaf(hits->job.plan, settling->leaf)) ? view->names : view->entries;
    uint32_t *ids = NULL;
    TRY(gpu_list_bits(gpu, outcomes->maybe, bit_count, (IdRange){0, settling->count}, false, &ids, error));
    TRY(gpu_fetch(gpu, settling->ids, ids, settling->count * sizeof *ids, error));
    TRY(settle_all(settling, gpu->pool, error));
    gpu->runtime->upload(gpu->stream, ids, settling->ids, settling->count * sizeof *ids);
    gpu->kernels->set_bits(gpu->stream, &(GpuSetBits){ids, settling->count, outcomes->yes});
    return gpu_finish(gpu, gpu->stream, error);
}

Status gpu_settle(GpuHits *hits, uint32_t leaf, const GpuOutcomes *outcomes, Error *error) {
    Settling settling = {.job = &hits->job, .leaf = leaf};
    TRY(gpu_fetch(hits->gpu, &settling.count, outcomes->maybe_count, sizeof settling.count, error));
    if (settling.count == 0)
        return STATUS_OK;
    settling.ids = malloc(settling.count * sizeof *settling.ids);
    if (!settling.ids)
        return error_no_memory(error);
    Status status = round_trip(hits, &settling, outcomes, error);
    free(settling.ids);
    return status;
}
