// The walk's open tasks. Each worker takes its own newest, which keeps it close to the folders that it has open, and
// steals another's oldest, which tends to have the most beneath it.
#pragma once

#include "walk/walker.h"
#include "walk/walker_cursor.h"

typedef struct {
    WalkFolder *folder;
    char *listing; // to free(): part of a wide folder's listing, to be examined; NULL to list the folder
    size_t listing_size;
    int fd; // of a listing that was put off, to go on with; else -1
} WalkTask;

typedef struct WalkQueue WalkQueue;

// NULL without memory.
WalkQueue *walk_queue_create(unsigned workers);

// The tasks in it are the caller's to free first. Takes NULL.
void walk_queue_destroy(WalkQueue *queue);

// For walk_queue_push(), from a thread that is no worker.
#define WALK_QUEUE_OUTSIDER UINT32_MAX

// False without memory, and then it has taken nothing.
bool walk_queue_push(WalkQueue *queue, unsigned worker, const WalkTask *tasks, size_t count);

// Waits for a task, and while the queue is paused. False once it is stopped.
bool walk_queue_take(WalkQueue *queue, unsigned worker, WalkTask *task);

// Takes an oldest task that another process could do, if there is one.
bool walk_queue_steal(WalkQueue *queue, WalkTask *task);

// Says that a task is done, with all that it had to push.
void walk_queue_done(WalkQueue *queue);

// These three may be out of date at once: the tasks; one worker's waiting ones; how many more it would take to have one
// waiting for each idle worker, and `reserve` more.
WalkLoad walk_queue_load(const WalkQueue *queue);
size_t walk_queue_own_count(const WalkQueue *queue, unsigned worker);
size_t walk_queue_shortage(const WalkQueue *queue, unsigned reserve);

void walk_queue_pause(WalkQueue *queue, bool paused);
bool walk_queue_is_paused(const WalkQueue *queue);

// Waits until all of `threads` are at rest, as they are paused or have nothing to do. False after so long, or once the
// queue is stopped.
bool walk_queue_wait_for_rest(WalkQueue *queue, unsigned threads, unsigned milliseconds);

// Visits the waiting tasks, in the same order each time, while the workers are paused or have ended.
void walk_queue_each(WalkQueue *queue, void (*visit)(void *context, WalkTask *task), void *context);

void walk_queue_stop(WalkQueue *queue);
bool walk_queue_is_stopped(const WalkQueue *queue);
