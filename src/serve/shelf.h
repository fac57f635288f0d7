// The snapshots that the server holds, and the thread that keeps them current and resident. Internal to src/serve/.
#pragma once

#include "engine/remote/protocol.h"
#include "search/searcher.h"

typedef struct Shelf Shelf;

// Starts loading. `failed` is called, on the shelf's thread, if ENGINE_GPU was asked for and no GPU can be used.
Status shelf_open(const SearcherOptions *options, void (*failed)(void *context), void *context, Shelf **result,
                  Error *error);

// Takes NULL. No job may be running.
void shelf_close(Shelf *shelf);

// The failure that `failed` announced, else STATUS_OK.
Status shelf_failure(Shelf *shelf, Error *error);

// Has the thread look at the store again.
void shelf_reload(Shelf *shelf);

// The store's present snapshot or overlay with this id, to snapshot_close(), or NULL.
Snapshot *shelf_take(Shelf *shelf, const SnapshotId *id);

Searcher *shelf_searcher(Shelf *shelf);

// Fills in what concerns snapshots and the GPU.
void shelf_describe(Shelf *shelf, ServerStatus *status);
