#include "tui/layout.h"

// The least heights and widths at which parts appear.
enum {
    ROWS_FOR_STATUS = 3,
    ROWS_FOR_HEADER = 6,
    ROWS_FOR_RULE = 8,
    ROWS_FOR_FOOTER = 12,
    COLUMNS_FOR_SIZE = 24,
    COLUMNS_FOR_FOLDER = 40,
    COLUMNS_FOR_DATE = 60,
    COLUMNS_FOR_TABS = 70,
    COLUMNS_FOR_TIME = 78,
};

enum { GAP = 2, BYTES_WIDTH = 6, EXTRA_WIDTH = 6, FILES_WIDTH = 13, DATE_WIDTH = 10, TIME_WIDTH = 16 };

static int clamp(int value, int least, int most) {
    if (value > most)
        return most;
    return value < least ? least : value;
}

static Box take_top(Box *box, int height) {
    Box part = {box->x, box->y, box->width, clamp(height, 0, box->height)};
    box->y += part.height;
    box->height -= part.height;
    return part;
}

static Box take_bottom(Box *box, int height) {
    height = clamp(height, 0, box->height);
    box->height -= height;
    return (Box){box->x, box->y + box->height, box->width, height};
}

static Box take_left(Box *box, int width) {
    Box part = {box->x, box->y, clamp(width, 0, box->width), box->height};
    box->x += part.width;
    box->width -= part.width;
    return part;
}

static Box take_right(Box *box, int width) {
    width = clamp(width, 0, box->width);
    box->width -= width;
    return (Box){box->x + box->width, box->y, width, box->height};
}

static int tab_width(size_t view) {
    return (int)strlen(list_views[view]->title) + GAP;
}

Layout layout_screen(Box screen, bool with_preview, int query_width, const ListView *shown) {
    Layout layout = {.screen = screen};
    Box rest = screen;
    layout.prompt = take_top(&rest, 1);
    int spare = screen.width - query_width - 2 * GAP;
    for (size_t i = 0; i < LIST_VIEW_COUNT; i++)
        spare -= tab_width(i);
    for (size_t i = LIST_VIEW_COUNT; i-- > 0 && screen.width >= COLUMNS_FOR_TABS;)
        layout.tabs[i] = take_right(&layout.prompt, spare >= 0 || list_views[i] == shown ? tab_width(i) : 0);
    layout.rule = take_top(&rest, screen.height >= ROWS_FOR_RULE);
    layout.footer = take_bottom(&rest, screen.height >= ROWS_FOR_FOOTER);
    layout.status = take_bottom(&rest, screen.height >= ROWS_FOR_STATUS);
    layout.body = rest;
    if (with_preview && screen.height >= ROWS_FOR_RULE) {
        bool beside = screen.width >= LAYOUT_WIDE;
        layout.preview = beside ? take_right(&rest, screen.width * 36 / 100) : take_bottom(&rest, rest.height * 3 / 5);
        layout.preview_title = take_top(&layout.preview, 1);
    }
    Box edge = take_right(&rest, screen.width >= COLUMNS_FOR_SIZE);
    layout.header = take_top(&rest, screen.height >= ROWS_FOR_HEADER);
    layout.list = rest;
    layout.scrollbar = take_bottom(&edge, rest.height);
    return layout;
}

// Takes a column from the right, with the gap before it.
static Box take_column(Box *rest, int width) {
    Box column = take_right(rest, width);
    take_right(rest, width ? GAP : 0);
    return column;
}

static void layout_group_columns(Box rows, Box cells[CELL_COUNT]) {
    int width = rows.width;
    memset(cells, 0, CELL_COUNT * sizeof *cells);
    cells[CELL_GUTTER] = take_left(&rows, 2);
    take_right(&rows, width >= COLUMNS_FOR_SIZE);
    cells[CELL_SIZE] = take_column(&rows, width >= COLUMNS_FOR_SIZE ? BYTES_WIDTH : 0);
    cells[CELL_EXTRA] = take_column(&rows, width >= COLUMNS_FOR_FOLDER ? FILES_WIDTH : 0);
    cells[CELL_SHARE] = take_column(&rows, width >= COLUMNS_FOR_DATE ? rows.width / 2 : 0);
    cells[CELL_NAME] = rows;
}

static int time_width(int spare) {
    if (spare >= COLUMNS_FOR_TIME)
        return TIME_WIDTH;
    return spare >= COLUMNS_FOR_DATE ? DATE_WIDTH : 0;
}

void layout_columns(Box rows, const Page *page, Box cells[CELL_COUNT]) {
    if (page->view->shows_groups) {
        layout_group_columns(rows, cells);
        return;
    }
    int width = rows.width;
    bool has_extra = page->view->extra_title != NULL;
    int spare = width - (has_extra ? EXTRA_WIDTH + GAP : 0);
    cells[CELL_GUTTER] = take_left(&rows, has_extra ? 3 : 2);
    take_right(&rows, width >= COLUMNS_FOR_SIZE);
    cells[CELL_TIME] = take_column(&rows, time_width(spare));
    cells[CELL_SIZE] = take_column(&rows, spare >= COLUMNS_FOR_SIZE ? BYTES_WIDTH : 0);
    cells[CELL_EXTRA] = take_column(&rows, has_extra && width >= COLUMNS_FOR_SIZE ? EXTRA_WIDTH : 0);
    int beside_name =
        width >= COLUMNS_FOR_FOLDER ? rows.width - GAP - (int)min_u64(rows.width * 45 / 100, 14 + rows.width / 4) : 0;
    cells[CELL_SHARE] = take_column(&rows, page->is_tree ? beside_name : 0);
    cells[CELL_FOLDER] = take_column(&rows, page->is_tree ? 0 : beside_name);
    cells[CELL_NAME] = rows;
}

SortField layout_sort_field(const Page *page, Cell cell) {
    switch (cell) {
    case CELL_NAME:
        return SORT_NAME;
    case CELL_FOLDER:
        return SORT_PATH;
    case CELL_SHARE:
    case CELL_SIZE:
        return SORT_COLUMNS + page_size_column(page);
    case CELL_EXTRA:
        return page->view->shows_groups ? SORT_ENTRIES : SORT_FIELD_COUNT;
    case CELL_TIME:
        return page_time_field(page);
    default:
        return SORT_FIELD_COUNT;
    }
}
