// Brings a mirror into line with the disk, one folder of its scan queue at a time. It applies the walker's rules, so
// that the result is what a crawl would give.
#pragma once

#include "walk/clutter.h"
#include "walk/walker.h"
#include "watch/mirror.h"

// Set the first three, and zero the rest.
typedef struct {
    Mirror *mirror;
    const WalkRules *rules;
    bool archives;
    ClutterCursor *clutter;
    uint64_t outside; // what clutter_look_outside() last gave
    Buffer path;      // of the folder being read
    Buffer child_path;
    Buffer listing;
    Buffer acl;
} Reconciler;

// Starts to follow the root, of which `fd` is the open folder, and has all of it read.
Status reconcile_start(Reconciler *reconciler, int fd, Error *error);

// Does what the scan queue has for a folder that was taken from it. STATUS_NOT_FOUND if the root is no longer there.
Status reconcile_folder(Reconciler *reconciler, MirrorNode *folder, Error *error);

// A MonitorCallback for the subscribers of any mirror.
void reconcile_event(Subscriber *subscriber, const char *name, MonitorEvent change);

// Has every folder from `top` down read again, or only those that have no watch.
void reconcile_rescan(Mirror *mirror, MirrorNode *top, bool only_unwatched, Queue priority);

// Has all of the root read again if git's rules outside it have changed, which no event tells of.
Status reconcile_check_outside(Reconciler *reconciler, Error *error);

// Has the folders read again that hold a fence of `rules`.
void reconcile_fences(Mirror *mirror, const WalkRules *rules);

void reconcile_free(Reconciler *reconciler);
