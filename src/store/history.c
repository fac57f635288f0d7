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

// For a store on a file system without hard links.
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
        if (errno != EPERM && errno != EOPNOTSUPP && errno != ENOSYS)
            return error_system(error, errno, "cannot create %s", quoted(to.text).text);
        TRY(copy_file(store, from.text, to.text, error));
    }
    return files_sync_folder(folder.text, error);
}

// Newest first.
static Status list_root(const char *store, const char *id, FileList *list, Error *error) {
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
    bool wants_previous;
    uint32_t days_left;
    int64_t day; // of the last snapshot that stands for its day
} Retention;

// Asked about each snapshot, newest first.
static bool retains(Retention *retention, int64_t crawled) {
    bool previous = retention->wants_previous;
    int64_t day = day_of(crawled);
    retention->wants_previous = false;
    if (retention->days_left == 0 || day >= retention->day)
        return previous;
    retention->days_left--;
    retention->day = day;
    return true;
}

static Status prune_file(const char *path, bool check, Retention *retention, Error *error) {
    Snapshot *snapshot = NULL;
    Status status = snapshot_open(path, &snapshot, error);
    if (status == STATUS_OK && check)
        status = files_check_pages(snapshot, error);
    bool unwanted =
        status == STATUS_OK ? !retains(retention, snapshot->header.crawled) : snapshot_is_corrupt(status, error);
    snapshot_close(snapshot);
    if (unwanted)
        return files_remove(path, error);
    return status == STATUS_NO_MEMORY ? status : STATUS_OK;
}

Status history_prune(const char *store, const char *id, const Snapshot *current, bool check, Error *error) {
    RootRecord record = {0};
    FileList list = {0};
    Status status = root_read(current, &record, error);
    if (status == STATUS_OK)
        status = list_root(store, id, &list, error);
    tzset();
    Retention retention = {record.options.keep > 0, record.options.keep, day_of(current->header.crawled)};
    for (size_t i = 0; status == STATUS_OK && i < list.count; i++) {
        if (list.files[i].generation < record.generation)
            status = prune_file(files_path_of(store, &list.files[i]).text, check, &retention, error);
    }
    free(list.files);
    root_free(&record);
    return status;
}

Status history_measure(const char *store, const char *id, uint64_t *count, uint64_t *bytes, Error *error) {
    FileList list = {0};
    *count = *bytes = 0;
    Status status = list_root(store, id, &list, error);
    for (size_t i = 0; status == STATUS_OK && i < list.count; i++) {
        struct stat facts;
        if (stat(files_path_of(store, &list.files[i]).text, &facts) == 0) {
            ++*count;
            *bytes += (uint64_t)facts.st_size;
        }
    }
    free(list.files);
    return status;
}

Status history_last_generation(const char *store, const char *id, uint64_t *generation, Error *error) {
    FileList list = {0};
    Status status = list_root(store, id, &list, error);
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

// Goes back from `*snapshot`, which may be NULL, through the generations below `end` until one is not after `since`.
static Status go_back(const char *store, const char *id, uint64_t end, int64_t since, Snapshot **snapshot,
                      Error *error) {
    FileList list = {0};
    Status status = list_root(store, id, &list, error);
    for (size_t i = 0; status == STATUS_OK && i < list.count; i++) {
        if (list.files[i].generation >= end)
            continue;
        Snapshot *earlier = NULL;
        status = open_generation(store, id, list.files[i].generation, &earlier, error);
        if (status == STATUS_NOT_FOUND) { // a refresh has just pruned it
            status = STATUS_OK;
        } else if (status == STATUS_OK) {
            snapshot_close(*snapshot);
            *snapshot = earlier;
            if (earlier->header.crawled <= since)
                break;
        }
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
