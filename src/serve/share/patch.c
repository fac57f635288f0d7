#include "serve/share/patch.h"

#include <search.h>
#include <stdlib.h>

#include "builder/memory_snapshot.h"
#include "builder/rebuild.h"
#include "index-format/clutter_names.h"
#include "index-format/id_range.h"
#include "index-format/path.h"

static const Column totals[] = {COLUMN_SIZE, COLUMN_ALLOCATED, COLUMN_ENTRIES};

static int compare_sources(const void *left, const void *right) {
    const PartEntry *a = left;
    const PartEntry *b = right;
    return a->part != b->part ? compare_u64(a->part, b->part) : compare_u64(a->entry, b->entry);
}

static Text name_of(const Patch *patch, PartEntry source) {
    return name_text(patch->parts[source.part], entry_name(patch->parts[source.part], source.entry));
}

// The overlay repeats every folder above a change, and then has the folder's present facts.
static Status find_current(const Patch *patch, const PatchNode *parent, PartEntry *source, Error *error) {
    const Snapshot *base = patch->parts[PART_BASE];
    const Snapshot *overlay = patch->parts[PART_OVERLAY];
    size_t count = 0;
    const IdRange *replaced = overlay && source->part == PART_BASE ? snapshot_hidden(overlay, &count) : NULL;
    if (!id_range_holds(replaced, (uint32_t)count, source->entry))
        return STATUS_OK;
    uint32_t entry = parent ? NO_ID : 0;
    if (parent && parent->source.part == PART_OVERLAY)
        entry = path_find_child(overlay, parent->source.entry, name_keyed(base, entry_name(base, source->entry)));
    *source = (PartEntry){PART_OVERLAY, entry};
    if (entry < overlay->header.entries)
        return STATUS_OK;
    snapshot_mark_damaged(overlay);
    return snapshot_status(overlay, error);
}

// Moves `*node` down to its child.
static Status descend(Patch *patch, PartEntry source, PatchNode **node, Error *error) {
    TRY(find_current(patch, *node, &source, error));
    PatchNode **known = tfind(&source, &patch->by_source, compare_sources);
    if (known) {
        *node = *known;
        return STATUS_OK;
    }
    PatchNode *made = arena_allocate(&patch->nodes, sizeof *made);
    if (!made)
        return error_no_memory(error);
    *made = (PatchNode){source, *node, .facts = rebuild_facts(patch->parts[source.part], source.entry)};
    if (!tsearch(made, &patch->by_source, compare_sources))
        return error_no_memory(error);
    *(patch->last ? &patch->last->next : &patch->first) = made;
    *node = patch->last = made;
    return STATUS_OK;
}

// Gives the entry a node, and each folder above it too.
static Status reach(Patch *patch, PartEntry source, PatchNode **node, Error *error) {
    const Snapshot *snapshot = patch->parts[source.part];
    size_t count = 0;
    *node = NULL;
    for (uint32_t entry = source.entry, folder = entry_parent(snapshot, entry);;) {
        if (!ARRAY_RESERVE(patch->path, patch->path_capacity, count + 1))
            return error_no_memory(error);
        patch->path[count++] = entry;
        if (folder == NO_ID)
            break;
        Folder above = folder_get(snapshot, folder);
        entry = above.entry;
        folder = above.parent;
    }
    do
        TRY(descend(patch, (PartEntry){source.part, patch->path[--count]}, node, error));
    while (count);
    return STATUS_OK;
}

// A total that has reached the largest value has lost count, and cannot be corrected.
static void add_above(const PatchNode *node, int sign) {
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        int64_t amount = node->facts.value[totals[i]];
        for (PatchNode *above = amount > 0 ? node->parent : NULL; above; above = above->parent) {
            int64_t *total = &above->facts.value[totals[i]];
            if (*total < 0 || *total == INT64_MAX || __builtin_add_overflow(*total, sign * amount, total) || *total < 0)
                *total = VALUE_UNKNOWN;
        }
    }
}

// A folder can be clutter for a file that it holds.
static bool is_clutter_from_outside(const Patch *patch, const PatchNode *node) {
    return node->parent && (node->facts.value[COLUMN_FLAGS] & ENTRY_IGNORED ||
                            node->parent->facts.value[COLUMN_FLAGS] & ENTRY_CLUTTER ||
                            name_is_clutter(name_of(patch, node->source), true));
}

Status patch_close(Patch *patch, PartEntry source, Error *error) {
    PatchNode *node;
    TRY(reach(patch, source, &node, error));
    int64_t *value = node->facts.value;
    if ((value[COLUMN_FLAGS] & ENTRY_TYPE_MASK) != TYPE_DIR) {
        value[COLUMN_FLAGS] &= ~(int64_t)(ENTRY_ARCHIVE | ENTRY_PARTIAL | ENTRY_ENCRYPTED | ENTRY_UNREADABLE);
        return STATUS_OK;
    }
    add_above(node, -1);
    value[COLUMN_SIZE] = value[COLUMN_ALLOCATED] = value[COLUMN_ENTRIES] = value[COLUMN_LINKS] = VALUE_UNKNOWN;
    int64_t kept = ENTRY_TYPE_MASK | ENTRY_HIDDEN | ENTRY_IGNORED;
    kept |= is_clutter_from_outside(patch, node) ? ENTRY_CLUTTER : 0;
    value[COLUMN_FLAGS] = (value[COLUMN_FLAGS] & kept) | ENTRY_UNREADABLE;
    return STATUS_OK;
}

Status patch_promote(Patch *patch, PartEntry source, Error *error) {
    PatchNode *node;
    TRY(reach(patch, source, &node, error));
    node->facts.value[COLUMN_FLAGS] &= ~(int64_t)ENTRY_REPEAT;
    add_above(node, 1);
    return STATUS_OK;
}

static Status build(const Patch *patch, Builder *builder, Snapshot **snapshot, Error *error) {
    BuilderInput *input = builder_input(builder);
    if (!input)
        return error_no_memory(error);
    for (PatchNode *node = patch->first; node; node = node->next)
        TRY(builder_add(input, node->parent ? node->parent->added : NO_ID, name_of(patch, node->source), &node->facts,
                        &node->added, error));
    const Snapshot *base = patch->parts[PART_BASE];
    SnapshotLabel label = {base->root, base->header.crawled, &base->header.id, .metadata = snapshot_all_metadata(base),
                           .features = base->header.features};
    return memory_snapshot_finish(builder, &label, snapshot, error);
}

Status patch_write(const Patch *patch, Snapshot **snapshot, Error *error) {
    Builder *builder = NULL;
    TRY(builder_create(BUILDER_KEEP_TOTALS, &builder, error));
    Status status = build(patch, builder, snapshot, error);
    builder_destroy(builder);
    return status;
}

static void leave_to_arena(void *node) {
    (void)node;
}

void patch_free(Patch *patch) {
    tdestroy(patch->by_source, leave_to_arena);
    arena_free(&patch->nodes);
    free(patch->path);
}
