// The frame as a whole, the prompt and the line below it.
#include "tui/draw.h"

#include <stdlib.h>

#include "base/format.h"

enum { PROMPT_SIGN_WIDTH = 2 };

void draw_folder(Browser *browser, Pen *pen, Span span) {
    Text home = buffer_text(&browser->home);
    bool within = home.size > 1 && span.text.size >= home.size && memcmp(span.text.data, home.data, home.size) == 0 &&
                  (span.text.size == home.size || span.text.data[home.size] == '/');
    if (within) {
        pen_write(pen, span.style, "~");
        span.text = (Text){span.text.data + home.size, span.text.size - home.size};
        span.marks = span.marks ? span.marks + home.size : NULL;
    }
    span.shape = SHAPE_NAME;
    pen_span(pen, &span);
}

void draw_bar(Browser *browser, Pen pen, double fraction) {
    int halves = (int)((fraction > 1 ? 1 : fraction) * 2 * pen_room(&pen) + 0.5);
    Pen full = pen_take(&pen, halves / 2);
    pen_fill(&full, style_of(browser, ROLE_BAR), "━");
    if (halves % 2)
        pen_write(&pen, style_of(browser, ROLE_BAR), "╸");
    pen_fill(&pen, style_of(browser, ROLE_BORDER), "·");
}

int draw_centered(Browser *browser, Box box, int row, Role role, const char *text) {
    for (; *text && row < box.height; row++) {
        size_t size = strlen(text);
        size_t room = box.width > 8 ? (size_t)box.width - 4 : size;
        const char *space = size > room ? memrchr(text, ' ', room + 1) : NULL;
        Text line = {text, space ? (size_t)(space - text) : size};
        text += line.size + (space != NULL);
        Pen pen = canvas_pen(&browser->canvas, box, row);
        glyphs_shape(&browser->canvas.glyphs, line, NULL, SHAPE_PLAIN);
        pen_take(&pen, (box.width - browser->canvas.glyphs.width) / 2);
        pen_span(&pen, &(Span){line, style_of(browser, role)});
    }
    return row;
}

static int column_of_offset(const Glyphs *glyphs, size_t offset) {
    int column = 0;
    for (size_t i = 0; i < glyphs->count && glyphs->items[i].source < offset; i++)
        column += glyphs->items[i].width;
    return column;
}

static size_t offset_of_column(const Glyphs *glyphs, int column, size_t size) {
    for (size_t i = 0; i < glyphs->count; i++) {
        if (column <= 0)
            return glyphs->items[i].source;
        column -= glyphs->items[i].width;
    }
    return size;
}

static const Glyphs *shape_prompt(Browser *browser) {
    glyphs_shape(&browser->canvas.glyphs, buffer_text(&browser_line(browser)->text), NULL, SHAPE_PLAIN);
    return &browser->canvas.glyphs;
}

size_t draw_prompt_offset(Browser *browser, int x) {
    int column = x - browser->layout.prompt.x - PROMPT_SIGN_WIDTH + browser->prompt_scroll;
    return offset_of_column(shape_prompt(browser), column, browser->editor.text.size);
}

// A flag for each byte of the query that its error points at. To free(); NULL if there is none.
static bool *mark_problem(const Browser *browser) {
    const Results *results = &browser->results;
    size_t size = browser->editor.text.size;
    bool is_current = results->problem.status == STATUS_BAD_INPUT && !results->compile_due && !results->compiling;
    bool *marks = is_current ? calloc(size + 1, sizeof *marks) : NULL;
    for (size_t i = 0; marks && i < results->report.error_size && results->report.error_at + i < size; i++)
        marks[results->report.error_at + i] = true;
    return marks;
}

// Gives the cursor's column.
static int draw_prompt(Browser *browser) {
    Pen pen = canvas_pen(&browser->canvas, browser->layout.prompt, 0);
    bool is_asking = browser->question.then != NULL;
    const char *label = ">";
    if (is_asking) {
        pen.end = browser->layout.screen.width;
        label = buffer_string(&browser->question.text);
    }
    int width = canvas_width(&browser->canvas, label) + 1;
    Pen sign = pen_take(&pen, pen_room(&pen) > width ? width : 0);
    pen_write(&sign, style_of(browser, ROLE_ACCENT), label);
    Text text = buffer_text(&browser_line(browser)->text);
    const Glyphs *glyphs = shape_prompt(browser);
    int cursor = column_of_offset(glyphs, browser_line(browser)->cursor);
    int last_column = pen_room(&pen) > 1 ? pen_room(&pen) - 2 : 0;
    int scroll =
        glyphs->width - last_column < browser->prompt_scroll ? glyphs->width - last_column : browser->prompt_scroll;
    if (scroll > cursor)
        scroll = cursor;
    if (scroll < cursor - last_column)
        scroll = cursor - last_column;
    size_t first = offset_of_column(glyphs, scroll, text.size);
    browser->prompt_scroll = column_of_offset(glyphs, first);
    int x = pen.x + cursor - browser->prompt_scroll;
    bool *marks = is_asking ? NULL : mark_problem(browser);
    Style wrong = style_over((Style){.attributes = STYLE_UNDERLINE}, style_of(browser, ROLE_ERROR));
    pen_span(&pen, &(Span){.text = {text.data + first, text.size - first},
                           .style = style_of(browser, ROLE_PROMPT),
                           .marks = marks ? marks + first : NULL,
                           .mark_style = wrong});
    free(marks);
    if (!text.size && !is_asking && !browser_is_new(browser))
        pen_write(&pen, style_of(browser, ROLE_MUTED),
                  browser->results.scope.folder ? "Type to search beneath this folder" : "Type to search");
    return x;
}

// Gives the cursor's column.
static int draw_yes_or_no(Browser *browser) {
    static const char choices[] = " (y/n) ";
    Pen pen = canvas_pen(&browser->canvas, browser->layout.screen, 0);
    pen.end -= (int)sizeof choices;
    pen_span(&pen, &(Span){buffer_text(&browser->question.text), style_of(browser, ROLE_WARNING), .cut = CUT_MIDDLE});
    pen.end += (int)sizeof choices;
    pen_write(&pen, style_of(browser, ROLE_PROMPT), choices);
    return pen.x;
}

static void draw_tabs(Browser *browser) {
    for (size_t i = 0; i < LIST_VIEW_COUNT; i++) {
        Pen pen = canvas_pen(&browser->canvas, browser->layout.tabs[i], 0);
        bool is_shown = list_views[i] == browser->results.scope.view;
        pen_printf(&pen, style_of(browser, is_shown ? ROLE_CURSOR : ROLE_MUTED), " %s ", list_views[i]->title);
    }
}

// What there is to say about the query. Empty if there is nothing.
static Text query_remark(const Results *results) {
    if (results->problem.status != STATUS_OK)
        return text_of(results->problem.message);
    Text hints = buffer_text(&results->report.hints);
    const char *line_end = memchr(hints.data, '\n', hints.size);
    if (line_end)
        return (Text){hints.data, (size_t)(line_end - hints.data)};
    if (!results->page)
        return text_of("");
    return text_of(results->page->warning ? results->page->warning : results->page->summary.remark);
}

static void draw_rule(Browser *browser) {
    Pen pen = canvas_pen(&browser->canvas, browser->layout.rule, 0);
    pen_fill(&pen, style_of(browser, ROLE_BORDER), "─");
    if (browser->question.then)
        return;
    pen_take(&pen, 1);
    pen_take_end(&pen, 1);
    const Page *page = browser->results.page;
    Text remark = query_remark(&browser->results);
    if (remark.size) {
        pen_printf(&pen, style_of(browser, ROLE_WARNING), " %.*s ", (int)remark.size, remark.data);
    } else if (page && page->folder) {
        Pen size = pen_take_end(&pen, page->folder_size == VALUE_UNKNOWN ? 1 : 8);
        pen_write(&pen, (Style){0}, " ");
        draw_folder(browser, &pen, (Span){text_of(page->folder), style_of(browser, ROLE_ACCENT), .cut = CUT_START});
        size.x = pen.x;
        pen_write(&size, (Style){0}, " ");
        if (page->folder_size != VALUE_UNKNOWN)
            pen_printf(&size, style_of(browser, ROLE_SIZE), "%s ", format_size(page->folder_size).text);
    }
}

void draw_frame(Browser *browser) {
    canvas_erase();
    const Question *question = &browser->question;
    int cursor = question->then && question->kind != ANSWER_LINE ? draw_yes_or_no(browser) : draw_prompt(browser);
    if (!question->then)
        draw_tabs(browser);
    draw_rule(browser);
    if (question->then) {
        draw_question(browser);
    } else if (browser->help_shown) {
        draw_help(browser);
    } else {
        draw_list(browser);
        draw_preview(browser);
    }
    draw_status(browser);
    canvas_show(cursor, browser->layout.prompt.y);
}
