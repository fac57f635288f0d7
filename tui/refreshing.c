#include "tui/refreshing.h"

#include <stdlib.h>

#include "base/format.h"
#include "base/quote.h"
#include "refresh/refresh.h"
#include "tui/launch.h"

typedef struct {
    const BrowserOptions *options;
    RefreshReason reason;
    Buffer names;
    Buffer upkeep; // what `keep_current` said
    Task *task;
    RefreshReport report;
    Buffer progress; // under the task's lock
} Refreshing;

static void note_progress(void *context, const RefreshProgress *progress) {
    Refreshing *refreshing = context;
    Buffer *line = &refreshing->progress;
    task_lock(refreshing->task);
    line->size = 0;
    if (progress->text_files)
        buffer_printf(line, "Reading the text of %s of %s files in ", format_count(progress->text_done).text,
                      format_count(progress->text_files).text);
    else
        buffer_printf(line, "%s %s entries of ", progress->writing ? "Writing" : "Reading",
                      format_count(progress->entries).text);
    quote_append(line, text_of(progress->root));
    task_unlock(refreshing->task);
    task_notify(refreshing->task);
}

// The service comes before the text, which may take long. If the user quits meanwhile, the service reads the rest.
static Status set_up(Refreshing *refreshing, const RefreshOptions *options, const IndexRequest *request, Error *error) {
    RefreshOptions names = *options;
    names.names_only = true;
    TRY(refresh_index(&names, request, &refreshing->report, error));
    if (refresh_count(&refreshing->report, ROOT_FAILED))
        return STATUS_OK;
    Status kept = refreshing->options->keep_current(options->store, false, &refreshing->upkeep, error);
    RefreshReport report = {0};
    Error problem;
    Status status = refresh_index(options, request, &report, &problem);
    refresh_report_free(&report);
    // A store that is busy now is in the hands of the service.
    if (kept != STATUS_OK || status == STATUS_OK || status == STATUS_BUSY)
        return kept;
    *error = problem;
    return status;
}

static Status index_home(Refreshing *refreshing, const RefreshOptions *options, Error *error) {
    bool sets_up = refreshing->reason == REFRESH_SETUP;
    Arena memory = {0};
    IndexRequest request;
    Status status = refreshing->options->request_home(refreshing->options->config, sets_up, &memory, &request, error);
    if (status == STATUS_OK && sets_up)
        status = set_up(refreshing, options, &request, error);
    else if (status == STATUS_OK)
        status = refresh_index(options, &request, &refreshing->report, error);
    arena_free(&memory);
    return status;
}

static Status refresh(Refreshing *refreshing, const RefreshOptions *options, Error *error) {
    if (refreshing->reason >= REFRESH_FIRST)
        return index_home(refreshing, options, error);
    size_t count;
    const char **names = launch_list_words(buffer_text(&refreshing->names), &count);
    Status status = names ? refresh_run(options, names, count, &refreshing->report, error) : error_no_memory(error);
    free((void *)names);
    return status;
}

static Status run(Task *task, void *job, Error *error) {
    Refreshing *refreshing = job;
    refreshing->task = task;
    // A pool of its own, since a search that finds its pool busy runs on one core.
    RefreshOptions options = {.store = refreshing->options->searcher.store,
                              .limits = {.folder = refreshing->options->searcher.store},
                              .pool = pool_create(0),
                              .cancel = task_cancel_flag(task),
                              .progress = note_progress,
                              .context = refreshing};
    Status status = refresh(refreshing, &options, error);
    pool_destroy(options.pool);
    return status;
}

static void release(void *job) {
    Refreshing *refreshing = job;
    refresh_report_free(&refreshing->report);
    buffer_free(&refreshing->progress);
    buffer_free(&refreshing->names);
    buffer_free(&refreshing->upkeep);
    free(refreshing);
}

Status refreshing_start(Tasks *tasks, const BrowserOptions *options, RefreshReason reason, Text names, Task **task,
                        Error *error) {
    static const TaskType type = {run, release};
    Refreshing *job = calloc(1, sizeof *job);
    if (!job)
        return error_no_memory(error);
    *job = (Refreshing){.options = options, .reason = reason};
    buffer_append_text(&job->names, names);
    if (!job->names.failed)
        return task_start(tasks, &type, job, task, error);
    release(job);
    return error_no_memory(error);
}

RefreshReason refreshing_reason(const Task *task) {
    const Refreshing *refreshing = task_job(task);
    return refreshing->reason;
}

void refreshing_append_progress(Buffer *out, Task *task) {
    Refreshing *refreshing = task_job(task);
    task_lock(task);
    if (cancel_requested(task_cancel_flag(task)))
        buffer_append_string(out, "Cancelling");
    else if (refreshing->progress.size)
        buffer_append_text(out, buffer_text(&refreshing->progress));
    else
        buffer_append_string(out, refreshing->reason >= REFRESH_FIRST ? "Indexing" : "Refreshing");
    task_unlock(task);
}

bool refreshing_append_outcome(Buffer *out, const Task *task) {
    const Refreshing *refreshing = task_job(task);
    const RefreshReport *report = &refreshing->report;
    if (!report->count) {
        buffer_append_string(out, "Nothing to refresh: imported lists stay as they are");
        return true;
    }
    if (refreshing->upkeep.size) {
        buffer_append_text(out, buffer_text(&refreshing->upkeep));
        return true;
    }
    uint64_t entries = 0, unreadable = 0;
    double milliseconds = 0;
    const RootReport *worst = NULL;
    for (const RootReport *root = report->roots; root < report->roots + report->count; root++) {
        entries += root->entries;
        unreadable += root->unreadable;
        milliseconds += root->milliseconds;
        if (root->message && (!worst || root->outcome == ROOT_FAILED))
            worst = root;
    }
    bool any_written = refresh_count(report, ROOT_WRITTEN) || refresh_count(report, ROOT_REBUILT);
    if (any_written)
        buffer_printf(out, "%s %s entries in %.1f s", refreshing->reason >= REFRESH_FIRST ? "Indexed" : "Refreshed",
                      format_count(entries).text, milliseconds / 1000);
    if (unreadable)
        buffer_printf(out, ", %s unreadable", format_count(unreadable).text);
    if (worst)
        buffer_printf(out, "%s%s", any_written ? "; " : "", worst->message);
    return !worst;
}
