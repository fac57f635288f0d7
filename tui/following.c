#include "tui/following.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "search/lookup.h"

Status following_find(const StoreView *snapshots, const char *link, LinkTarget *target, Error *error) {
    struct stat facts;
    target->path = realpath(link, NULL);
    target->is_folder = target->path && stat(target->path, &facts) == 0 && S_ISDIR(facts.st_mode);
    if (target->path)
        TRY(lookup_row(snapshots, target->path, NO_ID, &target->row, error));
    if (target->row.path.data && !row_is_here(&target->row))
        row_release(&target->row);
    return STATUS_OK;
}

void following_free(LinkTarget *target) {
    free(target->path);
    row_release(&target->row);
    *target = (LinkTarget){0};
}

static Status run(Task *task, void *context, Error *error) {
    (void)task;
    Following *job = context;
    return following_find(job->snapshots, job->link.path.data, &job->target, error);
}

static void release(void *context) {
    Following *job = context;
    view_close(job->snapshots);
    row_release(&job->link);
    following_free(&job->target);
    free(job);
}

Status following_start(Tasks *tasks, const StoreView *snapshots, const Row *link, bool opens, Task **task,
                       Error *error) {
    static const TaskType type = {run, release};
    Following *job = calloc(1, sizeof *job);
    if (!job)
        return error_no_memory(error);
    *job = (Following){.snapshots = view_retain(snapshots), .opens = opens};
    if (row_copy(link, &job->link, error) == STATUS_OK)
        return task_start(tasks, &type, job, task, error);
    release(job);
    return error->status;
}
