// The prompt, and the browser as a whole.
#include "tui/perform.h"
#include "tui/refreshing.h"

void perform_edit(Browser *browser, int edit) {
    editor_apply(&browser->editor, (Edit)edit);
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

void perform_refresh(Browser *browser, int unused) {
    (void)unused;
    if (browser->refreshing)
        return;
    Error error;
    Status status = refreshing_start(browser->tasks, browser->options->searcher.store, browser_is_new(browser),
                                     &browser->refreshing, &error);
    browser_complain(browser, status, &error);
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
}

void perform_redraw(Browser *browser, int unused) {
    (void)unused;
    terminal_repaint(browser->terminal);
}

void perform_suspend(Browser *browser, int unused) {
    (void)unused;
    terminal_suspend(browser->terminal);
}

void perform_cancel(Browser *browser, int unused) {
    if (browser->opening)
        task_drop(&browser->opening);
    else if (browser->refreshing && !cancel_requested(task_cancel_flag(browser->refreshing)))
        task_cancel(browser->refreshing);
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
