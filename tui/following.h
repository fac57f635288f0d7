// Following a symbolic link, as it points now, into the index.
#pragma once

#include "search/row.h"
#include "store/view.h"
#include "tui/task.h"

// Zero-initialise it.
typedef struct {
    char *path;     // real; NULL if the link leads nowhere
    bool is_folder; // on the drive
    Row row;        // it has no path if no snapshot holds the target
} LinkTarget;

// Whether the row is a link that this machine can follow.
static inline bool following_applies(const Row *row) {
    return row_type(row) == TYPE_LINK && row_is_here(row) && !(row_flags(row) & ENTRY_MEMBER);
}

// May wait for a drive. Free the target after a failure too.
Status following_find(const StoreView *snapshots, const char *link, LinkTarget *target, Error *error);
void following_free(LinkTarget *target);

// The job of the task, to read once it has ended well.
typedef struct {
    StoreView *snapshots;
    Row link;
    bool opens; // what cannot be stepped into is to be opened
    LinkTarget target;
} Following;

// Replaces `*task`.
Status following_start(Tasks *tasks, const StoreView *snapshots, const Row *link, bool opens, Task **task,
                       Error *error);
