// Groups of matches with the same contents, most wasted bytes first. A bracket joins the rows of a group.
#include <stdio.h>
#include <stdlib.h>

#include "base/format.h"
#include "compare/dupes.h"
#include "search/remote/peers.h"
#include "tui/list_view.h"

typedef struct {
    const ViewInput *input;
    Dupes dupes;
    uint64_t *first_rows; // of each group, then the number of rows; NULL until the groups are known
} Duplicates;

static Status open_duplicates(void *state, const ViewInput *input, Buffer *warnings, Error *error) {
    Duplicates *duplicates = state;
    duplicates->input = input;
    TRY(peers_refuse(input->snapshots, "the Duplicates view", error));
    return search_append_warnings(warnings, input->snapshots, input->plan, NULL, error);
}

static void summarize(const void *state, Summary *summary) {
    const Duplicates *duplicates = state;
    const Dupes *dupes = &duplicates->dupes;
    *summary = (Summary){.costly = true, .done = -1, .headline = "Duplicates", .progress = "Comparing files"};
    if (!duplicates->first_rows)
        return;
    summary->rows = duplicates->first_rows[dupes->count];
    summary->complete = true;
    snprintf(summary->headline, sizeof summary->headline, "%s group%s, %.8s wasted%s%s%s",
             format_count(dupes->count).text, dupes->count == 1 ? "" : "s", format_size((int64_t)dupes->wasted).text,
             dupes->unreadable ? ", " : "", dupes->unreadable ? format_count(dupes->unreadable).text : "",
             dupes->unreadable ? " unreadable" : "");
}

static void report(void *context, const DupesProgress *progress) {
    const ViewInput *input = context;
    Summary summary = {.costly = true, .headline = "Duplicates"};
    summary.done = progress->files_total ? (double)progress->files_done / (double)progress->files_total : -1;
    snprintf(summary.progress, sizeof summary.progress, "Comparing files: %s of %s, %.8s read",
             format_count(progress->files_done).text, format_count(progress->files_total).text,
             format_size((int64_t)progress->bytes_read).text);
    input->report(input->context, &summary);
}

static Status advance(void *state, Error *error) {
    Duplicates *duplicates = state;
    const ViewInput *input = duplicates->input;
    Dupes *dupes = &duplicates->dupes;
    DupesOptions options = {.cancel = input->cancel, .progress = report, .context = (void *)input};
    TRY(dupes_find(input->searcher, input->snapshots, input->plan, &options, dupes, error));
    duplicates->first_rows = calloc(dupes->count + 1, sizeof *duplicates->first_rows);
    if (!duplicates->first_rows)
        return error_no_memory(error);
    for (size_t i = 0; i < dupes->count; i++)
        duplicates->first_rows[i + 1] = duplicates->first_rows[i] + dupes->groups[i].count;
    return STATUS_OK;
}

static size_t group_of_row(const Duplicates *duplicates, uint64_t position) {
    size_t low = 0;
    for (size_t high = duplicates->dupes.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(duplicates->first_rows[middle] <= position ? &low : &high) = middle;
    }
    return low;
}

static Status fill(void *state, Page *page, size_t count, Error *error) {
    Duplicates *duplicates = state;
    for (size_t i = 0; i < count; i++) {
        size_t index = group_of_row(duplicates, page->offset + i);
        const DupeGroup *group = &duplicates->dupes.groups[index];
        uint64_t member = page->offset + i - duplicates->first_rows[index];
        TRY(rows_append(&page->list, &group->hits[member], 1, error));
        page->list.rows[i].value[COLUMN_SIZE] = (int64_t)group->size;
        page->looks[i] = (RowLook){.badge = member + 1 == group->count ? "└" : "│", .extra = VALUE_UNKNOWN};
        if (member == 0)
            page->looks[i] = (RowLook){.badge = "┌", .extra = (int64_t)group->wasted, .starts_group = true};
    }
    return view_status(duplicates->input->snapshots, error);
}

static Status locate(void *state, const Row *row, Text path, uint64_t *position, Error *error) {
    Duplicates *duplicates = state;
    Hit hit;
    TRY(lookup_hit(duplicates->input->snapshots, path.data, row->root, &hit, error));
    *position = 0;
    for (size_t index = 0; index < duplicates->dupes.count; index++) {
        const DupeGroup *group = &duplicates->dupes.groups[index];
        for (size_t member = 0; member < group->count; member++)
            if (group->hits[member].snapshot == hit.snapshot && group->hits[member].entry == hit.entry)
                *position = duplicates->first_rows[index] + member;
    }
    return STATUS_OK;
}

static void close_duplicates(void *state) {
    Duplicates *duplicates = state;
    dupes_free(&duplicates->dupes);
    free(duplicates->first_rows);
}

const ListView view_duplicates = {
    .title = "Duplicates",
    .nothing = "No duplicates",
    .extra_title = "Wasted",
    .state_size = sizeof(Duplicates),
    .open = open_duplicates,
    .summarize = summarize,
    .advance = advance,
    .fill = fill,
    .locate = locate,
    .close = close_duplicates,
};
