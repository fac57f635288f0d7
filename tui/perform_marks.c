// Marking rows, and choosing those that an action works on.
#include <stdio.h>

#include "base/format.h"
#include "tui/originals.h"
#include "tui/perform.h"

void perform_mark(Browser *browser, int direction) {
    const Row *row = results_row(&browser->results);
    if (!row)
        return;
    Error error;
    if (marks_hold(&browser->marks, row))
        marks_remove(&browser->marks, row, 1);
    else
        browser_complain(browser, marks_add(&browser->marks, row, &error), &error);
    if (direction)
        results_move(&browser->results, direction, 0);
}

void perform_unmark_all(Browser *browser, int unused) {
    (void)unused;
    marks_free(&browser->marks);
}

void perform_mark_many(Browser *browser, int gathering) {
    Results *results = &browser->results;
    if (gathering == GATHER_COPIES && results->scope.view != &view_duplicates)
        browser_say(browser, ROLE_MUTED, "Copies are marked in the view Duplicates; %s goes to the next view",
                    keymap_hint(&browser->keymap, "next-view").text);
    else if (results_row(results))
        results_gather(results, (Gathering)gathering);
}

static Status mark_all(Marks *marks, const Page *all, Error *error) {
    for (const Row *row = all->list.rows; row < all->list.rows + all->list.count; row++)
        if (!row->gone)
            TRY(marks_add(marks, row, error));
    return STATUS_OK;
}

// Earlier marks go, since with one on an original no file of its group would be left.
static Status mark_copies(Marks *marks, const Page *all, Error *error) {
    const Row *rows = all->list.rows;
    marks_free(marks);
    for (size_t first = 0, end = 1; first < all->list.count; first = end++) {
        while (end < all->list.count && !all->looks[end].starts_group)
            end++;
        size_t original = first + originals_choose(rows + first, end - first);
        for (size_t i = first; i < end; i++)
            if (i != original && !rows[i].gone)
                TRY(marks_add(marks, &rows[i], error));
    }
    return STATUS_OK;
}

void perform_collect_gathered(Browser *browser) {
    Results *results = &browser->results;
    const Page *page = results->page;
    if (!results->gathering || !results_settled(results))
        return;
    Error error;
    if (page && !page->gathered)
        browser_say(browser, ROLE_WARNING, "At most %s rows are marked at once; narrow the query",
                    format_count(LISTING_MAX_GATHERED).text);
    else if (page && !page->summary.complete)
        browser_say(browser, ROLE_WARNING, "Marked the rows that were found so far");
    if (page && page->gathered) {
        Status status =
            (results->gathering == GATHER_ALL ? mark_all : mark_copies)(&browser->marks, page->gathered, &error);
        browser_complain(browser, status, &error);
    }
    results_end_gathering(results);
}

bool perform_choose(Browser *browser) {
    const Row *rows = browser->marks.count ? browser->marks.rows : results_row(&browser->results);
    marks_free(&browser->chosen);
    if (!rows && page_group(browser->results.page, browser->results.cursor))
        browser_say(browser, ROLE_MUTED, "This is a group; %s lists its files",
                    keymap_hint(&browser->keymap, "accept").text);
    if (!rows)
        return false;
    // The query that led to them is worth keeping.
    prompt_history_add(&browser->history, buffer_string(&browser->editor.text));
    Error error;
    Status status = marks_add_all(&browser->chosen, rows, max_u64(browser->marks.count, 1), &error);
    browser_complain(browser, status, &error);
    return status == STATUS_OK;
}

static size_t count_marks_in_sight(const Browser *browser) {
    const Page *page = browser->results.page;
    size_t count = 0;
    for (size_t i = 0; page && i < page->list.count; i++)
        count += marks_hold(&browser->marks, &page->list.rows[i]);
    return count;
}

void perform_with_chosen(Browser *browser, const char *verb, void (*then)(Browser *, int), int argument) {
    if (!perform_choose(browser))
        return;
    if (count_marks_in_sight(browser) >= browser->marks.count)
        then(browser, argument);
    else
        question_ask(browser, ANSWER_Y_OR_ENTER, then, argument, "Not all marks were in sight. %s %s?", verb,
                     perform_name_rows(browser->chosen.rows, browser->chosen.count).text);
}

Quoted perform_name_rows(const Row *rows, size_t count) {
    Quoted name = quoted_text(row_name(rows));
    if (count > 1)
        snprintf(name.text, sizeof name.text, "%s items", format_count(count).text);
    return name;
}
