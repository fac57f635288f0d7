#include "tui/moving.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/quote.h"
#include "fs/move.h"
#include "fs/trash.h"

static FileIdentity identity_of(const Row *row) {
    const int64_t *value = row->value;
    return (FileIdentity){row_type(row), value[COLUMN_INODE], value[COLUMN_CREATED], value[COLUMN_SIZE],
                          value[COLUMN_MODIFIED]};
}

Status moving_check_place(const Row *row, Error *error) {
    const char *obstacle = row_why_absent(row);
    if (!obstacle && row_flags(row) & ENTRY_MEMBER)
        obstacle = "is inside an archive";
    if (obstacle)
        return error_set(error, STATUS_BAD_INPUT, "%s %s", quoted_text(row_name(row)).text, obstacle);
    return STATUS_OK;
}

Status moving_check(const Row *row, Error *error) {
    TRY(moving_check_place(row, error));
    FileIdentity identity = identity_of(row);
    return move_check(row->path.data, &identity, error);
}

static bool is_folder(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

// As with mv, a target that is a folder takes the file in. A relative one starts from the row's own folder.
static Status append_destination(Buffer *out, const Moving *job, const Row *row, Error *error) {
    const char *target = job->target;
    Buffer typed = {0};
    if (target[0] != '/' && strncmp(target, "~/", 2) != 0)
        buffer_append(&typed, row->path.data, row->name_start);
    buffer_append_string(&typed, target);
    bool is_same = text_equal(buffer_text(&typed), row->path);
    Status status = typed.failed ? error_no_memory(error) : file_append_resolved(out, buffer_string(&typed), error);
    if (status != STATUS_OK)
        goto done;
    const char *name = strrchr(buffer_string(&typed), '/') + 1;
    if (is_same) {
        status = error_set(error, STATUS_BAD_INPUT, "%s keeps its name", quoted(name).text);
    } else if (is_folder(buffer_string(out))) {
        buffer_printf(out, "%s%s", out->size > 1 ? "/" : "", row_name(row).data);
    } else if (!name[0] || job->rows.count > 1) {
        status = error_set(error, STATUS_BAD_INPUT, "there is no folder %s", quoted(buffer_string(out)).text);
    }
done:
    buffer_free(&typed);
    return status == STATUS_OK ? buffer_status(out, error) : status;
}

static Status rename_row(const Moving *job, const Row *row, char **place, Error *error) {
    Buffer to = {0};
    Status status = append_destination(&to, job, row, error);
    if (status == STATUS_OK && (status = move_file(row->path.data, buffer_string(&to), error)) == STATUS_OK)
        *place = buffer_take(&to);
    buffer_free(&to);
    return status;
}

static Status restore_row(const Row *row, const char *place, bool *missing, Error *error) {
    FileIdentity identity = identity_of(row);
    if ((*missing = move_check(place, &identity, error) != STATUS_OK))
        return error_set(error, STATUS_NOT_FOUND, "%s is no longer in the trash", quoted_text(row_name(row)).text);
    return trash_restore(place, row->path.data, error);
}

static Status move_row(Moving *job, const MountTable *mounts, size_t index, Error *error) {
    const Row *row = &job->rows.rows[index];
    if (job->kind == MOVING_RESTORE)
        return restore_row(row, job->places[index], &job->missing[index], error);
    TRY(moving_check(row, error));
    if (row->value[COLUMN_DEPTH] == 0)
        return error_set(error, STATUS_BAD_INPUT, "%s is a root of the index, and stays",
                         quoted_text(row_name(row)).text);
    if (job->kind == MOVING_TRASH)
        return trash_put(mounts, row->path.data, &job->places[index], error);
    return rename_row(job, row, &job->places[index], error);
}

// Whether a folder above the row moves too, and takes it along.
static bool goes_with_folder(const Moving *job, const Row *row) {
    Row above = *row;
    for (int64_t depth = row->value[COLUMN_DEPTH]; depth > 1 && row_is_here(row); depth--) {
        const char *slash = memrchr(above.path.data, '/', above.path.size);
        above.path.size = slash ? (size_t)(slash - above.path.data) : 0;
        if (marks_hold(&job->rows, &above))
            return true;
    }
    return false;
}

static Status run(Task *task, void *context, Error *error) {
    Moving *job = context;
    MountTable mounts = {0};
    Status status = mounts_read(&mounts, error);
    for (size_t i = 0; status == STATUS_OK && i < job->rows.count; i++) {
        if (cancel_requested(task_cancel_flag(task)))
            status = error_cancelled(error);
        else if (goes_with_folder(job, &job->rows.rows[i]))
            continue;
        else if ((job->done[i] = move_row(job, &mounts, i, error) == STATUS_OK))
            job->done_count++;
        else if (job->failures++ == 0)
            job->failure = *error;
    }
    mounts_free(&mounts);
    return status;
}

static void release(void *context) {
    Moving *job = context;
    for (size_t i = 0; job->places && i < job->rows.count; i++)
        free(job->places[i]);
    free((void *)job->places);
    free(job->done);
    free(job->missing);
    free(job->target);
    marks_free(&job->rows);
    free(job);
}

// With room for `count` rows, or NULL.
static Moving *create_job(MovingKind kind, size_t count, const char *target) {
    Moving *job = calloc(1, sizeof *job);
    if (!job)
        return NULL;
    job->kind = kind;
    job->places = (char **)calloc(count + 1, sizeof *job->places);
    job->done = calloc(count + 1, sizeof *job->done);
    job->missing = calloc(count + 1, sizeof *job->missing);
    job->target = strdup(target);
    if (job->places && job->done && job->missing && job->target)
        return job;
    release(job);
    return NULL;
}

static const TaskType task_type = {run, release};

static Status start(Tasks *tasks, Moving *job, Marks *rows, Task **task, Error *error) {
    if (!job)
        return error_no_memory(error);
    job->rows = *rows;
    *rows = (Marks){0};
    return task_start(tasks, &task_type, job, task, error);
}

Status moving_start_trash(Tasks *tasks, Marks *rows, Task **task, Error *error) {
    return start(tasks, create_job(MOVING_TRASH, rows->count, ""), rows, task, error);
}

Status moving_start_rename(Tasks *tasks, Marks *rows, const char *target, Task **task, Error *error) {
    return start(tasks, create_job(MOVING_RENAME, rows->count, target), rows, task, error);
}

Status moving_start_restore(Tasks *tasks, const Task *trashing, Task **task, Error *error) {
    const Moving *earlier = task_job(trashing);
    Moving *job = create_job(MOVING_RESTORE, earlier->done_count, "");
    if (!job)
        return error_no_memory(error);
    for (size_t i = 0; i < earlier->rows.count; i++) {
        if (!earlier->done[i])
            continue;
        if (marks_add(&job->rows, &earlier->rows.rows[i], error) != STATUS_OK ||
            !(job->places[job->rows.count - 1] = strdup(earlier->places[i]))) {
            release(job);
            return error_no_memory(error);
        }
    }
    return task_start(tasks, &task_type, job, task, error);
}

bool moving_forget_restored(Moving *trashing, const Moving *restoring) {
    for (size_t i = 0, next = 0; i < trashing->rows.count; i++) {
        if (!trashing->done[i])
            continue;
        trashing->done[i] = !restoring->done[next] && !restoring->missing[next];
        trashing->done_count -= !trashing->done[i];
        next++;
    }
    return trashing->done_count > 0;
}
