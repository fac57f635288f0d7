#include "store/inventory.h"

#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/quote.h"
#include "index-format/path.h"
#include "store/advice.h"
#include "store/files.h"
#include "store/record_backup.h"

static void close_root(KnownRoot *root) {
    snapshot_close(root->snapshot);
    snapshot_close(root->overlay);
    root_free(&root->record);
}

KnownRoot *inventory_add(Inventory *inventory) {
    if (!ARRAY_RESERVE(inventory->roots, inventory->capacity, inventory->count + 1))
        return NULL;
    KnownRoot *root = arena_allocate(&inventory->arena, sizeof *root);
    if (root)
        inventory->roots[inventory->count++] = root;
    return root;
}

void inventory_remove(Inventory *inventory, KnownRoot *root) {
    size_t kept = 0;
    for (size_t i = 0; i < inventory->count; i++) {
        if (inventory->roots[i] != root)
            inventory->roots[kept++] = inventory->roots[i];
    }
    inventory->count = kept;
    close_root(root);
}

Status inventory_mark_unsound(Inventory *inventory, KnownRoot *root, Status status, Error *error) {
    if (status != STATUS_TOO_NEW && !files_is_damage(status, error))
        return status;
    snapshot_close(root->snapshot);
    snapshot_close(root->overlay);
    root->snapshot = root->overlay = NULL;
    root->condition = status == STATUS_TOO_NEW ? STATUS_TOO_NEW : STATUS_DAMAGED;
    if (status == STATUS_FAILED && error->system == EACCES)
        root->condition = error_set(
            error, status, "%s; if another user wrote it, as sudo does, take it back with chown", error->message);
    advice_correct_damage(inventory->store, root->id, error);
    root->problem = arena_copy(&inventory->arena, text_of(error->message));
    return root->problem ? STATUS_OK : error_no_memory(error);
}

static Status read_root(Inventory *inventory, const char *id, Error *error) {
    KnownRoot *root = inventory_add(inventory);
    if (!root)
        return error_no_memory(error);
    memcpy(root->id, id, ROOT_ID_SIZE);
    Status status = snapshot_open(files_root_path(inventory->store, id, FILE_SNAPSHOT).text, &root->snapshot, error);
    if (status == STATUS_NOT_FOUND) { // forgotten since the listing
        inventory->count--;
        return STATUS_OK;
    }
    if (status == STATUS_OK)
        status = files_check_kind(root->snapshot, FILE_SNAPSHOT, error);
    if (status == STATUS_OK)
        status = root_read(root->snapshot, &root->record, error);
    if (status == STATUS_OK)
        return STATUS_OK;
    TRY(inventory_mark_unsound(inventory, root, status, error));
    status = record_backup_read(inventory->store, id, &root->record, error);
    return status == STATUS_NOT_FOUND || files_is_damage(status, error) ? STATUS_OK : status;
}

const char *inventory_title(const KnownRoot *root) {
    if (root->record.path)
        return root->record.path;
    return root->record.name ? root->record.name : root->id;
}

static int compare_roots(const void *left, const void *right, void *scratch) {
    const KnownRoot *a = *(KnownRoot *const *)left;
    const KnownRoot *b = *(KnownRoot *const *)right;
    int order = (a->record.path == NULL) - (b->record.path == NULL);
    if (order == 0)
        order = path_compare(text_of(inventory_title(a)), text_of(inventory_title(b)), scratch);
    return order != 0 ? order : strcmp(a->id, b->id);
}

static Status sort_roots(Inventory *inventory, Error *error) {
    Buffer scratch[2] = {{0}};
    if (inventory->count > 1)
        qsort_r((void *)inventory->roots, inventory->count, sizeof *inventory->roots, compare_roots, scratch);
    bool failed = scratch[0].failed || scratch[1].failed;
    buffer_free(&scratch[0]);
    buffer_free(&scratch[1]);
    return failed ? error_no_memory(error) : STATUS_OK;
}

Status inventory_read(const char *store, Inventory *inventory, Error *error) {
    inventory->store = store;
    FileList list = {0};
    Status status = files_list(store, &list, error);
    for (size_t i = 0; status == STATUS_OK && i < list.count; i++) {
        if (list.files[i].kind == FILE_SNAPSHOT)
            status = read_root(inventory, list.files[i].id, error);
    }
    free(list.files);
    if (status == STATUS_OK)
        status = sort_roots(inventory, error);
    return status == STATUS_OK ? inventory_look(inventory, error) : status;
}

Status inventory_open_overlays(Inventory *inventory, Error *error) {
    for (size_t i = 0; i < inventory->count; i++) {
        KnownRoot *root = inventory->roots[i];
        if (!root->snapshot)
            continue;
        Snapshot *overlay = NULL;
        Status status = files_open_snapshot(inventory->store, root->id, FILE_OVERLAY, &overlay, error);
        if (status == STATUS_OK && files_same_id(&overlay->header.base, &root->snapshot->header.id))
            root->overlay = overlay;
        else
            snapshot_close(overlay);
        if (status != STATUS_OK && status != STATUS_NOT_FOUND)
            TRY(inventory_mark_unsound(inventory, root, status, error));
    }
    return STATUS_OK;
}

Status inventory_look(Inventory *inventory, Error *error) {
    TRY(mounts_read(&inventory->mounts, error));
    for (size_t i = 0; i < inventory->count; i++) {
        KnownRoot *root = inventory->roots[i];
        const char *path = root->record.path;
        root->presence = path ? drive_presence(&inventory->mounts, path, &root->record.drive) : DRIVE_MISSING;
    }
    return STATUS_OK;
}

static const char *id_of(const KnownRoot *root) {
    return root->id;
}

static const char *name_of(const KnownRoot *root) {
    return root->record.name;
}

static const char *path_of(const KnownRoot *root) {
    return root->record.path;
}

static bool mark_equal(const Inventory *inventory, const char *(*field)(const KnownRoot *), const char *wanted,
                       bool *named) {
    bool any = false;
    for (size_t i = 0; i < inventory->count; i++) {
        const char *value = field(inventory->roots[i]);
        if (value && strcmp(value, wanted) == 0)
            any = named[i] = true;
    }
    return any;
}

// The path as it is written comes first, since resolving it touches its drive, which may be dead.
static Status mark_path(const Inventory *inventory, const char *name, bool *named, bool *found, Error *error) {
    Buffer path = {0};
    buffer_append_string(&path, name);
    while (path.size > 1 && path.data[path.size - 1] == '/')
        path.size--;
    *found = mark_equal(inventory, path_of, buffer_string(&path), named);
    Status status = buffer_status(&path, error);
    if (status == STATUS_OK && !*found) {
        path.size = 0;
        status = file_append_resolved(&path, name, error);
        *found = status == STATUS_OK && mark_equal(inventory, path_of, buffer_string(&path), named);
    }
    buffer_free(&path);
    return status;
}

Status inventory_find(const Inventory *inventory, const char *name, bool *named, Error *error) {
    bool found = mark_equal(inventory, id_of, name, named) || mark_equal(inventory, name_of, name, named);
    if (!found && *name)
        TRY(mark_path(inventory, name, named, &found, error));
    if (!found)
        return error_set(error, STATUS_NOT_FOUND, "%s is not a root; `warpfind status` lists the roots",
                         quoted(name).text);
    return STATUS_OK;
}

KnownRoot *inventory_with_id(const Inventory *inventory, const char *id) {
    for (size_t i = 0; i < inventory->count; i++) {
        if (strcmp(inventory->roots[i]->id, id) == 0)
            return inventory->roots[i];
    }
    return NULL;
}

KnownRoot *inventory_present_at(const Inventory *inventory, const char *path) {
    for (size_t i = 0; i < inventory->count; i++) {
        KnownRoot *root = inventory->roots[i];
        if (root->presence == DRIVE_PRESENT && root->record.path && strcmp(root->record.path, path) == 0)
            return root;
    }
    return NULL;
}

void inventory_free(Inventory *inventory) {
    for (size_t i = 0; i < inventory->count; i++)
        close_root(inventory->roots[i]);
    free((void *)inventory->roots);
    mounts_free(&inventory->mounts);
    arena_free(&inventory->arena);
    *inventory = (Inventory){0};
}
