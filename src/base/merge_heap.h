// The heap of a k-way merge: the streams that have an item left, with the first in order on top.
#pragma once

#include "base/portable.h"

typedef struct {
    uint64_t key;
    uint32_t stream;
} MergeItem;

typedef struct {
    MergeItem *items; // the caller's
    size_t count;
    // Orders two streams whose keys are equal, as strcmp() does. Where it is NULL or gives 0, the lower stream is
    // first.
    int (*compare)(void *context, uint32_t a, uint32_t b);
    void *context;
} MergeHeap;

static inline bool merge_heap_is_before(const MergeHeap *heap, MergeItem a, MergeItem b) {
    if (a.key != b.key)
        return a.key < b.key;
    int order = heap->compare ? heap->compare(heap->context, a.stream, b.stream) : 0;
    return order ? order < 0 : a.stream < b.stream;
}

static inline void merge_heap_push(MergeHeap *heap, MergeItem item) {
    size_t at = heap->count++;
    for (; at && merge_heap_is_before(heap, item, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
}

// Puts the top stream in its place, once it has moved on to an item with this key, or drops it unless it `has_more`.
static inline void merge_heap_advance(MergeHeap *heap, bool has_more, uint64_t key) {
    MergeItem item = has_more ? (MergeItem){key, heap->items[0].stream} : heap->items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * child + 1) {
        child += child + 1 < heap->count && merge_heap_is_before(heap, heap->items[child + 1], heap->items[child]);
        if (!merge_heap_is_before(heap, heap->items[child], item))
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = item;
}
