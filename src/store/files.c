#include "store/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/quote.h"
#include "store/live.h"
#include "store/lock.h"

#define TEMPORARY_PREFIX "warpfind-"

enum { ID_DIGITS = ROOT_ID_SIZE - 1, TEMPORARY_LETTERS = 6, FILE_NAME_SIZE = 64, LOCK_PATIENCE_MS = 20000 };

static const char *const suffixes[] = {
    [FILE_SNAPSHOT] = ".snapshot", [FILE_OVERLAY] = ".overlay", [FILE_RECORD_BACKUP] = ".spare",
    [FILE_HISTORY] = ".snapshot",  [FILE_TEMPORARY] = ".tmp",   [FILE_OUTCOME] = ".outcome",
    [FILE_CHECKPOINT] = ".resume",
};

FilePath files_path(const char *store, const char *name) {
    FilePath path;
    if (snprintf(path.text, sizeof path.text, "%s/%s", store, name) >= (int)sizeof path.text)
        path.text[0] = '\0'; // which names no file, while a part of the path might
    return path;
}

FilePath files_root_path(const char *store, const char *id, FileKind kind) {
    char name[FILE_NAME_SIZE];
    snprintf(name, sizeof name, "%s%s%s", kind == FILE_TEMPORARY ? TEMPORARY_PREFIX : "", id, suffixes[kind]);
    return files_path(store, name);
}

FilePath files_history_path(const char *store, const char *id, uint64_t generation) {
    char name[FILE_NAME_SIZE];
    snprintf(name, sizeof name, FILES_HISTORY "/%s.%" PRIu64 "%s", id, generation, suffixes[FILE_HISTORY]);
    return files_path(store, name);
}

FilePath files_path_of(const char *store, const StoreFile *file) {
    return file->kind == FILE_HISTORY ? files_history_path(store, file->id, file->generation)
                                      : files_root_path(store, file->id, file->kind);
}

static bool parse_temporary(const char *name, StoreFile *file) {
    const char *letters = name + strlen(TEMPORARY_PREFIX);
    if (strlen(letters) < TEMPORARY_LETTERS || strcmp(letters + TEMPORARY_LETTERS, suffixes[FILE_TEMPORARY]) != 0)
        return false;
    file->kind = FILE_TEMPORARY;
    memcpy(file->id, letters, TEMPORARY_LETTERS);
    return true;
}

static bool parse_name(const char *name, bool history, StoreFile *file) {
    *file = (StoreFile){.kind = FILE_HISTORY};
    if (!history && strncmp(name, TEMPORARY_PREFIX, strlen(TEMPORARY_PREFIX)) == 0)
        return parse_temporary(name, file);
    if (strspn(name, "0123456789abcdef") != ID_DIGITS || name[ID_DIGITS] != '.')
        return false;
    memcpy(file->id, name, ID_DIGITS);
    const char *rest = name + ID_DIGITS;
    if (history) {
        size_t digits = strspn(++rest, "0123456789");
        file->generation = strtoull(rest, NULL, 10);
        return digits > 0 && digits < 19 && (*rest != '0' || digits == 1) &&
               strcmp(rest + digits, suffixes[FILE_HISTORY]) == 0;
    }
    for (file->kind = FILE_SNAPSHOT; file->kind < FILE_HISTORY; file->kind++) {
        if (strcmp(rest, suffixes[file->kind]) == 0)
            return true;
    }
    return false;
}

static int compare_files(const void *left, const void *right) {
    const StoreFile *a = left;
    const StoreFile *b = right;
    int order = strcmp(a->id, b->id);
    if (order == 0)
        order = compare_u64(a->kind, b->kind);
    return order != 0 ? order : compare_u64(b->generation, a->generation);
}

// A name that is renamed onto during the listing may be listed twice.
static void sort_distinct(FileList *list) {
    if (list->count < 2)
        return;
    qsort(list->files, list->count, sizeof *list->files, compare_files);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++) {
        if (compare_files(&list->files[kept - 1], &list->files[i]) != 0)
            list->files[kept++] = list->files[i];
    }
    list->count = kept;
}

static Status list_folder(const char *path, bool history, FileList *list, Error *error) {
    DIR *folder = opendir(path);
    int code = folder || errno == ENOENT ? 0 : errno;
    while (folder && code == 0) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) {
            code = errno;
            break;
        }
        if (ARRAY_RESERVE(list->files, list->capacity, list->count + 1))
            list->count += parse_name(entry->d_name, history, &list->files[list->count]);
        else
            code = ENOMEM;
    }
    if (folder)
        closedir(folder);
    sort_distinct(list);
    return code == 0 ? STATUS_OK : error_system(error, code, "cannot read the store %s", quoted(path).text);
}

Status files_list(const char *store, FileList *list, Error *error) {
    // Saving moves an overlay from memory to the store, so in this order it cannot be missed. A watcher that ends may
    // remove the folder at any moment.
    if (live_is_usable(store)) {
        Status status = list_folder(files_path(store, LIVE_LINK).text, false, list, error);
        if (status != STATUS_OK && status != STATUS_NOT_FOUND && error->system != EACCES)
            return status;
    }
    return list_folder(store, false, list, error);
}

Status files_list_history(const char *store, FileList *list, Error *error) {
    return list_folder(files_path(store, FILES_HISTORY).text, true, list, error);
}

static int compare_ids(const void *id, const void *file) {
    return strcmp(id, ((const StoreFile *)file)->id);
}

const StoreFile *files_first_of(const FileList *list, const char *id) {
    const StoreFile *file = list->count ? bsearch(id, list->files, list->count, sizeof *file, compare_ids) : NULL;
    while (file && file > list->files && strcmp(file[-1].id, id) == 0)
        file--;
    return file;
}

bool files_hold_snapshot(const char *store) {
    FileList list = {0};
    Error ignored;
    bool holds = files_list(store, &list, &ignored) != STATUS_OK;
    for (size_t i = 0; i < list.count; i++)
        holds |= list.files[i].kind == FILE_SNAPSHOT;
    free(list.files);
    return holds;
}

bool files_has(const FileList *list, const char *id, FileKind kind) {
    StoreFile wanted = {.kind = kind};
    snprintf(wanted.id, sizeof wanted.id, "%s", id);
    return list->count > 0 && bsearch(&wanted, list->files, list->count, sizeof wanted, compare_files);
}

static FilePath live_overlay_path(const char *store, const char *id) {
    return files_root_path(files_path(store, LIVE_LINK).text, id, FILE_OVERLAY);
}

int files_open_current(const char *store, const char *id, FileKind kind, int flags, FilePath *path) {
    flags |= O_CLOEXEC | O_NONBLOCK;
    if (kind == FILE_OVERLAY) {
        *path = live_overlay_path(store, id);
        int fd = open(path->text, flags);
        if (fd >= 0 && live_is_usable(store))
            return fd;
        file_close(&fd);
    }
    *path = files_root_path(store, id, kind);
    return open(path->text, flags);
}

Status files_open_snapshot(const char *store, const char *id, FileKind kind, Snapshot **snapshot, Error *error) {
    FilePath path;
    *snapshot = NULL;
    int fd = files_open_current(store, id, kind, O_RDONLY, &path);
    if (fd < 0)
        return error_system(error, errno, "cannot open the snapshot %s", quoted(path.text).text);
    return snapshot_open_fd(fd, path.text, snapshot, error);
}

Status files_remove_live_overlay(const char *store, const char *id, Error *error) {
    return live_is_usable(store) ? files_remove(live_overlay_path(store, id).text, error) : STATUS_OK;
}

// The older one goes first, so that no reader falls back to it.
Status files_remove_overlay(const char *store, const char *id, Error *error) {
    TRY(files_remove(files_root_path(store, id, FILE_OVERLAY).text, error));
    return files_remove_live_overlay(store, id, error);
}

Status files_lock(const char *store, int *lock, Error *error) {
    Status status = lock_take(store, LOCK_OF_PUBLISHING, LOCK_PATIENCE_MS, lock, error);
    if (status != STATUS_BUSY)
        return status;
    return error_set(error, STATUS_FAILED, "gave up waiting for %s, held by %s; let that continue, or end it",
                     quoted(files_path(store, LOCK_OF_PUBLISHING).text).text, error->message);
}

bool files_are_for_group(const char *folder) {
    struct stat facts;
    return stat(folder, &facts) == 0 && facts.st_uid == 0 && (facts.st_mode & 07777) == FILES_GROUP_FOLDER_MODE;
}

bool files_lend_to_group(const char *store, int fd) {
    return !files_are_for_group(store) || fchmod(fd, 0640) == 0;
}

Status files_create_temporary(const char *store, FilePath *path, int *fd, Error *error) {
    *path = files_root_path(store, "XXXXXX", FILE_TEMPORARY);
    *fd = mkostemps(path->text, (int)strlen(suffixes[FILE_TEMPORARY]), O_CLOEXEC);
    if (*fd >= 0 && flock(*fd, LOCK_EX | LOCK_NB) == 0 && files_lend_to_group(store, *fd))
        return STATUS_OK;
    Status status = error_system(error, errno, "cannot create a file in the store %s", quoted(store).text);
    if (*fd >= 0)
        unlink(path->text);
    file_close(fd);
    return status;
}

Status files_replace(const char *store, const char *path, Text contents, Error *error) {
    FilePath temporary;
    int fd = -1;
    TRY(files_create_temporary(store, &temporary, &fd, error));
    Status status = file_write_all(fd, contents.data, contents.size, temporary.text, error);
    if (status == STATUS_OK)
        status = files_sync(fd, temporary.text, error);
    if (status == STATUS_OK)
        status = files_rename(temporary.text, path, error);
    if (status != STATUS_OK)
        unlink(temporary.text);
    file_close(&fd);
    return status;
}

void files_seal(Buffer *contents) {
    uint64_t checksum = XXH3_64bits(contents->data, contents->size);
    buffer_append(contents, &checksum, sizeof checksum);
}

bool files_unseal(Text *contents) {
    uint64_t checksum = 0;
    if (contents->size < sizeof checksum)
        return false;
    contents->size -= sizeof checksum;
    memcpy(&checksum, contents->data + contents->size, sizeof checksum);
    return checksum == XXH3_64bits(contents->data, contents->size);
}

Status files_sync(int fd, const char *path, Error *error) {
    // EINVAL: the file system has no such call.
    if (fsync(fd) != 0 && errno != EINVAL)
        return error_system(error, errno, "cannot write %s", quoted(path).text);
    return STATUS_OK;
}

Status files_sync_folder(const char *folder, Error *error) {
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_system(error, errno, "cannot open %s", quoted(folder).text);
    Status status = files_sync(fd, folder, error);
    close(fd);
    return status;
}

Status files_rename(const char *from, const char *to, Error *error) {
    return rename(from, to) == 0 ? STATUS_OK : error_system(error, errno, "cannot replace %s", quoted(to).text);
}

Status files_remove(const char *path, Error *error) {
    if (unlink(path) != 0 && errno != ENOENT)
        return error_system(error, errno, "cannot remove %s", quoted(path).text);
    return STATUS_OK;
}

bool files_is_damage(Status status, const Error *error) {
    return status == STATUS_DAMAGED ||
           (status == STATUS_FAILED && (error->system == EIO || error->system == EACCES || error->system == EUCLEAN));
}

Status files_check_kind(const Snapshot *snapshot, FileKind kind, Error *error) {
    if ((kind == FILE_OVERLAY) == ((snapshot->header.flags & SNAPSHOT_OVERLAY) != 0))
        return STATUS_OK;
    return error_set(error, STATUS_DAMAGED, "%s is not what its name says; run `warpfind refresh` to replace it",
                     quoted(snapshot->file).text);
}

Status files_check_pages(const Snapshot *snapshot, Error *error) {
    snapshot_check(snapshot, SNAPSHOT_PAGE, snapshot->header.checksums_offset - SNAPSHOT_PAGE);
    return snapshot_status(snapshot, error);
}
