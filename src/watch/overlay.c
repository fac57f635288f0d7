#include "watch/overlay.h"

#include <stdlib.h>

#include "archive/archive.h"
#include "builder/rebuild.h"
#include "index-format/path.h"
#include "store/ranges.h"

// A node that the walk is inside.
typedef struct {
    const MirrorNode *node;
    uint32_t added; // in the builder
    bool in_place;  // what lies beneath its origin shows through from the base
} OverlayLevel;

typedef struct {
    Mirror *mirror;
    Builder *builder;
    BuilderInput *input;
    IdRange *hidden;
    size_t hidden_count;
    size_t hidden_capacity;
    OverlayLevel *levels;
    size_t level_count;
    size_t level_capacity;
    Buffer path;
    Buffer records;
} Overlay;

static Status hide(Overlay *overlay, IdRange range, Error *error) {
    if (!ARRAY_RESERVE(overlay->hidden, overlay->hidden_capacity, overlay->hidden_count + 1))
        return error_no_memory(error);
    overlay->hidden[overlay->hidden_count++] = range;
    return STATUS_OK;
}

static EntryFacts facts_to_add(const MirrorNode *node) {
    EntryFacts facts = node->facts;
    uint32_t flags = facts_flags(&facts);
    if ((flags & (ENTRY_TYPE_MASK | ENTRY_EMPTY)) == TYPE_DIR)
        facts.value[COLUMN_FLAGS] |= BUILDER_OCCUPIED;
    if (facts_are_folder(&facts) && flags & (ENTRY_UNREADABLE | ENTRY_SKIPPED) && !facts.value[COLUMN_SIZE])
        facts.value[COLUMN_SIZE] = facts.value[COLUMN_ALLOCATED] = VALUE_UNKNOWN;
    if (flags & ENTRY_MEMBER || (flags & (ENTRY_UNREADABLE | ENTRY_SKIPPED) && !facts.value[COLUMN_ENTRIES]))
        facts.value[COLUMN_ENTRIES] = VALUE_UNKNOWN;
    return facts;
}

// Copies the children that a folder which has moved still has from the base.
static Status copy_children(const Overlay *overlay, const MirrorNode *folder, uint32_t parent, Error *error) {
    const Snapshot *base = overlay->mirror->base;
    uint32_t end = folder->origin == NO_ID ? 0 : entry_end(base, folder->origin);
    for (uint32_t entry = folder->origin + 1, next; entry < end; entry = next) {
        next = entry_end(base, entry);
        Text name = name_text(base, entry_name(base, entry));
        if (mirror_find_node(folder, name))
            continue;
        EntryFacts facts = rebuild_facts(base, entry);
        uint32_t added = NO_ID;
        TRY(builder_add(overlay->input, parent, name, &facts, &added, error));
        if (next > entry + 1)
            TRY(rebuild_children(overlay->input, added, base, entry, error));
    }
    return STATUS_OK;
}

static Status add_node(Overlay *overlay, const MirrorNode *node, OverlayLevel above, Error *error) {
    OverlayLevel level = {node, NO_ID, above.in_place && node->slot != NO_ID && node->origin == node->slot};
    if (above.in_place && node->slot != NO_ID) {
        uint32_t end = level.in_place ? node->slot + 1 : entry_end(overlay->mirror->base, node->slot);
        TRY(hide(overlay, (IdRange){node->slot, end}, error));
    }
    if (node->gone)
        return STATUS_OK;
    EntryFacts facts = facts_to_add(node);
    TRY(builder_add(overlay->input, above.added, node->name, &facts, &level.added, error));
    if (node->note_reason && mirror_path(overlay->mirror, node, &overlay->path))
        builder_note(overlay->builder,
                     (SnapshotNote){node->note_kind, buffer_string(&overlay->path), node->note_reason});
    if (!ARRAY_RESERVE(overlay->levels, overlay->level_capacity, overlay->level_count + 1))
        return error_no_memory(error);
    overlay->levels[overlay->level_count++] = level;
    return level.in_place ? STATUS_OK : copy_children(overlay, node, level.added, error);
}

static Status add_nodes(Overlay *overlay, Error *error) {
    const MirrorNode *root = overlay->mirror->root;
    TRY(add_node(overlay, root, (OverlayLevel){NULL, NO_ID, true}, error));
    for (const MirrorNode *node = root->first_child; node;) {
        while (overlay->level_count > 1 && overlay->levels[overlay->level_count - 1].node != node->parent)
            overlay->level_count--;
        OverlayLevel above = overlay->levels[overlay->level_count - 1];
        bool wanted = node->changed || !above.in_place;
        if (wanted)
            TRY(add_node(overlay, node, above, error));
        node = node_after(node, root, wanted);
    }
    return STATUS_OK;
}

static const MirrorNode *heir_of(const Mirror *mirror, uint32_t folder) {
    return folder < mirror->base->header.folders ? mirror->by_folder[folder] : NULL;
}

// The path that an entry of the base has now, as a folder above it may have moved. NULL if that folder is gone.
static const char *present_path(Overlay *overlay, const char *path) {
    Mirror *mirror = overlay->mirror;
    const Snapshot *base = mirror->base;
    PathPlace place = {0};
    Error ignored; // it is a lack of memory or damage, and mirror_status() tells of either
    Status status = path_locate(base, text_of(path), &place, &ignored);
    mirror->failed |= status == STATUS_NO_MEMORY;
    if (status != STATUS_OK || !place.found)
        return path;
    // The nearest node that stands for the entry or for something above it, and the rest of the path from there.
    const MirrorNode *folder = heir_of(mirror, entry_folder(base, place.entry));
    const char *rest = path + strlen(path);
    for (uint32_t entry = place.entry; !folder;) {
        uint32_t parent = entry_parent(base, entry);
        rest = memrchr(path, '/', (size_t)(rest - path));
        folder = heir_of(mirror, parent);
        if (!rest || parent == NO_ID || (!folder && !(column_value(base, COLUMN_FLAGS, entry) & ENTRY_MEMBER)))
            return NULL;
        entry = folder_get(base, parent).entry;
    }
    if (folder == mirror->root)
        return path;
    if (!mirror_path(mirror, folder, &overlay->path))
        return NULL;
    buffer_append_string(&overlay->path, rest);
    mirror->failed |= overlay->path.failed;
    return buffer_string(&overlay->path);
}

// Whether a note of the base is still true, and has not been made anew.
static bool note_stands(Mirror *mirror, SnapshotNote note) {
    static const struct {
        const char *kind;
        uint32_t flag;
    } flags[] = {{NOTE_UNREADABLE, ENTRY_UNREADABLE},
                 {NOTE_SKIPPED, ENTRY_SKIPPED},
                 {NOTE_ARCHIVE, ENTRY_ARCHIVE | ENTRY_UNREADABLE}};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (strcmp(note.kind, flags[i].kind) != 0)
            continue;
        Child child = mirror_locate(mirror, note.path);
        if (!child_exists(child))
            return false;
        const MirrorNode *node = child.node;
        if (node && (node->note_reason || (node->changed && !node_is_folder(node))))
            return false;
        return !node || facts_flags(&node->facts) & flags[i].flag;
    }
    return true;
}

static Status write_overlay(Overlay *overlay, const SnapshotOutput *output, Error *error) {
    Mirror *mirror = overlay->mirror;
    TRY(add_nodes(overlay, error));
    SnapshotNote note;
    for (uint64_t position = 0; snapshot_next_note(mirror->base, &position, &note);) {
        note.path = present_path(overlay, note.path);
        if (note.path && note_stands(mirror, note))
            builder_note(overlay->builder, note);
    }
    overlay->hidden_count = ranges_tidy(overlay->hidden, overlay->hidden_count, mirror->base->header.entries);
    SnapshotLabel label;
    TRY(rebuild_label(mirror->base, &label, error));
    label.base = &mirror->base->header.id;
    label.hidden = overlay->hidden;
    label.hidden_count = overlay->hidden_count;
    label.notes = text_of("");
    mirror_append_records(&overlay->records, mirror);
    label.records = buffer_text(&overlay->records);
    TRY(buffer_status(&overlay->records, error));
    TRY(mirror_status(mirror, error));
    TRY(builder_finish(overlay->builder, &label, output, NULL, error));
    return mirror_status(mirror, error);
}

Status overlay_write(Mirror *mirror, const SnapshotOutput *output, Error *error) {
    Overlay overlay = {mirror};
    TRY(builder_create(BUILDER_KEEP_TOTALS, &overlay.builder, error));
    overlay.input = builder_input(overlay.builder);
    Status status = overlay.input ? write_overlay(&overlay, output, error) : error_no_memory(error);
    builder_destroy(overlay.builder);
    free(overlay.hidden);
    free(overlay.levels);
    buffer_free(&overlay.path);
    buffer_free(&overlay.records);
    return status;
}
