// Follows one root: reads what its mirror's scan queue calls for, publishes overlays, and folds them in.
#pragma once

#include "base/clock.h"
#include "store/view.h"
#include "watch/monitor.h"
#include "watch/watch.h"

// What all followers share.
typedef struct {
    WatchOptions options;
    Monitor *monitor;
    Pool *pool;
    int wake;          // an eventfd that ends the watch's sleep
    char problem[512]; // the last trouble, until something is published again
} Watching;

typedef struct Follower Follower;

// Whole milliseconds, and never 0, which stands for no time.
static inline int64_t watching_now(void) {
    return (int64_t)clock_ms() + 1;
}

// Tells the user of a trouble, unless it was also the last one.
void watching_warn(Watching *watching, const char *message);

// STATUS_NOT_FOUND if the root has gone offline.
Status follower_create(Watching *watching, const StoreRoot *root, Follower **follower, Error *error);

// Takes NULL. What was published stays.
void follower_destroy(Follower *follower);

// Takes in the store's present state of the root, which a refresh may have replaced. After any failure, here and
// below, the follower can only be destroyed.
Status follower_update(Follower *follower, const StoreRoot *root, Error *error);

// Takes in a change of the mounts or of the other roots.
Status follower_update_rules(Follower *follower, Error *error);

// Reads everything again, after events were lost.
void follower_rescan(Follower *follower);

// Does what is due, or some milliseconds' worth of it. Lowers `*next`, a time by watching_now(), to when it wants the
// next call if no event comes. STATUS_NOT_FOUND if the root has gone.
Status follower_step(Follower *follower, int64_t *next, Error *error);

// Publishes what is known by now, before the watch ends.
Status follower_flush(Follower *follower, Error *error);

// Whether it has read the whole root since it began.
bool follower_has_caught_up(const Follower *follower);

// How many folders it rereads from time to time, for want of a watch.
uint64_t follower_unwatched(const Follower *follower);
