// Where each part of the screen goes. A part that does not fit has no height or no width.
#pragma once

#include "tui/canvas.h"
#include "tui/list_view.h"

typedef struct {
    Box screen;
    Box prompt;
    Box tabs[LIST_VIEW_COUNT];
    Box rule; // the folder, and what is wrong with the query
    Box body; // all that lies between the rule and the status line
    Box header;
    Box list;
    Box scrollbar;
    Box preview_title;
    Box preview;
    Box status;
    Box footer; // messages, progress, and hints
} Layout;

// From this width on, the preview stands beside the list rather than below it.
enum { LAYOUT_WIDE = 140 };

// A query too long to stand beside all the tabs leaves only that of the view shown.
Layout layout_screen(Box screen, bool with_preview, int query_width, const ListView *shown);

typedef enum { CELL_GUTTER, CELL_NAME, CELL_FOLDER, CELL_SHARE, CELL_EXTRA, CELL_SIZE, CELL_TIME, CELL_COUNT } Cell;

// Cuts a box of rows into the columns of a page.
void layout_columns(Box rows, const Page *page, Box cells[CELL_COUNT]);

// What a click on a column's title sorts by, or SORT_FIELD_COUNT.
SortField layout_sort_field(const Page *page, Cell cell);
