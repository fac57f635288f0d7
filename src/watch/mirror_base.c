// A mirror's first base, and its changes to later ones.
#include <search.h>
#include <stdlib.h>

#include "builder/rebuild.h"
#include "index-format/path.h"
#include "watch/mirror.h"

// Fills `by_folder`. Each folder of the base that has children gets a node, unless one has taken its place.
static Status index_folders(Mirror *mirror, Error *error) {
    const Snapshot *base = mirror->base;
    MirrorNode **by_folder = mirror->by_folder = calloc(base->header.folders + (size_t)1, sizeof *by_folder);
    if (!by_folder)
        return error_no_memory(error);
    for (MirrorNode *node = mirror->root; node; node = node_after(node, mirror->root, true)) {
        uint32_t id = node_is_folder(node) && node->origin != NO_ID ? entry_folder(base, node->origin) : NO_ID;
        if (id < base->header.folders)
            by_folder[id] = node;
    }
    for (uint32_t id = 1; id < base->header.folders; id++) {
        Folder folder = folder_get(base, id);
        MirrorNode *parent = by_folder[id] || folder.parent == NO_ID ? NULL : by_folder[folder.parent];
        if (!parent || entry_type(base, folder.entry) != TYPE_DIR)
            continue;
        Text name = name_text(base, folder.name);
        if (!mirror_find_node(parent, name))
            by_folder[id] = mirror_node(mirror, parent, name, (Child){NULL, folder.entry});
    }
    return mirror_status(mirror, error);
}

Status mirror_open(Mirror *mirror, const Snapshot *base, Monitor *monitor, Error *error) {
    *mirror = (Mirror){.base = snapshot_retain(base), .monitor = monitor, .epoch = 1};
    if (!base->header.entries || entry_type(base, 0) != TYPE_DIR)
        snapshot_mark_damaged(base);
    TRY(mirror_status(mirror, error));
    mirror->root = mirror_node(mirror, NULL, name_text(base, entry_name(base, 0)), (Child){NULL, 0});
    return mirror->root ? index_folders(mirror, error) : error_no_memory(error);
}

void mirror_free(Mirror *mirror) {
    mirror_empty_limbo(mirror);
    if (mirror->root)
        mirror_discard(mirror, mirror->root);
    snapshot_close(mirror->base);
    free(mirror->by_folder);
    free(mirror->inodes);
    buffer_free(&mirror->key);
    buffer_free(&mirror->records);
    buffer_free(&mirror->above);
    tdestroy(mirror->acl_keys, free);
    *mirror = (Mirror){0};
}

static void replace_base(Mirror *mirror, const Snapshot *base) {
    mirror_empty_limbo(mirror);
    free(mirror->by_folder);
    mirror->by_folder = NULL;
    snapshot_close(mirror->base);
    mirror->base = snapshot_retain(base);
    mirror->unpublished = false;
    mirror->fold_epoch = 0;
    mirror->has_above = false;
}

// Its entry in the new base, to which its parent has already changed.
static uint32_t new_slot(Mirror *mirror, const MirrorNode *node) {
    return node->parent ? path_find_child(mirror->base, node->parent->origin, text_keyed(node->name, &mirror->key)) : 0;
}

// Gives `keep` each node, parents first, and frees those that it refuses. It keeps the root.
static Status sift(Mirror *mirror, bool (*keep)(Mirror *, MirrorNode *, uint64_t), uint64_t since, Error *error) {
    for (MirrorNode *node = mirror->root, *next; node; node = next) {
        bool kept = keep(mirror, node, since) || !node->parent;
        next = node_after(node, mirror->root, kept);
        if (!kept)
            mirror_discard(mirror, node);
    }
    return index_folders(mirror, error);
}

static void forget_changes(Mirror *mirror, MirrorNode *node) {
    node->stamp = node->placed = 0;
    node->changed = false;
    mirror_note(mirror, node, NULL, NULL);
}

// Only a folder that the crawl has too is kept. The crawl may have come before or after any change.
static bool keep_after_crawl(Mirror *mirror, MirrorNode *node, uint64_t since) {
    uint32_t entry = node_is_folder(node) ? new_slot(mirror, node) : NO_ID;
    bool kept = !node->parent || (entry != NO_ID && entry_type(mirror->base, entry) == TYPE_DIR &&
                                  column_value(mirror->base, COLUMN_INODE, entry) == node->facts.value[COLUMN_INODE]);
    if (node->parent && (node->stamp >= since || (node_is_folder(node) && !kept))) {
        scan_queue_mark(&mirror->scan_queue, node->parent, node->name.data, CHANGE_FACTS);
        mirror_doubt_links(mirror, &node->facts);
    }
    if (!kept)
        return false;
    if (node->stamp >= since)
        scan_queue_mark(&mirror->scan_queue, node, NULL, CHANGE_FACTS);
    node->slot = node->origin = entry;
    node->facts = mirror_facts(mirror, (Child){NULL, entry});
    forget_changes(mirror, node);
    return true;
}

Status mirror_take_crawl(Mirror *mirror, const Snapshot *base, Error *error) {
    replace_base(mirror, base);
    return sift(mirror, keep_after_crawl, 1, error);
}

void mirror_begin_fold(Mirror *mirror) {
    mirror_empty_limbo(mirror);
    for (MirrorNode *node = mirror->root; node; node = node_after(node, mirror->root, true)) {
        free(node->former_path);
        node->former_path = NULL;
    }
    mirror->fold_epoch = ++mirror->epoch;
}

static uint32_t former_entry(Mirror *mirror, const MirrorNode *folder) {
    PathPlace place = {0};
    Error ignored; // it is a lack of memory or damage, and mirror_status() tells of either
    Status status = path_locate(mirror->base, text_of(folder->former_path), &place, &ignored);
    mirror->failed |= status == STATUS_NO_MEMORY;
    return status == STATUS_OK && place.found ? place.entry : NO_ID;
}

// The new base is the mirror as it was at `since`, so the nodes' facts stay true, and only their ids change.
static bool keep_after_fold(Mirror *mirror, MirrorNode *node, uint64_t since) {
    bool recent = node->stamp >= since || node->wants_listing;
    if (!recent && !node_is_folder(node))
        return false;
    node->slot = new_slot(mirror, node);
    node->origin = node->former_path ? former_entry(mirror, node) : node->slot;
    if (node->gone || node->placed >= since)
        node->origin = NO_ID;
    if (recent)
        mirror_touch(mirror, node);
    else
        forget_changes(mirror, node);
    return !node->gone || node->slot != NO_ID;
}

Status mirror_take_fold(Mirror *mirror, const Snapshot *base, Error *error) {
    uint64_t since = mirror->fold_epoch;
    replace_base(mirror, base);
    return sift(mirror, keep_after_fold, since, error);
}
