// Completing the word before the cursor, in the background, since it may name a folder on a dead drive.
#pragma once

#include "config/config.h"
#include "tui/task.h"

// The job of the task, to read once it has ended well.
typedef struct {
    const Config *config; // for the saved searches
    char *folder;         // empty for a query; else the text is one path, which starts from here unless it is absolute
    char *typed;          // up to the cursor
    Buffer completed;     // `typed` with as much as all choices agree on
    Buffer choices;       // the first few, separated by spaces
    size_t count;         // of all choices
} Completing;

// Replaces `*task`. `config` outlives it.
Status completing_start(Tasks *tasks, const Config *config, Text folder, Text typed, Task **task, Error *error);
