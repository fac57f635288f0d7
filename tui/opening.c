#include "tui/opening.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "content/stream.h"
#include "query/visits.h"
#include "search/lookup.h"
#include "search/row_passages.h"
#include "text/document_format.h"
#include "tui/moving.h"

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
    if (program == PROGRAM_COMMAND)
        return moving_check(row, error);
    // Another drive may be in its place, with another file under the same path.
    if (row_is_away(row))
        return error_set(error, STATUS_NOT_FOUND, "the drive of %s is absent", quoted_text(row_name(row)).text);
    if (row_why_absent(row) && !(row->imported && !row->gone && !row->host))
        return error_set(error, STATUS_BAD_INPUT, "%s %s", quoted_text(row_name(row)).text, row_why_absent(row));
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

static bool take_first_line(void *context, const MatchingLine *line) {
    *(uint64_t *)context = line->binary ? 0 : line->number;
    return false;
}

static Status find_line(Opening *opening, const Cancel *cancel, Error *error) {
    if (!opening->content_plan || (opening->program != PROGRAM_EDITOR && opening->program != PROGRAM_PAGER))
        return STATUS_OK;
    LineFinder *finder;
    TRY(lines_open(opening->content_plan, cancel, &finder, error));
    Status status =
        lookup_lines(opening->snapshots, finder, opening->rows.rows, take_first_line, &opening->line, error);
    lines_close(finder);
    // The lines of a document's text are not those of its file, and stored text may be older than the file.
    if (status != STATUS_OK || opening->line || document_hides_words(row_name(opening->rows.rows)))
        return status;
    RowPassages passages = {NULL, opening->content_plan, cancel};
    status = row_passages_find(&passages, opening->rows.rows, take_first_line, &opening->line, error);
    row_passages_close(&passages);
    return status;
}

void opening_record(const Marks *rows) {
    enum { MOST_RECORDED = 10 };
    Visits visits = {0};
    for (size_t i = 0; i < rows->count && rows->count <= MOST_RECORDED; i++)
        if (!rows->rows[i].host)
            visits_record(&visits, rows->rows[i].path.data, time(NULL));
    visits_free(&visits);
}

static Status run(Task *task, void *job, Error *error) {
    Opening *opening = job;
    Error failure = {0};
    for (size_t i = 0; i < opening->rows.count; i++) {
        const Row *row = &opening->rows.rows[i];
        if (prepare(row, opening->program, opening->paths[i], task_cancel_flag(task), error) == STATUS_OK)
            continue;
        if (error->system != ENOENT && !row->gone)
            return error->status;
        failure = *error;
        TRY(marks_add(&opening->missing, row, error));
    }
    if (opening->missing.count) {
        *error = failure;
        return error->status;
    }
    if (opening->records)
        opening_record(&opening->rows);
    return find_line(opening, task_cancel_flag(task), error);
}

static void release(void *job) {
    Opening *opening = job;
    for (size_t i = 0; opening->paths && i < opening->rows.count; i++)
        free(opening->paths[i]);
    free((void *)opening->paths);
    marks_free(&opening->rows);
    marks_free(&opening->missing);
    view_close(opening->snapshots);
    free(opening->content_plan);
    free(opening);
}

static Status name_paths(Opening *opening, Copies *copies, Error *error) {
    if (!(opening->paths = (char **)calloc(opening->rows.count, sizeof *opening->paths)))
        return error_no_memory(error);
    for (size_t i = 0; i < opening->rows.count; i++) {
        const Row *row = &opening->rows.rows[i];
        if (row_flags(row) & ENTRY_MEMBER) {
            opening->has_copies = true;
            TRY(name_copy(copies, row, &opening->paths[i], error));
        } else if (!(opening->paths[i] = strdup(row->path.data))) {
            return error_no_memory(error);
        }
    }
    return STATUS_OK;
}

Status opening_start(Tasks *tasks, Copies *copies, const OpeningOptions *options, Marks *rows, Task **task,
                     Error *error) {
    static const TaskType type = {run, release};
    Opening *job = calloc(1, sizeof *job);
    if (!job)
        return error_no_memory(error);
    *job =
        (Opening){options->program, *rows, .snapshots = view_retain(options->snapshots), .records = options->records};
    *rows = (Marks){0};
    if (page_copy_plan(options->content_plan, &job->content_plan, error) == STATUS_OK &&
        name_paths(job, copies, error) == STATUS_OK)
        return task_start(tasks, &type, job, task, error);
    release(job);
    return error->status;
}
