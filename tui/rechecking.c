#include "tui/rechecking.h"

#include <stdlib.h>

#include "search/lookup.h"

typedef struct {
    StoreView *snapshots;
    Marks asked;
    Marks present;
    Marks missing;
} Rechecking;

// A row that was gone when it was marked, as in the view of changes, stays as it is. So does one of another host.
static Status recheck(Rechecking *job, const Row *mark, Error *error) {
    if (mark->gone || mark->host)
        return STATUS_OK;
    Row row = {0};
    char *path = row_stored_path(mark);
    Status status = path ? lookup_row(job->snapshots, path, mark->root, &row, error) : error_no_memory(error);
    if (status == STATUS_OK)
        status = row.path.data ? marks_add(&job->present, &row, error) : marks_add(&job->missing, mark, error);
    row_release(&row);
    free(path);
    return status;
}

static Status run(Task *task, void *context, Error *error) {
    Rechecking *job = context;
    for (size_t i = 0; i < job->asked.count; i++)
        TRY(cancel_requested(task_cancel_flag(task)) ? error_cancelled(error)
                                                     : recheck(job, &job->asked.rows[i], error));
    return STATUS_OK;
}

static void release(void *context) {
    Rechecking *job = context;
    view_close(job->snapshots);
    marks_free(&job->asked);
    marks_free(&job->present);
    marks_free(&job->missing);
    free(job);
}

Status rechecking_start(Tasks *tasks, const StoreView *snapshots, const Marks *marks, Task **task, Error *error) {
    static const TaskType type = {run, release};
    Rechecking *job = calloc(1, sizeof *job);
    if (!job)
        return error_no_memory(error);
    job->snapshots = view_retain(snapshots);
    if (marks_add_all(&job->asked, marks->rows, marks->count, error) == STATUS_OK)
        return task_start(tasks, &type, job, task, error);
    release(job);
    return error->status;
}

Status rechecking_apply(const Task *task, Marks *marks, Error *error) {
    const Rechecking *job = task_job(task);
    marks_remove(marks, job->missing.rows, job->missing.count);
    for (size_t i = 0; i < job->present.count; i++)
        if (marks_hold(marks, &job->present.rows[i]))
            TRY(marks_add(marks, &job->present.rows[i], error));
    return STATUS_OK;
}
