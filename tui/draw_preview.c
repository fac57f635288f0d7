#include "base/format.h"
#include "tui/draw.h"

enum { DETAIL_LABEL_WIDTH = 10, CHILD_SIZE_WIDTH = 6 };

static void draw_title(Browser *browser) {
    const Layout *layout = &browser->layout;
    const Row *row = &browser->previewer.row;
    Pen pen = canvas_pen(&browser->canvas, layout->preview_title, 0);
    if (layout->preview.x == 0) {
        pen_fill(&pen, style_of(browser, ROLE_BORDER), "─");
        pen_take(&pen, 1);
    } else {
        Box corner = {layout->scrollbar.x, layout->header.y, 1, layout->header.height};
        Pen divider = canvas_pen(&browser->canvas, corner, 0);
        pen_write(&divider, style_of(browser, ROLE_BORDER), "│");
    }
    if (!row->path.data)
        return;
    pen.base.attributes = STYLE_BOLD;
    pen_write(&pen, (Style){0}, " ");
    draw_name(browser, &pen, row, NULL);
    pen_write(&pen, (Style){0}, " ");
}

// The width of the widest number of a line or a page.
static int number_width(const Preview *preview) {
    size_t width = 0;
    for (const PreviewLine *line = preview->lines; line < preview->lines + preview->count; line++)
        if (line->kind == LINE_TEXT)
            width = max_u64(width, strlen(line->label));
    return (int)width;
}

static void draw_line(Browser *browser, Pen *pen, const PreviewLine *line, int numbers) {
    Style muted = style_of(browser, ROLE_MUTED);
    Span span = {line->text, .marks = line->marks, .mark_style = style_of(browser, ROLE_MATCH)};
    switch (line->kind) {
    case LINE_DETAIL:
        if (line->second_label) {
            Pen half = pen_take_end(pen, pen_room(pen) / 2);
            pen_printf(&half, muted, "%-*s", DETAIL_LABEL_WIDTH, line->second_label);
            pen_write(&half, (Style){0}, line->second_text);
        }
        pen_printf(pen, muted, "%-*s", DETAIL_LABEL_WIDTH, line->label);
        span.cut = CUT_MIDDLE;
        draw_folder(browser, pen, span);
        break;
    case LINE_RULE:
        pen_fill(pen, style_of(browser, ROLE_BORDER), "┄");
        if (line->text.size)
            pen_printf(pen, muted, "%s ", line->text.data);
        break;
    case LINE_TEXT:
        if (numbers)
            pen_printf(pen, muted, "%*s  ", numbers, line->label);
        pen_span(pen, &span);
        break;
    case LINE_PAINTED:
        for (Text rest = line->text; rest.size && pen_room(pen);) {
            span.text = style_take_run(&rest, &span.style);
            pen_span(pen, &span);
        }
        break;
    case LINE_NOTE:
        span.style = style_of(browser, ROLE_WARNING);
        span.cut = CUT_START;
        pen_span(pen, &span);
        break;
    }
}

void draw_preview(Browser *browser) {
    Box box = browser->layout.preview;
    if (!box.height)
        return;
    draw_title(browser);
    const Previewer *previewer = &browser->previewer;
    const Preview *preview = &previewer->preview;
    size_t height = preview_height(preview);
    size_t first = min_u64(previewer->scroll, height - min_u64(height, (size_t)box.height));
    int numbers = number_width(preview);
    for (int y = 0; y < box.height; y++) {
        Pen pen = canvas_pen(&browser->canvas, box, y);
        pen_take(&pen, box.x ? 1 : 2);
        pen_take_end(&pen, 1);
        size_t index = first + (size_t)y;
        if (index < preview->count) {
            draw_line(browser, &pen, &preview->lines[index], numbers);
        } else if (index < height) {
            const Row *child = &preview->children.rows[index - preview->count];
            Pen size = pen_take_end(&pen, CHILD_SIZE_WIDTH + 1);
            pen_write_end(&size, style_of(browser, ROLE_SIZE), format_size(child->value[COLUMN_SIZE]).text);
            draw_name(browser, &pen, child, NULL);
        } else if (index == 0 && previewer->task && previewer->overdue) {
            pen_write(&pen, style_of(browser, ROLE_MUTED), "Reading…");
        }
    }
}
