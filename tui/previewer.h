// Keeps the preview in step with the cursor, and never waits for it.
#pragma once

#include "tui/canvas.h"
#include "tui/preview.h"
#include "tui/results.h"

enum { PREVIEW_MARGINS = 3 }; // the columns of a pane that hold no text

// Zero-initialise it.
typedef struct {
    Row row;         // whose name stands above the pane; it has no path if there is none
    Preview preview; // of that row; empty while it is slow to come
    size_t scroll;
    Buffer command; // the words of the user's previewer, each with a NUL

    Task *task;
    Row wanted;
    Plan *wanted_plan;
    StoreView *wanted_snapshots;
    Box wanted_pane;
    double wanted_at;
    bool overdue;     // the last preview has made way for the one that is awaited
    unsigned reading; // threads, stuck ones too; they share it, so it must outlive them
} Previewer;

// Follows the results' cursor if the pane has a height. Fails only if the browser cannot go on.
Status previewer_update(Previewer *previewer, const Results *results, Box pane, Error *error);

// When it must be updated again even if nothing happens, or 0.
double previewer_deadline(const Previewer *previewer);

void previewer_free(Previewer *previewer);
