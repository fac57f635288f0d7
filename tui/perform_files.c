// What is done with files: the marked ones, or else the one under the cursor.
#include "base/format.h"
#include "base/quote.h"
#include "query/fields.h"
#include "tui/clipboard.h"
#include "tui/following.h"
#include "tui/perform.h"

enum { MAX_OPENED = 50 }; // an opener's window each

static void pick_chosen(Browser *browser, int unused) {
    (void)unused;
    for (const Row *row = browser->chosen.rows; row < browser->chosen.rows + browser->chosen.count; row++) {
        row_append_full_path(&browser->outcome->picked, row);
        buffer_append_byte(&browser->outcome->picked, '\0');
    }
    if (browser->options->history)
        opening_record(&browser->chosen);
    browser->ending = true;
}

// A .docx is a zip, but nobody who presses Enter on one wants its parts.
static bool is_document(const Row *row) {
    Text extension = text_extension(row_name(row));
    const char *kind = row_type(row) == TYPE_DIR ? NULL : query_kind_of(extension.data, extension.size);
    return kind && strcmp(kind, "doc") == 0;
}

void perform_accept(Browser *browser, int unused) {
    const Row *row = results_row(&browser->results);
    const Page *page = browser->results.page;
    if (browser_is_new(browser))
        perform_refresh(browser, unused);
    else if (page && page->suggestion)
        editor_set(&browser->editor, text_of(page->suggestion));
    else if (page_group(page, browser->results.cursor))
        perform_narrow(browser, true);
    else if (browser->options->pick)
        perform_with_chosen(browser, "Choose", pick_chosen, unused);
    else if (row && row_is_container(row) && !is_document(row))
        perform_step_in(browser, unused);
    else if (row && following_applies(row))
        perform_follow(browser, true);
    else
        perform_launch(browser, PROGRAM_OPENER);
}

static void launch_chosen(Browser *browser, int program) {
    const Results *results = &browser->results;
    if (program == PROGRAM_OPENER && browser->chosen.count > MAX_OPENED) {
        browser_say(browser, ROLE_WARNING, "At most %d files are opened at once", MAX_OPENED);
        return;
    }
    OpeningOptions options = {(Program)program, results->snapshots, results->page ? results->page->content_plan : NULL,
                              .records = browser->options->history && program != PROGRAM_COMMAND};
    Error error;
    Status status = opening_start(browser->tasks, &browser->copies, &options, &browser->chosen,
                                  &browser->work[WORK_OPENING], &error);
    browser_complain(browser, status, &error);
}

void perform_launch(Browser *browser, int program) {
    static const char *const verbs[] = {[PROGRAM_OPENER] = "Open", [PROGRAM_EDITOR] = "Edit", [PROGRAM_PAGER] = "Show"};
    perform_with_chosen(browser, verbs[program], launch_chosen, program);
}

void perform_command(Browser *browser, int number) {
    const Action *action = &browser->keymap.commands[number];
    browser->launcher.commands[PROGRAM_COMMAND] = action->help;
    Buffer verb = {0};
    buffer_printf(&verb, "Run %s on", quoted(action->name).text);
    perform_with_chosen(browser, buffer_string(&verb), launch_chosen, PROGRAM_COMMAND);
    buffer_free(&verb);
}

// Marks of files that have gone would stand in the way of every later action.
static bool unmark_missing(Browser *browser, const Marks *missing) {
    if (!missing->count || !marks_hold(&browser->marks, missing->rows))
        return false;
    marks_remove(&browser->marks, missing->rows, missing->count);
    browser_say(browser, ROLE_WARNING, "Nothing was done; unmarked %s, which cannot be found any more",
                perform_name_rows(missing->rows, missing->count).text);
    return true;
}

Status perform_collect_opening(Browser *browser, Task **task, Error *ending) {
    const Opening *opening = task_job(*task);
    const Marks *rows = &opening->rows;
    Status status = ending->status;
    if (status == STATUS_OK)
        status = launch_run(&browser->launcher, browser->terminal, opening->program, opening->paths, rows->count,
                            opening->line, ending);
    for (size_t i = 0; i < rows->count && opening->program == PROGRAM_COMMAND; i++)
        if (row_is_here(&rows->rows[i]))
            freshness_note_change(browser, rows->rows[i].path.data);
    if (unmark_missing(browser, &opening->missing))
        return STATUS_OK;
    if (opening->has_copies && opening->program == PROGRAM_EDITOR)
        browser_say(browser, ROLE_WARNING, "That was a temporary copy; the archive is unchanged");
    else if (opening->program == PROGRAM_OPENER || opening->program == PROGRAM_COMMAND)
        browser_say(browser, ROLE_ACCENT, opening->program == PROGRAM_OPENER ? "Opening %s" : "Done with %s",
                    perform_name_rows(rows->rows, rows->count).text);
    return status;
}

static void copy_chosen(Browser *browser, int unused) {
    (void)unused;
    Buffer text = {0};
    for (size_t i = 0; i < browser->chosen.count; i++) {
        buffer_append_string(&text, i ? "\n" : "");
        if (browser->chosen.rows[i].host)
            buffer_printf(&text, "%s:", browser->chosen.rows[i].host);
        // A newline or an escape in a name would act on the shell that it is pasted into.
        quote_append(&text, browser->chosen.rows[i].path);
    }
    Error error;
    if (buffer_status(&text, &error) != STATUS_OK ||
        terminal_copy(browser->terminal, buffer_text(&text), &error) != STATUS_OK ||
        clipboard_start(browser->tasks, buffer_text(&text), &browser->work[WORK_COPYING], &error) != STATUS_OK)
        browser_complain(browser, error.status, &error);
    buffer_free(&text);
}

void perform_copy(Browser *browser, int unused) {
    perform_with_chosen(browser, "Copy the path of", copy_chosen, unused);
}

// A terminal does not say whether it has obeyed OSC 52.
Status perform_collect_copying(Browser *browser, Task **task, Error *ending) {
    const char *text = clipboard_text(*task);
    size_t count = 1;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        count++;
    if (ending->status != STATUS_OK)
        browser_say(browser, ROLE_WARNING, "Asked the terminal to copy, which not all do; %s",
                    ending->status == STATUS_NOT_FOUND ? "found no wl-copy or xclip" : ending->message);
    else if (count == 1)
        browser_say(browser, ROLE_ACCENT, "Copied %s", text);
    else
        browser_say(browser, ROLE_ACCENT, "Copied %s paths", format_count(count).text);
    return STATUS_OK;
}
