// What the list can show. A view's callbacks run on one background thread.
#pragma once

#include "tui/page.h"

// It outlives the view's state.
typedef struct {
    Searcher *searcher;
    const char *store;
    const StoreView *snapshots;
    const Scope *scope;
    const Plan *plan;
    const Cancel *cancel;
    // Shows progress from within a long advance(), while there are no rows. Any one thread may call it.
    void (*report)(void *context, const Summary *summary);
    void *context;
} ViewInput;

typedef struct ListView {
    const char *title;
    const char *nothing;     // what an empty list says
    const char *extra_title; // of its own column, or NULL
    bool extra_is_signed;
    bool sortable;
    bool shows_groups; // its pages have groups in place of rows
    bool shows_tree;   // in a folder with no query, it lists only what is directly inside
    size_t state_size;
    // The state starts as zeros, and is closed after a failure too. `warnings` takes lines.
    Status (*open)(void *state, const ViewInput *input, Buffer *warnings, Error *error);
    void (*summarize)(const void *state, Summary *summary);
    // Does some more of the work, while the summary is not complete.
    Status (*advance)(void *state, Error *error);
    // Gives the page `count` checked rows from its offset, all of which the summary has counted. It has their looks.
    Status (*fill)(void *state, Page *page, size_t count, Error *error);
    // Where a row, whose stored path is `path`, stands or would stand. For a group, `path` is its label.
    Status (*locate)(void *state, const Row *row, Text path, uint64_t *position, Error *error);
    void (*close)(void *state);
} ListView;

extern const ListView view_files, view_changes, view_duplicates, view_usage;

// The summary of a list of the search's matches.
void view_summarize_search(const Search *search, const Plan *plan, Summary *summary);

enum { LIST_VIEW_COUNT = 4 };

// In the order of their tabs.
extern const ListView *const list_views[LIST_VIEW_COUNT];
