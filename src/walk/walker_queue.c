#include "walk/walker_queue.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    _Alignas(64) pthread_mutex_t lock;
    WalkTask *tasks;
    size_t capacity;
    size_t oldest;
    atomic_size_t count; // from `oldest` on; read without the lock as a hint
} Deque;

struct WalkQueue {
    _Alignas(64) atomic_size_t unfinished;
    _Alignas(64) atomic_uint sleepers;
    atomic_bool stopped;
    unsigned workers;
    pthread_mutex_t lock;
    pthread_cond_t changed;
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
    for (unsigned i = 0; i < workers; i++)
        pthread_mutex_init(&queue->deques[i].lock, NULL);
    return queue;
}

void walk_queue_destroy(WalkQueue *queue) {
    if (!queue)
        return;
    for (unsigned i = 0; i < queue->workers; i++) {
        Deque *deque = &queue->deques[i];
        for (size_t k = 0; k < deque->count; k++)
            free(deque->tasks[deque->oldest + k].listing);
        free(deque->tasks);
        pthread_mutex_destroy(&deque->lock);
    }
    pthread_cond_destroy(&queue->changed);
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
    Deque *deque = &queue->deques[worker];
    pthread_mutex_lock(&deque->lock);
    if (!deque->count)
        deque->oldest = 0;
    size_t waiting = deque->count + count;
    bool room = ARRAY_RESERVE(deque->tasks, deque->capacity, deque->oldest + waiting);
    if (room) {
        memcpy(deque->tasks + deque->oldest + deque->count, tasks, count * sizeof *tasks);
        queue->unfinished += count;
        deque->count = waiting;
    }
    pthread_mutex_unlock(&deque->lock);
    // The worker takes one task itself, so a chain of folders wakes nobody.
    if (room && waiting > 1 && queue->sleepers)
        wake(queue, waiting - 1);
    return room;
}

static bool take_any(WalkQueue *queue, unsigned worker, WalkTask *task) {
    for (unsigned i = 0; i < queue->workers; i++) {
        Deque *deque = &queue->deques[(worker + i) % queue->workers];
        if (!deque->count)
            continue;
        pthread_mutex_lock(&deque->lock);
        bool found = deque->count;
        if (found) {
            deque->count--;
            *task = deque->tasks[i == 0 ? deque->oldest + deque->count : deque->oldest++];
        }
        pthread_mutex_unlock(&deque->lock);
        if (found)
            return true;
    }
    return false;
}

bool walk_queue_take(WalkQueue *queue, unsigned worker, WalkTask *task) {
    if (!queue->stopped && take_any(queue, worker, task))
        return true;
    bool found = false;
    pthread_mutex_lock(&queue->lock);
    queue->sleepers++;
    while (!queue->stopped && queue->unfinished && !(found = take_any(queue, worker, task)))
        pthread_cond_wait(&queue->changed, &queue->lock);
    queue->sleepers--;
    pthread_mutex_unlock(&queue->lock);
    return found;
}

void walk_queue_done(WalkQueue *queue) {
    if (--queue->unfinished == 0)
        wake(queue, queue->workers);
}

bool walk_queue_is_hungry(const WalkQueue *queue, unsigned worker) {
    return queue->deques[worker].count < 2 * (size_t)(queue->workers - 1);
}

void walk_queue_stop(WalkQueue *queue) {
    queue->stopped = true;
    wake(queue, queue->workers);
}

bool walk_queue_is_stopped(const WalkQueue *queue) {
    return queue->stopped;
}
