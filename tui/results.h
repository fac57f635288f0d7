// The list as the user sees it: the query that it answers, the page on the screen, and the cursor.
//
// Callers say what has changed, and results_update() does the rest. The last page stays until the next has come.
#pragma once

#include "tui/compiling.h"
#include "tui/listing.h"
#include "tui/moves.h"

typedef enum { REPEAT_NOT, REPEAT_IF_CHEAP, REPEAT_AT_ANY_COST } Repeat;

typedef enum { GATHER_NOT, GATHER_ALL, GATHER_COPIES } Gathering;

// Zero-initialise it, and set the first group of fields.
typedef struct {
    Tasks *tasks;
    Searcher *searcher;
    const char *store;
    Scope scope; // its folder is freed with the results; call results_rescope() after a change

    Page *page;      // or NULL
    uint64_t cursor; // may be outside the page while the next is on its way
    uint64_t top;
    Error problem;       // with the prompt's text; its status is STATUS_OK if there is none
    QueryReport report;  // on the prompt's text
    Error failure;       // why there is no list; likewise
    bool stopped;        // the user cancelled the list before it was complete
    double asked_at;     // when the wait for a page began
    Gathering gathering; // what all rows are wanted for, until results_end_gathering()

    StoreView *snapshots;
    size_t height;
    char *text;      // of the prompt
    char *good_text; // the last that compiled
    bool compile_due;
    bool list_due; // the list must start again even if the prompt's text is bad
    Repeat repeat; // whether it starts again, around the cursor, once it has settled
    bool keeps_place;
    Anchor anchor;
    PageRequest request;
    uint64_t first_request; // of the present listing
    Task *compiling;
    Task *listing;
    Moves moves;
    bool moves_have_expired; // the next list needs none of them
} Results;

// The prompt's text, at any time. A new one moves the cursor to the top.
Status results_set_text(Results *results, const char *text, Error *error);

// Lists again in the changed scope, and takes over `anchor`, which may name no row.
void results_rescope(Results *results, Anchor anchor);

// Later lists are of these snapshots.
void results_set_snapshots(Results *results, const StoreView *snapshots);

// Lists the same again and keeps the cursor on its row, unless that is the first. A list that reads files is not cheap.
void results_repeat(Results *results, Repeat repeat);

// Shows that a row's file has gone to the path `to`, or to the trash if that is NULL.
Status results_note_move(Results *results, const Row *row, const char *to, Error *error);

// Says that the snapshots now know of all those moves.
void results_expire_moves(Results *results);

// Asks for all rows. They are the page's `gathered` once the results have settled.
void results_gather(Results *results, Gathering gathering);
void results_end_gathering(Results *results);

void results_set_height(Results *results, size_t height);

// Collects what the threads have done, and starts what is due. Fails only if the browser cannot go on.
Status results_update(Results *results, Error *error);

// Whether the number of rows is that of the present query, or none is to come.
bool results_counted(const Results *results);

// Whether the page is also the one that holds the cursor.
bool results_settled(const Results *results);

// Whether the list still grows.
bool results_working(const Results *results);

// Ends the work, and keeps the rows that it has found.
void results_stop(Results *results);

// The file under the cursor, or NULL.
const Row *results_row(const Results *results);

// Where to draw the cursor: while the next page is on its way, it waits at the edge of this one. There must be a page.
uint64_t results_shown_cursor(const Results *results);

// An anchor for the row under the cursor.
Anchor results_anchor(const Results *results);

// Moves the cursor and the screen by numbers of rows. The screen follows the cursor, unless only the screen moves.
void results_move(Results *results, int64_t cursor_by, int64_t screen_by);

void results_free(Results *results);
