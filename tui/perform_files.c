// What is done with files: the marked ones, or else the one under the cursor.
#include "base/quote.h"
#include "query/fields.h"
#include "tui/perform.h"

enum { MAX_OPENED = 50 }; // an opener's window each

// Gives their number. The query that led to them is worth keeping.
static size_t chosen_rows(Browser *browser, const Row **rows) {
    *rows = browser->marks.count ? browser->marks.rows : results_row(&browser->results);
    if (!*rows)
        return 0;
    prompt_history_add(&browser->history, buffer_string(&browser->editor.text));
    return max_u64(browser->marks.count, 1);
}

static void pick(Browser *browser) {
    const Row *rows;
    size_t count = chosen_rows(browser, &rows);
    for (size_t i = 0; i < count; i++)
        buffer_append(&browser->outcome->picked, rows[i].path.data, rows[i].path.size + 1);
    browser->ending = count > 0;
}

// A .docx is a zip, but nobody who presses Enter on one wants its parts.
static bool is_document(const Row *row) {
    Text extension = text_extension(row_name(row));
    const char *kind = row_type(row) == TYPE_DIR ? NULL : query_kind_of(extension.data, extension.size);
    return kind && strcmp(kind, "doc") == 0;
}

void perform_accept(Browser *browser, int unused) {
    const Row *row = results_row(&browser->results);
    if (browser_is_new(browser))
        perform_refresh(browser, unused);
    else if (browser->options->pick)
        pick(browser);
    else if (row && row_is_container(row) && !is_document(row))
        perform_step_in(browser, unused);
    else
        perform_launch(browser, PROGRAM_OPENER);
}

void perform_launch(Browser *browser, int program) {
    const Row *rows;
    size_t count = chosen_rows(browser, &rows);
    if (program == PROGRAM_OPENER && count > MAX_OPENED) {
        browser_say(browser, ROLE_WARNING, "At most %d files are opened at once", MAX_OPENED);
    } else if (count) {
        Error error;
        Status status =
            opening_start(browser->tasks, &browser->copies, (Program)program, rows, count, &browser->opening, &error);
        browser_complain(browser, status, &error);
    }
}

void perform_copy(Browser *browser, int unused) {
    (void)unused;
    const Row *rows;
    size_t count = chosen_rows(browser, &rows);
    if (!count)
        return;
    Buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_append_string(&text, i ? "\n" : "");
        // A newline or an escape in a name would act on the shell that it is pasted into.
        quote_append(&text, rows[i].path);
    }
    Error error;
    Status status = buffer_status(&text, &error);
    if (status == STATUS_OK)
        status = terminal_copy(browser->terminal, buffer_text(&text), &error);
    if (count == 1)
        browser_say(browser, ROLE_ACCENT, "Copied %s", buffer_string(&text));
    else
        browser_say(browser, ROLE_ACCENT, "Copied %zu paths", count);
    browser_complain(browser, status, &error);
    buffer_free(&text);
}

void perform_mark(Browser *browser, int direction) {
    const Row *row = results_row(&browser->results);
    if (!row)
        return;
    Error error;
    browser_complain(browser, marks_toggle(&browser->marks, row, &error), &error);
    if (direction)
        results_move(&browser->results, direction, 0);
}

void perform_unmark_all(Browser *browser, int unused) {
    (void)unused;
    marks_free(&browser->marks);
}
