// A refresh, or an index of the home folder, in the background.
#pragma once

#include "tui/browser.h"
#include "tui/task.h"

typedef enum {
    REFRESH_NONE,
    REFRESH_CHANGED, // the browser has changed files; the user is not shown this one
    REFRESH_STALE,
    REFRESH_ASKED,
    REFRESH_FIRST, // of the home folder, into an empty store
    REFRESH_SETUP, // as `warpfind setup`
} RefreshReason;

// `names` are NUL-terminated roots or folders, and none means all. `options` outlives the task.
Status refreshing_start(Tasks *tasks, const BrowserOptions *options, RefreshReason reason, Text names, Task **task,
                        Error *error);

RefreshReason refreshing_reason(const Task *task);

// Appends a line on how far it is.
void refreshing_append_progress(Buffer *out, Task *task);

// Appends a line on how it went, once it has ended well. False if that is bad news.
bool refreshing_append_outcome(Buffer *out, const Task *task);
