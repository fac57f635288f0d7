// The prompt, and the browser as a whole.
#include "tui/completing.h"
#include "tui/draw.h"
#include "tui/input.h"
#include "tui/perform.h"

void perform_edit(Browser *browser, int edit) {
    editor_apply(browser_line(browser), (Edit)edit);
}

void perform_left(Browser *browser, int unused) {
    if (browser->editor.text.size)
        perform_edit(browser, EDIT_BACKWARD);
    else
        perform_back(browser, unused);
}

void perform_right(Browser *browser, int unused) {
    if (browser->editor.cursor < browser->editor.text.size)
        perform_edit(browser, EDIT_FORWARD);
    else
        perform_step_in(browser, unused);
}

void perform_history(Browser *browser, int direction) {
    const char *query = prompt_history_step(&browser->history, buffer_string(&browser->editor.text), direction < 0);
    if (query)
        editor_set(&browser->editor, text_of(query));
}

void perform_complete(Browser *browser, int unused) {
    (void)unused;
    const Editor *line = browser_line(browser);
    Text typed = {buffer_text(&line->text).data, line->cursor};
    const Row *row = browser->chosen.rows;
    Text folder = browser->question.then ? (Text){row->path.data, row->name_start} : text_of("");
    Error error;
    Status status = completing_start(browser->tasks, browser->options->config, folder, typed,
                                     &browser->work[WORK_COMPLETING], &error);
    browser_complain(browser, status, &error);
    input_hold(browser);
}

Status perform_collect_completing(Browser *browser, Task **task, Error *ending) {
    TRY(ending->status);
    Completing *job = task_job(*task);
    if (!job->count) {
        browser_say(browser, ROLE_MUTED, "Nothing completes this");
        return STATUS_OK;
    }
    Editor *line = browser_line(browser);
    size_t cursor = job->completed.size;
    buffer_append_string(&job->completed, buffer_string(&line->text) + line->cursor);
    TRY(buffer_status(&job->completed, ending));
    if (job->completed.size > QUERY_MAX_SIZE)
        return error_set(ending, STATUS_BAD_INPUT, "A query holds at most %d bytes", QUERY_MAX_SIZE);
    editor_set(line, buffer_text(&job->completed));
    editor_place(line, cursor);
    if (job->count > 1)
        browser_say(browser, ROLE_ACCENT, "%s", buffer_string(&job->choices));
    browser_follow_prompt(browser);
    return STATUS_OK;
}

void perform_refresh(Browser *browser, int unused) {
    (void)unused;
    if (browser->options->peers)
        results_repeat(&browser->results, REPEAT_AT_ANY_COST);
    else
        freshness_ask(browser, browser_is_new(browser) ? REFRESH_FIRST : REFRESH_ASKED);
}

static void set_up(Browser *browser, int unused) {
    (void)unused;
    freshness_ask(browser, REFRESH_SETUP);
}

void perform_setup(Browser *browser, int unused) {
    marks_free(&browser->chosen);
    question_ask(browser, ANSWER_Y, set_up, unused, "Set warpfind up?");
    browser->question.explanation =
        "This does what `warpfind setup` does. It indexes your home folder with the text of "
        "your documents. A systemd user service then keeps the index current, or cron "
        "where there is no systemd. `warpfind setup --undo` removes either, and "
        "`warpfind setup --dry-run` tells how to give your shell keys for the browser.";
}

void perform_toggle_preview(Browser *browser, int unused) {
    (void)unused;
    browser->preview_choice = browser->layout.preview.height ? PREVIEW_HIDDEN : PREVIEW_SHOWN;
    browser_arrange(browser);
}

void perform_help(Browser *browser, int unused) {
    (void)unused;
    browser->help_shown = !browser->help_shown;
    browser->help_scroll = 0;
    draw_measure_help(browser);
}

void perform_redraw(Browser *browser, int unused) {
    (void)unused;
    terminal_repaint(browser->terminal);
}

void perform_suspend(Browser *browser, int unused) {
    (void)unused;
    terminal_suspend(browser->terminal);
}

static bool is_running(const Task *task) {
    return task && !cancel_requested(task_cancel_flag(task));
}

void perform_cancel(Browser *browser, int unused) {
    Task **work = browser->work;
    if (work[WORK_OPENING] || work[WORK_FOLLOWING])
        task_drop(&work[work[WORK_OPENING] ? WORK_OPENING : WORK_FOLLOWING]);
    else if (is_running(work[WORK_MOVING]))
        task_cancel(work[WORK_MOVING]);
    else if (is_running(work[WORK_REFRESHING]) && refreshing_reason(work[WORK_REFRESHING]) != REFRESH_CHANGED)
        task_cancel(work[WORK_REFRESHING]);
    else if (results_working(&browser->results))
        results_stop(&browser->results);
    else
        perform_quit(browser, unused);
}

void perform_quit(Browser *browser, int unused) {
    (void)unused;
    prompt_history_add(&browser->history, buffer_string(&browser->editor.text));
    browser->ending = true;
}
