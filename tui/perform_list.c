// Moving within the list, and to other lists.
#include <stdlib.h>

#include "base/file.h"
#include "tui/following.h"
#include "tui/input.h"
#include "tui/perform.h"

void perform_move(Browser *browser, int distance) {
    int size = abs(distance);
    int64_t page = browser->layout.list.height > 1 ? browser->layout.list.height : 1;
    const int64_t distances[] = {[MOVE_ROW] = 1, [MOVE_PAGE] = page, [MOVE_ALL] = INT64_MAX / 2};
    int64_t rows = distance < 0 ? -distances[size] : distances[size];
    results_move(&browser->results, rows, size == MOVE_PAGE ? rows : 0);
}

void perform_scroll_preview(Browser *browser, int direction) {
    enum { STEP = 3 };
    Previewer *previewer = &browser->previewer;
    size_t height = preview_height(&previewer->preview);
    size_t most = height - min_u64(height, (size_t)browser->layout.preview.height);
    previewer->scroll =
        direction < 0 ? previewer->scroll - min_u64(previewer->scroll, STEP) : min_u64(previewer->scroll + STEP, most);
}

void place_free(Place *place) {
    free(place->text);
    free(place->scope.folder);
    anchor_free(&place->anchor);
}

void perform_go_to(Browser *browser, const Scope *scope, const char *text, Anchor anchor) {
    Results *results = &browser->results;
    Scope next = {0};
    char *earlier = strdup(buffer_string(&browser->editor.text));
    if (!text || !earlier || !scope_copy(scope, &next) ||
        !ARRAY_RESERVE(browser->trail, browser->trail_capacity, browser->trail_count + 1)) {
        free(next.folder);
        free(earlier);
        anchor_free(&anchor);
        browser_say(browser, ROLE_ERROR, "out of memory");
        return;
    }
    prompt_history_add(&browser->history, earlier);
    browser->trail[browser->trail_count++] = (Place){earlier, results->scope, results_anchor(results)};
    results->scope = next;
    editor_set(&browser->editor, text_of(text));
    browser_follow_prompt(browser);
    results_rescope(results, anchor);
}

// Lists `folder` with an empty prompt. Takes over `folder`, which may be NULL without memory, and `anchor`.
static void go_to(Browser *browser, char *folder, Anchor anchor) {
    Scope scope = browser->results.scope;
    scope.folder = folder;
    scope.view = &view_files;
    perform_go_to(browser, &scope, folder ? "" : NULL, anchor);
    free(folder);
}

void perform_step_in(Browser *browser, int unused) {
    (void)unused;
    const Row *row = results_row(&browser->results);
    if (page_group(browser->results.page, browser->results.cursor))
        perform_narrow(browser, false);
    else if (row && row_is_container(row))
        go_to(browser, row_stored_path(row), (Anchor){0});
    else if (row && following_applies(row))
        perform_follow(browser, false);
}

void perform_follow(Browser *browser, bool opens) {
    const Results *results = &browser->results;
    Error error;
    Status status = following_start(browser->tasks, results->snapshots, results_row(results), opens,
                                    &browser->work[WORK_FOLLOWING], &error);
    browser_complain(browser, status, &error);
    input_hold(browser);
}

Status perform_collect_following(Browser *browser, Task **task, Error *ending) {
    TRY(ending->status);
    const Following *job = task_job(*task);
    const LinkTarget *target = &job->target;
    const Row *row = results_row(&browser->results);
    if (target->row.path.data && row_is_container(&target->row) && (target->is_folder || !job->opens))
        go_to(browser, strdup(target->path), (Anchor){0});
    else if (job->opens && row && text_equal(row->path, job->link.path))
        perform_launch(browser, PROGRAM_OPENER);
    else if (target->is_folder)
        browser_say(browser, ROLE_WARNING, "Not indexed; to add it, run: warpfind index %s", quoted(target->path).text);
    else if (!target->path)
        browser_say(browser, ROLE_WARNING, "%s leads nowhere", quoted_text(row_name(&job->link)).text);
    return STATUS_OK;
}

void perform_back(Browser *browser, int unused) {
    (void)unused;
    if (!browser->trail_count)
        return;
    Place *place = &browser->trail[--browser->trail_count];
    free(browser->results.scope.folder);
    place->scope.toggles = browser->results.scope.toggles;
    browser->results.scope = place->scope;
    editor_set(&browser->editor, text_of(place->text));
    browser_follow_prompt(browser);
    results_rescope(&browser->results, place->anchor);
    free(place->text);
}

static bool is_indexed(const StoreView *snapshots, const char *folder) {
    for (size_t i = 0; i < snapshots->count; i++) {
        const char *root = snapshots->roots[i].snapshot->root;
        if (!root || file_is_within(folder, root))
            return true;
    }
    return snapshots->peers != NULL;
}

// From a folder's own list it goes up a level. From any other, it goes to the folder of the row.
void perform_parent(Browser *browser, int unused) {
    (void)unused;
    const Results *results = &browser->results;
    Anchor anchor = {0};
    if (results->scope.view->shows_groups) {
        perform_back(browser, unused);
        return;
    }
    if (results->page && results->page->is_tree)
        anchor.path = strdup(results->page->folder);
    else
        anchor = results_anchor(results);
    if (!anchor.path)
        return;
    anchor.screen_row = (size_t)browser->layout.list.height / 2;
    const char *slash = strrchr(anchor.path, '/');
    char *folder = slash && slash[1] ? strndup(anchor.path, max_u64((size_t)(slash - anchor.path), 1)) : NULL;
    if (folder && is_indexed(results->snapshots, folder)) {
        go_to(browser, folder, anchor);
        return;
    }
    browser_say(browser, ROLE_MUTED, "Nothing above this is indexed");
    anchor_free(&anchor);
    free(folder);
}

static SortField next_column(const Page *page) {
    switch (page->sort.field) {
    case SORT_NAME:
        return page->is_tree ? SORT_SIZE : SORT_PATH;
    case SORT_PATH:
        return SORT_SIZE;
    case SORT_SIZE:
    case SORT_ALLOCATED:
        return SORT_MODIFIED;
    case SORT_MODIFIED:
        return page->is_tree ? SORT_NAME : SORT_BEST;
    default:
        return SORT_NAME;
    }
}

void perform_sort(Browser *browser, int field) {
    Results *results = &browser->results;
    if (results->scope.view->shows_groups) {
        perform_sort_groups(browser, field);
        return;
    }
    if (!results->scope.view->sortable) {
        browser_say(browser, ROLE_MUTED, "%s have an order of their own", results->scope.view->title);
        return;
    }
    if (!results->page || !results->page->view->sortable)
        return;
    SortKey present = results->page->sort;
    SortOrder order = {0};
    if (field != SORT_AS_USUAL) {
        if (field < 0)
            field = field == SORT_TO_NEXT ? (int)next_column(results->page) : present.field;
        if (field == SORT_SIZE)
            field = SORT_COLUMNS + (int)page_size_column(results->page);
        bool most_first = field_is_column((SortField)field);
        order.keys[order.count++] =
            (SortKey){(uint8_t)field, field == present.field ? !present.descending : most_first};
        if (field != SORT_PATH)
            order.keys[order.count++] = (SortKey){SORT_PATH, false};
    }
    results->scope.order = order;
    results_rescope(results, (Anchor){0});
}

void perform_toggle(Browser *browser, int toggle) {
    Scope *scope = &browser->results.scope;
    scope->toggles ^= (unsigned)toggle;
    bool is_on = scope->toggles & (unsigned)toggle;
    if (toggle == TOGGLE_USAGE)
        scope->order = is_on ? scope_largest_first(scope) : browser->options->order;
    results_rescope(&browser->results, (Anchor){0});
}

void perform_show_view(Browser *browser, int index) {
    if (browser->results.scope.view == list_views[index])
        return;
    browser->results.scope.view = list_views[index];
    results_rescope(&browser->results, (Anchor){0});
}

void perform_next_view(Browser *browser, int direction) {
    int index = 0;
    while (list_views[index] != browser->results.scope.view)
        index++;
    perform_show_view(browser, (index + LIST_VIEW_COUNT + direction) % LIST_VIEW_COUNT);
}
