// A stable external sort of small items, within a quarter of a Scratch's memory. An item is one or more 64-bit words,
// and its key is the upper half of the first.
#pragma once

#include "base/merge_heap.h"
#include "base/spool.h"

enum { SORTER_MAX_WORDS = 3 };

typedef struct {
    size_t words;
    uint64_t *items; // those that are in memory
    size_t count;
    size_t capacity;
    size_t next;      // of those, to be given out
    size_t run_items; // how many are sorted at once
    Spool runs;       // all but the last have `run_items`
    SpoolReader *readers;
    size_t reader_count;
    MergeHeap heap;
} Sorter;

// `expected` is about how many items will come, or 0.
Sorter sorter_start(Scratch *scratch, size_t words, size_t expected);
void sorter_free(Sorter *sorter);

// The slow half of sorter_add().
bool sorter_make_room(Sorter *sorter);

static inline void sorter_add(Sorter *sorter, const uint64_t *item) {
    if (sorter->count == sorter->capacity && !sorter_make_room(sorter))
        return;
    for (size_t i = 0; i < sorter->words && i < SORTER_MAX_WORDS; i++)
        sorter->items[sorter->count * sorter->words + i] = item[i];
    sorter->count++;
}

static inline void sorter_add_pair(Sorter *sorter, uint32_t key, uint32_t value) {
    const uint64_t item[SORTER_MAX_WORDS] = {(uint64_t)key << 32 | value};
    sorter_add(sorter, item);
}

// Ends the adding.
void sorter_sort(Sorter *sorter);

// The slow half of sorter_next().
bool sorter_merge_next(Sorter *sorter, uint64_t *item);

// Copies out the next item in order. False at the end.
static inline bool sorter_next(Sorter *sorter, uint64_t *item) {
    if (sorter->next == sorter->count)
        return sorter_merge_next(sorter, item);
    item[0] = sorter->items[sorter->next * sorter->words];
    if (sorter->words > 1)
        memcpy(item, sorter->items + sorter->next * sorter->words, sorter->words * sizeof *item);
    sorter->next++;
    return true;
}
