// The folder in memory where a watcher keeps its newest overlays. The store has a symbolic link to it.
#pragma once

#include <sys/inotify.h>

#include "store/files.h"

#define LIVE_LINK "live"

// The inotify events on a store's folder that tell of a new snapshot or overlay, in memory or not.
enum { LIVE_STORE_EVENTS = IN_MOVE | IN_DELETE | IN_CLOSE_WRITE };

// Makes the folder, or takes over that of a killed watcher, and gives its real path. That is empty where overlays go
// straight to the store: if the store is in memory itself, or there is no place for the folder or the link.
FilePath live_create(const char *store);

// Removes the folder with its overlays, and the store's link to it.
void live_destroy(const char *store, const FilePath *folder);

// Whether the link leads to this store's folder.
bool live_is_usable(const char *store);

// Whether the folder has any overlay in it.
bool live_holds_overlays(const FilePath *folder);

// Sends those who watch the store one of LIVE_STORE_EVENTS, without a write to its disk.
void live_announce(const char *store);
