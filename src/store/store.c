#include "store/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "fs/drive.h"
#include "store/checkpoint.h"
#include "store/files.h"
#include "store/lock.h"
#include "store/text_folder.h"

enum { PROBE_MS = 30 }; // far longer than lock_holder() takes the lock for

Status store_locate(const char *option, char **store, Error *error) {
    *store = NULL;
    if (option && !*option)
        return error_set(error, STATUS_BAD_INPUT, "the store's name is empty; give a folder");
    const char *given = option ? option : getenv("WARPFIND_STORE");
    Buffer path = {0};
    Status status = STATUS_OK;
    if (!given || !*given)
        status = file_append_xdg(&path, XDG_DATA, "warpfind", error);
    else if (given[0] == '/')
        buffer_append_string(&path, given);
    else
        status = file_append_resolved(&path, given, error);
    if (status == STATUS_OK && !(*store = buffer_take(&path)))
        status = error_no_memory(error);
    buffer_free(&path);
    return status;
}

// An install in ~/.local puts its folder `shell` where the default store is.
static bool is_empty_folder(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    const struct dirent *entry = readdir(folder);
    while (entry &&
           (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 || strcmp(entry->d_name, "shell") == 0))
        entry = readdir(folder);
    closedir(folder);
    return !entry;
}

Status store_create(const char *store, Error *error) {
    struct stat facts;
    if (stat(store, &facts) == 0 && S_ISDIR(facts.st_mode)) {
        // An empty folder was made for the store. One that holds other things keeps the permissions that it was given.
        if (facts.st_mode & 077 && !(facts.st_mode & S_ISVTX) && !files_are_for_group(store) && is_empty_folder(store))
            chmod(store, 0700);
        return STATUS_OK;
    }
    if (file_make_parents(files_path(store, "").text, error) == STATUS_OK)
        return STATUS_OK;
    return error->system ? error_system(error, error->system, "cannot create the store %s", quoted(store).text)
                         : error->status;
}

Status store_lock(const char *store, int *lock, Error *error) {
    *lock = -1;
    TRY(store_create(store, error));
    Status status = lock_take(store, LOCK_OF_RUNS, PROBE_MS, lock, error);
    if (status == STATUS_BUSY)
        return error_set(error, status,
                         "another run holds the lock of the store %s (%s); try again when it has finished",
                         quoted(store).text, error->message);
    if (status == STATUS_OK)
        futimens(*lock, NULL); // for LockHolder.since
    return status;
}

bool store_may_be_shared(const char *store) {
    MountTable mounts = {0};
    Buffer path = {0};
    Error ignored;
    bool known =
        mounts_read(&mounts, &ignored) == STATUS_OK && file_append_resolved(&path, store, &ignored) == STATUS_OK;
    bool shared = known && mount_may_hang(mounts_holding(&mounts, buffer_string(&path)));
    buffer_free(&path);
    mounts_free(&mounts);
    return shared;
}

// eCryptfs leaves a read-only folder with a link of this name, fscrypt scrambles the names, and a home that is an image
// or a mount leaves an empty folder.
static bool is_locked_folder(const char *path, const struct stat *facts) {
    return !(facts->st_mode & S_IWUSR) ||
           faccessat(AT_FDCWD, files_path(path, ".ecryptfs").text, F_OK, AT_SYMLINK_NOFOLLOW) == 0 ||
           drive_is_locked(path) || is_empty_folder(path);
}

bool store_is_locked_away(const char *store) {
    FilePath above = files_path(store, "");
    struct stat facts;
    if (stat(store, &facts) == 0)
        return drive_is_locked(store);
    const char *home = getenv("HOME");
    if (home && *home && file_is_within(store, home) && access(home, X_OK) != 0)
        return true;
    for (char *slash; (slash = strrchr(above.text, '/')) && slash > above.text;) {
        *slash = '\0';
        if (stat(above.text, &facts) == 0)
            return S_ISDIR(facts.st_mode) && is_locked_folder(above.text, &facts);
    }
    return false;
}

static bool is_abandoned(const char *temporary) {
    int fd = open(temporary, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    bool abandoned = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0;
    file_close(&fd);
    return abandoned;
}

static bool has_lost_its_base(const char *store, const char *id) {
    Snapshot *overlay = NULL;
    Snapshot *base = NULL;
    Error ignored;
    bool lost = files_open_snapshot(store, id, FILE_OVERLAY, &overlay, &ignored) == STATUS_OK &&
                snapshot_open(files_root_path(store, id, FILE_SNAPSHOT).text, &base, &ignored) == STATUS_OK &&
                !files_same_id(&overlay->header.base, &base->header.id);
    snapshot_close(overlay);
    snapshot_close(base);
    return lost;
}

static bool is_left_over(const char *store, const FileList *list, const StoreFile *file) {
    if (file->kind == FILE_TEMPORARY)
        return is_abandoned(files_path_of(store, file).text);
    if (file->kind == FILE_CHECKPOINT)
        return false;
    return !files_has(list, file->id, FILE_SNAPSHOT) ||
           (file->kind == FILE_OVERLAY && has_lost_its_base(store, file->id));
}

static Status remove_leftovers(const char *store, Error *error) {
    FileList list = {0};
    Status status = files_list(store, &list, error);
    if (status == STATUS_OK)
        status = files_list_history(store, &list, error);
    for (size_t i = 0; status == STATUS_OK && i < list.count; i++) {
        const StoreFile *file = &list.files[i];
        if (is_left_over(store, &list, file))
            status = file->kind == FILE_OVERLAY ? files_remove_overlay(store, file->id, error)
                                                : files_remove(files_path_of(store, file).text, error);
    }
    if (status == STATUS_OK)
        status = text_folder_tidy(store, &list, error);
    free(list.files);
    return status;
}

Status store_tidy(const char *store, Error *error) {
    int lock = -1;
    TRY(files_lock(store, &lock, error));
    Status status = remove_leftovers(store, error);
    file_close(&lock);
    return status;
}

// Without its snapshot, the rest of a root is a leftover. So a root is forgotten in one step.
Status store_forget(const char *store, const char *id, Error *error) {
    int lock = -1;
    TRY(files_lock(store, &lock, error));
    checkpoint_discard(store, id);
    Status status = files_remove(files_root_path(store, id, FILE_SNAPSHOT).text, error);
    if (status == STATUS_OK)
        status = files_sync_folder(store, error);
    if (status == STATUS_OK)
        status = remove_leftovers(store, error);
    file_close(&lock);
    return status;
}
