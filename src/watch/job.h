// Slow work on a thread of its own, so that changes go on being published meanwhile.
#pragma once

#include "base/cancel.h"
#include "base/error.h"
#include "base/pool.h"

// Zero-initialise it.
typedef struct WatchJob {
    Status (*run)(void *context, const Cancel *cancel, Error *error);
    void *context;
    int wake; // an eventfd
    pthread_t thread;
    bool running; // from job_start() to job_end()
    bool threaded;
    bool done;
    Cancel cancel;
    Status status;
    Error error;
} WatchJob;

// Writes to the eventfd `wake` when it is done. If no thread can be had, it does the work at once.
void job_start(WatchJob *job, Status (*run)(void *, const Cancel *, Error *), void *context, int wake);

bool job_is_done(const WatchJob *job);

// Cancels the job unless it is done, waits for it, and gives its result. Takes one that is not running.
Status job_end(WatchJob *job, Error *error);
