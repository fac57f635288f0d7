#include "tui/opening.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "content/stream.h"

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

void copies_remove(Copies *copies) {
    if (copies->folder)
        nftw(copies->folder, remove_one, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    free(copies->folder);
    *copies = (Copies){0};
}

static Status create_folder(Copies *copies, Error *error) {
    const char *parent = getenv("TMPDIR");
    parent = parent && parent[0] == '/' ? parent : "/tmp";
    Buffer pattern = {0};
    buffer_printf(&pattern, "%s/warpfind-XXXXXX", parent);
    char *folder = buffer_take(&pattern);
    if (!folder)
        return error_no_memory(error);
    if (!mkdtemp(folder)) {
        Status status = error_system(error, errno, "cannot make a folder in %s", quoted(parent).text);
        free(folder);
        return status;
    }
    copies->folder = folder;
    return STATUS_OK;
}

// A copy has a folder of its own, so it keeps its name, by which programs tell its kind.
static Status name_copy(Copies *copies, const Row *row, char **path, Error *error) {
    if (!copies->folder)
        TRY(create_folder(copies, error));
    Text name = row_name(row);
    size_t excess = name.size - min_u64(name.size, NAME_MAX);
    Buffer text = {0};
    buffer_printf(&text, "%s/%u/%s", copies->folder, ++copies->count, name.data + excess);
    *path = buffer_take(&text);
    return *path ? STATUS_OK : error_no_memory(error);
}

// The copy is read-only, since a change to it would be lost.
static Status write_copy(ContentStream *stream, char *path, Error *error) {
    char *slash = strrchr(path, '/');
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
    if (fd < 0)
        return error_system(error, errno, "cannot create %s", quoted(path).text);
    Status status = stream_copy(stream, fd, path, error);
    if (close(fd) != 0 && status == STATUS_OK)
        status = error_system(error, errno, "cannot write %s", quoted(path).text);
    if (status != STATUS_OK)
        unlink(path);
    return status;
}

static Status prepare(const Row *row, Program program, char *path, const Cancel *cancel, Error *error) {
    // Another drive may be in its place, with another file under the same path.
    if (row_is_away(row))
        return error_set(error, STATUS_NOT_FOUND, "the drive of %s is absent", quoted_text(row_name(row)).text);
    if (row_flags(row) & ENTRY_MEMBER) {
        ContentStream *stream;
        TRY(stream_open_path(row->path.data, row->charset, cancel, &stream, error));
        Status status = write_copy(stream, path, error);
        stream_close(stream);
        return status;
    }
    if (path[0] != '/')
        return error_set(error, STATUS_NOT_FOUND, "%s is on another machine", quoted(path).text);
    struct stat facts;
    if (stat(path, &facts) != 0)
        return error_system(error, errno, "cannot open %s", quoted_text(row_name(row)).text);
    if (!S_ISREG(facts.st_mode) && !(S_ISDIR(facts.st_mode) && program != PROGRAM_PAGER))
        return error_set(error, STATUS_BAD_INPUT, "%s is not a regular file", quoted_text(row_name(row)).text);
    return STATUS_OK;
}

static Status run(Task *task, void *job, Error *error) {
    Opening *opening = job;
    for (size_t i = 0; i < opening->count; i++)
        TRY(prepare(&opening->rows[i], opening->program, opening->paths[i], task_cancel_flag(task), error));
    return STATUS_OK;
}

static void release(void *job) {
    Opening *opening = job;
    for (size_t i = 0; i < opening->count; i++) {
        row_release(&opening->rows[i]);
        free(opening->paths[i]);
    }
    free(opening->rows);
    free(opening->paths);
    free(opening);
}

static Status add_rows(Opening *opening, Copies *copies, const Row *rows, size_t count, Error *error) {
    opening->rows = calloc(count, sizeof *opening->rows);
    opening->paths = calloc(count, sizeof *opening->paths);
    if (!opening->rows || !opening->paths)
        return error_no_memory(error);
    opening->count = count;
    for (size_t i = 0; i < count; i++) {
        TRY(row_copy(&rows[i], &opening->rows[i], error));
        if (row_flags(&rows[i]) & ENTRY_MEMBER) {
            opening->has_copies = true;
            TRY(name_copy(copies, &rows[i], &opening->paths[i], error));
        } else if (!(opening->paths[i] = strdup(rows[i].path.data))) {
            return error_no_memory(error);
        }
    }
    return STATUS_OK;
}

Status opening_start(Tasks *tasks, Copies *copies, Program program, const Row *rows, size_t count, Task **task,
                     Error *error) {
    static const TaskType type = {run, release};
    Opening *job = calloc(1, sizeof *job);
    if (!job)
        return error_no_memory(error);
    job->program = program;
    Status status = add_rows(job, copies, rows, count, error);
    if (status == STATUS_OK)
        return task_start(tasks, &type, job, task, error);
    release(job);
    return status;
}
