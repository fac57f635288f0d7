// What decides a list, besides the query.
#pragma once

#include "query/query.h"
#include "tui/grouping.h"

typedef enum { TOGGLE_MATCH_PATH = 1, TOGGLE_HIDE_CLUTTER = 2, TOGGLE_USAGE = 4 } Toggle;

typedef struct {
    const struct ListView *view;
    char *folder;     // stepped into, or NULL
    SortOrder order;  // with no keys for the default: largest first in a folder's own list, else best first
    unsigned toggles; // Toggle bits
    Grouping grouping;
    bool uses_visits;     // the files that were opened before rank higher
    const Config *config; // for the saved searches; it outlives all tasks
    bool for_hosts;       // as in QueryOptions
    const char *store;    // likewise
} Scope;

// False without memory. Free the copy's folder.
bool scope_copy(const Scope *scope, Scope *copy);

// Whether the text lists just what is directly in the folder.
bool scope_is_tree(const Scope *scope, const char *text);

// Where plain words match, until the list widens.
WordMode scope_words(const Scope *scope);

// By the size that the list shows.
SortOrder scope_largest_first(const Scope *scope);

// Appends the text, and the quote that it still lacks while a phrase is being typed.
void scope_append_closed(Buffer *out, const char *text);

// What a query is compiled with, but for its order.
QueryOptions scope_query_options(const Scope *scope, WordMode words);

// As query_compile(), for the text with its quotes closed. It may wait for a drive.
Status scope_compile(const Scope *scope, const char *text, WordMode words, Plan **plan, QueryReport *report,
                     Error *error);
