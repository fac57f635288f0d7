#include "tui/previewer.h"

#include <stdlib.h>

#include "base/clock.h"

enum {
    PAUSE_MS = 20,     // before reading, so that the list has the cores to itself while a key repeats
    PATIENCE_MS = 120, // the last preview stays this long, so that the pane does not flicker
    MAX_READING = 64,  // a dead drive keeps every thread that touches it
};

typedef struct {
    PreviewSubject subject;
    Preview preview;
    unsigned *reading;
} PreviewJob;

static Status run(Task *task, void *context, Error *error) {
    PreviewJob *job = context;
    if (!task_sleep(task, PAUSE_MS))
        return error_cancelled(error);
    Status status = __atomic_add_fetch(job->reading, 1, __ATOMIC_RELAXED) > MAX_READING
                        ? error_set(error, STATUS_BUSY, "A drive does not answer")
                        : preview_read(&job->subject, task_cancel_flag(task), &job->preview, error);
    __atomic_sub_fetch(job->reading, 1, __ATOMIC_RELAXED);
    return status;
}

static void release(void *context) {
    PreviewJob *job = context;
    preview_free(&job->preview);
    row_release(&job->subject.row);
    view_close(job->subject.snapshots);
    free(job->subject.content_plan);
    buffer_free(&job->subject.command);
    free(job);
}

static bool is_wanted(const Previewer *previewer, const Results *results, const Row *row, Box pane) {
    const Plan *plan = results->page->content_plan;
    const Plan *wanted = previewer->wanted_plan;
    const Row *old = &previewer->wanted;
    bool same_plan =
        plan && wanted ? plan->size == wanted->size && memcmp(plan, wanted, plan->size) == 0 : plan == wanted;
    bool same_size = pane.width == previewer->wanted_pane.width && pane.height == previewer->wanted_pane.height;
    return same_plan && same_size && text_equal(row->path, old->path) && row->root == old->root &&
           row->host == old->host && row->gone == old->gone && memcmp(row->value, old->value, sizeof row->value) == 0 &&
           results->snapshots == previewer->wanted_snapshots;
}

static void forget_wanted(Previewer *previewer) {
    task_drop(&previewer->task);
    row_release(&previewer->wanted);
    free(previewer->wanted_plan);
    previewer->wanted_plan = NULL;
    view_close(previewer->wanted_snapshots);
    previewer->wanted_snapshots = NULL;
}

static Status start(Previewer *previewer, const Results *results, const Row *row, Box pane, Error *error) {
    static const TaskType type = {run, release};
    const Plan *plan = results->page->content_plan;
    if (!previewer->task) {
        previewer->wanted_at = clock_ms();
        previewer->overdue = false;
    }
    forget_wanted(previewer);
    previewer->wanted_snapshots = view_retain(results->snapshots);
    previewer->wanted_pane = pane;
    TRY(row_copy(row, &previewer->wanted, error));
    TRY(page_copy_plan(plan, &previewer->wanted_plan, error));
    PreviewJob *job = calloc(1, sizeof *job);
    if (!job)
        return error_no_memory(error);
    job->reading = &previewer->reading;
    job->subject.searcher = results->searcher;
    job->subject.columns = pane.width - PREVIEW_MARGINS;
    job->subject.lines = pane.height;
    buffer_append_text(&job->subject.command, buffer_text(&previewer->command));
    job->subject.snapshots = view_retain(results->snapshots);
    if (row_copy(row, &job->subject.row, error) != STATUS_OK ||
        page_copy_plan(plan, &job->subject.content_plan, error) != STATUS_OK) {
        release(job);
        return error->status;
    }
    return task_start(results->tasks, &type, job, &previewer->task, error);
}

// Empties the pane, and puts the wanted row's name above it.
static Status turn_to_wanted(Previewer *previewer, Error *error) {
    const Row *wanted = &previewer->wanted;
    if (!text_equal(previewer->row.path, wanted->path))
        previewer->scroll = 0;
    preview_free(&previewer->preview);
    row_release(&previewer->row);
    return wanted->path.data ? row_copy(wanted, &previewer->row, error) : STATUS_OK;
}

static Status collect(Previewer *previewer, Error *error) {
    if (!task_ended(previewer->task, error))
        return STATUS_OK;
    if (error->status == STATUS_DAMAGED)
        return STATUS_DAMAGED;
    PreviewJob *job = task_job(previewer->task);
    if (error->status != STATUS_OK)
        preview_set_note(&job->preview, error->message);
    TRY(turn_to_wanted(previewer, error));
    previewer->preview = job->preview;
    job->preview = (Preview){0};
    task_drop(&previewer->task);
    return STATUS_OK;
}

Status previewer_update(Previewer *previewer, const Results *results, Box pane, Error *error) {
    const Row *row = results_row(results);
    if (!pane.height || (!row && results_settled(results))) {
        forget_wanted(previewer);
        return turn_to_wanted(previewer, error);
    }
    if (row && results_settled(results) && !is_wanted(previewer, results, row, pane))
        TRY(start(previewer, results, row, pane, error));
    TRY(collect(previewer, error));
    if (!previewer->task || clock_ms() < previewer->wanted_at + PATIENCE_MS)
        return STATUS_OK;
    previewer->overdue = true;
    return turn_to_wanted(previewer, error);
}

double previewer_deadline(const Previewer *previewer) {
    return previewer->task && !previewer->overdue ? previewer->wanted_at + PATIENCE_MS : 0;
}

void previewer_free(Previewer *previewer) {
    forget_wanted(previewer);
    preview_free(&previewer->preview);
    row_release(&previewer->row);
    buffer_free(&previewer->command);
}
