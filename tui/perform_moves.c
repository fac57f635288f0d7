// The actions that change files: the trash, the way back from it, and renaming.
#include "base/format.h"
#include "base/quote.h"
#include "tui/moving.h"
#include "tui/perform.h"

static void trash_chosen(Browser *browser, int unused) {
    (void)unused;
    Error error;
    browser_complain(browser, moving_start_trash(browser->tasks, &browser->chosen, &browser->work[WORK_MOVING], &error),
                     &error);
}

// Asks no question about a single row that could not be moved anyway.
static bool choose_movable(Browser *browser) {
    if (!perform_choose(browser))
        return false;
    Error error;
    Status status = browser->chosen.count == 1 ? moving_check_place(browser->chosen.rows, &error) : STATUS_OK;
    browser_complain(browser, status, &error);
    return status == STATUS_OK;
}

void perform_trash(Browser *browser, int unused) {
    if (choose_movable(browser))
        question_ask(browser, ANSWER_Y, trash_chosen, unused, "Move %s to the trash?",
                     perform_name_rows(browser->chosen.rows, browser->chosen.count).text);
}

void perform_undo_trash(Browser *browser, int unused) {
    (void)unused;
    if (!browser->trashed_count) {
        browser_say(browser, ROLE_MUTED, "Nothing that this browser has trashed is left to bring back");
        return;
    }
    Error error;
    const Task *last = browser->trashed[browser->trashed_count - 1];
    browser_complain(browser, moving_start_restore(browser->tasks, last, &browser->work[WORK_MOVING], &error), &error);
}

static void rename_chosen(Browser *browser, int unused) {
    (void)unused;
    Error error;
    Status status = moving_start_rename(browser->tasks, &browser->chosen, buffer_string(&browser->question.line.text),
                                        &browser->work[WORK_MOVING], &error);
    browser_complain(browser, status, &error);
}

void perform_rename(Browser *browser, int unused) {
    if (!choose_movable(browser))
        return;
    const Row *first = browser->chosen.rows;
    bool is_one = browser->chosen.count == 1;
    question_ask(browser, ANSWER_LINE, rename_chosen, unused, is_one ? "Rename or move to:" : "Move to the folder:");
    editor_set(&browser->question.line, is_one ? row_name(first) : (Text){first->path.data, first->name_start});
}

static Status note_moves(Browser *browser, const Moving *job, Error *error) {
    for (size_t i = 0; i < job->rows.count; i++) {
        const Row *row = &job->rows.rows[i];
        const char *const destinations[] = {[MOVING_RESTORE] = row->path.data, [MOVING_RENAME] = job->places[i]};
        const char *to = destinations[job->kind];
        if (job->done[i])
            TRY(results_note_move(&browser->results, row, to, error));
        if (job->done[i] && to)
            freshness_note_change(browser, to);
        // A file that was refused for having changed can be moved once the index knows it.
        if (row_is_here(row))
            freshness_note_change(browser, row->path.data);
    }
    return STATUS_OK;
}

static void tell_outcome(Browser *browser, const Moving *job) {
    static const char *const verbs[] = {
        [MOVING_TRASH] = "Trashed", [MOVING_RESTORE] = "Restored", [MOVING_RENAME] = "Moved"};
    size_t first = 0;
    while (first < job->rows.count && !job->done[first])
        first++;
    Buffer *message = &browser->message;
    message->size = 0;
    browser->message_role = job->failures ? ROLE_ERROR : ROLE_ACCENT;
    if (job->done_count)
        buffer_printf(message, "%s %s", verbs[job->kind],
                      perform_name_rows(&job->rows.rows[first], job->done_count).text);
    KeyName undo = keymap_hint(&browser->keymap, "undo-trash");
    if (job->failures > 1)
        buffer_printf(message, "%s%s not moved: %s", job->done_count ? "; " : "", format_count(job->failures).text,
                      job->failure.message);
    else if (job->failures)
        buffer_printf(message, "%s%s", job->done_count ? "; not moved: " : "Not moved: ", job->failure.message);
    else if (job->done_count && job->kind == MOVING_TRASH && undo.text[0])
        buffer_printf(message, "; %s undoes that", undo.text);
    else if (job->done_count == 1 && job->kind == MOVING_RENAME)
        buffer_printf(message, " to %s", quoted(job->target).text);
}

// What could not be restored stays on top, to be tried again once its obstacle has gone.
static void keep_for_undoing(Browser *browser, Task **task) {
    const Moving *job = task_job(*task);
    if (job->kind == MOVING_RESTORE) {
        Moving *trashing = task_job(browser->trashed[browser->trashed_count - 1]);
        if (!moving_forget_restored(trashing, job))
            task_drop(&browser->trashed[--browser->trashed_count]);
    } else if (job->kind == MOVING_TRASH && job->done_count &&
               ARRAY_RESERVE(browser->trashed, browser->trashed_capacity, browser->trashed_count + 1)) {
        browser->trashed[browser->trashed_count++] = *task;
        *task = NULL;
    }
}

Status perform_collect_moving(Browser *browser, Task **task, Error *ending) {
    const Moving *job = task_job(*task);
    tell_outcome(browser, job);
    if (ending->status != STATUS_CANCELLED)
        browser_complain(browser, ending->status, ending);
    marks_remove(&browser->marks, job->rows.rows, job->done_count ? job->rows.count : 0);
    Status status = note_moves(browser, job, ending);
    keep_for_undoing(browser, task);
    return status;
}
