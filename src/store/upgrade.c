#include "store/upgrade.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/quote.h"
#include "builder/rebuild.h"
#include "store/publish.h"

bool upgrade_needed(const Snapshot *snapshot) {
    return snapshot && !snapshot_is_native(snapshot);
}

Status upgrade_in_memory(const Snapshot *snapshot, const Snapshot *overlay, Pool *pool, Snapshot **copy, Error *error) {
    int fd = memfd_create("warpfind", MFD_CLOEXEC);
    if (fd < 0)
        return error_system(error, errno, "cannot make a copy of %s", quoted(snapshot->file).text);
    Status status = rebuild_write(snapshot, overlay, &(SnapshotOutput){fd, snapshot->file, pool, NULL}, error);
    if (status == STATUS_OK)
        return snapshot_open_fd(fd, snapshot->file, copy, error);
    close(fd);
    return status;
}

static Status upgrade_in_store(const char *store, const StoreRoot *root, Pool *pool, Snapshot **copy, Error *error) {
    Publication *publication = NULL;
    TRY(publish_begin(store, &publication, error));
    SnapshotOutput output = publish_output(publication, pool, NULL);
    Status status = rebuild_write(root->snapshot, root->overlay, &output, error);
    if (status == STATUS_OK && root->overlay)
        status = publish_fold(publication, root->id, &root->snapshot->header.id, error);
    else if (status == STATUS_OK)
        status = publish_copy(publication, root->id, &root->snapshot->header.id, error);
    if (status == STATUS_OK)
        *copy = snapshot_retain(publish_snapshot(publication));
    publish_end(publication);
    return status;
}

Status upgrade_root(const char *store, StoreRoot *root, Error *error) {
    Pool *pool = pool_create(0);
    Snapshot *copy = NULL;
    Status status = STATUS_TOO_NEW;
    if (!snapshot_has_later_keys(root->snapshot))
        status = upgrade_in_store(store, root, pool, &copy, error);
    if (status != STATUS_OK && status != STATUS_DAMAGED)
        status = upgrade_in_memory(root->snapshot, root->overlay, pool, &copy, error);
    pool_destroy(pool);
    if (status == STATUS_OK) {
        snapshot_close(root->snapshot);
        snapshot_close(root->overlay);
        root->snapshot = copy;
        root->overlay = NULL;
    }
    return status;
}
