// `diff` compares by path, so every snapshot of the root is written again under the new one. The present snapshot goes
// last, and until then the root is where it was. So a move that is cut short is finished by running it again.
#include "refresh/move.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/quote.h"
#include "builder/rebuild.h"
#include "store/history.h"
#include "store/publish.h"
#include "store/store.h"

// Appends `path`, as it lies within `to` if it lies within `from`.
static const char *rebase(Buffer *out, const char *path, const char *from, const char *to) {
    out->size = 0;
    if (file_is_within(path, from) && from[1] && to[1]) {
        buffer_append_string(out, to);
        path += strlen(from);
    }
    buffer_append_string(out, path);
    return buffer_string(out);
}

static Status place_record(RootRecord *record, const RootRecord *place, Error *error) {
    size_t count = record->options.exclude_count;
    const char **excludes = (const char **)arena_allocate(&record->strings, (count + 1) * sizeof *excludes);
    Buffer glob = {0};
    bool copied = excludes != NULL;
    for (size_t i = 0; copied && i < count; i++) {
        excludes[i] = arena_copy(&record->strings,
                                 text_of(rebase(&glob, record->options.excludes[i], record->path, place->path)));
        copied = excludes[i] && !glob.failed;
    }
    buffer_free(&glob);
    const char *path = copied ? arena_copy(&record->strings, text_of(place->path)) : NULL;
    if (!path)
        return error_no_memory(error);
    record->options.excludes = excludes;
    record->path = path;
    record->drive = place->drive;
    record->mount = NULL;
    return STATUS_OK;
}

static Status add_entries(Builder *builder, const Snapshot *snapshot, const char *path, Error *error) {
    BuilderInput *input = builder_input(builder);
    if (!input)
        return error_no_memory(error);
    EntryFacts facts = rebuild_facts(snapshot, 0);
    uint32_t top = NO_ID;
    TRY(builder_add(input, NO_ID, text_of(strrchr(path, '/') + 1), &facts, &top, error));
    TRY(rebuild_children(input, top, snapshot, 0, error));
    Buffer moved = {0};
    SnapshotNote note;
    for (uint64_t position = 0; snapshot_next_note(snapshot, &position, &note);) {
        note.path = rebase(&moved, note.path, snapshot->root, path);
        builder_note(builder, note);
    }
    Status status = buffer_status(&moved, error);
    buffer_free(&moved);
    return status;
}

static Status write_moved(const Snapshot *snapshot, const RootRecord *place, const SnapshotOutput *output,
                          Error *error) {
    RootRecord record = {0};
    Buffer metadata = {0};
    Builder *builder = NULL;
    SnapshotLabel label;
    Status status = root_read(snapshot, &record, error);
    if (status != STATUS_OK || (status = place_record(&record, place, error)) != STATUS_OK ||
        (status = rebuild_label(snapshot, &label, error)) != STATUS_OK)
        goto done;
    root_append_metadata(&metadata, &record);
    label.root = place->path;
    label.metadata = buffer_text(&metadata);
    label.notes = text_of("");
    if ((status = buffer_status(&metadata, error)) != STATUS_OK ||
        (status = builder_create(BUILDER_KEEP_TOTALS, &builder, error)) != STATUS_OK ||
        (status = add_entries(builder, snapshot, place->path, error)) != STATUS_OK)
        goto done;
    status = builder_finish(builder, &label, output, NULL, error);
done:
    builder_destroy(builder);
    buffer_free(&metadata);
    root_free(&record);
    return status;
}

// A damaged file stays as it is: the crawl replaces the present snapshot, and `verify` names one of the history.
static Status move_file(const RefreshOptions *options, const StoreFile *file, const RootRecord *place, Error *error) {
    Snapshot *snapshot = NULL;
    Publication *publication = NULL;
    Status status = snapshot_open(files_path_of(options->store, file).text, &snapshot, error);
    if (status != STATUS_OK || (status = publish_begin(options->store, &publication, error)) != STATUS_OK)
        goto done;
    SnapshotOutput output = publish_output(publication, options->pool, options->cancel);
    if ((status = write_moved(snapshot, place, &output, error)) != STATUS_OK)
        goto done;
    status = file->kind == FILE_HISTORY ? publish_history(publication, file, error)
                                        : publish_root(publication, file->id, false, error);
done:
    publish_end(publication);
    snapshot_close(snapshot);
    return status == STATUS_DAMAGED ? STATUS_OK : status;
}

static Status move_files(const RefreshOptions *options, const char *id, const RootRecord *place, Error *error) {
    FileList list = {0};
    Status status = history_list(options->store, id, &list, error);
    for (size_t i = 0; status == STATUS_OK && i < list.count; i++)
        status = move_file(options, &list.files[i], place, error);
    free(list.files);
    TRY(status);
    StoreFile present = {.kind = FILE_SNAPSHOT};
    memcpy(present.id, id, ROOT_ID_SIZE);
    return move_file(options, &present, place, error);
}

// Where the old path has a root of the new drive too, the one that is offline is meant.
static Status find_root(const Inventory *inventory, const char *name, KnownRoot **root, Error *error) {
    bool *named = calloc(inventory->count + 1, sizeof *named);
    if (!named)
        return error_no_memory(error);
    Status status = inventory_find(inventory, name, named, error);
    size_t absent = 0;
    *root = NULL;
    for (size_t i = 0; status == STATUS_OK && i < inventory->count; i++) {
        bool is_absent = named[i] && inventory->roots[i]->presence != DRIVE_PRESENT;
        absent += is_absent;
        if (is_absent || (named[i] && !*root))
            *root = inventory->roots[i];
    }
    free(named);
    TRY(status);
    if (absent > 1)
        return error_set(error, STATUS_BAD_INPUT,
                         "%s is a root on several drives; name one by the id that `warpfind status` shows",
                         quoted(name).text);
    if (!*root || !(*root)->record.path || (*root)->condition == STATUS_TOO_NEW)
        return error_set(error, STATUS_BAD_INPUT, "%s is not a root that can be moved", quoted(name).text);
    return STATUS_OK;
}

// A plain `index` on the new place has made a second root of the same files. With no history, it has nothing to lose.
static Status drop_duplicate(RefreshRun *run, KnownRoot *duplicate, Error *error) {
    if (duplicate->record.generation != 1)
        return error_set(error, STATUS_BAD_INPUT,
                         "%s is a root already, with a history of its own; run `warpfind forget %s` first",
                         quoted(duplicate->record.path).text, duplicate->id);
    TRY(store_forget(run->options->store, duplicate->id, error));
    inventory_remove(&run->inventory, duplicate);
    return STATUS_OK;
}

Status move_root(RefreshRun *run, const char *name, const char *path, KnownRoot **moved, Error *error) {
    TRY(find_root(&run->inventory, name, moved, error));
    KnownRoot *root = *moved;
    RootRecord place = {.path = path};
    int code = drive_identify(&run->inventory.mounts, path, &place.drive);
    if (code != 0)
        return error_system(error, code, "cannot index %s", quoted(path).text);
    KnownRoot *there = inventory_present_at(&run->inventory, path);
    if (there && there != root)
        TRY(drop_duplicate(run, there, error));
    if (strcmp(root->record.path, path) != 0)
        TRY(move_files(run->options, root->id, &place, error));
    root->presence = DRIVE_PRESENT;
    return place_record(&root->record, &place, error);
}
