// The store's folder: its files, its lock, and clearing up after a crash. docs/roots.md lists the files.
#pragma once

#include "store/view.h"

// Creates the folder and those above it, privately, unless they exist.
Status store_create(const char *store, Error *error);

// Takes the lock of a run of `index`, `refresh` or `forget`, creating the store if needed. STATUS_BUSY at once if
// another run has it. Release it with file_close().
Status store_lock(const char *store, int *lock, Error *error);

// Whether it lies on a network or FUSE file system, which other hosts may use too.
bool store_may_be_shared(const char *store);

// Whether it is out of reach because the folder that it lies in is encrypted and locked, or not mounted.
bool store_is_locked_away(const char *store);

// Removes what killed runs left: temporary files, overlays whose base is gone, and the remains of forgotten roots. Safe
// beside any other process.
Status store_tidy(const char *store, Error *error);

// Removes a root or an import with its overlay and history, damaged or not. The caller holds store_lock().
Status store_forget(const char *store, const char *id, Error *error);
