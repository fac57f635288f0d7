// The walk's open tasks. Each worker takes its own newest, which keeps it close to the folders that it has open, and
// steals another's oldest, which tends to have the most beneath it.
#pragma once

#include "walk/walker_cursor.h"

typedef struct {
    WalkFolder *folder;
    char *listing; // to free(): part of a wide folder's listing, to be examined; NULL to list the folder
    size_t listing_size;
} WalkTask;

typedef struct WalkQueue WalkQueue;

// NULL without memory.
WalkQueue *walk_queue_create(unsigned workers);
void walk_queue_destroy(WalkQueue *queue);

// False without memory, and then it has taken nothing.
bool walk_queue_push(WalkQueue *queue, unsigned worker, const WalkTask *tasks, size_t count);

// Waits for a task. False once every task is done, or the queue is stopped. It does not count on any other worker
// having started.
bool walk_queue_take(WalkQueue *queue, unsigned worker, WalkTask *task);

// Says that a task is done, with all that it had to push.
void walk_queue_done(WalkQueue *queue);

// Whether another worker is likely to take a task of this one soon.
bool walk_queue_is_hungry(const WalkQueue *queue, unsigned worker);

void walk_queue_stop(WalkQueue *queue);
bool walk_queue_is_stopped(const WalkQueue *queue);
