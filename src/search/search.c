#include "search/search.h"

#include <assert.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/quote.h"
#include "index-format/id_range.h"
#include "query/query.h"
#include "search/seek.h"
#include "search/state.h"
#include "store/root.h"

// Batches of candidates start small, so that the first results come at once and a small limit wastes little. They grow
// while they are quick, so that the cores seldom wait for each other, and shrink when a caller would wait too long.
enum { FIRST_BATCH = 64, LARGEST_BATCH = 1 << 15, QUICK_BATCH_MS = 60, SLOW_BATCH_MS = 200 };

// Damage can show as any kind of failure, and is then the one to report.
static Status conclude(const Search *search, Status status, Error *error) {
    if (status != STATUS_OK && status != STATUS_CANCELLED)
        TRY(search_status(search, error));
    return status;
}

bool search_reads_files(const Plan *plan, const SearchOptions *options) {
    return plan_has_content(plan) || options->existing || options->recheck;
}

static Status start(Search *search, Searcher *searcher, const Plan *plan, const SearchOptions *options, Error *error) {
    if (search->view->peers)
        return remote_search_start(searcher_pool(searcher), search->view, plan, options, &search->remote, error);
    const LayerTexts *texts = &search->texts;
    if (plan_has_text(plan))
        TRY(layer_texts_open(&search->texts, searcher, search->view, error));
    if (plan_has_content(plan))
        TRY((texts->any ? plan_with_stored_text : plan_without_content)(plan, &search->narrowing, error));
    bool is_exact = !search->narrowing || (texts->any && !texts->has_unread && plan_reads_only_text(plan));
    if (!is_exact || options->existing || options->recheck)
        TRY(file_filter_open(plan, texts, options, searcher_pool(searcher), &search->filter, error));
    return merge_open(&search->merge, searcher, search->view, texts, search->narrowing ? search->narrowing : plan,
                      options->listed, options->cancel, error);
}

Status search_start(Searcher *searcher, const StoreView *view, const Plan *plan, const SearchOptions *options,
                    Search **result, Error *error) {
    Search *search = calloc(1, sizeof *search);
    if (!search)
        return error_no_memory(error);
    search->view = view;
    search->batch = FIRST_BATCH;
    search->passages = (RowPassages){view, plan, options ? options->cancel : NULL};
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
    remote_search_close(search->remote);
    merge_close(&search->merge);
    file_filter_close(search->filter);
    layer_texts_close(&search->texts);
    row_passages_close(&search->passages);
    free(search->fetched);
    free(search->narrowing);
    free(search->found);
    free(search);
}

static bool is_complete(const Search *search) {
    return !search->filter || search->examined == search->merge.total;
}

Status search_advance(Search *search, Error *error) {
    if (search->remote)
        return remote_search_advance(search->remote, error);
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
    assert(!search->remote);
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

Status search_fetch(Search *search, uint64_t offset, size_t limit, size_t *count, Error *error) {
    if (search->remote)
        return remote_search_fetch(search->remote, offset, limit, count, error);
    if (!ARRAY_RESERVE(search->fetched, search->fetched_capacity, limit + 1))
        return error_no_memory(error);
    return search_page(search, offset, limit, search->fetched, count, error);
}

Status search_rows(const Search *search, size_t first, size_t count, RowList *list, Error *error) {
    if (search->remote)
        return remote_search_rows(search->remote, first, count, list, error);
    rows_clear(list);
    if (count)
        TRY(rows_append(list, search->fetched + first, count, error));
    return search_status(search, error);
}

Status search_lines(Search *search, LineFinder *finder, const Row *row, LineVisitor *visit, void *context,
                    Error *error) {
    if (row->host)
        return remote_search_lines(search->remote, row, visit, context, error);
    TRY(lookup_lines(search->view, finder, row, visit, context, error));
    return row_passages_find(&search->passages, row, visit, context, error);
}

Status search_count(Search *search, uint64_t *count, Error *error) {
    if (search->remote)
        return remote_search_count(search->remote, count, error);
    while (!is_complete(search))
        TRY(search_advance(search, error));
    *count = search_progress(search).matches;
    return search_status(search, error);
}

static Status find_position(Search *search, const Pivot *pivot, uint64_t *position, Error *error) {
    uint64_t candidates;
    TRY(conclude(search, seek_pivot(&search->merge, pivot, &candidates, error), error));
    *position = candidates;
    if (!search->filter)
        return STATUS_OK;
    *position = search->found_count;
    if (candidates >= search->examined)
        return STATUS_OK;
    // The first candidate that is not before the pivot stands where the pivot would.
    Hit next;
    TRY(conclude(search, merge_read(&search->merge, candidates, 1, &next, error), error));
    for (size_t low = 0; low < *position;) {
        size_t middle = low + (*position - low) / 2;
        if (collator_compare(&search->merge.collator, &search->found[middle], &next) < 0)
            low = middle + 1;
        else
            *position = middle;
    }
    return collator_status(&search->merge.collator, error);
}

Status search_position(Search *search, const Hit *hit, uint64_t *position, Error *error) {
    Pivot pivot = collator_pivot(&search->merge.collator, hit);
    return find_position(search, &pivot, position, error);
}

Status search_locate(Search *search, const Row *row, uint64_t *position, Error *error) {
    if (search->remote)
        return remote_search_locate(search->remote, row, position, error);
    Hit hit;
    TRY(lookup_hit_of_row(search->view, row, &hit, error));
    return hit.snapshot ? search_position(search, &hit, position, error) : search_before(search, row, position, error);
}

Status search_before(Search *search, const Row *row, uint64_t *position, Error *error) {
    if (search->remote)
        return remote_search_before(search->remote, row, position, error);
    char *path = row_stored_path(row);
    if (!path)
        return error_no_memory(error);
    Pivot pivot = collator_pivot_of_row(&search->merge.collator, row, text_of(path));
    Status status = find_position(search, &pivot, position, error);
    free(path);
    return status;
}

void search_take_remarks(Search *search, Buffer *out) {
    if (search->remote)
        remote_search_take_remarks(search->remote, out);
}

Status search_status(const Search *search, Error *error) {
    return view_status(search->view, error);
}

SearchProgress search_progress(const Search *search) {
    if (search->remote)
        return remote_search_progress(search->remote);
    const Merge *merge = &search->merge;
    FileMisses misses = search->filter ? file_filter_misses(search->filter) : (FileMisses){0};
    SearchProgress progress = {
        .filtered = search->filter != NULL,
        .complete = is_complete(search),
        .matches = search->filter ? search->found_count : merge->total,
        .candidates = merge->total,
        .examined = search->filter ? search->examined : merge->total,
        .unreadable = misses.unreadable,
        .documents = misses.documents,
        .lacks_pdftotext = misses.lacks_pdftotext,
        .text_is_partial = search->texts.is_partial,
    };
    for (const MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++) {
        progress.entries += input->layer->visible;
        progress.on_gpu |= input->route.hits->on_gpu;
        progress.on_server |= input->route.stage == ROUTE_SERVER;
    }
    return progress;
}

static Status view_holds(const StoreView *view, Text folder, bool *held, Error *error) {
    *held = false;
    for (size_t i = 0; i < view->layer_count && !*held; i++) {
        const ViewLayer *layer = &view->layers[i];
        PathPlace place;
        TRY(path_locate(layer->snapshot, folder, &place, error));
        *held = place.found ? !id_range_holds(layer->hidden, layer->hidden_count, place.entry)
                            : place.beneath.first < place.beneath.end;
    }
    return STATUS_OK;
}

// What the plan reads that 1.0 did not record, or NULL. An import is no work tree, and knows its clutter by name.
static const char *missing_from_version_1(const Plan *plan, const Snapshot *snapshot) {
    if (!(snapshot->header.features & SNAPSHOT_FROM_VERSION_1))
        return NULL;
    if (plan_reads_column(plan, COLUMN_ACCESSED))
        return "access times";
    bool is_import = snapshot->header.flags & SNAPSHOT_IMPORTED;
    return !is_import && plan_reads_flags(plan, ENTRY_IGNORED | ENTRY_CLUTTER) ? "marks for ignored files" : NULL;
}

static void append_version_1_warning(Buffer *out, const StoreView *view, const Plan *plan) {
    const Snapshot *first = NULL;
    for (const StoreRoot *root = view->roots; !first && root < view->roots + view->count; root++)
        if (missing_from_version_1(plan, root->snapshot))
            first = root->snapshot;
    if (!first)
        return;
    bool is_import = first->header.flags & SNAPSHOT_IMPORTED;
    buffer_printf(out, "%s%s comes from warpfind 1.0, which kept no %s; %s\n",
                  is_import ? "an import" : "the index of ", is_import ? "" : quoted(first->root).text,
                  missing_from_version_1(plan, first), is_import ? "import it again" : "run `warpfind refresh`");
}

void search_append_noatime_warnings(Buffer *out, const StoreView *view) {
    for (size_t i = 0; i < view->count; i++) {
        const Snapshot *snapshot = view->roots[i].snapshot;
        if (snapshot->root && snapshot_metadata(snapshot, ROOT_NOATIME_KEY, 0))
            buffer_printf(out, "%s is mounted with noatime, so its access times do not say when a file was last read\n",
                          quoted(snapshot->root).text);
    }
}

Status search_append_warnings(Buffer *out, const StoreView *view, const Plan *plan, LayerLists *kept, Error *error) {
    for (uint32_t i = 0; !view->peers && i < plan_leaf_count(plan); i++) {
        const PlanLeaf *leaf = plan_leaf(plan, i);
        if (leaf->kind == LEAF_LISTED)
            TRY(list_warning_append(out, view, plan, leaf, kept, error));
        if (leaf->kind != LEAF_BENEATH && leaf->kind != LEAF_CHILD)
            continue;
        Text folder = {plan_at(plan, leaf->text), leaf->text.size};
        bool held;
        TRY(view_holds(view, folder, &held, error));
        if (!held)
            buffer_printf(out, SEARCH_NOT_HELD " %s; `warpfind index` adds a folder\n", quoted_text(folder).text);
    }
    append_version_1_warning(out, view, plan);
    if (plan_reads_column(plan, COLUMN_ACCESSED))
        search_append_noatime_warnings(out, view);
    return buffer_status(out, error);
}
