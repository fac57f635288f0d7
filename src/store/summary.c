#include "store/summary.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "engine/remote/remote.h"
#include "store/advice.h"
#include "store/checkpoint.h"
#include "store/counts.h"
#include "store/files.h"

static Status measure_snapshot(const KnownRoot *root, RootStatus *found, Error *error) {
    const SnapshotHeader *header = &root->snapshot->header;
    int64_t now = time(NULL);
    found->notes = root->overlay ? root->overlay : root->snapshot;
    RootCounts counts = counts_of(root->snapshot, root->overlay);
    found->entries = (int64_t)counts.entries;
    found->unreadable = counts.unreadable;
    found->skipped = counts.skipped;
    found->crawled = header->crawled;
    found->age = header->crawled > 0 && header->crawled < now ? now - header->crawled : 0;
    found->size = (int64_t)(header->file_size + (root->overlay ? root->overlay->header.file_size : 0));
    return snapshot_status(found->notes, error);
}

static Status measure_root(Inventory *inventory, KnownRoot *root, SummaryDepth depth, RootStatus *found, Error *error) {
    const RootStatus unknown = {root, NULL, VALUE_UNKNOWN, VALUE_UNKNOWN, VALUE_UNKNOWN, VALUE_UNKNOWN};
    *found = unknown;
    Status status = root->snapshot ? measure_snapshot(root, found, error) : STATUS_OK;
    if (status == STATUS_OK && depth != SUMMARY_BRIEF)
        status = outside_links_find(inventory, root, depth == SUMMARY_THOROUGH, &found->links, error);
    if (status != STATUS_OK) {
        free(found->links.links);
        *found = unknown;
        TRY(inventory_mark_unsound(inventory, root, status, error));
    }
    Buffer advice = {0};
    if (advice_append_move(&advice, inventory, root))
        found->move = arena_copy(&inventory->arena, buffer_text(&advice));
    buffer_free(&advice);
    return STATUS_OK;
}

// The history is listed once for all roots, in the order of their ids.
static void measure_history(const char *store, const FileList *history, RootStatus *root) {
    const StoreFile *end = history->files + history->count;
    for (const StoreFile *file = files_first_of(history, root->known->id);
         file && file < end && strcmp(file->id, root->known->id) == 0; file++) {
        struct stat facts;
        if (stat(files_path_of(store, file).text, &facts) == 0) {
            root->history_count++;
            root->history_size += (uint64_t)facts.st_size;
        }
    }
}

// A record that is missing or damaged only leaves the outcome unknown.
static void read_outcomes(StoreStatus *found) {
    found->run = lock_holder(found->store, LOCK_OF_RUNS);
    for (RootStatus *root = found->roots; root < found->roots + found->root_count; root++) {
        Outcome *outcome = &root->outcome;
        Error ignored;
        outcome_read(found->store, root->known->id, outcome, &ignored);
        if (outcome->running_since && !found->run.held) // it may have begun since
            found->run = lock_holder(found->store, LOCK_OF_RUNS);
        const LockHolder *run = &found->run;
        bool runs =
            run->held && (run->pid == outcome->running_pid || (!run->pid && run->since <= outcome->running_since));
        if (outcome->running_since && !runs) { // or have ended
            outcome_read(found->store, root->known->id, outcome, &ignored);
            outcome_mark_interrupted(outcome);
        }
    }
}

static Status list_saved_crawls(StoreStatus *found, Error *error) {
    FileList list = {0};
    Checkpoint checkpoint = {0};
    size_t capacity = 0;
    Status status = files_list(found->store, &list, error);
    for (size_t i = 0; status == STATUS_OK && i < list.count; i++) {
        if (list.files[i].kind != FILE_CHECKPOINT ||
            checkpoint_read(found->store, list.files[i].id, &checkpoint, error) != STATUS_OK)
            continue;
        const char *path = arena_copy(&found->inventory.arena, text_of(checkpoint.record.path));
        if (path && ARRAY_RESERVE(found->saved, capacity, found->saved_count + 1))
            found->saved[found->saved_count++] = (SavedCrawl){path, checkpoint.totals.entries};
        else
            status = error_no_memory(error);
    }
    checkpoint_free(&checkpoint);
    free(list.files);
    return status;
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

Status summary_read(const char *store, const GpuOptions *gpu, SummaryDepth depth, StoreStatus *found, Error *error) {
    *found = (StoreStatus){.store = store};
    Inventory *inventory = &found->inventory;
    TRY(inventory_read(store, inventory, error));
    TRY(inventory_open_overlays(inventory, error));
    found->roots = calloc(inventory->count + 1, sizeof *found->roots);
    if (!found->roots)
        return error_no_memory(error);
    found->root_count = inventory->count;
    for (size_t i = 0; i < inventory->count; i++)
        TRY(measure_root(inventory, inventory->roots[i], depth, &found->roots[i], error));
    read_outcomes(found);
    if (depth == SUMMARY_BRIEF)
        return STATUS_OK;
    FileList history = {0};
    Status status = files_list_history(store, &history, error);
    for (size_t i = 0; status == STATUS_OK && history.count && i < found->root_count; i++)
        measure_history(store, &history, &found->roots[i]);
    free(history.files);
    TRY(status);
    TRY(list_saved_crawls(found, error));
    TRY(watcher_state_read(store, &found->watcher, error));
    found->server_result = remote_status(store, &found->server, &found->server_error);
    return probe_gpu(gpu, inventory, found, error);
}

void summary_free(StoreStatus *found) {
    for (size_t i = 0; i < found->root_count; i++)
        free(found->roots[i].links.links);
    free(found->roots);
    free(found->saved);
    inventory_free(&found->inventory);
}
