#include "builder/rebuild.h"

#include <stdlib.h>

#include "index-format/entry.h"

// Reads entries in ascending order, with each column's block at hand.
typedef struct {
    const Snapshot *snapshot;
    uint32_t block_end;
    ColumnSlice columns[COLUMN_DEPTH + 1];
    uint64_t masks[COLUMN_DEPTH + 1]; // of a code among the eight bytes that start with it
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

static void reach_entry(SnapshotRows *reader, uint32_t entry) {
    if (entry < reader->block_end)
        return;
    uint32_t block = entry / COLUMN_BLOCK;
    reader->block_end = (block + 1) * COLUMN_BLOCK;
    for (size_t column = 0; column < COUNT_OF(reader->columns); column++) {
        reader->columns[column] = column_slice(reader->snapshot, (Column)column, block);
        unsigned width = reader->columns[column].block.width;
        reader->masks[column] = width < 8 ? (UINT64_C(1) << 8 * width) - 1 : UINT64_MAX;
    }
}

// Unlike column_code(), it has no branch on the width. A section's padding covers the bytes that it reads in excess.
static inline int64_t read_value(const SnapshotRows *reader, int column, uint32_t entry) {
    const ColumnSlice *slice = &reader->columns[column];
    uint64_t code;
    memcpy(&code, (const char *)slice->codes + (size_t)(entry % COLUMN_BLOCK) * slice->block.width, sizeof code);
    return column_decode(&slice->block, code & reader->masks[column]);
}

static void read_entry(SnapshotRows *reader, uint32_t entry, Read *read) {
    reach_entry(reader, entry);
    read->name = name_text(reader->snapshot, entry_name(reader->snapshot, entry));
    read->depth = (uint32_t)read_value(reader, COLUMN_DEPTH, entry);
    for (int column = 0; column < FACT_COUNT; column++)
        read->facts.value[column] = read_value(reader, column, entry);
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

uint32_t rebuild_find_child(const Snapshot *snapshot, uint32_t parent, KeyedName name) {
    uint32_t folder = parent == NO_ID ? NO_ID : entry_folder(snapshot, parent);
    bool found = false;
    uint32_t id = folder == NO_ID ? 0 : name_search(snapshot, name, &found);
    if (!found)
        return NO_ID;
    uint32_t low = snapshot_u32(snapshot, SECTION_NAME_FIRST, id);
    uint32_t end = (uint32_t)min_u64(snapshot_u32(snapshot, SECTION_NAME_FIRST, id + 1), snapshot->header.entries);
    for (uint32_t high = end; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (snapshot_u32(snapshot, SECTION_BY_NAME, middle) <= parent)
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t limit = folder_get(snapshot, folder).end;
    for (uint32_t entry; low < end && (entry = snapshot_u32(snapshot, SECTION_BY_NAME, low)) < limit; low++)
        if (entry_parent(snapshot, entry) == folder)
            return entry;
    return NO_ID;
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
    Buffer key;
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
static Status pass_hidden(OverlayMerge *merge, const Read *read, Error *error) {
    if (read->depth >= merge->ancestors.count)
        return damaged(merge->base, error);
    KeyedName name = text_keyed(read->name, &merge->key);
    uint32_t duplicate = read->depth ? rebuild_find_child(merge->overlay, merge->twins.nodes[read->depth], name) : 0;
    TRY(buffer_status(&merge->key, error));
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
            TRY(pass_hidden(merge, &read, error));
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
    buffer_free(&merge.key);
    TRY(snapshot_status(snapshot, error));
    TRY(snapshot_status(overlay, error));
    return status;
}

static Text section_text(const Snapshot *snapshot, Section section) {
    uint64_t size = snapshot_section_size(snapshot, section);
    const char *bytes = size ? snapshot_bytes(snapshot, section, 0, size) : NULL;
    return bytes ? (Text){bytes, size} : (Text){"", 0};
}

Status rebuild_label(const Snapshot *snapshot, SnapshotLabel *label, Error *error) {
    *label = (SnapshotLabel){.root = snapshot->root,
                             .crawled = snapshot->header.crawled,
                             .metadata = section_text(snapshot, SECTION_METADATA),
                             .notes = section_text(snapshot, SECTION_NOTES)};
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
    if (overlay)
        label.notes = section_text(overlay, SECTION_NOTES);
    TRY(builder_create(BUILDER_KEEP_TOTALS, &builder, error));
    BuilderInput *input = builder_input(builder);
    Status status = input ? rebuild_all(input, snapshot, overlay, error) : error_no_memory(error);
    if (status == STATUS_OK)
        status = builder_finish(builder, &label, output, NULL, error);
    builder_destroy(builder);
    return status == STATUS_OK ? snapshot_status(snapshot, error) : status;
}
