// The stored text of a view's layers, opened when a search first needs it, and kept while the store stays as it is.
#pragma once

#include <pthread.h>

#include "index-format/text/stored_text.h"
#include "store/view.h"

// Any number of threads may use one.
typedef struct TextCache {
    pthread_mutex_t lock;
    struct CachedText *items;
    size_t count;
    size_t capacity;
} TextCache;

#define TEXT_CACHE_EMPTY ((TextCache){.lock = PTHREAD_MUTEX_INITIALIZER})

// A counted reference, or NULL for a root that stores no text.
Status text_cache_get(TextCache *cache, const StoreView *view, const ViewLayer *layer, StoredText **texts,
                      Error *error);

// Lets go of all that `view`, which may be NULL, has no use for.
void text_cache_keep_only(TextCache *cache, const StoreView *view);

void text_cache_free(TextCache *cache);
