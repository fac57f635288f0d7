// One loop at a time is open. Workers join it under the lock and then draw tasks from an atomic counter. The caller
// closes the loop when the tasks run out, and waits only for the workers that joined, never for one that is still
// asleep.
#include "base/pool.h"

#include <assert.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_WIDTH = 256 };

typedef struct {
    PoolTask *task;
    void *context;
    size_t count;
    size_t next;
    unsigned joined; // workers so far; the caller is worker 0
    unsigned working;
} Loop;

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t opened;
    pthread_cond_t finished;
    Loop *loop; // open to workers, or NULL
    bool busy;
    bool closing;
    unsigned width;
    unsigned started;
    pthread_t threads[];
};

// In a virtual machine, Linux often queues a new thread behind its creator, for milliseconds, while other cores idle.
static void move_to_another_core(pthread_t thread) {
    cpu_set_t allowed;
    int own = sched_getcpu();
    if (own < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    cpu_set_t others = allowed;
    CPU_CLR(own, &others);
    if (pthread_setaffinity_np(thread, sizeof others, &others) == 0)
        pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *context) {
    static const int faults[] = {SIGBUS, SIGSEGV, SIGFPE, SIGILL, SIGABRT};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int failure = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!failure)
        move_to_another_core(*thread);
    return failure == 0;
}

static unsigned default_width(void) {
    const char *forced = getenv("WARPFIND_THREADS");
    long width = forced ? strtol(forced, NULL, 10) : 0;
    cpu_set_t allowed;
    if (width <= 0)
        width =
            sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    return width < 1 ? 1 : (unsigned)min_u64(width, MAX_WIDTH);
}

Pool *pool_create(unsigned width) {
    width = width ? width : default_width();
    Pool *pool = calloc(1, sizeof *pool + width * sizeof(pthread_t));
    if (!pool)
        return NULL;
    pool->width = width;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->opened, NULL);
    pthread_cond_init(&pool->finished, NULL);
    return pool;
}

void pool_destroy(Pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->opened);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->finished);
    pthread_cond_destroy(&pool->opened);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

unsigned pool_width(const Pool *pool) {
    return pool ? pool->width : 1;
}

static void drain(Loop *loop, unsigned worker) {
    for (size_t task; (task = __atomic_fetch_add(&loop->next, 1, __ATOMIC_RELAXED)) < loop->count;)
        loop->task(loop->context, task, worker);
}

static void *work(void *context) {
    Pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        Loop *loop = pool->loop;
        if (!loop || __atomic_load_n(&loop->next, __ATOMIC_RELAXED) >= loop->count) {
            pthread_cond_wait(&pool->opened, &pool->lock);
            continue;
        }
        unsigned worker = ++loop->joined;
        loop->working++;
        pthread_mutex_unlock(&pool->lock);
        drain(loop, worker);
        pthread_mutex_lock(&pool->lock);
        if (--loop->working == 0)
            pthread_cond_signal(&pool->finished);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static bool open_loop(Pool *pool, Loop *loop) {
    pthread_mutex_lock(&pool->lock);
    bool idle = !pool->busy;
    if (idle) {
        pool->busy = true;
        pool->loop = loop;
    }
    pthread_mutex_unlock(&pool->lock);
    if (!idle)
        return false;
    pthread_cond_broadcast(&pool->opened);
    while (pool->started + 1 < min_u64(pool->width, loop->count) &&
           thread_start(&pool->threads[pool->started], work, pool))
        pool->started++;
    return true;
}

static void close_loop(Pool *pool, const Loop *loop) {
    pthread_mutex_lock(&pool->lock);
    pool->loop = NULL;
    while (loop->working)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pool->busy = false;
    pthread_mutex_unlock(&pool->lock);
}

void pool_run(Pool *pool, size_t count, PoolTask *task, void *context) {
    Loop loop = {.task = task, .context = context, .count = count};
    bool shared = count > 1 && pool_width(pool) > 1 && open_loop(pool, &loop);
    drain(&loop, 0);
    if (shared)
        close_loop(pool, &loop);
}

typedef struct {
    const PoolJob *job;
    size_t next;
    bool failed;
    Error *error;
} Attempt;

static void attempt_tasks(void *context, size_t worker, unsigned thread) {
    (void)thread;
    Attempt *attempt = context;
    const PoolJob *job = attempt->job;
    Error error;
    for (size_t task; (task = __atomic_fetch_add(&attempt->next, 1, __ATOMIC_RELAXED)) < job->count;) {
        Status status = cancel_requested(job->cancel) ? error_cancelled(&error)
                                                      : job->task(job->context, task, (unsigned)worker, &error);
        if (status == STATUS_OK)
            continue;
        assert(error.status == status);
        __atomic_store_n(&attempt->next, job->count, __ATOMIC_RELAXED);
        if (!__atomic_exchange_n(&attempt->failed, true, __ATOMIC_RELAXED))
            *attempt->error = error;
    }
}

Status pool_try(Pool *pool, const PoolJob *job, Error *error) {
    Attempt attempt = {.job = job, .error = error};
    size_t workers = min_u64(pool_width(pool), job->count);
    pool_run(pool, job->max_workers ? min_u64(workers, job->max_workers) : workers, attempt_tasks, &attempt);
    return attempt.failed ? error->status : STATUS_OK;
}
