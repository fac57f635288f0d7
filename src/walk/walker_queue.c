#include "walk/walker_queue.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    _Alignas(64) pthread_mutex_t lock;
    WalkTask *tasks;
    size_t capacity;
    size_t oldest;
    atomic_size_t count; // from `oldest` on; read without the lock as a hint
} Deque;

struct WalkQueue {
    _Alignas(64) atomic_size_t unfinished;
    atomic_size_t waiting;
    _Alignas(64) atomic_uint sleepers;
    atomic_bool stopped;
    atomic_bool paused;
    unsigned next_victim; // of walk_queue_steal()
    unsigned workers;
    pthread_mutex_t lock;
    pthread_cond_t changed; // for the workers
    pthread_cond_t rested;  // for walk_queue_wait_for_rest()
    Deque deques[];
};

WalkQueue *walk_queue_create(unsigned workers) {
    size_t size = sizeof(WalkQueue) + workers * sizeof(Deque);
    WalkQueue *queue = aligned_alloc(_Alignof(WalkQueue), size);
    if (!queue)
        return NULL;
    memset(queue, 0, size);
    queue->workers = workers;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
    pthread_cond_init(&queue->rested, NULL);
    for (unsigned i = 0; i < workers; i++)
        pthread_mutex_init(&queue->deques[i].lock, NULL);
    return queue;
}

void walk_queue_destroy(WalkQueue *queue) {
    if (!queue)
        return;
    for (unsigned i = 0; i < queue->workers; i++) {
        Deque *deque = &queue->deques[i];
        free(deque->tasks);
        pthread_mutex_destroy(&deque->lock);
    }
    pthread_cond_destroy(&queue->changed);
    pthread_cond_destroy(&queue->rested);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

static void wake(WalkQueue *queue, size_t count) {
    pthread_mutex_lock(&queue->lock);
    for (size_t i = min_u64(count, queue->sleepers); i > 0; i--)
        pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

bool walk_queue_push(WalkQueue *queue, unsigned worker, const WalkTask *tasks, size_t count) {
    Deque *deque = &queue->deques[worker == WALK_QUEUE_OUTSIDER ? 0 : worker];
    pthread_mutex_lock(&deque->lock);
    if (deque->oldest > deque->count) {
        memmove(deque->tasks, deque->tasks + deque->oldest, deque->count * sizeof *tasks);
        deque->oldest = 0;
    }
    size_t waiting = deque->count + count;
    bool room = ARRAY_RESERVE(deque->tasks, deque->capacity, deque->oldest + waiting);
    if (room) {
        memcpy(deque->tasks + deque->oldest + deque->count, tasks, count * sizeof *tasks);
        queue->unfinished += count;
        queue->waiting += count;
        deque->count = waiting;
    }
    pthread_mutex_unlock(&deque->lock);
    // A worker that has found one folder takes it itself, so a chain of folders wakes nobody.
    bool is_own = worker != WALK_QUEUE_OUTSIDER && waiting == 1 && !tasks->listing && tasks->fd < 0;
    if (room && !is_own && queue->sleepers)
        wake(queue, waiting);
    return room;
}

static bool take_from(WalkQueue *queue, Deque *deque, bool newest, bool portable, WalkTask *task) {
    if (!deque->count)
        return false;
    pthread_mutex_lock(&deque->lock);
    bool found = deque->count && !(portable && deque->tasks[deque->oldest].fd >= 0);
    if (found) {
        deque->count--;
        queue->waiting--;
        *task = deque->tasks[newest ? deque->oldest + deque->count : deque->oldest++];
    }
    pthread_mutex_unlock(&deque->lock);
    return found;
}

static bool take_any(WalkQueue *queue, unsigned worker, WalkTask *task) {
    for (unsigned i = 0; i < queue->workers && !queue->paused && !queue->stopped; i++) {
        if (take_from(queue, &queue->deques[(worker + i) % queue->workers], i == 0, false, task))
            return true;
    }
    return false;
}

bool walk_queue_take(WalkQueue *queue, unsigned worker, WalkTask *task) {
    if (take_any(queue, worker, task))
        return true;
    bool found = false;
    pthread_mutex_lock(&queue->lock);
    queue->sleepers++;
    while (!queue->stopped && !(found = take_any(queue, worker, task))) {
        if (queue->paused || !queue->unfinished)
            pthread_cond_signal(&queue->rested);
        pthread_cond_wait(&queue->changed, &queue->lock);
    }
    queue->sleepers--;
    pthread_mutex_unlock(&queue->lock);
    return found;
}

bool walk_queue_steal(WalkQueue *queue, WalkTask *task) {
    for (unsigned i = 0; i < queue->workers; i++) {
        if (take_from(queue, &queue->deques[queue->next_victim++ % queue->workers], false, true, task))
            return true;
    }
    return false;
}

void walk_queue_done(WalkQueue *queue) {
    queue->unfinished--;
}

WalkLoad walk_queue_load(const WalkQueue *queue) {
    return (WalkLoad){queue->waiting, queue->unfinished};
}

size_t walk_queue_own_count(const WalkQueue *queue, unsigned worker) {
    return queue->deques[worker].count;
}

size_t walk_queue_shortage(const WalkQueue *queue, unsigned reserve) {
    size_t wanted = queue->sleepers + (size_t)reserve;
    return wanted ? wanted - min_u64(wanted, queue->waiting) : 0;
}

void walk_queue_pause(WalkQueue *queue, bool paused) {
    queue->paused = paused;
    if (!paused)
        wake(queue, queue->workers);
}

bool walk_queue_is_paused(const WalkQueue *queue) {
    return queue->paused;
}

static bool is_at_rest(const WalkQueue *queue, unsigned threads) {
    return !queue->stopped && queue->sleepers == threads && (queue->paused || !queue->unfinished);
}

bool walk_queue_wait_for_rest(WalkQueue *queue, unsigned threads, unsigned milliseconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    long nanoseconds = deadline.tv_nsec + milliseconds * 1000000L;
    deadline = (struct timespec){deadline.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    pthread_mutex_lock(&queue->lock);
    int code = 0;
    while (!code && !queue->stopped && !is_at_rest(queue, threads))
        code = pthread_cond_clockwait(&queue->rested, &queue->lock, CLOCK_MONOTONIC, &deadline);
    bool at_rest = is_at_rest(queue, threads);
    pthread_mutex_unlock(&queue->lock);
    return at_rest;
}

void walk_queue_each(WalkQueue *queue, void (*visit)(void *context, WalkTask *task), void *context) {
    for (Deque *deque = queue->deques; deque < queue->deques + queue->workers; deque++) {
        for (size_t i = 0; i < deque->count; i++)
            visit(context, &deque->tasks[deque->oldest + i]);
    }
}

void walk_queue_stop(WalkQueue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->stopped = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_cond_broadcast(&queue->rested);
    pthread_mutex_unlock(&queue->lock);
}

bool walk_queue_is_stopped(const WalkQueue *queue) {
    return queue->stopped;
}
