// How a watcher claims a store, and tells `status` what it does. A killed watcher's state vanishes with it.
#pragma once

#include "base/buffer.h"

typedef struct {
    bool running; // set by watcher_state_read(), like `pid`
    int32_t pid;
    char method[32];       // such as "fanotify" or "inotify"
    uint64_t watched;      // folders with an inotify watch
    uint64_t unwatched;    // folders beyond the budget, which are rescanned instead
    uint64_t overflows;    // of the event queue; each caused a rescan
    int64_t last_overflow; // Unix seconds, or 0
    char problem[512];     // a line for the user, or empty
} WatcherState;

// STATUS_BUSY if the store has a watcher. Release the claim with file_close().
Status watcher_state_claim(const char *store, int *claim, Error *error);

// Whether the claimed store is still at its path. STATUS_NOT_FOUND if it was removed, and STATUS_FAILED if moved.
Status watcher_state_check(const char *store, int claim, Error *error);

// One system call, and no sync.
Status watcher_state_write(int claim, const WatcherState *state, Error *error);

// All zeros if no watcher runs.
Status watcher_state_read(const char *store, WatcherState *state, Error *error);
