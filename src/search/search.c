#include "search/search.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/quote.h"
#include "query/query.h"
#include "search/state.h"

// Batches of candidates start small, so that the first results come at once and a small limit wastes little. They grow
// while they are quick, so that the cores seldom wait for each other, and shrink when a caller would wait too long.
enum { FIRST_BATCH = 64, LARGEST_BATCH = 1 << 15, QUICK_BATCH_MS = 60, SLOW_BATCH_MS = 200 };

// Damage can show as any kind of failure, and is then the one to report.
static Status conclude(const Search *search, Status status, Error *error) {
    if (status != STATUS_OK && status != STATUS_CANCELLED)
        TRY(search_status(search, error));
    return status;
}

static Status start(Search *search, Searcher *searcher, const Plan *plan, const SearchOptions *options, Error *error) {
    TRY(sources_make(search->view, &search->sources, error));
    if (plan_has_content(plan))
        TRY(plan_without_content(plan, &search->narrowing, error));
    if (search->narrowing || options->existing)
        TRY(file_filter_open(plan, options->existing, searcher_pool(searcher), options->cancel, &search->filter,
                             error));
    return merge_open(&search->merge, searcher, &search->sources, search->narrowing ? search->narrowing : plan,
                      options->cancel, error);
}

Status search_start(Searcher *searcher, const StoreView *view, const Plan *plan, const SearchOptions *options,
                    Search **result, Error *error) {
    Search *search = calloc(1, sizeof *search);
    if (!search)
        return error_no_memory(error);
    search->view = view;
    search->batch = FIRST_BATCH;
    Status status =
        conclude(search, start(search, searcher, plan, options ? options : &(SearchOptions){0}, error), error);
    if (status == STATUS_OK)
        *result = search;
    else
        search_close(search);
    return status;
}

void search_close(Search *search) {
    if (!search)
        return;
    merge_close(&search->merge);
    file_filter_close(search->filter);
    sources_free(&search->sources);
    free(search->narrowing);
    free(search->found);
    free(search);
}

static bool is_complete(const Search *search) {
    return !search->filter || search->examined == search->merge.total;
}

Status search_advance(Search *search, Error *error) {
    if (is_complete(search))
        return STATUS_OK;
    double begun = clock_ms();
    size_t count = min_u64(search->batch, search->merge.total - search->examined);
    bool keep[LARGEST_BATCH];
    if (!ARRAY_RESERVE(search->found, search->found_capacity, search->found_count + count))
        return error_no_memory(error);
    Hit *batch = search->found + search->found_count;
    TRY(conclude(search, merge_read(&search->merge, search->examined, count, batch, error), error));
    TRY(conclude(search, file_filter_run(search->filter, batch, count, keep, error), error));
    for (size_t i = 0; i < count; i++)
        if (keep[i])
            search->found[search->found_count++] = batch[i];
    search->examined += count;
    double took = clock_ms() - begun;
    if (took < QUICK_BATCH_MS)
        search->batch = min_u64(search->batch * 3 / 2, LARGEST_BATCH);
    else if (took > SLOW_BATCH_MS)
        search->batch = max_u64(search->batch / 2, FIRST_BATCH);
    return STATUS_OK;
}

Status search_page(Search *search, uint64_t offset, size_t limit, Hit *hits, size_t *count, Error *error) {
    *count = 0;
    while (limit && !is_complete(search) && (search->found_count < offset || search->found_count - offset < limit))
        TRY(search_advance(search, error));
    uint64_t total = search->filter ? search->found_count : search->merge.total;
    size_t size = offset < total ? min_u64(limit, total - offset) : 0;
    if (!search->filter)
        TRY(conclude(search, merge_read(&search->merge, offset, size, hits, error), error));
    else if (size)
        memcpy(hits, search->found + offset, size * sizeof *hits);
    *count = size;
    return STATUS_OK;
}

Status search_count(Search *search, uint64_t *count, Error *error) {
    while (!is_complete(search))
        TRY(search_advance(search, error));
    *count = search_progress(search).matches;
    return search_status(search, error);
}

Status search_position(Search *search, const Hit *hit, uint64_t *position, Error *error) {
    if (!search->filter)
        return conclude(search, merge_position(&search->merge, hit, position, error), error);
    size_t low = 0;
    for (size_t high = search->found_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (collator_compare(&search->merge.collator, &search->found[middle], hit) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *position = low;
    return collator_status(&search->merge.collator, error);
}

Status search_status(const Search *search, Error *error) {
    for (const StoreRoot *root = search->view->roots; root < search->view->roots + search->view->count; root++) {
        TRY(snapshot_status(root->snapshot, error));
        if (root->overlay)
            TRY(snapshot_status(root->overlay, error));
    }
    return STATUS_OK;
}

SearchProgress search_progress(const Search *search) {
    const Merge *merge = &search->merge;
    SearchProgress progress = {
        .filtered = search->filter != NULL,
        .complete = is_complete(search),
        .matches = search->filter ? search->found_count : merge->total,
        .candidates = merge->total,
        .examined = search->filter ? search->examined : merge->total,
        .unreadable = search->filter ? file_filter_unreadable(search->filter) : 0,
    };
    for (const MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++) {
        progress.entries += input->source->visible;
        progress.on_gpu |= input->route.hits->on_gpu;
        progress.on_server |= input->route.stage == ROUTE_SERVER;
    }
    return progress;
}

static Status view_holds(const StoreView *view, Text folder, bool *held, Error *error) {
    *held = false;
    for (size_t i = 0; i < view->count * 2 && !*held; i++) {
        const Snapshot *snapshot = i % 2 ? view->roots[i / 2].overlay : view->roots[i / 2].snapshot;
        PathPlace place = {0};
        if (snapshot)
            TRY(path_locate(snapshot, folder, &place, error));
        *held = place.found || place.beneath.first < place.beneath.end;
    }
    return STATUS_OK;
}

Status search_append_warnings(Buffer *out, const StoreView *view, const Plan *plan, Error *error) {
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++) {
        const PlanLeaf *leaf = plan_leaf(plan, i);
        if (leaf->kind != LEAF_BENEATH && leaf->kind != LEAF_CHILD)
            continue;
        Text folder = {plan_at(plan, leaf->text), leaf->text.size};
        bool held;
        TRY(view_holds(view, folder, &held, error));
        if (!held)
            buffer_printf(out, "no snapshot holds %s; `warpfind index` adds a folder\n", quoted_text(folder).text);
    }
    return buffer_status(out, error);
}
