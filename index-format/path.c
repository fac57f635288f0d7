#include "index-format/path.h"

#include <stdlib.h>

// A folder of the last path. Folder ids ascend from the top down.
typedef struct PathLevel {
    uint32_t folder;
    uint32_t name;
    size_t end; // of the text up to and with its separator
} PathLevel;

static inline void append_name(PathBuilder *builder, const Snapshot *snapshot, uint32_t name) {
    buffer_append_text(&builder->text, name_bytes(snapshot, name, builder->style == PATH_KEYED));
}

static void start_at_top(PathBuilder *builder, const Snapshot *snapshot, uint32_t top) {
    builder->level_count = 0;
    builder->text.size = 0;
    builder->windows = !snapshot->root && entry_flags(snapshot, top) & ENTRY_WINDOWS;
    if (builder->windows)
        return;
    if (builder->style == PATH_KEYED)
        text_append_key(&builder->text, text_of(snapshot->prefix));
    else
        buffer_append_string(&builder->text, snapshot->prefix);
}

// Makes `folder` the last level. The new levels are gathered, bottom up, after the present ones, and then moved down.
static void enter(PathBuilder *builder, const Snapshot *snapshot, uint32_t folder) {
    if (!builder->levels && (!ARRAY_RESERVE(builder->levels, builder->level_capacity, 1) || !builder->levels)) {
        builder->text.failed = true;
        return;
    }
    size_t kept = builder->level_count;
    size_t first_new = kept;
    size_t end = kept;
    uint32_t top = 0;
    while (folder != NO_ID) {
        while (kept && builder->levels[kept - 1].folder > folder)
            kept--;
        if (kept && builder->levels[kept - 1].folder == folder)
            break;
        if (end == builder->level_capacity && !ARRAY_RESERVE(builder->levels, builder->level_capacity, end + 1)) {
            builder->text.failed = true;
            return;
        }
        Folder row = folder_get(snapshot, folder);
        builder->levels[end++] = (PathLevel){folder, row.name, 0};
        __builtin_prefetch(SNAPSHOT_ITEMS(snapshot, SECTION_NAME_OFFSETS, uint32_t, row.name, 1));
        top = row.entry;
        folder = row.parent;
    }
    if (folder == NO_ID) {
        start_at_top(builder, snapshot, top);
    } else {
        builder->level_count = kept;
        builder->text.size = builder->levels[kept - 1].end;
    }
    for (size_t low = first_new, high = end; low + 1 < high; low++, high--) {
        PathLevel swapped = builder->levels[low];
        builder->levels[low] = builder->levels[high - 1];
        builder->levels[high - 1] = swapped;
    }
    // The names lie scattered. Asking for all before copying any lets the cache misses overlap.
    for (size_t i = first_new + 1; i < end; i++)
        __builtin_prefetch(name_text(snapshot, builder->levels[i].name).data);
    for (size_t i = first_new; i < end; i++) {
        PathLevel level = builder->levels[i];
        append_name(builder, snapshot, level.name);
        // A key may be empty too, so it is the stored name that tells the root "/".
        if (builder->level_count || builder->windows || name_text(snapshot, level.name).size)
            buffer_append_byte(&builder->text, '/');
        level.end = builder->text.size;
        builder->levels[builder->level_count++] = level;
    }
}

static void set_separators(PathBuilder *builder, char separator) {
    for (size_t i = 0; i < builder->level_count; i++)
        builder->text.data[builder->levels[i].end - 1] = separator;
}

Text path_build(PathBuilder *builder, const Snapshot *snapshot, uint32_t entry) {
    if (memcmp(&builder->snapshot, &snapshot->header.id, sizeof(SnapshotId)) != 0) {
        builder->snapshot = snapshot->header.id;
        builder->level_count = 0;
    }
    uint32_t parent = entry_parent(snapshot, entry);
    const PathLevel *last = builder->level_count ? &builder->levels[builder->level_count - 1] : NULL;
    if (parent == NO_ID)
        start_at_top(builder, snapshot, entry);
    else if (last && last->folder == parent)
        builder->text.size = last->end;
    else
        enter(builder, snapshot, parent);
    builder->name_start = builder->text.size;
    append_name(builder, snapshot, entry_name(snapshot, entry));
    if (!buffer_reserve(&builder->text, 0)) {
        builder->name_start = 0;
        return (Text){"", 0};
    }
    builder->text.data[builder->text.size] = 0;
    if (builder->windows && builder->style == PATH_PRINTED)
        set_separators(builder, entry_flags(snapshot, entry) & ENTRY_SLASHES ? '/' : '\\');
    return (Text){builder->text.data, builder->text.size};
}

Status path_status(const PathBuilder *builder, Error *error) {
    return buffer_status(&builder->text, error);
}

void path_free(PathBuilder *builder) {
    buffer_free(&builder->text);
    free(builder->levels);
    *builder = (PathBuilder){.style = builder->style};
}
