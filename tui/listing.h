// One query's list, kept on a background thread that makes the pages which the browser asks for.
#pragma once

#include "tui/list_view.h"
#include "tui/task.h"

// A row to put the cursor on, in a list that may be of other snapshots. Zero-initialised, it names none.
typedef struct {
    char *path;        // with slashes; for a group, its label
    Row row;           // a copy, which stands in for a path that has gone; its own path may be NULL
    size_t screen_row; // how far below the top it should be
} Anchor;

// Without memory it names none.
Anchor anchor_of_row(const Row *row, size_t screen_row);

// Hands it over, and leaves one that names none.
Anchor anchor_take(Anchor *anchor);
void anchor_free(Anchor *anchor);

typedef struct {
    uint64_t number; // grows with each request
    uint64_t offset; // lowered to fill the screen where the list is too short
    size_t count;
    bool stop;   // an incomplete list stays as it is
    bool gather; // the page is to bring all rows along
} PageRequest;

enum { LISTING_MAX_GATHERED = 100000 };

typedef struct {
    const Scope *scope;
    const char *text;     // the plan's, or NULL if the prompt holds another, which has an error
    bool has_plain_words; // that could be read more loosely
    Searcher *searcher;
    const char *store;
    const StoreView *snapshots;
    bool is_tree;
    Plan *plan;    // taken over, also on failure
    Anchor anchor; // likewise; it holds until the second request
    PageRequest request;
} ListingOptions;

// Replaces `*listing`. The task ends only on failure, or when it is cancelled.
Status listing_start(Tasks *tasks, ListingOptions *options, Task **listing, Error *error);

void listing_request(Task *listing, PageRequest request);

// The newest page that has not been taken, or NULL. An incomplete list sends some unasked.
Page *listing_take_page(Task *listing);
