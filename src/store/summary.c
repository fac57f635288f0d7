#include "store/summary.h"

#include <stdlib.h>
#include <time.h>

#include "engine/remote/remote.h"
#include "store/history.h"
#include "walk/walker.h"

static int64_t count_entries(const KnownRoot *root) {
    int64_t entries = root->snapshot->header.entries;
    if (!root->overlay)
        return entries;
    size_t count = 0;
    const IdRange *hidden = snapshot_hidden(root->overlay, &count);
    for (size_t i = 0; i < count; i++)
        entries -= hidden[i].end - hidden[i].first;
    return entries + root->overlay->header.entries;
}

static Status measure_snapshot(const KnownRoot *root, RootStatus *found, Error *error) {
    const SnapshotHeader *header = &root->snapshot->header;
    int64_t now = time(NULL);
    found->notes = root->overlay ? root->overlay : root->snapshot;
    found->entries = count_entries(root);
    found->crawled = header->crawled;
    found->age = header->crawled > 0 && header->crawled < now ? now - header->crawled : 0;
    found->size = (int64_t)(header->file_size + (root->overlay ? root->overlay->header.file_size : 0));
    SnapshotNote note;
    for (uint64_t position = 0; snapshot_next_note(found->notes, &position, &note);)
        ++*(strcmp(note.kind, NOTE_UNREADABLE) == 0 ? &found->unreadable : &found->skipped);
    return snapshot_status(found->notes, error);
}

static Status measure_root(Inventory *inventory, KnownRoot *root, RootStatus *found, Error *error) {
    const RootStatus unknown = {root, NULL, VALUE_UNKNOWN, VALUE_UNKNOWN, VALUE_UNKNOWN, VALUE_UNKNOWN};
    *found = unknown;
    Status status = root->snapshot ? measure_snapshot(root, found, error) : STATUS_OK;
    if (status != STATUS_OK) {
        *found = unknown;
        TRY(inventory_mark_unsound(inventory, root, status, error));
    }
    return history_measure(inventory->store, root->id, &found->history_count, &found->history_size, error);
}

static Status probe_gpu(const GpuOptions *gpu, const Inventory *inventory, StoreStatus *found, Error *error) {
    const Snapshot **snapshots = (const Snapshot **)calloc(inventory->count + 1, sizeof *snapshots);
    if (!snapshots)
        return error_no_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < inventory->count; i++) {
        if (inventory->roots[i]->snapshot)
            snapshots[count++] = inventory->roots[i]->snapshot;
    }
    found->gpu_result = gpu_probe(gpu, snapshots, count, &found->gpu, &found->gpu_error);
    free((void *)snapshots);
    return STATUS_OK;
}

Status summary_read(const char *store, const GpuOptions *gpu, StoreStatus *found, Error *error) {
    *found = (StoreStatus){.store = store};
    Inventory *inventory = &found->inventory;
    TRY(inventory_read(store, inventory, error));
    TRY(inventory_open_overlays(inventory, error));
    found->roots = calloc(inventory->count + 1, sizeof *found->roots);
    if (!found->roots)
        return error_no_memory(error);
    found->root_count = inventory->count;
    for (size_t i = 0; i < inventory->count; i++)
        TRY(measure_root(inventory, inventory->roots[i], &found->roots[i], error));
    TRY(watcher_state_read(store, &found->watcher, error));
    found->server_result = remote_status(store, &found->server, &found->server_error);
    return probe_gpu(gpu, inventory, found, error);
}

void summary_free(StoreStatus *found) {
    free(found->roots);
    inventory_free(&found->inventory);
}
