// Paths of entries: building them, finding them, and their order.
//
// A top entry's path is the snapshot's prefix and its name. A child's is its parent's, a slash, and its name. Two
// exceptions: the root "/" has the empty name, after which no slash is added, and an ENTRY_WINDOWS path has no prefix.
#pragma once

#include "index-format/entry.h"

typedef enum {
    PATH_PRINTED, // as the user sees it: a Windows path has the separators that it came with
    PATH_STORED,  // as terms match it: always with slashes
    PATH_KEYED,   // the same of keys, in which ASCII is NOT folded
} PathStyle;

// Builds paths one after another, and keeps the folders that one shares with the next. Zero-initialise it and set the
// style. It may go from one snapshot to another.
typedef struct {
    PathStyle style;
    Buffer text;
    size_t name_start; // where the last path's final name starts
    SnapshotId snapshot;
    struct PathLevel *levels;
    size_t level_count;
    size_t level_capacity;
    bool windows;
} PathBuilder;

// The NUL-terminated path, valid until the next call. Without memory it is empty, and path_status() fails.
Text path_build(PathBuilder *builder, const Snapshot *snapshot, uint32_t entry);
Status path_status(const PathBuilder *builder, Error *error);

// Both at once.
static inline Status path_build_checked(PathBuilder *builder, const Snapshot *snapshot, uint32_t entry, Text *path,
                                        Error *error) {
    *path = path_build(builder, snapshot, entry);
    return path_status(builder, error);
}
void path_free(PathBuilder *builder);

// Where a path stands among a snapshot's entries.
typedef struct {
    uint32_t entry;  // the first entry that is not before the path; may be the number of entries
    bool found;      // that entry has the path
    IdRange beneath; // the entries beneath the path, which may be a folder above the root
    uint32_t folder; // the parent id of the path's direct children, where `has_children`
    bool has_children;
} PathPlace;

// Finds an absolute or Windows path, written with slashes, by binary search. Names compare bytewise.
Status path_locate(const Snapshot *snapshot, Text path, PathPlace *place, Error *error);

// The child of this name of the entry `parent`, or NO_ID, as also for a `parent` of NO_ID.
uint32_t path_find_child(const Snapshot *snapshot, uint32_t parent, KeyedName name);

// Path order of two paths written with slashes: folder by folder in name order, a folder just before its contents.
// `scratch` is two buffers for keys, whose status the caller checks.
int path_compare(Text a, Text b, Buffer scratch[2]);
