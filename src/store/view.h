// The store's current snapshots, opened together. A view never changes, and takes no lock.
#pragma once

#include "index-format/snapshot.h"

enum { ROOT_ID_SIZE = 17 };

typedef struct {
    char id[ROOT_ID_SIZE]; // stays the same across refreshes
    Snapshot *snapshot;
    Snapshot *overlay; // live changes to it, or NULL
    bool offline;      // its drive was absent when the view was opened; always so for an import
    bool wants_text;
    uint64_t text_stamp; // see text_folder_stamp(); 0 if it has no stored text
} StoreRoot;

// A snapshot as searches see it: without the entries that another layer answers for.
typedef struct {
    const Snapshot *snapshot;
    IdRange *hidden; // ascending and disjoint
    uint32_t hidden_count;
    uint32_t visible; // the number of the other entries
    uint16_t root;
    bool offline;
} ViewLayer;

typedef struct {
    StoreRoot *roots;  // by path, then id; imports last, by name
    size_t count;      // 0 if there is no store yet
    ViewLayer *layers; // in the order of the roots, each overlay after its base
    size_t layer_count;
    struct ViewState *state;
    Text problems;       // a line about each root that was left out, for the user
    const char *store;   // where the stored text is; NULL for a view that uses none
    struct Peers *peers; // not NULL if it stands for a shared server or other hosts; see search/remote/peers.h
} StoreView;

// Whether there is nothing to search.
static inline bool view_is_empty(const StoreView *view) {
    return !view->count && !view->layer_count && !view->peers;
}

static inline bool view_root_is_shared(const StoreRoot *root) {
    return root->snapshot->root && root->snapshot->header.features & SNAPSHOT_HAS_ACCESS_RULES;
}

// The store's folder: `option` unless it is NULL, else $WARPFIND_STORE, else under $XDG_DATA_HOME or the home folder.
// To free().
Status store_locate(const char *option, char **store, Error *error);

// A snapshot that cannot be opened is an error, since an answer without it would be wrong. All snapshots of a view
// follow the program's Unicode version. `earlier`, which may be NULL, lends those that have not changed.
Status view_open(const char *store, const StoreView *earlier, StoreView **view, Error *error);

// For searches: leaves out each root that cannot be opened, or that has shown damage in `earlier`, and names it in
// `problems`. It is an error only if that leaves none.
Status view_open_partial(const char *store, const StoreView *earlier, StoreView **view, Error *error);

// For a watcher, which mends what it can: leaves out each snapshot and overlay that cannot be opened.
Status view_open_sound(const char *store, const StoreView *earlier, StoreView **view, Error *error);

// A view of these roots, which are in order. It retains their snapshots. It is not for the calls that open a view
// again.
Status view_of_roots(const char *store, const StoreRoot *roots, size_t count, StoreView **view, Error *error);

// An empty view of no store, to which the caller adds layers or peers. It is always current. `release` is called when
// it is closed for good, or at once on failure.
Status view_create(size_t layer_room, void *context, void (*release)(void *context), StoreView **view, Error *error);

// Whether opening it again would give the same. Costs a few system calls a root.
bool view_is_current(const StoreView *view);

// Whether `inner` lies below `outer` and answers for its subtree. An offline root hides nothing of the drives that are
// present, and none of those hides what it holds. But two roots of one absent drive still nest.
Status view_answers_for(const StoreRoot *inner, const StoreRoot *outer, bool *answers, Error *error);

// STATUS_DAMAGED if any layer has shown damage.
Status view_status(const StoreView *view, Error *error);

// Views are counted references. view_close() takes NULL.
StoreView *view_retain(const StoreView *view);
void view_close(StoreView *view);
