#include "watch/mirror.h"

#include <search.h>
#include <stdlib.h>

#include "base/file.h"
#include "index-format/path.h"

// What a folder adds up of all beneath it. In the mirror these are never unknown.
static const Column totals[] = {COLUMN_SIZE, COLUMN_ALLOCATED, COLUMN_ENTRIES};

static void join_list(MirrorNode *parent, MirrorNode *node) {
    node->parent = parent;
    node->previous = NULL;
    node->next = parent->first_child;
    if (node->next)
        node->next->previous = node;
    parent->first_child = node;
}

static void leave_parent(MirrorNode *node) {
    if (!node->parent)
        return;
    tdelete(node, &node->parent->children, node_compare_names);
    *(node->previous ? &node->previous->next : &node->parent->first_child) = node->next;
    if (node->next)
        node->next->previous = node->previous;
    node->parent = NULL;
}

void mirror_set_state(Mirror *mirror, MirrorNode *folder, FolderState state) {
    mirror->unwatched += (state == FOLDER_UNWATCHED) - (folder->state == FOLDER_UNWATCHED);
    folder->state = state;
    if (state != FOLDER_WATCHED)
        monitor_unsubscribe(mirror->monitor, &folder->subscriber);
}

void mirror_want_listing(Mirror *mirror, MirrorNode *node, bool wanted) {
    mirror->unlisted += wanted - node->wants_listing;
    node->wants_listing = wanted;
}

static void drop_origin(Mirror *mirror, MirrorNode *node) {
    uint32_t folder = node->origin != NO_ID && mirror->by_folder ? entry_folder(mirror->base, node->origin) : NO_ID;
    if (folder < mirror->base->header.folders)
        mirror->by_folder[folder] = NULL;
    node->origin = NO_ID;
}

void mirror_discard(Mirror *mirror, MirrorNode *top) {
    leave_parent(top);
    for (MirrorNode *node = top, *parent; node; node = parent) {
        while (node->first_child)
            node = node->first_child;
        parent = node->parent;
        leave_parent(node);
        drop_origin(mirror, node);
        mirror_set_state(mirror, node, FOLDER_CLOSED);
        mirror_want_listing(mirror, node, false);
        scan_queue_drop(&mirror->scan_queue, node);
        free(node->note_reason);
        free(node->former_path);
        free((char *)node->name.data);
        free(node);
    }
}

void mirror_empty_limbo(Mirror *mirror) {
    for (MirrorNode *node = mirror->limbo.first_child, *next; node; node = next) {
        next = node->next;
        mirror_discard(mirror, node);
    }
}

Status mirror_status(const Mirror *mirror, Error *error) {
    return mirror->failed || mirror->key.failed ? error_no_memory(error) : snapshot_status(mirror->base, error);
}

EntryFacts mirror_facts(const Mirror *mirror, Child child) {
    if (child.node)
        return child.node->facts;
    EntryFacts facts = entry_facts(mirror->base, child.entry);
    bool is_folder = facts_are_folder(&facts);
    facts.value[COLUMN_FLAGS] &= ~(int64_t)(is_folder ? ENTRY_HIDDEN : ENTRY_HIDDEN | ENTRY_EMPTY);
    for (size_t i = 0; is_folder && i < COUNT_OF(totals); i++)
        facts.value[totals[i]] = facts.value[totals[i]] < 0 ? 0 : facts.value[totals[i]];
    return facts;
}

MirrorNode *mirror_find_node(const MirrorNode *folder, Text name) {
    MirrorNode **found = tfind(&name, &folder->children, node_compare_names);
    return found ? *found : NULL;
}

Child mirror_find(Mirror *mirror, const MirrorNode *folder, Text name) {
    MirrorNode *node = mirror_find_node(folder, name);
    if (node)
        return (Child){node, node->slot};
    return (Child){NULL, path_find_child(mirror->base, folder->origin, text_keyed(name, &mirror->key))};
}

Child mirror_locate(Mirror *mirror, const char *path) {
    const Child nothing = {NULL, NO_ID};
    if (!file_is_within(path, mirror->base->root))
        return nothing;
    char *names = strdup(path + strlen(mirror->base->root));
    mirror->failed |= !names;
    Child child = names ? (Child){mirror->root, 0} : nothing;
    for (char *rest = names, *name; child_exists(child) && (name = strsep(&rest, "/"));) {
        if (*name)
            child = mirror_find(mirror, child.node ? child.node : &(MirrorNode){.origin = child.entry}, text_of(name));
    }
    free(names);
    return child;
}

MirrorNode *mirror_node(Mirror *mirror, MirrorNode *folder, Text name, Child child) {
    if (child.node)
        return child.node;
    MirrorNode *node = malloc(sizeof *node);
    char *copy = strndup(name.data, name.size);
    if (node && copy) {
        *node = (MirrorNode){.name = text_of(copy), .mirror = mirror, .slot = child.entry, .origin = child.entry};
        node->gone = child.entry == NO_ID;
        node->facts = node->gone ? facts_unknown(TYPE_FILE) : mirror_facts(mirror, child);
        MirrorNode **entered = folder ? tsearch(node, &folder->children, node_compare_names) : &node;
        if (entered && *entered == node) {
            if (folder)
                join_list(folder, node);
            return node;
        }
    }
    free(node);
    free(copy);
    mirror->failed = true;
    return NULL;
}

void mirror_touch(Mirror *mirror, MirrorNode *node) {
    mirror->unpublished = true;
    node->stamp = mirror->epoch;
    node->changed = true;
    for (node = node->parent; node && !node->changed; node = node->parent)
        node->changed = true;
}

void mirror_note(Mirror *mirror, MirrorNode *node, const char *kind, const char *reason) {
    free(node->note_reason);
    node->note_kind = kind;
    node->note_reason = reason ? strdup(reason) : NULL;
    mirror->failed |= reason && !node->note_reason;
}

// Adds what a node counts for, times `sign`, to the totals of `folder` and those above it.
static void count_in_totals(MirrorNode *folder, const MirrorNode *node, int sign) {
    if (node->gone || facts_flags(&node->facts) & ENTRY_MEMBER)
        return;
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        int64_t share = facts_flags(&node->facts) & ENTRY_REPEAT ? 0 : node->facts.value[totals[i]];
        if (totals[i] == COLUMN_ENTRIES)
            share = node_is_folder(node) ? share + 1 : 1;
        for (MirrorNode *above = share > 0 ? folder : NULL; above; above = above->parent) {
            int64_t *total = &above->facts.value[totals[i]];
            if (__builtin_add_overflow(*total, sign * share, total))
                *total = INT64_MAX;
            *total = *total < 0 ? 0 : *total;
        }
    }
}

void mirror_doubt_links(Mirror *mirror, const EntryFacts *facts) {
    if (facts->value[COLUMN_LINKS] <= 1 || facts_are_folder(facts) || facts_flags(facts) & ENTRY_MEMBER)
        return;
    if (ARRAY_RESERVE(mirror->inodes, mirror->inode_capacity, mirror->inode_count + 1))
        mirror->inodes[mirror->inode_count++] = facts->value[COLUMN_INODE];
    else
        mirror->failed = true;
}

static void doubt_links_in_base(Mirror *mirror, uint32_t origin) {
    for (uint32_t entry = origin + 1, end = entry_end(mirror->base, origin); entry < end; entry++) {
        if (column_value(mirror->base, COLUMN_LINKS, entry) > 1) {
            EntryFacts facts = entry_facts(mirror->base, entry);
            mirror_doubt_links(mirror, &facts);
        }
    }
}

// Which link to a file comes first may change when a folder moves or goes. A few doubts too many do no harm.
static void doubt_links_beneath(Mirror *mirror, const MirrorNode *top) {
    for (const MirrorNode *node = top; node; node = node_after(node, top, true)) {
        if (node->gone)
            continue;
        mirror_doubt_links(mirror, &node->facts);
        if (node->origin != NO_ID && (node == top || node->origin != node->slot))
            doubt_links_in_base(mirror, node->origin);
    }
}

bool mirror_set(Mirror *mirror, MirrorNode *node, const EntryFacts *facts) {
    EntryFacts next = *facts;
    bool is_folder = facts_are_folder(facts);
    for (size_t i = 0; is_folder && i < COUNT_OF(totals); i++)
        next.value[totals[i]] = node->gone ? 0 : node->facts.value[totals[i]];
    if (!node->gone && !facts_differ(&next, &node->facts))
        return false;
    if (node->gone)
        node->placed = mirror->epoch;
    bool recount = !is_folder || node->gone;
    if (recount)
        count_in_totals(node->parent, node, -1);
    node->facts = next;
    node->gone = false;
    if (recount)
        count_in_totals(node->parent, node, 1);
    mirror_touch(mirror, node);
    return true;
}

void mirror_clear(Mirror *mirror, MirrorNode *node) {
    if (!node->first_child && (node->origin == NO_ID || entry_folder(mirror->base, node->origin) == NO_ID))
        return;
    if (node_is_folder(node)) {
        doubt_links_beneath(mirror, node);
        count_in_totals(node->parent, node, -1);
        for (size_t i = 0; i < COUNT_OF(totals); i++)
            node->facts.value[totals[i]] = 0;
        count_in_totals(node->parent, node, 1);
    }
    for (MirrorNode *child = node->first_child, *next; child; child = next) {
        next = child->next;
        mirror_discard(mirror, child);
    }
    drop_origin(mirror, node);
    node->placed = mirror->epoch;
    mirror_touch(mirror, node);
}

// The path of a node from below `top` on, after `start`.
static bool build_path(Mirror *mirror, const char *start, const MirrorNode *top, const MirrorNode *node, Buffer *path) {
    size_t size = 0;
    for (const MirrorNode *at = node; at != top; at = at->parent)
        size += 1 + at->name.size;
    path->size = 0;
    buffer_append_string(path, size && strcmp(start, "/") == 0 ? "" : start);
    buffer_append_zeros(path, size);
    mirror->failed |= path->failed;
    for (size_t end = path->size; node != top && !path->failed; node = node->parent) {
        end -= node->name.size;
        memcpy(path->data + end, node->name.data, node->name.size);
        path->data[--end] = '/';
    }
    return !path->failed;
}

bool mirror_path(Mirror *mirror, const MirrorNode *node, Buffer *path) {
    const MirrorNode *top = node;
    while (top->parent)
        top = top->parent;
    return top == mirror->root && build_path(mirror, mirror->base->root, top, node, path);
}

static void remember_path(Mirror *mirror, MirrorNode *folder) {
    const MirrorNode *top = folder;
    while (top->parent && !top->former_path)
        top = top->parent;
    Buffer path = {0};
    if (top != folder && build_path(mirror, top->parent ? top->former_path : mirror->base->root, top, folder, &path))
        folder->former_path = buffer_take(&path);
    buffer_free(&path);
}

// Takes a node out of its folder, and leaves one that is gone where the base, or the next one, would show through.
static void take_out(Mirror *mirror, MirrorNode *node) {
    MirrorNode *folder = node->parent;
    if (mirror->fold_epoch && node_is_folder(node))
        remember_path(mirror, node);
    count_in_totals(folder, node, -1);
    mirror_touch(mirror, node);
    leave_parent(node);
    if (!folder || folder == &mirror->limbo || (node->slot == NO_ID && !mirror->fold_epoch))
        return;
    MirrorNode *gone = mirror_node(mirror, folder, node->name, (Child){NULL, NO_ID});
    if (gone) {
        gone->slot = node->slot;
        mirror_touch(mirror, gone);
    }
}

void mirror_remove(Mirror *mirror, MirrorNode *folder, Text name, Child child) {
    MirrorNode *node = child_exists(child) ? mirror_node(mirror, folder, name, child) : NULL;
    if (!node)
        return;
    doubt_links_beneath(mirror, node);
    take_out(mirror, node);
    if (node_is_folder(node))
        join_list(&mirror->limbo, node);
    else
        mirror_discard(mirror, node);
}

void mirror_move(Mirror *mirror, MirrorNode *moved, MirrorNode *folder, Text name) {
    char *copy = strndup(name.data, name.size);
    if (!copy) {
        mirror->failed = true;
        return;
    }
    take_out(mirror, moved);
    Child free_name = mirror_find(mirror, folder, name);
    if (free_name.node)
        mirror_discard(mirror, free_name.node);
    free((char *)moved->name.data);
    moved->name = text_of(copy);
    moved->slot = free_name.entry;
    if (!tsearch(moved, &folder->children, node_compare_names)) {
        mirror->failed = true;
        folder = &mirror->limbo;
    }
    join_list(folder, moved);
    count_in_totals(folder, moved, 1);
    mirror_touch(mirror, moved);
    doubt_links_beneath(mirror, moved);
    for (MirrorNode *node = moved; node; node = node_after(node, moved, true))
        scan_queue_add(&mirror->scan_queue, node);
}
