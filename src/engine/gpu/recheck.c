// What an automaton answers with DFA_MAYBE comes to the host as a list of ids, and those that match go back.
#include <stdlib.h>

#include "engine/gpu/private.h"

enum { RECHECK_CHUNK = 512 }; // about as long as a worker takes to wake and compile the pattern

typedef struct {
    const EngineJob *job;
    const GpuProgram *program;
    uint32_t pass;
    GpuRecheck *open;       // an id that does not match becomes NO_ID
    Evaluator **evaluators; // by worker; NULL until it has work
} RecheckRun;

static Status evaluate(const GpuProgram *program, Evaluator *evaluator, uint32_t pass, uint32_t id, bool *matches,
                       Error *error) {
    const GpuPass *own = &program->passes[pass];
    if (!own->fused && leaf_is_name(plan_leaf(program->plan, own->leaf)))
        return evaluator_name(evaluator, own->leaf, id, matches, error);
    if (!own->fused)
        return evaluator_leaf(evaluator, own->leaf, id, matches, error);
    *matches = own->is_and;
    for (size_t side = 0; side < 2 && *matches == own->is_and; side++) {
        TRY(evaluate(program, evaluator, own->operands[side].pass, id, matches, error));
        *matches ^= own->operands[side].negated;
    }
    return STATUS_OK;
}

static Status recheck_chunk(void *context, size_t chunk, unsigned worker, Error *error) {
    const RecheckRun *run = context;
    Evaluator **evaluator = &run->evaluators[worker];
    if (!*evaluator)
        TRY(evaluator_open(run->job, evaluator, error));
    size_t end = min_u64((chunk + 1) * RECHECK_CHUNK, run->open->count);
    for (uint32_t *id = run->open->ids + chunk * RECHECK_CHUNK; id < run->open->ids + end; id++) {
        TRY(cancel_status(run->job->cancel, error));
        bool matches = false;
        TRY(evaluate(run->program, *evaluator, run->pass, *id, &matches, error));
        if (!matches)
            *id = NO_ID;
    }
    return STATUS_OK;
}

Status gpu_recheck_fetch(GpuEngine *gpu, const uint32_t *maybe, uint32_t bit_count, GpuRecheck *recheck, Error *error) {
    if (recheck->count == 0)
        return STATUS_OK;
    recheck->ids = malloc(recheck->count * sizeof *recheck->ids);
    if (!recheck->ids)
        return error_no_memory(error);
    uint32_t *ids = NULL;
    TRY(gpu_list_bits(gpu, maybe, bit_count, (IdRange){0, recheck->count}, false, &ids, error));
    return gpu_fetch(gpu, recheck->ids, ids, recheck->count * sizeof *ids, error);
}

Status gpu_recheck_decide(const GpuHits *hits, const GpuProgram *program, uint32_t pass, GpuRecheck *recheck,
                          Error *error) {
    if (recheck->count == 0)
        return STATUS_OK;
    Pool *pool = hits->gpu->pool;
    RecheckRun run = {&hits->job, program, pass, recheck, (Evaluator **)calloc(pool_width(pool), sizeof(Evaluator *))};
    if (!run.evaluators)
        return error_no_memory(error);
    Status status = pool_try(pool, &(PoolJob){groups_of(recheck->count, RECHECK_CHUNK), recheck_chunk, &run}, error);
    for (unsigned i = 0; i < pool_width(pool); i++)
        evaluator_close(run.evaluators[i]);
    free((void *)run.evaluators);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < recheck->count; i++)
        if (recheck->ids[i] != NO_ID)
            recheck->ids[kept++] = recheck->ids[i];
    recheck->count = kept;
    return status;
}

Status gpu_recheck_send(GpuEngine *gpu, const GpuRecheck *recheck, uint32_t *yes, Error *error) {
    if (recheck->count == 0)
        return STATUS_OK;
    void *ids = NULL;
    TRY(gpu_memory_scratch(gpu, SCRATCH_IDS, recheck->count * sizeof *recheck->ids, &ids, error));
    gpu->runtime->upload(gpu->stream, ids, recheck->ids, recheck->count * sizeof *recheck->ids);
    gpu->kernels->set_bits(gpu->stream, &(GpuSetBits){ids, recheck->count, yes});
    return gpu_finish(gpu, gpu->stream, error);
}
