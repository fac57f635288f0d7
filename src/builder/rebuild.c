#include "builder/rebuild.h"

#include <stdlib.h>

#include "index-format/path.h"
#include "index-format/record.h"

enum { ROWS_AT_HAND = 128 };

// Reads entries in ascending order, a run at a time.
typedef struct {
    const Snapshot *snapshot;
    IdRange run;
    int64_t values[COLUMN_DEPTH + 1][ROWS_AT_HAND];
} SnapshotRows;

typedef struct {
    Text name;
    EntryFacts facts;
    uint32_t depth;
} Read;

// The nodes of the folders above the entry being added, by depth.
typedef struct {
    uint32_t *nodes;
    size_t count;
    size_t capacity;
} Ancestors;

// A folder that has children gets the flag too, where it has no effect.
static void mark_occupied(EntryFacts *facts) {
    if ((facts->value[COLUMN_FLAGS] & (ENTRY_TYPE_MASK | ENTRY_EMPTY)) == TYPE_DIR)
        facts->value[COLUMN_FLAGS] |= BUILDER_OCCUPIED;
}

EntryFacts rebuild_facts(const Snapshot *snapshot, uint32_t entry) {
    EntryFacts facts = entry_facts(snapshot, entry);
    mark_occupied(&facts);
    return facts;
}

static void read_entry(SnapshotRows *reader, uint32_t entry, Read *read) {
    if (entry >= reader->run.end) {
        reader->run = (IdRange){entry, (uint32_t)min_u64(entry + ROWS_AT_HAND, reader->snapshot->header.entries)};
        for (Column column = 0; column <= COLUMN_DEPTH; column++)
            column_read(reader->snapshot, column, entry, reader->run.end - entry, reader->values[column]);
    }
    read->name = name_text(reader->snapshot, entry_name(reader->snapshot, entry));
    read->depth = (uint32_t)reader->values[COLUMN_DEPTH][entry - reader->run.first];
    for (int column = 0; column < FACT_COUNT; column++)
        read->facts.value[column] = reader->values[column][entry - reader->run.first];
    mark_occupied(&read->facts);
}

static Status damaged(const Snapshot *snapshot, Error *error) {
    snapshot_mark_damaged(snapshot);
    return snapshot_status(snapshot, error);
}

static Status set_ancestor(Ancestors *ancestors, size_t level, uint32_t node, Error *error) {
    if (level >= ancestors->capacity && !ARRAY_RESERVE(ancestors->nodes, ancestors->capacity, level + 1))
        return error_no_memory(error);
    ancestors->nodes[level] = node;
    ancestors->count = level + 1;
    return STATUS_OK;
}

// Adds an entry beneath the ancestor at `level`.
static Status add_read(BuilderInput *input, Ancestors *ancestors, size_t level, const Read *read,
                       const Snapshot *snapshot, Error *error) {
    if (level >= ancestors->count)
        return damaged(snapshot, error);
    uint32_t node = NO_ID;
    TRY(builder_add(input, ancestors->nodes[level], read->name, &read->facts, &node, error));
    return set_ancestor(ancestors, level + 1, node, error);
}

// Adds a run of entries, of which the first is one of the shallowest, beneath `parent`.
static Status add_range(BuilderInput *input, uint32_t parent, const Snapshot *snapshot, IdRange range, Error *error) {
    SnapshotRows reader = {snapshot};
    Ancestors ancestors = {0};
    Status status = set_ancestor(&ancestors, 0, parent, error);
    uint32_t top = 0;
    for (uint32_t entry = range.first; entry < range.end && status == STATUS_OK; entry++) {
        Read read;
        read_entry(&reader, entry, &read);
        top = entry == range.first ? read.depth : top;
        status = add_read(input, &ancestors, read.depth - top, &read, snapshot, error);
    }
    free(ancestors.nodes);
    return status == STATUS_OK ? snapshot_status(snapshot, error) : status;
}

Status rebuild_children(BuilderInput *input, uint32_t parent, const Snapshot *snapshot, uint32_t entry, Error *error) {
    return add_range(input, parent, snapshot, (IdRange){entry + 1, entry_end(snapshot, entry)}, error);
}

static Status add_edited(BuilderInput *input, Ancestors *ancestors, const Snapshot *snapshot, const RebuildEdits *edits,
                         const Cancel *cancel, Error *error) {
    Builder *builder = builder_of_input(input);
    SnapshotRows reader = {snapshot};
    size_t cut = 0;
    size_t change = 0;
    TRY(set_ancestor(ancestors, 0, NO_ID, error));
    for (uint32_t entry = 0; entry < snapshot->header.entries; entry++) {
        if (cut < edits->cut_count && entry == edits->cuts[cut].first) {
            entry = edits->cuts[cut++].end - 1;
            continue;
        }
        Read read;
        read_entry(&reader, entry, &read);
        for (; change < edits->change_count && edits->changes[change].entry <= entry; change++) {
            if (edits->changes[change].entry == entry)
                read.facts = edits->changes[change].facts;
        }
        TRY(add_read(input, ancestors, read.depth, &read, snapshot, error));
        TRY(cancel_status(cancel, error));
        if (builder_is_full(builder))
            TRY(builder_spill(builder, ancestors->nodes, ancestors->count, error));
    }
    return snapshot_status(snapshot, error);
}

Status rebuild_edited(Builder *builder, const Snapshot *snapshot, const RebuildEdits *edits, const Cancel *cancel,
                      Error *error) {
    BuilderInput *input = builder_input(builder);
    Ancestors ancestors = {0};
    Status status = input ? add_edited(input, &ancestors, snapshot, edits, cancel, error) : error_no_memory(error);
    free(ancestors.nodes);
    return status;
}

// The overlay repeats the ancestors of what changed. So a base entry's parent is either visible in the base, or hidden
// there and in the overlay; and the two can be matched by descending both at once, without comparing paths.
typedef struct {
    BuilderInput *input;
    const Snapshot *base;
    const Snapshot *overlay;
    uint32_t *overlay_nodes; // by entry
    Ancestors ancestors;     // of the base's entry, as nodes
    Ancestors twins;         // the same as entries of the overlay; NO_ID for one that it lacks
} OverlayMerge;

static Status add_overlay(OverlayMerge *merge, Error *error) {
    SnapshotRows reader = {merge->overlay};
    TRY(set_ancestor(&merge->ancestors, 0, NO_ID, error));
    for (uint32_t entry = 0; entry < merge->overlay->header.entries; entry++) {
        Read read;
        read_entry(&reader, entry, &read);
        TRY(add_read(merge->input, &merge->ancestors, read.depth, &read, merge->overlay, error));
        merge->overlay_nodes[entry] = merge->ancestors.nodes[read.depth + 1];
    }
    return STATUS_OK;
}

// Stands the overlay's entry in for a hidden one of the base, of which something beneath is still visible.
static Status pass_hidden(OverlayMerge *merge, uint32_t entry, const Read *read, Error *error) {
    if (read->depth >= merge->ancestors.count)
        return damaged(merge->base, error);
    // Both are in the order of their own keys, which need not be this program's.
    KeyedName name = name_keyed(merge->base, entry_name(merge->base, entry));
    uint32_t duplicate = read->depth ? path_find_child(merge->overlay, merge->twins.nodes[read->depth], name) : 0;
    if (duplicate >= merge->overlay->header.entries)
        return damaged(merge->overlay, error);
    TRY(set_ancestor(&merge->twins, read->depth + 1, duplicate, error));
    return set_ancestor(&merge->ancestors, read->depth + 1, merge->overlay_nodes[duplicate], error);
}

static Status add_base(OverlayMerge *merge, Error *error) {
    SnapshotRows reader = {merge->base};
    size_t count = 0;
    const IdRange *hidden = snapshot_hidden(merge->overlay, &count);
    TRY(set_ancestor(&merge->ancestors, 0, NO_ID, error));
    TRY(set_ancestor(&merge->twins, 0, NO_ID, error));
    size_t next = 0;
    for (uint32_t entry = 0; entry < merge->base->header.entries; entry++) {
        while (next < count && hidden[next].end <= entry)
            next++;
        Read read;
        read_entry(&reader, entry, &read);
        if (next == count || entry < hidden[next].first) {
            TRY(add_read(merge->input, &merge->ancestors, read.depth, &read, merge->base, error));
            TRY(set_ancestor(&merge->twins, read.depth + 1, NO_ID, error));
            continue;
        }
        size_t last = next;
        uint32_t end = entry_end(merge->base, entry);
        while (hidden[last].end < end && last + 1 < count && hidden[last + 1].first == hidden[last].end)
            last++;
        if (end <= hidden[last].end)
            entry = end - 1;
        else
            TRY(pass_hidden(merge, entry, &read, error));
    }
    return STATUS_OK;
}

Status rebuild_all(BuilderInput *input, const Snapshot *snapshot, const Snapshot *overlay, Error *error) {
    if (!overlay)
        return add_range(input, NO_ID, snapshot, (IdRange){0, snapshot->header.entries}, error);
    OverlayMerge merge = {input, snapshot, overlay, malloc((overlay->header.entries + (size_t)1) * sizeof(uint32_t))};
    Status status = merge.overlay_nodes ? add_overlay(&merge, error) : error_no_memory(error);
    if (status == STATUS_OK)
        status = add_base(&merge, error);
    free(merge.overlay_nodes);
    free(merge.ancestors.nodes);
    free(merge.twins.nodes);
    TRY(snapshot_status(snapshot, error));
    TRY(snapshot_status(overlay, error));
    return status;
}

Status rebuild_label(const Snapshot *snapshot, SnapshotLabel *label, Error *error) {
    *label = (SnapshotLabel){.root = snapshot->root,
                             .crawled = snapshot->header.crawled,
                             .metadata = snapshot_all_metadata(snapshot),
                             .notes = snapshot_all_notes(snapshot),
                             .records = snapshot_all_records(snapshot),
                             .features =
                                 snapshot->header.version == 1 ? SNAPSHOT_FROM_VERSION_1 : snapshot->header.features};
    if (snapshot->header.flags & SNAPSHOT_OVERLAY) {
        label->base = &snapshot->header.base;
        label->hidden = snapshot_hidden(snapshot, &label->hidden_count);
    }
    return snapshot_status(snapshot, error);
}

Status rebuild_write(const Snapshot *snapshot, const Snapshot *overlay, const SnapshotOutput *output, Error *error) {
    SnapshotLabel label;
    Builder *builder = NULL;
    TRY(rebuild_label(snapshot, &label, error));
    TRY(builder_create(BUILDER_KEEP_TOTALS, &builder, error));
    Buffer records = {0};
    if (overlay) {
        buffer_append_text(&records, label.records);
        buffer_append_text(&records, snapshot_all_records(overlay));
        label.records = buffer_text(&records);
        label.notes = snapshot_all_notes(overlay);
    }
    BuilderInput *input = records.failed ? NULL : builder_input(builder);
    Status status = input ? rebuild_all(input, snapshot, overlay, error) : error_no_memory(error);
    if (status == STATUS_OK)
        status = builder_finish(builder, &label, output, NULL, error);
    builder_destroy(builder);
    buffer_free(&records);
    return status == STATUS_OK ? snapshot_status(snapshot, error) : status;
}
