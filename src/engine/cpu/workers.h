// What all passes of one job share, and how a pass is spread over the cores.
#pragma once

#include "engine/best_value.h"
#include "engine/binding.h"
#include "engine/cpu/kernels.h"

typedef struct Workers Workers;

// One thread's state. A failure is sticky, and ends the sweep after the present step, so steps need no error paths.
typedef struct {
    const Workers *workers;
    unsigned index; // below the workers' width
    Status status;
    Evaluator *evaluator;
    Buffer staged; // scratch for any step
    Buffer trace;
    Error error; // last, so that a worker that never fails touches little memory
} Worker;

struct Workers {
    EngineJob job;
    const Snapshot *snapshot;
    const Kernels *kernels;
    Pool *pool;
    LeafBinding *bindings;
    BoundVisits *visits; // NULL unless the order has SORT_BEST
    uint16_t *misfits;   // for the names of the matches, by name id, once best_prepare_misfits() has made them
    unsigned width;
    Worker *each;
};

// The workers must not move afterwards. workers_close() takes it even after a failure.
Status workers_open(Workers *workers, const EngineJob *job, const Kernels *kernels, Pool *pool, Error *error);
void workers_close(Workers *workers);

typedef void SweepStep(void *context, Worker *worker, uint32_t index);

// Runs steps 0 to count - 1, handed out in ascending runs, unless one fails or the job is cancelled. `nanoseconds` is a
// rough guess of the time of them all: short work stays on the calling thread.
Status workers_sweep(Workers *workers, uint32_t count, uint64_t nanoseconds, SweepStep *step, void *context,
                     Error *error);

void worker_fail_memory(Worker *worker);

// evaluator_name() and evaluator_leaf(). False after a failure.
bool worker_evaluate_name(Worker *worker, uint32_t leaf, uint32_t name);
bool worker_evaluate_leaf(Worker *worker, uint32_t leaf, uint32_t entry);
