// Comparing and finding paths. Both see a path as its list of names, whether or not it starts with a slash.
#include "index-format/path.h"

// Takes the next name off the front of a path. Empty at the end.
// Only the keys of an object store have empty names.
static bool has_empty_names(Text path) {
    return path.size >= 4 && memcmp(path.data, "s3:/", 4) == 0;
}

// Its `data` is NULL at the end of the path.
static Text take_name(Text *path, bool may_be_empty) {
    bool has_slash = false;
    for (; path->size && path->data[0] == '/' && !(has_slash && may_be_empty); path->data++, path->size--)
        has_slash = true;
    if (!path->size && !(has_slash && may_be_empty))
        return (Text){0};
    const char *slash = path->size ? memchr(path->data, '/', path->size) : NULL;
    Text name = {path->data, slash ? (size_t)(slash - path->data) : path->size};
    path->data += name.size;
    path->size -= name.size;
    return name;
}

static int compare_names(Text a, Text b, Buffer scratch[2]) {
    return text_compare_names(text_keyed(a, &scratch[0]), text_keyed(b, &scratch[1]));
}

int path_compare(Text a, Text b, Buffer scratch[2]) {
    const bool may_be_empty[] = {has_empty_names(a), has_empty_names(b)};
    size_t shared = 0;
    for (size_t i = 0; i < a.size && i < b.size && a.data[i] == b.data[i]; i++)
        shared = a.data[i] == '/' ? i : shared;
    a = (Text){a.data + shared, a.size - shared};
    b = (Text){b.data + shared, b.size - shared};
    for (;;) {
        Text left = take_name(&a, may_be_empty[0]);
        Text right = take_name(&b, may_be_empty[1]);
        if (!left.data || !right.data)
            return compare_u64(left.data != NULL, right.data != NULL);
        if (!text_equal(left, right))
            return compare_names(left, right, scratch);
    }
}

// The child of `folder` that is `entry` or holds it.
static uint32_t child_above(const Snapshot *snapshot, uint32_t folder, uint32_t entry) {
    for (uint32_t parent = entry_parent(snapshot, entry); parent != folder && parent != NO_ID;) {
        Folder row = folder_get(snapshot, parent);
        entry = row.entry;
        parent = row.parent;
    }
    return entry;
}

// The first child of `folder`, whose descendants are `range`, that is not before `name`.
static uint32_t find_child(const Snapshot *snapshot, uint32_t folder, IdRange range, KeyedName name, bool *found) {
    *found = false;
    while (range.first < range.end) {
        uint32_t middle = range.first + (range.end - range.first) / 2;
        uint32_t child = child_above(snapshot, folder, middle);
        if (child < range.first || child > middle) {
            snapshot_mark_damaged(snapshot);
            break;
        }
        int order = text_compare_names(name_keyed(snapshot, entry_name(snapshot, child)), name);
        *found = order == 0;
        if (*found)
            return child;
        if (order < 0)
            range.first = (uint32_t)min_u64(max_u64(entry_end(snapshot, child), middle + 1), range.end);
        else
            range.end = child;
    }
    return range.first;
}

static PathPlace place_before(uint32_t entry) {
    return (PathPlace){.entry = entry, .beneath = {entry, entry}, .folder = NO_ID};
}

static PathPlace place_of(const Snapshot *snapshot, uint32_t entry) {
    uint32_t folder = entry_folder(snapshot, entry);
    return (PathPlace){entry, true, {entry + 1, entry_end(snapshot, entry)}, folder, folder != NO_ID};
}

uint32_t path_find_child(const Snapshot *snapshot, uint32_t parent, KeyedName name) {
    PathPlace place = parent == NO_ID ? place_before(0) : place_of(snapshot, parent);
    uint32_t child = find_child(snapshot, place.folder, place.beneath, name, &place.found);
    return place.found ? child : NO_ID;
}

static PathPlace locate(const Snapshot *snapshot, Text path, Buffer scratch[2]) {
    uint32_t entries = snapshot->header.entries;
    PathPlace place = {.beneath = {0, entries}, .folder = NO_ID};
    bool may_be_empty = has_empty_names(path);
    Text prefix = text_of(snapshot->prefix);
    for (Text above; (above = take_name(&prefix, false)).size;) {
        Text name = take_name(&path, may_be_empty);
        if (!name.data)
            return place;
        if (!text_equal(name, above))
            return place_before(compare_names(name, above, scratch) < 0 ? 0 : entries);
    }
    place.has_children = entries > 0;
    if (entries && snapshot->root && strcmp(snapshot->root, "/") == 0)
        place = place_of(snapshot, 0);
    for (Text name; (name = take_name(&path, may_be_empty)).data;) {
        bool found;
        uint32_t child = find_child(snapshot, place.folder, place.beneath, text_keyed(name, scratch), &found);
        if (!found)
            return place_before(child);
        place = place_of(snapshot, child);
    }
    return place;
}

Status path_locate(const Snapshot *snapshot, Text path, PathPlace *place, Error *error) {
    Buffer scratch[2] = {{0}};
    *place = locate(snapshot, path, scratch);
    bool failed = scratch[0].failed || scratch[1].failed;
    buffer_free(&scratch[0]);
    buffer_free(&scratch[1]);
    return failed ? error_no_memory(error) : STATUS_OK;
}
