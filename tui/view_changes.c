// What changed among the matches since the previous snapshot, in path order.
#include <stdio.h>
#include <stdlib.h>

#include "base/format.h"
#include "compare/diff.h"
#include "search/remote/peers.h"
#include "tui/list_view.h"

enum { BATCH = 8192 };

typedef struct {
    Diff *diff;
    Change *items;
    size_t count;
    size_t capacity;
    int64_t growth;
    bool complete;
} Changes;

static Status open_changes(void *state, const ViewInput *input, Buffer *warnings, Error *error) {
    Changes *changes = state;
    DiffOptions options = {.plan = input->plan, .pool = searcher_pool(input->searcher), .cancel = input->cancel};
    TRY(peers_refuse(input->snapshots, "the Changes view", error));
    return diff_open(input->store, input->snapshots, &options, warnings, &changes->diff, error);
}

static void summarize(const void *state, Summary *summary) {
    const Changes *changes = state;
    *summary = (Summary){.rows = changes->count, .complete = changes->complete, .done = -1, .progress = "Comparing"};
    int64_t growth = changes->growth;
    snprintf(summary->headline, sizeof summary->headline, "%s change%s since %.20s, %c%.8s",
             format_count(changes->count).text, changes->count == 1 ? "" : "s",
             format_time(diff_since(changes->diff)).text, growth < 0 ? '-' : '+',
             format_size(growth < 0 ? -growth : growth).text);
}

static Status advance(void *state, Error *error) {
    Changes *changes = state;
    if (!ARRAY_RESERVE(changes->items, changes->capacity, changes->count + BATCH))
        return error_no_memory(error);
    size_t count;
    TRY(diff_next(changes->diff, BATCH, changes->items + changes->count, &count, error));
    for (size_t i = 0; i < count; i++) {
        int64_t delta = changes->items[changes->count++].size_delta;
        if (__builtin_add_overflow(changes->growth, delta, &changes->growth) || changes->growth == INT64_MIN)
            changes->growth = delta < 0 ? -INT64_MAX : INT64_MAX;
    }
    changes->complete = count < BATCH;
    return STATUS_OK;
}

static Status fill(void *state, Page *page, size_t count, Error *error) {
    Changes *changes = state;
    for (size_t i = 0; i < count; i++) {
        const Change *change = &changes->items[page->offset + i];
        TRY(rows_append(&page->list, &change->hit, 1, error));
        Row *row = &page->list.rows[i];
        row->gone = change->kind == CHANGE_REMOVED;
        page->looks[i].badge = change->kind == CHANGE_ADDED ? "+" : "M";
        if (row->gone)
            page->looks[i].badge = "-";
        page->looks[i].extra = row_type(row) == TYPE_DIR ? VALUE_UNKNOWN : change->size_delta;
    }
    return diff_status(changes->diff, error);
}

static Status locate(void *state, const Row *row, Text path, uint64_t *position, Error *error) {
    Changes *changes = state;
    (void)row;
    PathBuilder paths = {.style = PATH_STORED};
    Buffer scratch[2] = {0};
    size_t low = 0;
    for (size_t high = changes->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const Hit *other = &changes->items[middle].hit;
        if (path_compare(path_build(&paths, other->snapshot, other->entry), path, scratch) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *position = low;
    Status status = scratch[0].failed || scratch[1].failed ? error_no_memory(error) : path_status(&paths, error);
    buffer_free(&scratch[0]);
    buffer_free(&scratch[1]);
    path_free(&paths);
    return status;
}

static void close_changes(void *state) {
    Changes *changes = state;
    diff_close(changes->diff);
    free(changes->items);
}

const ListView view_changes = {
    .title = "Changes",
    .nothing = "No changes",
    .extra_title = "Growth",
    .extra_is_signed = true,
    .state_size = sizeof(Changes),
    .open = open_changes,
    .summarize = summarize,
    .advance = advance,
    .fill = fill,
    .locate = locate,
    .close = close_changes,
};
