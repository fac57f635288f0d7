// A worker's place in the tree: its path, and descriptors for the deepest few folders on it. It reaches any other
// folder from there, one name at a time, so neither the depth nor the length of a path has a limit.
#pragma once

#include "index-format/layout.h"

#include "base/buffer.h"

// A folder that the walk has met. It lasts until the walk ends.
typedef struct WalkFolder {
    const struct WalkFolder *parent;
    const char *name;
    uint64_t device;
    int64_t inode;
    uint32_t depth;
    uint32_t node;
    IdRange fences; // those beneath it
    bool unreadable;
} WalkFolder;

// The most descriptors that a cursor holds beyond its window, for a moment.
enum { CURSOR_SPARE_DESCRIPTORS = 2 };

typedef struct {
    struct CursorLevel *levels; // by depth; the root's descriptor is borrowed
    size_t level_count;
    size_t level_capacity;
    size_t window; // how many levels below the root may be open; at least 1
    Buffer path;   // of the folder last reached; empty for "/"
} Cursor;

// False without memory. The cursor must be freed in any case.
bool cursor_start(Cursor *cursor, const WalkFolder *root, const char *path, int fd, size_t window);
void cursor_free(Cursor *cursor);

// Moves to `folder`, and returns a descriptor that lasts until the next move, or -1 and errno. Unless that is ENOMEM,
// the path is the folder's. The descriptor can be listed if the cursor has not been at or beneath the folder before.
int cursor_reach(Cursor *cursor, const WalkFolder *folder);
