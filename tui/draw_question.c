// The rows that a question is about, in place of the list.
#include "base/format.h"
#include "tui/draw.h"

enum { BYTES_WIDTH = 7, NAME_SHARE = 45 };

static void draw_chosen(Browser *browser, Pen *pen, const Row *row) {
    pen_take(pen, 2);
    pen_take_end(pen, 1);
    Pen size = pen_take_end(pen, BYTES_WIDTH);
    pen_write_end(&size, style_of(browser, ROLE_SIZE), format_size(row->value[COLUMN_SIZE]).text);
    Pen name = pen_take(pen, pen_room(pen) * NAME_SHARE / 100);
    draw_name(browser, &name, row, NULL);
    pen_take(pen, 2);
    draw_folder(browser, pen, (Span){row_folder(row), style_of(browser, ROLE_FOLDER), .cut = CUT_MIDDLE});
}

void draw_question(Browser *browser) {
    const Marks *chosen = &browser->chosen;
    Box body = browser->layout.body;
    if (browser->question.explanation) {
        draw_centered(browser, body, body.height / 3, ROLE_PROMPT, browser->question.explanation);
        return;
    }
    size_t height = (size_t)body.height;
    size_t shown = chosen->count <= height ? chosen->count : height - (height > 1);
    size_t first = min_u64((size_t)browser->question.scroll, chosen->count - shown);
    browser->question.scroll = (int)first;
    for (size_t i = 0; i < shown; i++) {
        Pen pen = canvas_pen(&browser->canvas, body, (int)i);
        draw_chosen(browser, &pen, &chosen->rows[first + i]);
    }
    if (shown == chosen->count)
        return;
    Pen pen = canvas_pen(&browser->canvas, body, (int)shown);
    pen_printf(&pen, style_of(browser, ROLE_WARNING), "  and %s more; %s in all",
               format_count(chosen->count - shown).text, format_size(chosen->bytes).text);
}
