#include "text/cache.h"

#include <stdlib.h>

#include "base/quote.h"
#include "store/text_folder.h"
#include "text/known.h"

enum {
    // For so few files, reading them is quicker than reading the other catalog.
    FEW_UNREAD = 64,
    // An update removes segments after it has replaced the catalog, which a reader may just have read.
    OPEN_ATTEMPTS = 4,
};

typedef struct CachedText {
    char root[ROOT_ID_SIZE];
    SnapshotId snapshot;
    uint64_t stamp;
    bool of_overlay;
    StoredText *texts;
} CachedText;

static size_t count_unread(const Catalog *catalog) {
    size_t count = 0;
    for (size_t i = 0; i < catalog_file_count(catalog); i++)
        count += catalog_files(catalog)[i].text == TEXT_UNREAD;
    return count;
}

// For a snapshot whose own catalog has not been written yet.
static Status derive_catalog(KnownFiles *known, const char *store, const CachedText *item, const Snapshot *snapshot,
                             Catalog *catalog, Error *error) {
    TRY(known_add(known, text_folder_catalog(store, item->root, item->of_overlay).text, error));
    TRY(known_make_catalog(known, snapshot, catalog, error));
    if (count_unread(catalog) > (item->of_overlay ? FEW_UNREAD : 0)) {
        catalog_free(catalog);
        TRY(known_add(known, text_folder_catalog(store, item->root, !item->of_overlay).text, error));
        TRY(known_make_catalog(known, snapshot, catalog, error));
    }
    TRY(catalog_prune(catalog, error));
    return catalog_link(catalog, error);
}

static Status try_opening(const char *store, CachedText *item, const Snapshot *snapshot, Error *error) {
    Catalog catalog;
    KnownFiles known = {0};
    Status status =
        catalog_read(text_folder_catalog(store, item->root, item->of_overlay).text, CATALOG_LINKS, &catalog, error);
    if (status == STATUS_NOT_FOUND || (status == STATUS_OK && !files_same_id(&catalog.snapshot, &item->snapshot))) {
        catalog_free(&catalog);
        status = derive_catalog(&known, store, item, snapshot, &catalog, error);
    }
    if (status == STATUS_OK)
        status = stored_text_open(text_folder_path(store, item->root).text, &catalog, snapshot->header.entries,
                                  &item->texts, error);
    known_free(&known);
    catalog_free(&catalog);
    return status;
}

static Status open_texts(const char *store, CachedText *item, const Snapshot *snapshot, Error *error) {
    for (int attempt = 0; attempt < OPEN_ATTEMPTS; attempt++) {
        Status status = try_opening(store, item, snapshot, error);
        if (status != STATUS_NOT_FOUND)
            return status;
    }
    return error_set(error, STATUS_DAMAGED,
                     "some of the stored text %s is missing; run `warpfind refresh` to replace it",
                     quoted(text_folder_path(store, item->root).text).text);
}

static bool is_current(const CachedText *item, const StoreRoot *root) {
    const Snapshot *snapshot = item->of_overlay ? root->overlay : root->snapshot;
    return snapshot && item->stamp == root->text_stamp && files_same_id(&item->snapshot, &snapshot->header.id);
}

static Status get_locked(TextCache *cache, const StoreView *view, const StoreRoot *root, const Snapshot *snapshot,
                         StoredText **texts, Error *error) {
    if (!ARRAY_RESERVE(cache->items, cache->capacity, cache->count + 1))
        return error_no_memory(error);
    CachedText wanted = {.snapshot = snapshot->header.id, root->text_stamp, .of_overlay = snapshot == root->overlay};
    memcpy(wanted.root, root->id, sizeof wanted.root);
    CachedText *item = cache->items;
    CachedText *end = cache->items + cache->count;
    while (item < end && (item->of_overlay != wanted.of_overlay || strcmp(item->root, root->id) != 0))
        item++;
    if (item == end || !is_current(item, root)) {
        TRY(open_texts(view->store, &wanted, snapshot, error));
        stored_text_close(item < end ? item->texts : NULL);
        cache->count += item == end;
        *item = wanted;
    }
    *texts = stored_text_retain(item->texts);
    return STATUS_OK;
}

Status text_cache_get(TextCache *cache, const StoreView *view, const ViewLayer *layer, StoredText **texts,
                      Error *error) {
    *texts = NULL;
    const StoreRoot *root = view->store ? &view->roots[layer->root] : NULL;
    const Snapshot *snapshot = layer->snapshot;
    if (!root || !root->text_stamp || (snapshot != root->snapshot && snapshot != root->overlay))
        return STATUS_OK;
    pthread_mutex_lock(&cache->lock);
    Status status = get_locked(cache, view, root, snapshot, texts, error);
    pthread_mutex_unlock(&cache->lock);
    return status;
}

static bool is_of_use(const CachedText *item, const StoreView *view) {
    for (size_t i = 0; view && i < view->count; i++)
        if (is_current(item, &view->roots[i]))
            return true;
    return false;
}

void text_cache_keep_only(TextCache *cache, const StoreView *view) {
    pthread_mutex_lock(&cache->lock);
    size_t kept = 0;
    for (size_t i = 0; i < cache->count; i++) {
        if (is_of_use(&cache->items[i], view))
            cache->items[kept++] = cache->items[i];
        else
            stored_text_close(cache->items[i].texts);
    }
    cache->count = kept;
    pthread_mutex_unlock(&cache->lock);
}

void text_cache_free(TextCache *cache) {
    text_cache_keep_only(cache, NULL);
    free(cache->items);
    pthread_mutex_destroy(&cache->lock);
}
