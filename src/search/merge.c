// Roots mostly follow one another in path order, and an overlay is sparse in its base. So the merge moves runs: it
// takes the input with the first hit, and gallops through it up to the first hit of any other input.
#include "search/merge.h"

#include <stdlib.h>

#include "engine/owners.h"
#include "search/seek.h"

enum {
    // Merging this many hits and dropping them costs about as much as one round of seeking.
    SEEK_SLACK = 512,
    // The most ids that an input fetches at a time.
    INPUT_FETCH = 1 << 20,
    // A layer with fewer entries gains little from a second core, so such layers start side by side,
    SMALL_LAYER = 1 << 16,
    // if there are enough of them to pay for waking the threads.
    MANY_LAYERS = 8,
};

static Status start_if_small(void *context, size_t index, unsigned worker, Error *error) {
    (void)worker;
    Route *route = &((MergeInput *)context)[index].route;
    return route->job.snapshot->header.entries < SMALL_LAYER ? route_start(route, error) : STATUS_OK;
}

// A round trip to the server takes longer than the search of a small layer. The largest goes there in any case, which
// costs little, and so do all where the GPU is asked for or their text is searched.
static void keep_small_layers_here(Merge *merge, const Searcher *searcher) {
    const MergeInput *largest = merge->inputs;
    for (const MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++) {
        if (input->layer->snapshot->header.entries > largest->layer->snapshot->header.entries)
            largest = input;
    }
    for (MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++) {
        if (input != largest && input->layer->snapshot->header.entries < SMALL_LAYER && !input->route.job.texts &&
            !searcher_prefers_gpu(searcher))
            input->route.stage = ROUTE_GPU;
    }
}

Status merge_open(Merge *merge, Searcher *searcher, const StoreView *view, const LayerTexts *texts, const Plan *plan,
                  const ListedFinds *listed, const Cancel *cancel, Error *error) {
    *merge = (Merge){.inputs = calloc(view->layer_count + 1, sizeof(MergeInput)), .collator.plan = plan};
    if (!merge->inputs)
        return error_no_memory(error);
    for (const ViewLayer *layer = view->layers; layer < view->layers + view->layer_count; layer++) {
        EngineJob job = {layer->snapshot, plan, layer->hidden, layer->hidden_count, layer->offline, cancel};
        job.texts = texts->any ? texts->by_layer[layer - view->layers] : NULL;
        job.listed = listed ? &listed[layer - view->layers] : NULL;
        Plan *own_plan = NULL;
        TRY(owners_bind(layer->snapshot, plan, &own_plan, error));
        job.plan = own_plan ? own_plan : plan;
        merge->inputs[merge->input_count++] = (MergeInput){layer, {searcher, job}, own_plan};
    }
    keep_small_layers_here(merge, searcher);
    if (merge->input_count >= MANY_LAYERS)
        TRY(pool_try(searcher_pool(searcher), &(PoolJob){merge->input_count, start_if_small, merge->inputs}, error));
    for (MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++) {
        if (!input->route.hits)
            TRY(route_start(&input->route, error));
        input->count = input->route.hits->count;
        merge->total += input->count;
    }
    return STATUS_OK;
}

void merge_close(Merge *merge) {
    for (size_t i = 0; i < merge->input_count; i++) {
        route_close(&merge->inputs[i].route);
        free(merge->inputs[i].own_plan);
        free(merge->inputs[i].entries);
    }
    free(merge->inputs);
    collator_free(&merge->collator);
}

// Makes sure that the input holds its next hit, and fetches up to `wanted` if it does not.
static Status fill(MergeInput *input, uint64_t wanted, Error *error) {
    if (input->next >= input->held.first && input->next < input->held.end)
        return STATUS_OK;
    uint32_t count = (uint32_t)min_u64(min_u64(wanted, INPUT_FETCH), input->count - input->next);
    if (!ARRAY_RESERVE(input->entries, input->capacity, count))
        return error_no_memory(error);
    input->held = (IdRange){0, 0};
    TRY(route_page(&input->route, input->next, count, input->entries, error));
    input->held = (IdRange){input->next, input->next + count};
    return STATUS_OK;
}

static Hit ahead(const MergeInput *input, size_t steps) {
    return merge_input_hit(input, input->entries[input->next - input->held.first + steps]);
}

static bool precedes(Merge *merge, const MergeInput *input, size_t steps, const MergeInput *other) {
    Hit left = ahead(input, steps);
    Hit right = ahead(other, 0);
    return collator_compare(&merge->collator, &left, &right) < 0;
}

// How many of the input's next hits, up to `limit`, precede the other's first. The first one does.
static size_t gallop(Merge *merge, const MergeInput *input, size_t limit, const MergeInput *other) {
    size_t low = 1;
    // The first step is the run that an even mix would have, which halves the comparisons for a sparse overlay.
    size_t high = max_u64((input->count - input->next) / (other->count - other->next), 1);
    for (; high < limit && precedes(merge, input, high, other); high *= 2)
        low = high + 1;
    for (high = min_u64(high, limit); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (precedes(merge, input, middle, other))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Moves the first input of `queue` back to its place among the others, which are sorted by their next hits.
static void sink(Merge *merge, MergeInput **queue, size_t count) {
    size_t low = 1;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (precedes(merge, queue[middle], 0, queue[0]))
            low = middle + 1;
        else
            count = middle;
    }
    MergeInput *moved = queue[0];
    memmove((void *)queue, (void *)(queue + 1), (low - 1) * sizeof *queue);
    queue[low - 1] = moved;
}

// Merges up to the offset `end`, and keeps the hits from `offset` on. `queue` has room for every input.
static Status merge_until(Merge *merge, MergeInput **queue, uint64_t offset, uint64_t end, Hit *hits, Error *error) {
    MergeInput **last = queue + merge->input_count;
    queue = last;
    for (MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++) {
        if (input->next == input->count)
            continue;
        TRY(fill(input, end - merge->next, error));
        *--queue = input;
        sink(merge, queue, (size_t)(last - queue));
    }
    while (merge->next < end && queue < last) {
        MergeInput *input = queue[0];
        size_t run = min_u64(input->held.end - input->next, end - merge->next);
        if (queue + 1 < last)
            run = gallop(merge, input, run, queue[1]);
        for (size_t i = merge->next < offset ? offset - merge->next : 0; i < run; i++)
            hits[merge->next + i - offset] = ahead(input, i);
        input->next += (uint32_t)run;
        merge->next += run;
        if (input->next == input->count) {
            queue++;
        } else if (merge->next < end) {
            TRY(fill(input, end - merge->next, error));
            sink(merge, queue, (size_t)(last - queue));
        }
    }
    return collator_status(&merge->collator, error);
}

Status merge_read(Merge *merge, uint64_t offset, size_t count, Hit *hits, Error *error) {
    if (!count)
        return STATUS_OK;
    if (offset < merge->next || offset - merge->next > SEEK_SLACK)
        TRY(seek_offset(merge, offset, SEEK_SLACK, error));
    MergeInput **queue = malloc((merge->input_count + 1) * sizeof *queue);
    if (!queue)
        return error_no_memory(error);
    Status status = merge_until(merge, queue, offset, offset + count, hits, error);
    free((void *)queue);
    return status;
}
