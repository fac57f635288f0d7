// Compiling and listing are separate tasks, so a half-typed query does not disturb the list before it.
#include "tui/results.h"

#include <stdlib.h>

#include "base/clock.h"

// Marks the start of a wait, unless one is under way.
static void start_waiting(Results *results) {
    if (results_settled(results))
        results->asked_at = clock_ms();
}

Status results_set_text(Results *results, const char *text, Error *error) {
    if (results->text && strcmp(results->text, text) == 0)
        return STATUS_OK;
    char *copy = strdup(text);
    if (!copy)
        return error_no_memory(error);
    start_waiting(results);
    free(results->text);
    results->text = copy;
    results->compile_due = true;
    results->keeps_place = false;
    anchor_free(&results->anchor);
    return STATUS_OK;
}

void results_rescope(Results *results, Anchor anchor) {
    start_waiting(results);
    results->compile_due = results->list_due = true;
    results->keeps_place = false;
    anchor_free(&results->anchor);
    results->anchor = anchor;
}

void results_set_snapshots(Results *results, const StoreView *snapshots) {
    view_close(results->snapshots);
    results->snapshots = view_retain(snapshots);
}

void results_repeat(Results *results, Repeat repeat) {
    results->repeat = repeat > results->repeat ? repeat : results->repeat;
}

static uint64_t row_count(const Results *results) {
    return results->page ? results->page->summary.rows : 0;
}

static void ask_again(Results *results) {
    start_waiting(results);
    results->request = (PageRequest){results->request.number + 1, results->top, results->height, results->stopped,
                                     results->gathering != GATHER_NOT};
    listing_request(results->listing, results->request);
}

Status results_note_move(Results *results, const Row *row, const char *to, Error *error) {
    results->moves_have_expired = false;
    TRY(moves_add(&results->moves, row, to, error));
    if (results->listing)
        ask_again(results);
    return STATUS_OK;
}

void results_expire_moves(Results *results) {
    results->moves_have_expired = true;
}

void results_gather(Results *results, Gathering gathering) {
    if (!results->listing)
        return;
    results->gathering = gathering;
    ask_again(results);
}

void results_end_gathering(Results *results) {
    results->gathering = GATHER_NOT;
    if (results->listing && results_working(results))
        ask_again(results);
    if (results->page) {
        page_free(results->page->gathered);
        results->page->gathered = NULL;
    }
}

static void ask_for_page(Results *results) {
    if (results->listing && (results->request.offset != results->top || results->request.count != results->height))
        ask_again(results);
}

static void bring_cursor_into_sight(Results *results) {
    size_t height = max_u64(results->height, 1);
    if (results->cursor < results->top)
        results->top = results->cursor;
    if (results->cursor - results->top >= height)
        results->top = results->cursor - height + 1;
}

void results_set_height(Results *results, size_t height) {
    results->height = height;
    bring_cursor_into_sight(results);
    ask_for_page(results);
}

static void drop_list(Results *results) {
    task_drop(&results->listing);
    page_free(results->page);
    results->page = NULL;
    results->cursor = results->top = 0;
}

// Only damage ends the browser: anything else may go away with the next key.
static Status fail(Results *results, const Error *error) {
    drop_list(results);
    results->failure = *error;
    return error->status == STATUS_DAMAGED ? STATUS_DAMAGED : STATUS_OK;
}

static Status start_listing(Results *results, Compiling *compiled, Error *error) {
    if (!results->keeps_place)
        results->cursor = results->top = 0;
    results->request = (PageRequest){results->request.number + 1, results->top, results->height};
    results->first_request = results->request.number;
    results->list_due = results->keeps_place = results->stopped = false;
    results->repeat = REPEAT_NOT; // it is of the newest snapshots
    results->gathering = GATHER_NOT;
    if (results->moves_have_expired)
        moves_free(&results->moves);
    ListingOptions options = {
        .scope = &compiled->scope,
        .text = results->problem.status == STATUS_OK ? results->good_text : NULL,
        .has_plain_words = results->report.has_plain_words,
        .searcher = results->searcher,
        .store = results->store,
        .snapshots = results->snapshots,
        .is_tree = compiled->is_tree,
        .plan = compiled->plan,
        .anchor = anchor_take(&results->anchor),
        .request = results->request,
    };
    compiled->plan = NULL;
    return listing_start(results->tasks, &options, &results->listing, error);
}

static Status collect_plan(Results *results, Error *error) {
    if (results->compile_due || !task_ended(results->compiling, error))
        return STATUS_OK;
    Compiling *compiled = task_job(results->compiling);
    buffer_free(&results->report.hints);
    results->report = compiled->report;
    results->problem = compiled->problem;
    compiled->report = (QueryReport){0};
    if (compiled->problem.status == STATUS_OK) {
        free(results->good_text);
        results->good_text = compiled->text;
        compiled->text = NULL;
    }
    Status status = error->status;
    if (status == STATUS_OK && compiled->plan)
        status = start_listing(results, compiled, error);
    task_drop(&results->compiling);
    return status == STATUS_OK ? STATUS_OK : fail(results, error);
}

static Status collect_page(Results *results, Error *error) {
    if (task_ended(results->listing, error))
        return fail(results, error);
    Page *page = results->listing ? listing_take_page(results->listing) : NULL;
    if (!page)
        return STATUS_OK;
    page_free(results->page);
    results->page = page;
    results->failure.status = STATUS_OK;
    if (page->request == results->request.number) {
        results->request.offset = results->top = page->offset;
        results->cursor = page->has_cursor ? page->cursor : results->cursor;
        results->cursor = results_shown_cursor(results);
    }
    if (page->gathered)
        TRY(moves_apply(&results->moves, page->gathered, error));
    return moves_apply(&results->moves, page, error);
}

// Only a settled list has a page that tells its cost.
static void repeat_if_due(Results *results) {
    if (results->repeat == REPEAT_NOT || results->gathering || !results_settled(results))
        return;
    bool costly = results->page && results->page->summary.costly;
    // A list that started again at every change would never be complete while files keep changing.
    if (!costly && results_working(results))
        return;
    bool is_due = !costly || results->repeat == REPEAT_AT_ANY_COST;
    results->repeat = REPEAT_NOT;
    if (!is_due)
        return;
    results_rescope(results, results->cursor ? results_anchor(results) : (Anchor){0});
    results->keeps_place = true;
}

Status results_update(Results *results, Error *error) {
    if (!results->snapshots || view_is_empty(results->snapshots)) {
        drop_list(results);
        task_drop(&results->compiling);
        results->compile_due = results->list_due = true;
        results->repeat = REPEAT_NOT;
        return STATUS_OK;
    }
    TRY(collect_plan(results, error));
    TRY(collect_page(results, error));
    repeat_if_due(results);
    if (!results->compile_due)
        return STATUS_OK;
    results->compile_due = false;
    const char *good_text = results->good_text ? results->good_text : "";
    const char *fallback = results->list_due ? good_text : NULL;
    Status status =
        compiling_start(results->tasks, &results->scope, results->text, fallback, &results->compiling, error);
    return status == STATUS_OK ? STATUS_OK : fail(results, error);
}

bool results_counted(const Results *results) {
    if (results->compile_due || results->compiling)
        return results->snapshots && view_is_empty(results->snapshots);
    return !results->listing || (results->page && results->page->request >= results->first_request);
}

bool results_settled(const Results *results) {
    const Page *page = results->page;
    return results_counted(results) && (!results->listing || (page && page->request == results->request.number));
}

bool results_working(const Results *results) {
    return results->listing && results->page && !results->page->summary.complete && !results->stopped;
}

void results_stop(Results *results) {
    results->stopped = true;
    if (row_count(results))
        ask_again(results);
    else
        task_drop(&results->listing);
}

const Row *results_row(const Results *results) {
    return page_row(results->page, results->cursor);
}

uint64_t results_shown_cursor(const Results *results) {
    const Page *page = results->page;
    return max_u64(page->offset, min_u64(results->cursor, page->offset + max_u64(page_count(page), 1) - 1));
}

Anchor results_anchor(const Results *results) {
    const Row *row = results_row(results);
    const GroupLine *group = page_group(results->page, results->cursor);
    if (group)
        return (Anchor){.path = strdup(group->label), .screen_row = results->cursor - results->top};
    return row ? anchor_of_row(row, results->cursor - results->top) : (Anchor){0};
}

static uint64_t moved(uint64_t from, int64_t by, uint64_t least, uint64_t most) {
    uint64_t to = by < 0 ? from - min_u64(from, (uint64_t)-by) : from + (uint64_t)by;
    return max_u64(least, min_u64(to, most));
}

void results_move(Results *results, int64_t cursor_by, int64_t screen_by) {
    uint64_t rows = row_count(results);
    if (!rows)
        return;
    uint64_t height = min_u64(max_u64(results->height, 1), rows);
    results->top = moved(results->top, screen_by, 0, rows - height);
    results->cursor = cursor_by ? moved(results->cursor, cursor_by, 0, rows - 1)
                                : moved(results->cursor, 0, results->top, results->top + height - 1);
    bring_cursor_into_sight(results);
    // Any request ends the hold of an anchor, which would take the cursor away once the list is complete.
    if (results_working(results) && results->request.number == results->first_request)
        ask_again(results);
    ask_for_page(results);
}

void results_free(Results *results) {
    drop_list(results);
    task_drop(&results->compiling);
    anchor_free(&results->anchor);
    moves_free(&results->moves);
    buffer_free(&results->report.hints);
    view_close(results->snapshots);
    free(results->scope.folder);
    free(results->text);
    free(results->good_text);
    *results = (Results){0};
}
