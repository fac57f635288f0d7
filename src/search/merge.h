// The sorted hits of several snapshots as one list, with pages at any offset. Internal to src/search/.
#pragma once

#include "search/collate.h"
#include "search/route.h"
#include "search/sources.h"

// One source's hits, and how far the merge has read them.
typedef struct {
    const Source *source;
    Route route;
    uint32_t count;
    uint32_t next;  // the offset of the first hit not yet merged
    IdRange window; // while seeking: `next` will lie from `first` to `end`, both included
    IdRange held;   // the offsets whose ids are in `entries`
    uint32_t *entries;
    size_t capacity;
} MergeInput;

typedef struct {
    MergeInput *inputs; // one for each source
    size_t input_count;
    uint64_t total;
    uint64_t next; // the sum of the inputs'
    Collator collator;
} Merge;

// Runs the plan on every source. On failure too, the caller closes the merge.
Status merge_open(Merge *merge, Searcher *searcher, const Sources *sources, const Plan *plan, const Cancel *cancel,
                  Error *error);
void merge_close(Merge *merge);

// `offset + count` is at most the total.
Status merge_read(Merge *merge, uint64_t offset, size_t count, Hit *hits, Error *error);

// How many hits come before `hit`.
Status merge_position(Merge *merge, const Hit *hit, uint64_t *position, Error *error);

// Moves the inputs to a place at most `slack` hits before `offset`, without reading the hits in between.
Status merge_seek(Merge *merge, uint64_t offset, uint64_t slack, Error *error);

static inline Hit merge_input_hit(const MergeInput *input, uint32_t entry) {
    return (Hit){input->source->snapshot, entry, input->source->root, input->source->offline};
}

// How many of an input's hits come before `hit`.
Status merge_input_before(Merge *merge, MergeInput *input, const Hit *hit, uint32_t *count, Error *error);
