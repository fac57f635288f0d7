#include "store/restore.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/format.h"
#include "base/quote.h"
#include "store/history.h"
#include "store/inventory.h"
#include "store/publish.h"
#include "store/store.h"

static Status check_overlay(const char *store, const char *id, Error *error) {
    Snapshot *overlay = NULL;
    Status status = files_open_snapshot(store, id, FILE_OVERLAY, &overlay, error);
    if (status == STATUS_OK)
        status = files_check_pages(overlay, error);
    snapshot_close(overlay);
    return status == STATUS_NOT_FOUND ? STATUS_OK : status;
}

static Status restore_file(const char *store, const StoreFile *file, int64_t *crawled, Error *error) {
    Snapshot *earlier = NULL;
    Publication *publication = NULL;
    TRY(snapshot_open(files_path_of(store, file).text, &earlier, error));
    *crawled = earlier->header.crawled;
    Status status = publish_begin(store, &publication, error);
    if (status == STATUS_OK && (status = publish_write_copy(publication, earlier, error)) == STATUS_OK)
        status = publish_root(publication, file->id, false, error);
    publish_end(publication);
    snapshot_close(earlier);
    return status;
}

static Status restore_newest(const char *store, const KnownRoot *root, int64_t *crawled, Error *error) {
    FileList list = {0};
    Status status = history_list(store, root->id, &list, error);
    if (status == STATUS_OK)
        status = STATUS_DAMAGED;
    for (size_t i = 0; status == STATUS_DAMAGED && i < list.count; i++)
        status = restore_file(store, &list.files[i], crawled, error);
    free(list.files);
    if (status != STATUS_DAMAGED)
        return status;
    return error_set(
        error, STATUS_NOT_FOUND,
        "the history of %s has no sound snapshot; refresh it when its drive is there, or run `warpfind forget %s`",
        quoted(inventory_title(root)).text, root->id);
}

static Status restore_root(const char *store, const KnownRoot *root, Buffer *report, Error *error) {
    Quoted title = quoted(inventory_title(root));
    if (root->problem && root->condition != STATUS_DAMAGED)
        return error_set(error, root->condition, "%s", root->problem);
    if (!root->snapshot || files_check_pages(root->snapshot, error) != STATUS_OK) {
        int64_t crawled = 0;
        TRY(restore_newest(store, root, &crawled, error));
        buffer_printf(report, "%s is back at its snapshot of %s\n", title.text, format_time(crawled).text);
    } else if (check_overlay(store, root->id, error) == STATUS_DAMAGED) {
        TRY(publish_no_overlay(store, root->id, error));
        buffer_printf(report, "%s has lost its live changes, which were damaged\n", title.text);
    } else {
        buffer_printf(report, "%s is not damaged, and stays as it is\n", title.text);
    }
    return STATUS_OK;
}

Status restore_roots(const char *store, const char *const *names, size_t count, Buffer *report, Error *error) {
    int lock = -1;
    TRY(store_lock(store, &lock, error));
    Inventory inventory = {0};
    Status status = inventory_read(store, &inventory, error);
    bool *named = calloc(inventory.count + 1, sizeof *named);
    if (!named)
        status = error_no_memory(error);
    for (size_t i = 0; status == STATUS_OK && i < count; i++)
        status = inventory_find(&inventory, names[i], named, error);
    for (size_t i = 0; status == STATUS_OK && i < inventory.count; i++) {
        if (named[i])
            status = restore_root(store, inventory.roots[i], report, error);
    }
    free(named);
    inventory_free(&inventory);
    file_close(&lock);
    return status;
}
