// A thread pool for parallel loops. Threads start at the first loop of more than one task, and sleep between loops.
#pragma once

#include <pthread.h>

#include "base/cancel.h"
#include "base/error.h"
#include "base/portable.h"

typedef struct Pool Pool;

// `worker` is below pool_width(), and no two tasks of one loop run at once with the same value.
typedef void PoolTask(void *context, size_t task, unsigned worker);

// A width of 0 means every core that the process may use, or $WARPFIND_THREADS. Without memory the result is NULL,
// which every function here takes as a pool of width 1.
Pool *pool_create(unsigned width);
void pool_destroy(Pool *pool);
unsigned pool_width(const Pool *pool);

// Runs tasks 0 to count - 1, handed out in order, and returns when all are done. The caller works too. It cannot fail:
// when the pool is busy with another loop, or no thread can start, the caller runs every task.
void pool_run(Pool *pool, size_t count, PoolTask *task, void *context);

typedef Status PoolFallibleTask(void *context, size_t task, unsigned worker, Error *error);

typedef struct {
    size_t count; // of tasks
    PoolFallibleTask *task;
    void *context;
    const Cancel *cancel; // checked before each task; may be NULL
    unsigned max_workers; // `worker` stays below this too; 0 for no limit
} PoolJob;

// pool_run() for tasks that can fail. After a failure or a cancellation no further task starts, and those that are
// running finish. The first error is returned.
Status pool_try(Pool *pool, const PoolJob *job, Error *error);

// pthread_create() with the asynchronous signals blocked in the new thread, so that they reach the main one.
bool thread_start(pthread_t *thread, void *(*run)(void *), void *context);
