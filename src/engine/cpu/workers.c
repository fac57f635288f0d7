#include "engine/cpu/workers.h"

#include <stdlib.h>

enum {
    PARALLEL_NANOSECONDS = 300000, // about twice what it takes to start a thread and to hand it work
    TASKS_PER_WORKER = 16,         // evens out the load, and keeps each thread in page tables of its own
};

Status workers_open(Workers *workers, const EngineJob *job, const Kernels *kernels, Pool *pool, Error *error) {
    *workers = (Workers){.job = *job, .snapshot = job->snapshot, .kernels = kernels, .pool = pool};
    workers->each = calloc(pool_width(pool), sizeof *workers->each);
    if (!workers->each)
        return error_no_memory(error);
    workers->width = pool_width(pool);
    for (unsigned i = 0; i < workers->width; i++) {
        workers->each[i].workers = workers;
        workers->each[i].index = i;
    }
    if (order_has(&job->plan->order, SORT_BEST)) {
        if (!(workers->visits = malloc(sizeof *workers->visits)))
            return error_no_memory(error);
        TRY(best_bind_visits(job->snapshot, job->plan, workers->visits, error));
    }
    return binding_make(job, &workers->bindings, error);
}

void workers_close(Workers *workers) {
    for (unsigned i = 0; i < workers->width; i++) {
        evaluator_close(workers->each[i].evaluator);
        buffer_free(&workers->each[i].staged);
        buffer_free(&workers->each[i].trace);
    }
    free(workers->each);
    free(workers->visits);
    free(workers->misfits);
    binding_free(workers->job.plan, workers->bindings);
}

typedef struct {
    Workers *workers;
    uint32_t count;
    uint32_t tasks;
    SweepStep *step;
    void *context;
} Sweep;

static Status sweep_task(void *context, size_t task, unsigned index, Error *error) {
    const Sweep *sweep = context;
    Worker *worker = &sweep->workers->each[index];
    uint32_t end = (uint32_t)((uint64_t)sweep->count * (task + 1) / sweep->tasks);
    for (uint32_t at = (uint32_t)((uint64_t)sweep->count * task / sweep->tasks); at < end; at++) {
        TRY(cancel_status(sweep->workers->job.cancel, error));
        sweep->step(sweep->context, worker, at);
        if (worker->status != STATUS_OK) {
            *error = worker->error;
            worker->status = STATUS_OK;
            return error->status;
        }
    }
    return STATUS_OK;
}

Status workers_sweep(Workers *workers, uint32_t count, uint64_t nanoseconds, SweepStep *step, void *context,
                     Error *error) {
    Sweep sweep = {workers, count, 1, step, context};
    if (nanoseconds >= PARALLEL_NANOSECONDS && workers->width > 1 && count > 1)
        sweep.tasks = (uint32_t)min_u64(count, (uint64_t)workers->width * TASKS_PER_WORKER);
    return pool_try(workers->pool, &(PoolJob){sweep.tasks, sweep_task, &sweep}, error);
}

void worker_fail_memory(Worker *worker) {
    worker->status = error_no_memory(&worker->error);
}

static bool worker_can_evaluate(Worker *worker) {
    // A pattern that backtracks can take long on each name, so a whole step is too long to wait.
    if (worker->status == STATUS_OK && cancel_requested(worker->workers->job.cancel))
        worker->status = error_cancelled(&worker->error);
    if (worker->status == STATUS_OK && !worker->evaluator)
        worker->status = evaluator_open(&worker->workers->job, &worker->evaluator, &worker->error);
    return worker->status == STATUS_OK;
}

bool worker_evaluate_name(Worker *worker, uint32_t leaf, uint32_t name) {
    bool matches = false;
    if (worker_can_evaluate(worker))
        worker->status = evaluator_name(worker->evaluator, leaf, name, &matches, &worker->error);
    return matches;
}

bool worker_evaluate_leaf(Worker *worker, uint32_t leaf, uint32_t entry) {
    bool matches = false;
    if (worker_can_evaluate(worker))
        worker->status = evaluator_leaf(worker->evaluator, leaf, entry, &matches, &worker->error);
    return matches;
}
