#include "watch/job.h"

#include <sys/eventfd.h>

static void *work(void *context) {
    WatchJob *job = context;
    job->status = job->run(job->context, &job->cancel, &job->error);
    __atomic_store_n(&job->done, true, __ATOMIC_RELEASE);
    eventfd_write(job->wake, 1);
    return NULL;
}

void job_start(WatchJob *job, Status (*run)(void *, const Cancel *, Error *), void *context, int wake) {
    *job = (WatchJob){.run = run, .context = context, .wake = wake, .running = true};
    job->threaded = thread_start(&job->thread, work, job);
    if (!job->threaded)
        work(job);
}

bool job_is_done(const WatchJob *job) {
    return job->running && __atomic_load_n(&job->done, __ATOMIC_ACQUIRE);
}

Status job_end(WatchJob *job, Error *error) {
    if (!job->running)
        return STATUS_OK;
    cancel_request(&job->cancel);
    if (job->threaded)
        pthread_join(job->thread, NULL);
    job->running = false;
    if (job->status != STATUS_OK)
        *error = job->error;
    return job->status;
}
