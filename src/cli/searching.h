// What the commands that run a query share: their options, their terms, and the store's snapshots.
#pragma once

#include "cli/command.h"
#include "query/query.h"
#include "search/search.h"

// --engine, --transfer and --gpu-memory.
extern const Option options_engine[];

// -F and -p.
extern const Option options_terms[];

// What options_engine says, or the defaults, with the store's server in use and notices on standard error.
Status searching_options(const Invocation *call, SearcherOptions *options, Error *error);

// Appends the operands as one query, as the browser's prompt would hold it. Honours -F.
void searching_append_terms(Buffer *text, const Invocation *call);

// How the operands are to be compiled. Honours -p.
QueryOptions searching_query_options(const Invocation *call);

// Compiles the operands into a plan to free(), and prints any hints. A bad query's failure points at the place.
// `order` may be NULL.
Status searching_compile(Invocation *call, const SortOrder *order, Plan **plan, Error *error);

// Opens the sources that the options name, or else the roots of `call->store` but for the damaged ones. A store with no
// snapshot is an error that says what to do.
Status searching_open_view(Invocation *call, StoreView **view, Error *error);

// Runs the command. If it meets damage in its view before it has printed anything, it runs again without that root.
// Each root that was left out gets a warning, and makes the exit status that of an error.
Status searching_run_command(Invocation *call, Error *error);

// A search in a process that runs only one. Zero-initialise it.
typedef struct {
    StoreView *view;
    LayerLists lists;
    Searcher *searcher;
    Search *search;
    Invocation *call; // once it has started
} Searching;

// Opens the view of `call->store` unless `searching` has one, warns of folders that no snapshot holds, opens the
// searcher, and brings up the GPU for --engine gpu. Close it after a failure too.
Status searching_prepare(Invocation *call, const Plan *plan, Searching *searching, Error *error);

// The same, and starts the search. What its peers have to say is printed now, and on closing.
Status searching_start(Invocation *call, const Plan *plan, const SearchOptions *options, Searching *searching,
                       Error *error);
void searching_close(Searching *searching);
