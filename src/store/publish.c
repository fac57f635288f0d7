// The new file is complete and synced before it gets its name, and the rename is the only step that changes an answer.
// What comes before it (the record backup, the link into the history) is harmless without it. What comes after it only
// removes files that no reader uses any more.
#include "store/publish.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "store/files.h"
#include "store/history.h"
#include "store/live.h"
#include "store/record_backup.h"
#include "store/store.h"

struct Publication {
    char *store;
    FilePath temporary;
    int fd;
    bool renamed;
    bool live; // the file is in memory
    Snapshot *snapshot;
};

// What one kind of publishing does.
typedef struct {
    const char *id;
    FileKind kind;
    const SnapshotId *base; // that the root's snapshot must still be; NULL for any. An overlay names its own
    bool keep_old;
    bool write_record_backup;
} Steps;

static Status create_file(Publication *publication, Error *error) {
    const char *store = publication->store;
    if (publication->live) {
        // Only the watcher writes here, one file at a time, so the name needs no lock and leftovers cannot pile up.
        publication->temporary = files_path(store, LIVE_LINK "/overlay.tmp");
        unlink(publication->temporary.text);
        publication->fd = open(publication->temporary.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        return publication->fd >= 0 && files_lend_to_group(store, publication->fd)
                   ? STATUS_OK
                   : error_system(error, errno, "cannot create %s", quoted(publication->temporary.text).text);
    }
    int lock = -1;
    TRY(store_create(store, error));
    TRY(files_lock(store, &lock, error));
    Status status = files_create_temporary(store, &publication->temporary, &publication->fd, error);
    file_close(&lock);
    return status;
}

static Status begin(const char *store, bool live, Publication **publication, Error *error) {
    *publication = NULL;
    Publication *made = malloc(sizeof *made);
    if (!made)
        return error_no_memory(error);
    *made = (Publication){.store = strdup(store), .fd = -1, .live = live};
    Status status = made->store ? create_file(made, error) : error_no_memory(error);
    if (status == STATUS_OK)
        *publication = made;
    else
        publish_end(made);
    return status;
}

Status publish_begin(const char *store, Publication **publication, Error *error) {
    return begin(store, false, publication, error);
}

Status publish_begin_live(const char *store, Publication **publication, Error *error) {
    *publication = NULL;
    if (!live_is_usable(store))
        return error_set(error, STATUS_NOT_FOUND, "the store %s has no folder in memory", quoted(store).text);
    return begin(store, true, publication, error);
}

SnapshotOutput publish_output(const Publication *publication, Pool *pool, const Cancel *cancel) {
    return (SnapshotOutput){publication->fd, publication->temporary.text, pool, cancel};
}

// Opens what was written, which is to be called `name`. On SMB a lock keeps every other opening from reading.
static Status open_written(Publication *publication, const char *name, Error *error) {
    snapshot_close(publication->snapshot);
    publication->snapshot = NULL;
    int fd = fcntl(publication->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return error_system(error, errno, "cannot open %s", quoted(publication->temporary.text).text);
    return snapshot_open_fd(fd, name, &publication->snapshot, error);
}

// Opens the snapshot that is there now, and checks that it may be replaced. NULL if there is no sound one.
static Status open_old(const Publication *publication, const Steps *steps, Snapshot **old, Error *error) {
    const SnapshotId *base = steps->kind == FILE_OVERLAY ? &publication->snapshot->header.base : steps->base;
    *old = NULL;
    FilePath path = files_root_path(publication->store, steps->id, FILE_SNAPSHOT);
    Status status = snapshot_open(path.text, old, error);
    if (status != STATUS_OK && status != STATUS_NOT_FOUND && !files_is_damage(status, error))
        return status;
    if (base && *old && snapshot_has_later_keys(*old))
        return error_set(error, STATUS_TOO_NEW,
                         "cannot update %s, which a warpfind with a later version of Unicode wrote; use that one, or "
                         "run `warpfind refresh` with this one",
                         quoted(path.text).text);
    if (base && (!*old || !files_same_id(&(*old)->header.id, base)))
        return error_set(error, STATUS_BUSY, "%s was replaced meanwhile", quoted(path.text).text);
    return STATUS_OK;
}

static Status prepare(const Publication *publication, const Steps *steps, const Snapshot *old, Error *error) {
    RootRecord record = {0};
    RootRecord earlier = {0};
    Status status = root_read(publication->snapshot, &record, error);
    if (status == STATUS_OK && steps->write_record_backup)
        status = record_backup_write(publication->store, steps->id, &record, error);
    if (status == STATUS_OK && steps->keep_old && old && record.options.keep > 0) {
        status = root_read(old, &earlier, error);
        if (status == STATUS_OK)
            status = history_add(publication->store, steps->id, earlier.generation, error);
    }
    root_free(&record);
    root_free(&earlier);
    return status;
}

static Status commit(Publication *publication, const Steps *steps, Error *error) {
    assert(!publication->live);
    const char *store = publication->store;
    FilePath path = files_root_path(store, steps->id, steps->kind);
    TRY(files_sync(publication->fd, publication->temporary.text, error));
    TRY(open_written(publication, path.text, error));
    int lock = -1;
    TRY(files_lock(store, &lock, error));
    flock(publication->fd, LOCK_UN); // no leftovers are removed while `lock` is held
    Snapshot *old = NULL;
    Status status = open_old(publication, steps, &old, error);
    if (status == STATUS_OK)
        status = prepare(publication, steps, old, error);
    if (status == STATUS_OK)
        status = files_rename(publication->temporary.text, path.text, error);
    publication->renamed = status == STATUS_OK;
    if (status == STATUS_OK)
        status = files_sync_folder(store, error);
    if (status == STATUS_OK)
        status =
            (steps->kind == FILE_SNAPSHOT ? files_remove_overlay : files_remove_live_overlay)(store, steps->id, error);
    file_close(&lock);
    snapshot_close(old); // frees its blocks, which takes a while, so not under the lock
    return status;
}

Status publish_root(Publication *publication, const char *id, bool keep_old, Error *error) {
    TRY(commit(publication, &(Steps){id, FILE_SNAPSHOT, .keep_old = keep_old, .write_record_backup = true}, error));
    return history_prune(publication->store, id, publication->snapshot, error);
}

Status publish_history(Publication *publication, const StoreFile *file, Error *error) {
    TRY(files_sync(publication->fd, publication->temporary.text, error));
    TRY(files_rename(publication->temporary.text, files_path_of(publication->store, file).text, error));
    publication->renamed = true;
    return files_sync_folder(files_path(publication->store, FILES_HISTORY).text, error);
}

Status publish_import(Publication *publication, Error *error) {
    TRY(open_written(publication, publication->temporary.text, error));
    char id[ROOT_ID_SIZE];
    root_make_id(&(RootRecord){.name = root_title(publication->snapshot)}, id);
    TRY(snapshot_status(publication->snapshot, error));
    TRY(publish_root(publication, id, true, error));
    return store_tidy(publication->store, error);
}

Status publish_overlay(Publication *publication, const char *id, Error *error) {
    if (!publication->live)
        return commit(publication, &(Steps){id, FILE_OVERLAY}, error);
    // If the base has just been replaced, readers ignore this overlay.
    FilePath path = files_root_path(files_path(publication->store, LIVE_LINK).text, id, FILE_OVERLAY);
    TRY(open_written(publication, path.text, error));
    TRY(files_rename(publication->temporary.text, path.text, error));
    publication->renamed = true;
    live_announce(publication->store);
    return STATUS_OK;
}

Status publish_write_copy(Publication *publication, const Snapshot *snapshot, Error *error) {
    TRY(files_check_pages(snapshot, error));
    TRY(file_write_all(publication->fd, snapshot->map, snapshot->header.file_size, publication->temporary.text, error));
    return snapshot_status(snapshot, error);
}

Status publish_fold(Publication *publication, const char *id, const SnapshotId *base, Error *error) {
    return commit(publication, &(Steps){id, FILE_SNAPSHOT, .base = base, .keep_old = true}, error);
}

Status publish_copy(Publication *publication, const char *id, const SnapshotId *base, Error *error) {
    return commit(publication, &(Steps){id, FILE_SNAPSHOT, .base = base}, error);
}

Status publish_no_overlay(const char *store, const char *id, Error *error) {
    int lock = -1;
    TRY(files_lock(store, &lock, error));
    Status status = files_remove_overlay(store, id, error);
    file_close(&lock);
    return status;
}

const Snapshot *publish_snapshot(const Publication *publication) {
    return publication->snapshot;
}

void publish_end(Publication *publication) {
    if (!publication)
        return;
    if (publication->fd >= 0 && !publication->renamed)
        unlink(publication->temporary.text);
    file_close(&publication->fd);
    snapshot_close(publication->snapshot);
    free(publication->store);
    free(publication);
}
