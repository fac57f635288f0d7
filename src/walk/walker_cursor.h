// A worker's place in the tree: its path, and descriptors for the deepest few folders on it. It reaches any other
// folder from there, one name at a time, so neither the depth nor the length of a path has a limit.
#pragma once

#include "index-format/layout.h"

#include "base/buffer.h"

// A folder that the walk has met. It lasts while a task, a worker or a folder beneath it holds a reference.
typedef struct WalkFolder {
    struct WalkFolder *parent;
    uint64_t device; // on this machine; not known of one that is `adopted`
    uint64_t volume; // stands for the device on every machine and after a reboot; 0 if hard links must do without
    int64_t inode;
    uint32_t references;
    uint32_t depth;
    uint32_t node;  // kept up to date only while the folder has a task
    IdRange fences; // those beneath it
    bool adopted;   // it came as a path, and was not examined here
    bool changes_device;
    bool unreadable;
    char name[];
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
// the path is the folder's. The descriptor can be listed with `to_list`, if the cursor has not been at or beneath the
// folder before.
int cursor_reach(Cursor *cursor, const WalkFolder *folder, bool to_list);
