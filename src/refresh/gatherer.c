#include "refresh/gatherer.h"

#include <stdlib.h>

enum {
    STEP_MS = 100,
    JOB_MEMORY = 512 << 10, // four times what a worker takes, so that workers get a quarter of the limit at most
    TASK_MEMORY = 2048,     // the same, sixteen times over, for a folder that waits
};

static void report(Gatherer *gatherer, uint64_t more_members) {
    if (gatherer->plan.report)
        gatherer->plan.report(gatherer->plan.context, gatherer->totals.entries, gatherer->members + more_members);
}

static void report_walk(void *context, const WalkProgress *progress) {
    Gatherer *gatherer = context;
    gatherer->totals = *progress;
    report(gatherer, 0);
}

static void report_archives(void *context, uint64_t done, uint64_t archives, uint64_t members) {
    (void)done;
    (void)archives;
    report(context, members);
}

static bool note_link(void *context, int64_t inode) {
    Gatherer *gatherer = context;
    pthread_mutex_lock(&gatherer->lock);
    buffer_append(&gatherer->linked, &inode, sizeof inode);
    bool noted = !gatherer->linked.failed;
    pthread_mutex_unlock(&gatherer->lock);
    return noted;
}

static Status spill_for_archives(void *context, uint32_t *nodes, size_t count, Error *error) {
    const Gatherer *gatherer = context;
    return walker_spill(gatherer->walk, nodes, count, error);
}

static Status open_lister(Gatherer *gatherer, Error *error) {
    const GatherPlan *plan = &gatherer->plan;
    ArchiveOptions options = {.charset = plan->record->options.archive_charset,
                              .excludes = rules_walk(gatherer->rules)->excludes,
                              .previous = plan->previous,
                              .cancel = plan->cancel,
                              .report = report_archives,
                              .report_context = gatherer,
                              .spill = spill_for_archives,
                              .spill_context = gatherer};
    return archive_lister_open(&options, &gatherer->lister, error);
}

static unsigned stall_seconds(void) {
    const char *text = getenv("WARPFIND_STALL_SECONDS");
    return text ? (unsigned)min_u64(strtoull(text, NULL, 10), UINT16_MAX) : 0;
}

static Status open_walk(Gatherer *gatherer, Error *error) {
    const GatherPlan *plan = &gatherer->plan;
    const RootOptions *options = &plan->record->options;
    unsigned usual_jobs = plan->is_remote ? GATHERER_REMOTE_JOBS : pool_width(plan->pool);
    gatherer->jobs = (unsigned)min_u64(options->jobs ? options->jobs : usual_jobs, plan->limits.memory / JOB_MEMORY);
    WalkRequest request = {.root = plan->record->path,
                           .rules = *rules_walk(gatherer->rules),
                           .cancel = plan->cancel,
                           .report = report_walk,
                           .report_context = gatherer,
                           .jobs = gatherer->jobs,
                           .max_rate = (double)options->max_rate / plan->sharers,
                           .stall_seconds = stall_seconds(),
                           .max_backlog = plan->limits.memory / TASK_MEMORY,
                           .reserve = 2 * (plan->sharers - 1),
                           .neighbours = plan->neighbours,
                           .is_remote = plan->is_remote,
                           .joins_snapshot = plan->joins_snapshot,
                           .found_link = plan->joins_snapshot ? note_link : NULL,
                           .link_context = gatherer};
    if (gatherer->lister)
        request.rules.hook = archive_lister_hook(gatherer->lister);
    return walker_open(&request, gatherer->builder, &gatherer->walk, error);
}

Status gatherer_open(const GatherPlan *plan, RootRules *rules, Gatherer **result, Error *error) {
    Gatherer *gatherer = *result = malloc(sizeof *gatherer);
    if (!gatherer) {
        rules_close(rules);
        return error_no_memory(error);
    }
    *gatherer = (Gatherer){*plan, rules, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!plan->limits.memory)
        gatherer->plan.limits.memory = scratch_default_memory();
    TRY(builder_create(BUILDER_DERIVE, &gatherer->builder, error));
    builder_limit(gatherer->builder, gatherer->plan.limits, plan->pool, plan->cancel);
    if (plan->record->options.archives)
        TRY(open_lister(gatherer, error));
    return open_walk(gatherer, error);
}

// The archives go first, since a spill ends their nodes.
static Status pause_and_list(Gatherer *gatherer, Error *error) {
    TRY(walker_pause(gatherer->walk, error));
    gatherer->totals = walker_progress(gatherer->walk);
    uint64_t members = 0;
    if (gatherer->lister)
        TRY(archive_lister_run(gatherer->lister, gatherer->builder, gatherer->plan.pool, &members, error));
    gatherer->members += members;
    return STATUS_OK;
}

Status gatherer_step(Gatherer *gatherer, unsigned milliseconds, Error *error) {
    Status status = walker_wait(gatherer->walk, milliseconds, error);
    gatherer->totals = walker_progress(gatherer->walk);
    if (status != STATUS_OK || !builder_is_full(gatherer->builder))
        return status;
    TRY(pause_and_list(gatherer, error));
    TRY(walker_spill(gatherer->walk, NULL, 0, error));
    walker_continue(gatherer->walk);
    return STATUS_OK;
}

Status gatherer_drain(Gatherer *gatherer, Error *error) {
    do
        TRY(gatherer_step(gatherer, STEP_MS, error));
    while (walker_load(gatherer->walk).unfinished);
    return STATUS_OK;
}

Status gatherer_save(Gatherer *gatherer, const char *journal, uint64_t *size, Buffer *tasks, Error *error) {
    TRY(pause_and_list(gatherer, error));
    TRY(walker_spill(gatherer->walk, NULL, 0, error));
    walker_copy_tasks(gatherer->walk, tasks);
    walker_continue(gatherer->walk);
    TRY(buffer_status(tasks, error));
    return builder_save(gatherer->builder, journal, size, error);
}

// A worker that is stuck in a request may yet touch all of the gatherer, so that is then never freed.
static bool close_walk(Gatherer *gatherer) {
    if (!walker_close(gatherer->walk))
        return false;
    gatherer->walk = NULL;
    return true;
}

Status gatherer_end_walk(Gatherer *gatherer, Error *error) {
    TRY(pause_and_list(gatherer, error));
    close_walk(gatherer); // no worker is in a request
    return STATUS_OK;
}

void gatherer_close(Gatherer *gatherer) {
    if (!gatherer || !close_walk(gatherer))
        return;
    builder_destroy(gatherer->builder);
    archive_lister_close(gatherer->lister);
    rules_close(gatherer->rules);
    buffer_free(&gatherer->linked);
    free(gatherer);
}
