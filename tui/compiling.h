// Compiling the prompt in the background, since a query may name a folder on a dead drive or a user on a slow network.
#pragma once

#include "tui/scope.h"
#include "tui/task.h"

// The job of the task, to read once it has ended well.
typedef struct {
    Scope scope;
    char *text;
    char *fallback;
    Plan *plan;         // of `text`, else of `fallback`, else NULL; may be taken
    bool is_tree;       // the plan lists what is directly in the folder
    QueryReport report; // on `text`
    Error problem;      // with `text`; its status is STATUS_OK if there is none
} Compiling;

// Replaces `*task`. `fallback`, which may be NULL, is compiled if `text` is bad.
Status compiling_start(Tasks *tasks, const Scope *scope, const char *text, const char *fallback, Task **task,
                       Error *error);
