// What one process does of a crawl: a walk and the listing of its archives, into a builder that it keeps within its
// memory. One thread makes all the calls, and after a failure only gatherer_close().
#pragma once

#include "archive/archive.h"
#include "refresh/rules.h"

enum { GATHERER_REMOTE_JOBS = 64 };

// What it points to outlives the gatherer.
typedef struct {
    const RootRecord *record;
    const Snapshot *previous; // lends the listings of unchanged archives; may be NULL
    ScratchLimits limits;
    Pool *pool;
    const Cancel *cancel;
    bool is_remote;      // the root is on a network or FUSE mount
    bool joins_snapshot; // as in WalkRequest; the gatherer then fills `linked`
    unsigned sharers;    // how many processes crawl this root, and share its limit on the rate
    unsigned neighbours; // how many crawls may run in this process at once
    // Optional. Called at most ten times a second, by one thread at a time, with the entries and members so far.
    void (*report)(void *context, uint64_t entries, uint64_t members);
    void *context;
} GatherPlan;

typedef struct {
    GatherPlan plan;
    RootRules *rules;
    Builder *builder;
    Walk *walk;            // NULL once it has ended
    ArchiveLister *lister; // or NULL
    unsigned jobs;
    WalkProgress totals; // as of the last step
    uint64_t members;
    pthread_mutex_t lock; // for `linked`
    Buffer linked;        // the int64_t inode of each non-folder of several links that the walk has met
} Gatherer;

// Takes over the rules. The walk starts with nothing to do. Close the gatherer after a failure too.
Status gatherer_open(const GatherPlan *plan, RootRules *rules, Gatherer **result, Error *error);

// Lets the walk work for so long, or until it has nothing left, and spills the builder if that is full.
Status gatherer_step(Gatherer *gatherer, unsigned milliseconds, Error *error);

// Takes steps until the walk has nothing left.
Status gatherer_drain(Gatherer *gatherer, Error *error);

// builder_save() for all that was found so far. Appends what is left to do to `tasks`.
Status gatherer_save(Gatherer *gatherer, const char *journal, uint64_t *size, Buffer *tasks, Error *error);

// Once the walk has nothing left: lists the last archives and lets go of the drive. The builder is then the caller's to
// add to and to finish.
Status gatherer_end_walk(Gatherer *gatherer, Error *error);

// Takes NULL.
void gatherer_close(Gatherer *gatherer);
