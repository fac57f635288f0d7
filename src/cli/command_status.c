#include <stdlib.h>
#include <time.h>

#include "cli/searching.h"
#include "cli/status.h"
#include "engine/remote/remote.h"
#include "store/history.h"
#include "walk/walker.h"

static const Option options[] = {
    {"json", 0, NULL, "print one JSON object"},
    {"all", 'a', NULL, "list all that was skipped or unreadable"},
    {0},
};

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

static Status probe_gpu(const Invocation *call, const Inventory *inventory, StoreStatus *found, Error *error) {
    SearcherOptions searcher;
    TRY(searching_options(call, &searcher, error));
    const Snapshot **snapshots = (const Snapshot **)calloc(inventory->count + 1, sizeof *snapshots);
    if (!snapshots)
        return error_no_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < inventory->count; i++) {
        if (inventory->roots[i]->snapshot)
            snapshots[count++] = inventory->roots[i]->snapshot;
    }
    found->gpu_result = gpu_probe(&searcher.gpu, snapshots, count, &found->gpu, &found->gpu_error);
    free((void *)snapshots);
    return STATUS_OK;
}

static Status find_out(const Invocation *call, Inventory *inventory, StoreStatus *found, Error *error) {
    TRY(inventory_read(call->store, inventory, error));
    TRY(inventory_open_overlays(inventory, error));
    found->roots = calloc(inventory->count + 1, sizeof *found->roots);
    if (!found->roots)
        return error_no_memory(error);
    found->root_count = inventory->count;
    for (size_t i = 0; i < inventory->count; i++)
        TRY(measure_root(inventory, inventory->roots[i], &found->roots[i], error));
    TRY(watcher_state_read(call->store, &found->watcher, error));
    found->server_result = remote_status(call->store, &found->server, &found->server_error);
    return probe_gpu(call, inventory, found, error);
}

static Status show(Invocation *call, const StoreStatus *found, Error *error) {
    if (option_given(call, "json"))
        status_append_json(&call->output.text, found);
    else
        status_append_text(&call->output, found, option_given(call, "all"));
    for (size_t i = 0; i < found->root_count; i++) {
        if (found->roots[i].notes)
            TRY(snapshot_status(found->roots[i].notes, error));
    }
    TRY(output_flush(&call->output, error));
    for (size_t i = 0; i < found->root_count; i++) {
        if (found->roots[i].known->problem) {
            command_warn("%s", found->roots[i].known->problem);
            call->exit_status = EXIT_ERROR;
        }
    }
    return STATUS_OK;
}

static Status run(Invocation *call, Error *error) {
    Inventory inventory = {0};
    StoreStatus found = {.store = call->store};
    Status status = find_out(call, &inventory, &found, error);
    if (status == STATUS_OK)
        status = show(call, &found, error);
    free(found.roots);
    inventory_free(&inventory);
    return status;
}

const Command command_status = {
    .name = "status",
    .summary = "Shows the roots, what was skipped, the server and the GPU.",
    .examples = "warpfind status\n"
                "warpfind status --json | jq '.roots[] | select(.offline).path'\n",
    .options = {options, options_engine, options_store},
    .run = run,
};
