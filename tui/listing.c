#include "tui/listing.h"

#include <stdlib.h>

#include "base/clock.h"
#include "tui/suggestion.h"

enum {
    FIRST_PAGE_MS = 40, // a list that is complete by then shows no progress
    PROGRESS_MS = 100,
};

const ListView *const list_views[LIST_VIEW_COUNT] = {&view_files, &view_changes, &view_duplicates, &view_usage};

typedef struct {
    const ListView *view;
    Scope scope;
    char *text;
    bool has_plain_words;
    ViewInput input;
    StoreView *snapshots;
    Plan *plan;
    bool is_tree;
    Anchor anchor;
    // The thread's own.
    Task *task;
    void *state;
    Marker *marker;
    WordMode widened;
    Buffer warnings;
    Buffer suggestion;
    int64_t folder_size;
    double started;
    double milliseconds; // that the work took; 0 while it goes on
    uint64_t first_request;
    // Under the task's lock.
    PageRequest request;
    Page *page;
} Listing;

Anchor anchor_of_row(const Row *row, size_t screen_row) {
    Anchor anchor = {.path = row_stored_path(row), .screen_row = screen_row};
    Error ignored;
    if (row_copy(row, &anchor.row, &ignored) != STATUS_OK)
        anchor_free(&anchor);
    return anchor;
}

Anchor anchor_take(Anchor *anchor) {
    Anchor taken = *anchor;
    *anchor = (Anchor){0};
    return taken;
}

void anchor_free(Anchor *anchor) {
    free(anchor->path);
    row_release(&anchor->row);
    *anchor = (Anchor){0};
}

static Status measure_folder(Listing *listing, Error *error) {
    Row row = {0};
    Status status =
        listing->scope.folder ? lookup_row(listing->snapshots, listing->scope.folder, NO_ID, &row, error) : STATUS_OK;
    Column size = listing->scope.toggles & TOGGLE_USAGE ? COLUMN_ALLOCATED : COLUMN_SIZE;
    bool has_total = row_type(&row) == TYPE_DIR && !(row_flags(&row) & ENTRY_MEMBER);
    listing->folder_size = has_total ? row.value[size] : VALUE_UNKNOWN;
    row_release(&row);
    return status;
}

static Status follow_anchor(Listing *listing, Page *page, size_t height, Error *error) {
    Anchor *anchor = &listing->anchor;
    bool needs_row = !listing->view->shows_groups;
    if (needs_row && !anchor->row.path.data)
        TRY(lookup_row(listing->snapshots, anchor->path, NO_ID, &anchor->row, error));
    if ((needs_row && !anchor->row.path.data) || !page->summary.rows)
        return STATUS_OK;
    TRY(listing->view->locate(listing->state, &anchor->row, text_of(anchor->path), &page->cursor, error));
    page->has_cursor = true;
    page->cursor = min_u64(page->cursor, page->summary.rows - 1);
    bool stays_at_top = page->offset == 0 && page->cursor < height;
    uint64_t screen_row = min_u64(anchor->screen_row, height ? height - 1 : 0);
    page->offset = stays_at_top ? 0 : page->cursor - min_u64(page->cursor, screen_row);
    return STATUS_OK;
}

static char *copy_to_page(Page *page, Text text, bool *failed) {
    char *copy = text.size ? arena_copy(&page->memory, text) : NULL;
    *failed |= text.size && !copy;
    return copy;
}

// A page with no rows, or NULL.
static Page *start_page(const Listing *listing, const Summary *summary, PageRequest request) {
    Page *page = calloc(1, sizeof *page);
    if (!page)
        return NULL;
    const Plan *plan = listing->plan;
    *page = (Page){.view = listing->view, .summary = *summary, .request = request.number, .offset = request.offset};
    page->sort = listing->view->sortable ? plan->order.keys[0] : (SortKey){.field = SORT_FIELD_COUNT};
    page->grouping = listing->scope.grouping;
    if (listing->view->shows_groups)
        page->sort = grouping_sort(&page->grouping);
    page->toggles = listing->scope.toggles;
    page->widened = listing->widened;
    page->is_tree = listing->is_tree;
    page->folder_size = listing->folder_size;
    bool failed = false;
    Text warnings = buffer_text(&listing->warnings);
    const char *line_end = memchr(warnings.data, '\n', warnings.size);
    warnings.size = line_end ? (size_t)(line_end - warnings.data) : warnings.size;
    page->warning = copy_to_page(page, warnings, &failed);
    page->suggestion = copy_to_page(page, buffer_text(&listing->suggestion), &failed);
    page->folder = copy_to_page(page, text_of(listing->scope.folder ? listing->scope.folder : ""), &failed);
    if (plan_has_content(plan)) {
        void *copy = arena_allocate(&page->memory, plan->size);
        page->content_plan = copy ? memcpy(copy, plan, plan->size) : NULL;
        failed |= !copy;
    }
    if (!failed)
        return page;
    page_free(page);
    return NULL;
}

static void post(Listing *listing, Page *page, bool is_last) {
    page->milliseconds = listing->milliseconds > 0 ? listing->milliseconds : clock_ms() - listing->started;
    if (is_last)
        listing->milliseconds = page->milliseconds;
    task_lock(listing->task);
    Page *unseen = listing->page;
    listing->page = page;
    task_unlock(listing->task);
    task_notify(listing->task);
    page_free(unseen);
}

static PageRequest newest_request(Listing *listing) {
    task_lock(listing->task);
    PageRequest request = listing->request;
    task_unlock(listing->task);
    return request;
}

static void report(void *context, const Summary *summary) {
    Listing *listing = context;
    if (clock_ms() - listing->started < FIRST_PAGE_MS)
        return;
    Page *page = start_page(listing, summary, newest_request(listing));
    if (page) {
        page->offset = 0;
        post(listing, page, false);
    }
}

static Status fill(Listing *listing, Page *page, size_t count, Error *error) {
    if (!(page->looks = arena_allocate(&page->memory, (count + 1) * sizeof *page->looks)))
        return error_no_memory(error);
    TRY(listing->view->fill(listing->state, page, count, error));
    for (size_t i = 0; i < page->list.count; i++) {
        const Row *row = &page->list.rows[i];
        bool *marks = arena_allocate(&page->memory, row->path.size + 1);
        if (!marks)
            return error_no_memory(error);
        marker_mark(listing->marker, row->path, row->name_start, marks);
        page->looks[i].marks = marks;
    }
    return STATUS_OK;
}

static Status gather(Listing *listing, Page *page, Error *error) {
    size_t count = page->summary.rows;
    if (count > LISTING_MAX_GATHERED)
        return STATUS_OK;
    Page *all = page->gathered = calloc(1, sizeof *all);
    if (!all || !(all->looks = arena_allocate(&all->memory, (count + 1) * sizeof *all->looks)))
        return error_no_memory(error);
    return listing->view->fill(listing->state, all, count, error);
}

static Status answer(Listing *listing, const Summary *summary, PageRequest request, Error *error) {
    Page *page = start_page(listing, summary, request);
    if (!page)
        return error_no_memory(error);
    Status status = STATUS_OK;
    if (listing->anchor.path && summary->complete && request.number == listing->first_request)
        status = follow_anchor(listing, page, request.count, error);
    size_t count = min_u64(request.count, summary->rows);
    page->offset = min_u64(page->offset, summary->rows - count);
    if (status == STATUS_OK && request.gather)
        status = gather(listing, page, error);
    if (status == STATUS_OK)
        status = fill(listing, page, count, error);
    if (status == STATUS_OK)
        post(listing, page, summary->complete || request.stop);
    else
        page_free(page);
    return status;
}

// Works on until the list is complete, and shows it meanwhile. Gives the number of the last request answered.
static Status complete(Listing *listing, uint64_t *answered, Error *error) {
    *answered = listing->first_request;
    uint64_t shown = 0;
    for (double due = listing->started + FIRST_PAGE_MS;;) {
        Summary summary;
        listing->view->summarize(listing->state, &summary);
        PageRequest request = newest_request(listing);
        // The next batch of files may take long, so what would change the screen does not wait for it.
        bool fills_screen = summary.costly && summary.rows > shown && shown < request.offset + request.count;
        if (summary.complete || fills_screen || request.number != *answered || clock_ms() >= due) {
            TRY(answer(listing, &summary, request, error));
            shown = summary.rows;
            *answered = request.number;
            due = clock_ms() + PROGRESS_MS;
        }
        if (summary.complete || request.stop)
            return STATUS_OK;
        if (cancel_requested(listing->input.cancel))
            return error_cancelled(error);
        TRY(listing->view->advance(listing->state, error));
    }
}

// Whether it is known that nothing matches. A list that must read files to find that out is not widened.
static bool is_empty(const Listing *listing) {
    Summary summary;
    listing->view->summarize(listing->state, &summary);
    return summary.may_widen;
}

static Status open_view(Listing *listing, Error *error) {
    listing->warnings.size = 0;
    buffer_append_text(&listing->warnings, listing->snapshots->problems);
    return listing->view->open(listing->state, &listing->input, &listing->warnings, error);
}

// Takes over the plan.
static Status reopen(Listing *listing, Plan *plan, Error *error) {
    listing->view->close(listing->state);
    memset(listing->state, 0, listing->view->state_size);
    free(listing->plan);
    listing->input.plan = listing->plan = plan;
    return open_view(listing, error);
}

// Tries the looser readings in turn, until one matches. One that is past a limit of queries is left out.
static Status widen(Listing *listing, Error *error) {
    for (WordMode words = scope_words(&listing->scope) + 1; words <= WORDS_FUZZY && is_empty(listing); words++) {
        Plan *plan;
        Status status = scope_compile(&listing->scope, listing->text, words, &plan, NULL, error);
        if (status == STATUS_BAD_INPUT)
            continue;
        TRY(status);
        TRY(reopen(listing, plan, error));
        listing->widened = is_empty(listing) ? WORDS_IN_NAME : words;
    }
    return STATUS_OK;
}

static Status serve(Listing *listing, Error *error) {
    TRY(open_view(listing, error));
    if (listing->text && listing->has_plain_words)
        TRY(widen(listing, error));
    if (listing->text && is_empty(listing))
        suggestion_find(&listing->input, listing->text, &listing->suggestion);
    TRY(marker_open(listing->plan, &listing->marker, error));
    TRY(measure_folder(listing, error));
    uint64_t answered;
    TRY(complete(listing, &answered, error));
    for (;;) {
        task_lock(listing->task);
        while (listing->request.number == answered && !cancel_requested(listing->input.cancel))
            task_wait(listing->task);
        task_unlock(listing->task);
        if (cancel_requested(listing->input.cancel))
            return error_cancelled(error);
        TRY(complete(listing, &answered, error));
    }
}

static Status run(Task *task, void *job, Error *error) {
    Listing *listing = job;
    listing->task = task;
    listing->input.cancel = task_cancel_flag(task);
    listing->started = clock_ms();
    listing->state = calloc(1, listing->view->state_size);
    if (!listing->state)
        return error_no_memory(error);
    Status status = serve(listing, error);
    listing->view->close(listing->state);
    free(listing->state);
    return status;
}

static void release(void *job) {
    Listing *listing = job;
    page_free(listing->page);
    if (listing->marker)
        marker_close(listing->marker);
    buffer_free(&listing->warnings);
    anchor_free(&listing->anchor);
    free(listing->scope.folder);
    buffer_free(&listing->suggestion);
    free(listing->text);
    free(listing->plan);
    view_close(listing->snapshots);
    free(listing);
}

Status listing_start(Tasks *tasks, ListingOptions *options, Task **listing, Error *error) {
    static const TaskType type = {run, release};
    Listing *job = calloc(1, sizeof *job);
    if (!job) {
        free(options->plan);
        anchor_free(&options->anchor);
        return error_no_memory(error);
    }
    *job = (Listing){
        .view = options->scope->view,
        .text = options->text ? strdup(options->text) : NULL,
        .has_plain_words = options->has_plain_words,
        .snapshots = view_retain(options->snapshots),
        .plan = options->plan,
        .is_tree = options->is_tree,
        .anchor = anchor_take(&options->anchor),
        .first_request = options->request.number,
        .request = options->request,
    };
    job->input =
        (ViewInput){options->searcher, options->store, job->snapshots, &job->scope, job->plan, NULL, report, job};
    if (scope_copy(options->scope, &job->scope) && (job->text || !options->text))
        return task_start(tasks, &type, job, listing, error);
    release(job);
    return error_no_memory(error);
}

void listing_request(Task *listing, PageRequest request) {
    Listing *job = task_job(listing);
    task_lock(listing);
    job->request = request;
    task_signal(listing);
    task_unlock(listing);
}

Page *listing_take_page(Task *listing) {
    Listing *job = task_job(listing);
    task_lock(listing);
    Page *page = job->page;
    job->page = NULL;
    task_unlock(listing);
    return page;
}
