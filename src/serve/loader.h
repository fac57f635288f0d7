// The snapshots that the server holds, and the thread that keeps them current and resident. Internal to src/serve/.
#pragma once

#include "engine/remote/protocol.h"
#include "index-format/text/stored_text.h"
#include "search/searcher.h"

typedef struct Loader Loader;

// They are called on the loader's thread.
typedef struct {
    void (*failed)(void *context);                        // ENGINE_GPU was asked for, and no GPU can be used
    void (*opened)(void *context, const StoreView *view); // before the GPU gets it; may be NULL
    void *context;
} LoaderHooks;

// Starts loading.
Status loader_open(const SearcherOptions *options, const LoaderHooks *hooks, Loader **result, Error *error);

// Takes NULL. No job may be running.
void loader_close(Loader *loader);

// The failure that `failed` announced, else STATUS_OK.
Status loader_failure(Loader *loader, Error *error);

// Has the thread look at the store again.
void loader_reload(Loader *loader);

// The store's present snapshot or overlay with this id, to snapshot_close(), or NULL.
Snapshot *loader_take(Loader *loader, const SnapshotId *id);

// The stored text that a request names, as a counted reference. STATUS_NOT_FOUND if the store has other text by now.
Status loader_take_texts(Loader *loader, const RunRequest *request, StoredText **texts, Error *error);

// The store as it is now, to view_close().
Status loader_view(Loader *loader, StoreView **view, Error *error);

Searcher *loader_searcher(Loader *loader);

// Fills in what concerns snapshots and the GPU.
void loader_describe(Loader *loader, ServerStatus *status);
