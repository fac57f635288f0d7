#include "base/format.h"
#include "engine/order.h"
#include "query/fields.h"
#include "tui/draw.h"

// The cursor's row takes one colour throughout, since others may not read on its background.
static Style on_row(const Pen *pen, Style style) {
    if (pen->base.background || pen->base.attributes & STYLE_REVERSE)
        return (Style){.attributes = style.attributes & ~STYLE_DIM};
    return style;
}

static Style match_style(const Browser *browser, const Pen *pen) {
    Style style = style_of(browser, ROLE_MATCH);
    return pen->base.attributes & STYLE_REVERSE ? on_row(pen, style) : style;
}

void draw_name(Browser *browser, Pen *pen, const Row *row, const bool *marks) {
    Text name = row_name(row);
    int64_t mode = row->value[COLUMN_MODE];
    bool is_program = row_type(row) == TYPE_FILE && mode != VALUE_UNKNOWN && mode & 0111;
    Style style =
        style_of_sgr(ls_colors_find(browser->name_colors, is_program ? LS_EXECUTABLE : (LsKind)row_type(row), name));
    if (row->gone || row_is_away(row) || row_flags(row) & ENTRY_CLUTTER)
        style = style_of(browser, ROLE_MUTED);
    int has_slash = row_type(row) == TYPE_DIR && name.size && name.data[name.size - 1] != '/';
    pen->end -= has_slash;
    pen_span(pen, &(Span){name, on_row(pen, style), SHAPE_NAME, CUT_MIDDLE,
                          marks ? marks + (name.data - row->path.data) : NULL, match_style(browser, pen)});
    pen->end += has_slash;
    if (has_slash)
        pen_write(pen, on_row(pen, style), "/");
}

static void draw_folder_cell(Browser *browser, Pen *pen, const Page *page, const Row *row, const bool *marks) {
    Span span = {row_folder(row),          on_row(pen, style_of(browser, ROLE_FOLDER)), SHAPE_NAME, CUT_MIDDLE, marks,
                 match_style(browser, pen)};
    if (row->host)
        pen_printf(pen, on_row(pen, style_of(browser, ROLE_ACCENT)), "%s:", row->host);
    size_t known = page->folder ? strlen(page->folder) : 0;
    if (row->host && known < 2) { // where the home folder's ~ would mislead
        pen_span(pen, &span);
        return;
    }
    if (known < 2 || known > span.text.size) {
        draw_folder(browser, pen, span);
        return;
    }
    span.text = (Text){span.text.data + known, span.text.size - known};
    span.marks += known;
    pen_write(pen, span.style, ".");
    pen_span(pen, &span);
}

// What a full bar stands for: the folder's total where it has one, else the largest row in sight.
static int64_t bar_scale(const Page *page) {
    int64_t scale = page->folder_size;
    for (size_t i = 0; i < page->list.count; i++)
        if (page->list.rows[i].value[page_size_column(page)] > scale)
            scale = page->list.rows[i].value[page_size_column(page)];
    return scale;
}

// A full bar stands for `scale`. With a `whole`, the percentage of that follows.
static void draw_share(Browser *browser, Pen *pen, int64_t part, int64_t scale, int64_t whole) {
    if (scale <= 0 || part < 0)
        return;
    if (whole > 0) {
        Pen percent = pen_take_end(pen, 7);
        pen_printf(&percent, on_row(pen, style_of(browser, ROLE_FOLDER)), "%6.1f%%",
                   100 * (double)part / (double)whole);
    }
    draw_bar(browser, *pen, (double)part / (double)scale);
}

static void draw_extra(Browser *browser, Pen *pen, const Page *page, int64_t extra) {
    if (!page->view->extra_title || extra == VALUE_UNKNOWN)
        return;
    bool is_signed = page->view->extra_is_signed;
    Role signed_role = extra < 0 ? ROLE_REMOVED : ROLE_ADDED;
    Style style = on_row(pen, style_of(browser, is_signed ? signed_role : ROLE_WARNING));
    pen_write_end(pen, style, format_size(extra < 0 ? -extra : extra).text);
    if (is_signed && extra)
        pen_write_end(pen, style, extra < 0 ? "-" : "+");
}

static void draw_gutter(Browser *browser, Pen *pen, const Row *row, const char *badge, bool is_cursor) {
    if (marks_hold(&browser->marks, row))
        pen_write(pen, on_row(pen, style_of(browser, ROLE_MARK)), "●");
    else
        pen_write(pen, on_row(pen, style_of(browser, ROLE_ACCENT)), is_cursor ? "▸" : " ");
    if (badge) {
        Role role = badge[0] == '+' ? ROLE_ADDED : ROLE_WARNING;
        if (badge[0] == '-')
            role = ROLE_REMOVED;
        pen_write(pen, on_row(pen, style_of(browser, role)), badge);
    }
}

// Draws a line's background, and gives a pen for each of its cells.
static void start_line(Browser *browser, const Box cells[CELL_COUNT], int index, bool is_cursor, Pen pens[CELL_COUNT]) {
    Pen line = canvas_pen(&browser->canvas, browser->layout.list, index);
    if (is_cursor) {
        line.base = style_of(browser, ROLE_CURSOR);
        pen_fill(&line, (Style){0}, " ");
    }
    for (size_t cell = 0; cell < CELL_COUNT; cell++) {
        pens[cell] = canvas_pen(&browser->canvas, cells[cell], index);
        pens[cell].base = line.base;
    }
}

static void draw_group(Browser *browser, Pen pens[CELL_COUNT], const Page *page, int index, bool is_cursor) {
    const GroupLine *group = &page->groups[index];
    pen_write(&pens[CELL_GUTTER], on_row(pens, style_of(browser, ROLE_ACCENT)), is_cursor ? "▸" : " ");
    pen_span(&pens[CELL_NAME], &(Span){text_of(group->label), .cut = CUT_START});
    bool by_count = page->sort.field == SORT_ENTRIES || !page->total.bytes;
    if (by_count)
        draw_share(browser, &pens[CELL_SHARE], group->count, page->largest.count, page->total.count);
    else
        draw_share(browser, &pens[CELL_SHARE], group->bytes, page->largest.bytes, page->total.bytes);
    pen_write_end(&pens[CELL_EXTRA], on_row(pens, style_of(browser, ROLE_TIME)),
                  format_count((uint64_t)group->count).text);
    pen_write_end(&pens[CELL_SIZE], on_row(pens, style_of(browser, ROLE_SIZE)), format_size(group->bytes).text);
}

static void draw_row(Browser *browser, Pen pens[CELL_COUNT], const Page *page, int index, bool is_cursor) {
    const Row *row = &page->list.rows[index];
    const RowLook *look = &page->looks[index];
    draw_gutter(browser, &pens[CELL_GUTTER], row, look->badge, is_cursor);
    draw_name(browser, &pens[CELL_NAME], row, look->marks);
    draw_folder_cell(browser, &pens[CELL_FOLDER], page, row, look->marks);
    if (page->is_tree)
        draw_share(browser, &pens[CELL_SHARE], row->value[page_size_column(page)], bar_scale(page), page->folder_size);
    draw_extra(browser, &pens[CELL_EXTRA], page, look->extra);
    pen_write_end(&pens[CELL_SIZE], on_row(pens, style_of(browser, ROLE_SIZE)),
                  format_size(row->value[page_size_column(page)]).text);
    // A column that is too narrow for the time shows just the date.
    Formatted time = format_time(row->value[order_column(page_time_field(page))]);
    Text shown = text_of(time.text);
    if ((int)shown.size > pen_room(&pens[CELL_TIME]))
        shown.size = strcspn(time.text, " ");
    pen_span(&pens[CELL_TIME], &(Span){shown, on_row(pens, style_of(browser, ROLE_TIME))});
}

static const char *title_of(const Page *page, Cell cell, Buffer *scratch) {
    static const char *const titles[CELL_COUNT] = {
        [CELL_NAME] = "Name", [CELL_FOLDER] = "Folder", [CELL_SIZE] = "Size"};
    static const char *const times[SORT_FIELD_COUNT] = {[SORT_MODIFIED] = "Modified",
                                                        [SORT_CHANGED] = "Changed",
                                                        [SORT_CREATED] = "Created",
                                                        [SORT_ACCESSED] = "Accessed"};
    if (cell == CELL_NAME && page->view->shows_groups) {
        buffer_append_string(scratch, "By ");
        grouping_append_name(scratch, &page->grouping);
        return buffer_string(scratch);
    }
    if (cell == CELL_TIME)
        return times[page_time_field(page)];
    if (cell == CELL_SIZE && page->toggles & TOGGLE_USAGE && page->sort.field != SORT_FIELD_COUNT)
        return "Disk";
    return cell == CELL_EXTRA ? page->view->extra_title : titles[cell];
}

static void draw_header(Browser *browser, const Page *page) {
    Box cells[CELL_COUNT];
    layout_columns(browser->layout.header, page, cells);
    const char *arrow = page->sort.descending ? "▼" : "▲";
    bool is_sorted = page->sort.field != SORT_FIELD_COUNT;
    bool sort_is_shown = !is_sorted;
    Buffer scratch = {0};
    Pen name = {0};
    for (Cell cell = 0; cell < CELL_COUNT; cell++) {
        Pen pen = canvas_pen(&browser->canvas, cells[cell], 0);
        const char *title = title_of(page, cell, &scratch);
        if (!title || !pen_room(&pen))
            continue;
        bool sorts = is_sorted && layout_sort_field(page, cell) == page->sort.field;
        sort_is_shown |= sorts;
        if (cell == CELL_SIZE || cell == CELL_EXTRA)
            pen = pen_take_end(&pen, (int)strlen(title) + 2 * sorts);
        pen_printf(&pen, style_of(browser, sorts ? ROLE_ACCENT : ROLE_HEADER), sorts ? "%s %s" : "%s", title, arrow);
        name = cell == CELL_NAME ? pen : name;
    }
    if (page->sort.field == SORT_BEST)
        pen_write(&name, style_of(browser, ROLE_ACCENT), page->sort.descending ? ", best last" : ", best first");
    else if (!sort_is_shown)
        pen_printf(&name, style_of(browser, ROLE_ACCENT), " by %s %s", query_sort_name(page->sort.field), arrow);
    buffer_free(&scratch);
}

static void draw_scrollbar(Browser *browser, const Page *page) {
    Box bar = browser->layout.scrollbar;
    uint64_t rows = page ? page->summary.rows : 0;
    bool scrolls = page && page_count(page) && rows > page_count(page);
    uint64_t length = scrolls ? max_u64((uint64_t)bar.height * page_count(page) / rows, 1) : 0;
    uint64_t first = scrolls ? (bar.height - length) * page->offset / (rows - page_count(page)) : 0;
    bool divides = browser->layout.preview.x > 0;
    for (int y = 0; y < bar.height && (scrolls || divides); y++) {
        Pen pen = canvas_pen(&browser->canvas, bar, y);
        bool is_thumb = (uint64_t)y >= first && (uint64_t)y < first + length;
        pen_write(&pen, style_of(browser, is_thumb ? ROLE_BAR : ROLE_BORDER), is_thumb ? "┃" : "│");
    }
}

static int draw_offer(Browser *browser, int row, const char *action, const char *what) {
    Buffer offer = {0};
    buffer_printf(&offer, "Press %s to %s", keymap_hint(&browser->keymap, action).text, what);
    row = draw_centered(browser, browser->layout.list, row, ROLE_ACCENT, buffer_string(&offer));
    buffer_free(&offer);
    return row;
}

static void draw_welcome(Browser *browser, int row) {
    Box box = browser->layout.list;
    row = draw_centered(browser, box, row, ROLE_PROMPT, "There is no snapshot yet") + 1;
    if (freshness_is_shown(browser)) {
        draw_centered(browser, box, row, ROLE_ACCENT, "Indexing your home folder");
        return;
    }
    row = draw_offer(browser, row, "setup", "set up: index your home folder, and keep it current");
    row = draw_offer(browser, row, "accept", "index your home folder just once, by name only");
    draw_centered(browser, box, row + 1, ROLE_MUTED, "For another folder, run: warpfind index DIR");
}

static void draw_suggestion(Browser *browser, int row, const Page *page) {
    row = draw_centered(browser, browser->layout.list, row, ROLE_MUTED, page->view->nothing) + 1;
    row = draw_offer(browser, row, "accept", "search for this instead:");
    draw_centered(browser, browser->layout.list, row, ROLE_PROMPT, page->suggestion);
}

static void draw_emptiness(Browser *browser, const Page *page) {
    const Results *results = &browser->results;
    Box box = browser->layout.list;
    int row = box.height / 3;
    if (browser_is_new(browser))
        draw_welcome(browser, row);
    else if (results->failure.status != STATUS_OK)
        draw_centered(browser, box, row, ROLE_WARNING, results->failure.message);
    else if (page && page->suggestion)
        draw_suggestion(browser, row, page);
    else if (page && page->summary.complete)
        draw_centered(browser, box, row, ROLE_MUTED, page->is_tree ? "Nothing is listed in here" : page->view->nothing);
    else if (page)
        draw_centered(browser, box, row, ROLE_MUTED, results->stopped ? "Cancelled" : "Searching…");
}

void draw_list(Browser *browser) {
    const Page *page = browser->results.page;
    draw_scrollbar(browser, page);
    if (page)
        draw_header(browser, page);
    if (!page || !page_count(page)) {
        draw_emptiness(browser, page);
        return;
    }
    Box cells[CELL_COUNT];
    layout_columns(browser->layout.list, page, cells);
    uint64_t cursor = results_shown_cursor(&browser->results) - page->offset;
    for (size_t i = 0; i < min_u64(page_count(page), (uint64_t)browser->layout.list.height); i++) {
        Pen pens[CELL_COUNT];
        start_line(browser, cells, (int)i, i == cursor, pens);
        (page->view->shows_groups ? draw_group : draw_row)(browser, pens, page, (int)i, i == cursor);
    }
}
