// The sorted hits of several snapshots as one list, with pages at any offset. Internal to src/search/.
#pragma once

#include "engine/listed.h"
#include "search/collate.h"
#include "search/layer_texts.h"
#include "search/route.h"

// One layer's hits, and how far the merge has read them.
typedef struct {
    const ViewLayer *layer;
    Route route;
    Plan *own_plan; // see owners_bind()
    uint32_t count;
    uint32_t next;  // the offset of the first hit not yet merged
    IdRange window; // while seeking: `next` will lie from `first` to `end`, both included
    IdRange held;   // the offsets whose ids are in `entries`
    uint32_t *entries;
    size_t capacity;
} MergeInput;

typedef struct {
    MergeInput *inputs; // one for each layer
    size_t input_count;
    uint64_t total;
    uint64_t next; // the sum of the inputs'
    Collator collator;
} Merge;

// Runs the plan on every layer. On failure too, the caller closes the merge.
Status merge_open(Merge *merge, Searcher *searcher, const StoreView *view, const LayerTexts *texts, const Plan *plan,
                  const ListedFinds *listed, const Cancel *cancel, Error *error);
void merge_close(Merge *merge);

// `offset + count` is at most the total.
Status merge_read(Merge *merge, uint64_t offset, size_t count, Hit *hits, Error *error);

static inline Hit merge_input_hit(const MergeInput *input, uint32_t entry) {
    return (Hit){input->layer->snapshot, entry, input->layer->root, input->layer->offline};
}
