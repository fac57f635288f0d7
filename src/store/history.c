#include "store/history.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "store/files.h"

// For a store on a file system without hard links, or with none between folders.
static Status copy_file(const char *store, const char *from, const char *to, Error *error) {
    FilePath temporary;
    int out = -1;
    TRY(files_create_temporary(store, &temporary, &out, error));
    int in = open(from, O_RDONLY | O_CLOEXEC);
    ssize_t sent = in < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(out, in, NULL, 1 << 30);
    Status status = sent < 0 ? error_system(error, errno, "cannot copy %s", quoted(from).text)
                             : files_sync(out, temporary.text, error);
    if (status == STATUS_OK)
        status = files_rename(temporary.text, to, error);
    if (status != STATUS_OK)
        unlink(temporary.text);
    file_close(&in);
    file_close(&out);
    return status;
}

Status history_add(const char *store, const char *id, uint64_t generation, Error *error) {
    FilePath folder = files_path(store, FILES_HISTORY);
    FilePath from = files_root_path(store, id, FILE_SNAPSHOT);
    FilePath to = files_history_path(store, id, generation);
    if (mkdir(folder.text, 0700) != 0 && errno != EEXIST)
        return error_system(error, errno, "cannot create %s", quoted(folder.text).text);
    if (link(from.text, to.text) != 0 && errno != EEXIST) {
        if (errno == ENOSPC || errno == EDQUOT || errno == EIO)
            return error_system(error, errno, "cannot create %s", quoted(to.text).text);
        TRY(copy_file(store, from.text, to.text, error));
    }
    return files_sync_folder(folder.text, error);
}

Status history_list(const char *store, const char *id, FileList *list, Error *error) {
    TRY(files_list_history(store, list, error));
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->files[i].id, id) == 0)
            list->files[kept++] = list->files[i];
    }
    list->count = kept;
    return STATUS_OK;
}

// A number that grows with the local date.
static int64_t day_of(int64_t seconds) {
    time_t moment = (time_t)seconds;
    struct tm local;
    return localtime_r(&moment, &local) ? (int64_t)local.tm_year * 366 + local.tm_yday : 0;
}

typedef struct {
    const StoreFile *file;
    int64_t day;
    bool is_previous;
} DatedFile;

// The latest day first, and within a day the latest generation.
static int compare_dated(const void *left, const void *right) {
    const DatedFile *a = left;
    const DatedFile *b = right;
    return a->day != b->day ? (a->day < b->day) - (a->day > b->day)
                            : compare_u64(b->file->generation, a->file->generation);
}

// Dates the files before `generation`. One that cannot be opened is left out, and so is never removed.
static size_t date_files(const char *store, const FileList *list, uint64_t generation, DatedFile *dated) {
    size_t count = 0;
    for (const StoreFile *file = list->files; file < list->files + list->count; file++) {
        Snapshot *snapshot = NULL;
        Error ignored;
        if (file->generation >= generation ||
            snapshot_open(files_path_of(store, file).text, &snapshot, &ignored) != STATUS_OK)
            continue;
        dated[count] = (DatedFile){file, day_of(snapshot->header.crawled), .is_previous = count == 0};
        count++;
        snapshot_close(snapshot);
    }
    qsort(dated, count, sizeof *dated, compare_dated);
    return count;
}

// Days after today mean that a clock was wrong, then or now. They have a quota of their own, which holds all that a
// right clock would have left. So a wrong clock removes nothing, and still the history stays bounded.
static Status remove_unwanted(const char *store, const DatedFile *dated, size_t count, int64_t today, uint32_t keep,
                              Error *error) {
    uint32_t earlier_days = keep;
    uint32_t later_days = keep ? keep + 1 : 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t *quota = dated[i].day < today ? &earlier_days : &later_days;
        bool ends_its_day = dated[i].day != today && (i == 0 || dated[i].day != dated[i - 1].day);
        if (ends_its_day && *quota > 0)
            --*quota;
        else if (!dated[i].is_previous || keep == 0)
            TRY(files_remove(files_path_of(store, dated[i].file).text, error));
    }
    return STATUS_OK;
}

Status history_prune(const char *store, const char *id, const Snapshot *current, Error *error) {
    RootRecord record = {0};
    FileList list = {0};
    DatedFile *dated = NULL;
    Status status = root_read(current, &record, error);
    if (status != STATUS_OK || (status = history_list(store, id, &list, error)) != STATUS_OK)
        goto done;
    if (!(dated = calloc(list.count + 1, sizeof *dated))) {
        status = error_no_memory(error);
        goto done;
    }
    tzset();
    size_t count = date_files(store, &list, record.generation, dated);
    status = remove_unwanted(store, dated, count, day_of(current->header.crawled), record.options.keep, error);
done:
    free(dated);
    free(list.files);
    root_free(&record);
    return status;
}

Status history_last_generation(const char *store, const char *id, uint64_t *generation, Error *error) {
    FileList list = {0};
    Status status = history_list(store, id, &list, error);
    if (status == STATUS_OK && list.count > 0)
        *generation = max_u64(*generation, list.files[0].generation);
    free(list.files);
    return status;
}

Status history_explain(const char *file, Status status, Error *error) {
    if (status != STATUS_DAMAGED)
        return status;
    return error_set(error, status, "the earlier snapshot %s is damaged; delete that file, which only `diff` reads",
                     quoted(file).text);
}

static Status open_generation(const char *store, const char *id, uint64_t generation, Snapshot **snapshot,
                              Error *error) {
    FilePath path = files_history_path(store, id, generation);
    return history_explain(path.text, snapshot_open(path.text, snapshot, error), error);
}

// Whether `a` suits `since` better than `b`, which is of a later generation: the last not after it, else the first.
static bool suits_better(const Snapshot *a, const Snapshot *b, int64_t since) {
    if (b->header.crawled <= since)
        return a->header.crawled <= since && a->header.crawled > b->header.crawled;
    return a->header.crawled <= b->header.crawled;
}

// Goes back from `*snapshot`, which may be NULL, through the generations below `end`. A wrong clock may have put their
// times out of order, so all are looked at, except for the previous snapshot, which a `since` of INT64_MAX asks for.
static Status go_back(const char *store, const char *id, uint64_t end, int64_t since, Snapshot **snapshot,
                      Error *error) {
    FileList list = {0};
    Status status = history_list(store, id, &list, error);
    for (size_t i = 0; status == STATUS_OK && i < list.count; i++) {
        if (list.files[i].generation >= end)
            continue;
        Snapshot *earlier = NULL;
        status = open_generation(store, id, list.files[i].generation, &earlier, error);
        bool suited = *snapshot && (*snapshot)->header.crawled <= since;
        if (status == STATUS_NOT_FOUND || (status == STATUS_DAMAGED && suited)) // pruned just now, or not needed
            status = STATUS_OK;
        if (earlier && (!*snapshot || suits_better(earlier, *snapshot, since))) {
            snapshot_close(*snapshot);
            *snapshot = earlier;
        } else {
            snapshot_close(earlier);
        }
        if (*snapshot && since == INT64_MAX)
            break;
    }
    free(list.files);
    if (status != STATUS_OK) {
        snapshot_close(*snapshot);
        *snapshot = NULL;
    }
    return status;
}

static Status generation_of(const Snapshot *snapshot, uint64_t *generation, Error *error) {
    RootRecord record = {0};
    Status status = root_read(snapshot, &record, error);
    *generation = record.generation;
    root_free(&record);
    return status;
}

Status history_open_previous(const char *store, const StoreRoot *root, Snapshot **snapshot, Error *error) {
    uint64_t generation = 0;
    *snapshot = NULL;
    TRY(generation_of(root->snapshot, &generation, error));
    return go_back(store, root->id, generation, INT64_MAX, snapshot, error);
}

Status history_open_since(const char *store, const StoreRoot *root, int64_t since, Snapshot **snapshot, Error *error) {
    uint64_t generation = 0;
    *snapshot = NULL;
    TRY(generation_of(root->snapshot, &generation, error));
    // After a fold, the crawl itself is in the history.
    Status status = open_generation(store, root->id, generation, snapshot, error);
    if (status == STATUS_NOT_FOUND)
        *snapshot = snapshot_retain(root->snapshot);
    else if (status != STATUS_OK)
        return status;
    return (*snapshot)->header.crawled <= since ? STATUS_OK
                                                : go_back(store, root->id, generation, since, snapshot, error);
}
