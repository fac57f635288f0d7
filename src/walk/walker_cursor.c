#include "walk/walker_cursor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "walk/walker_entry.h"

typedef struct CursorLevel {
    const WalkFolder *folder;
    size_t path_end;
    int fd;
} CursorLevel;

bool cursor_start(Cursor *cursor, const WalkFolder *root, const char *path, int fd, size_t window) {
    *cursor = (Cursor){.window = window};
    buffer_append_string(&cursor->path, strcmp(path, "/") == 0 ? "" : path);
    if (!ARRAY_RESERVE(cursor->levels, cursor->level_capacity, 1))
        return false;
    cursor->levels[cursor->level_count++] = (CursorLevel){root, cursor->path.size, fd};
    return !cursor->path.failed;
}

static void keep_levels(Cursor *cursor, size_t count) {
    while (cursor->level_count > count)
        file_close(&cursor->levels[--cursor->level_count].fd);
}

void cursor_free(Cursor *cursor) {
    keep_levels(cursor, 1);
    free(cursor->levels);
    buffer_free(&cursor->path);
}

static int open_folder(int parent_fd, const char *name, int access) {
    return (int)TEMP_FAILURE_RETRY(file_open_at(parent_fd, name, access | O_DIRECTORY | O_NOFOLLOW));
}

// Reopens a level that has left the window through "..", where that is the shorter way. Coming from the root each
// time would take quadratic time in a deep tree. A folder may have moved meanwhile, so the result is checked.
static void climb_to(Cursor *cursor, size_t depth) {
    size_t from = depth + 1;
    while (from < cursor->level_count && cursor->levels[from].fd < 0)
        from++;
    if (cursor->levels[depth].folder->adopted || from == cursor->level_count || from - depth >= depth)
        return;
    int fd = open_folder(cursor->levels[from].fd, "..", O_PATH);
    while (--from > depth && fd >= 0) {
        int above = open_folder(fd, "..", O_PATH);
        file_close(&fd);
        fd = above;
    }
    const WalkFolder *folder = cursor->levels[depth].folder;
    WalkEntry found;
    if (fd >= 0 && (walker_examine(fd, "", &found) != 0 || found.device != folder->device ||
                    found.facts.value[COLUMN_INODE] != folder->inode))
        file_close(&fd);
    cursor->levels[depth].fd = fd;
}

// Makes the levels and the path those of `folder`, and opens nothing new on the way down.
static bool turn_to(Cursor *cursor, const WalkFolder *folder) {
    const WalkFolder *shared = folder;
    while (shared->depth >= cursor->level_count || cursor->levels[shared->depth].folder != shared)
        shared = shared->parent;
    if (cursor->levels[shared->depth].fd < 0)
        climb_to(cursor, shared->depth);
    keep_levels(cursor, shared->depth + 1);
    if (!ARRAY_RESERVE(cursor->levels, cursor->level_capacity, folder->depth + 1))
        return false;
    for (const WalkFolder *at = folder; at != shared; at = at->parent)
        cursor->levels[at->depth] = (CursorLevel){at, 0, -1};
    cursor->path.size = cursor->levels[shared->depth].path_end;
    for (; cursor->level_count <= folder->depth; cursor->level_count++) {
        CursorLevel *level = &cursor->levels[cursor->level_count];
        buffer_append_byte(&cursor->path, '/');
        buffer_append_string(&cursor->path, level->folder->name);
        level->path_end = cursor->path.size;
    }
    return !cursor->path.failed;
}

int cursor_reach(Cursor *cursor, const WalkFolder *folder, bool to_list) {
    if (!turn_to(cursor, folder)) {
        errno = ENOMEM;
        return -1;
    }
    size_t depth = folder->depth;
    while (cursor->levels[depth].fd < 0)
        depth--;
    while (depth++ < folder->depth) {
        CursorLevel *level = &cursor->levels[depth];
        level->fd =
            open_folder(level[-1].fd, level->folder->name, to_list && depth == folder->depth ? O_RDONLY : O_PATH);
        if (level->fd < 0)
            return -1;
        if (depth > cursor->window)
            file_close(&cursor->levels[depth - cursor->window].fd);
    }
    return cursor->levels[folder->depth].fd;
}
