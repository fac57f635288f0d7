// What an automaton answers with DFA_MAYBE comes to the host as a list of ids, and those that match go back.
#include <stdlib.h>

#include "engine/gpu/private.h"

enum { RECHECK_CHUNK = 512 }; // about as long as a worker takes to wake and compile the pattern

typedef struct {
    const EngineJob *job;
    uint32_t leaf;
    uint32_t *ids; // one that does not match becomes NO_ID
    uint32_t count;
    Evaluator **evaluators; // by worker; NULL until it has work
} Recheck;

static Status recheck_chunk(void *context, size_t chunk, unsigned worker, Error *error) {
    const Recheck *recheck = context;
    Evaluator **evaluator = &recheck->evaluators[worker];
    if (!*evaluator)
        TRY(evaluator_open(recheck->job, evaluator, error));
    bool by_name = leaf_is_name(plan_leaf(recheck->job->plan, recheck->leaf));
    size_t end = min_u64((chunk + 1) * RECHECK_CHUNK, recheck->count);
    for (size_t i = chunk * RECHECK_CHUNK; i < end; i++) {
        TRY(cancel_status(recheck->job->cancel, error));
        bool matches = false;
        TRY((by_name ? evaluator_name : evaluator_leaf)(*evaluator, recheck->leaf, recheck->ids[i], &matches, error));
        if (!matches)
            recheck->ids[i] = NO_ID;
    }
    return STATUS_OK;
}

// Leaves the ids that match.
static Status recheck_all(Recheck *recheck, Pool *pool, Error *error) {
    recheck->evaluators = (Evaluator **)calloc(pool_width(pool), sizeof *recheck->evaluators);
    if (!recheck->evaluators)
        return error_no_memory(error);
    Status status = pool_try(pool, &(PoolJob){groups_of(recheck->count, RECHECK_CHUNK), recheck_chunk, recheck}, error);
    for (unsigned i = 0; i < pool_width(pool); i++)
        evaluator_close(recheck->evaluators[i]);
    free((void *)recheck->evaluators);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < recheck->count; i++)
        if (recheck->ids[i] != NO_ID)
            recheck->ids[kept++] = recheck->ids[i];
    recheck->count = kept;
    return status;
}

static Status round_trip(GpuHits *hits, Recheck *recheck, const GpuOutcomes *outcomes, Error *error) {
    GpuEngine *gpu = hits->gpu;
    const GpuSnapshot *view = &hits->resident->view;
    uint32_t bit_count = leaf_is_name(plan_leaf(hits->job.plan, recheck->leaf)) ? view->names : view->entries;
    uint32_t *ids = NULL;
    TRY(gpu_list_bits(gpu, outcomes->maybe, bit_count, (IdRange){0, recheck->count}, false, &ids, error));
    TRY(gpu_fetch(gpu, recheck->ids, ids, recheck->count * sizeof *ids, error));
    TRY(recheck_all(recheck, gpu->pool, error));
    gpu->runtime->upload(gpu->stream, ids, recheck->ids, recheck->count * sizeof *ids);
    gpu->kernels->set_bits(gpu->stream, &(GpuSetBits){ids, recheck->count, outcomes->yes});
    return gpu_finish(gpu, gpu->stream, error);
}

Status gpu_recheck(GpuHits *hits, uint32_t leaf, const GpuOutcomes *outcomes, Error *error) {
    Recheck recheck = {.job = &hits->job, .leaf = leaf};
    TRY(gpu_fetch(hits->gpu, &recheck.count, outcomes->maybe_count, sizeof recheck.count, error));
    if (recheck.count == 0)
        return STATUS_OK;
    recheck.ids = malloc(recheck.count * sizeof *recheck.ids);
    if (!recheck.ids)
        return error_no_memory(error);
    Status status = round_trip(hits, &recheck, outcomes, error);
    free(recheck.ids);
    return status;
}
