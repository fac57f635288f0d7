// Follows one root: reads what its mirror's scan queue calls for, publishes overlays, and folds them in.
#pragma once

#include "watch/watching.h"

typedef struct Follower Follower;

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

// Since when its overlay is in memory only, by watching_now(); 0 if the store has it too.
int64_t follower_unsaved_since(const Follower *follower);

// The overlay that it published last, or NULL.
const Snapshot *follower_overlay(const Follower *follower);

// Saves that overlay to the store, if it is in memory only. False after a failure, which it warns of.
bool follower_save(Follower *follower);

// Whether it has read the whole root since it began.
bool follower_has_caught_up(const Follower *follower);

// How many folders it rereads from time to time, for want of a watch.
uint64_t follower_unwatched(const Follower *follower);
