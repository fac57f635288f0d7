// Items are radix-sorted in memory, as many as fit. If more come, each such run goes to a spool, and one merge reads
// them all side by side.
#include "base/sorter.h"

#include <assert.h>
#include <stdlib.h>

#include "base/huge_array.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, MIN_ITEMS = 64 };

static size_t item_size(const Sorter *sorter) {
    return sorter->words * sizeof *sorter->items;
}

static bool reserve(Sorter *sorter, size_t capacity) {
    capacity = min_u64(max_u64(capacity, MIN_ITEMS), sorter->run_items);
    uint64_t *items = realloc(sorter->items, capacity * item_size(sorter));
    if (items) {
        sorter->items = items;
        sorter->capacity = capacity;
    }
    return scratch_needs(sorter->runs.scratch, items);
}

Sorter sorter_start(Scratch *scratch, size_t words, size_t expected) {
    assert(words >= 1 && words <= SORTER_MAX_WORDS);
    Sorter sorter = {words, .runs = {scratch}};
    sorter.run_items = max_u64(MIN_ITEMS, min_u64(UINT32_MAX, scratch_quarter(scratch) / (2 * item_size(&sorter))));
    if (expected)
        reserve(&sorter, expected);
    return sorter;
}

void sorter_free(Sorter *sorter) {
    for (size_t i = 0; i < sorter->reader_count; i++)
        spool_reader_free(&sorter->readers[i]);
    free(sorter->readers);
    free(sorter->heap.items);
    free(sorter->items);
    spool_free(&sorter->runs);
    *sorter = (Sorter){0};
}

static inline void sort_by_digit(const uint64_t *from, uint64_t *to, size_t count, size_t words, unsigned shift) {
    uint32_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i * words] >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++) {
        size_t place = starts[(from[i * words] >> shift) % DIGITS]++;
        for (size_t word = 0; word < words; word++)
            to[place * words + word] = from[i * words + word];
    }
}

static void sort_in_memory(Sorter *sorter) {
    uint64_t bits = 0;
    for (size_t i = 0; i < sorter->count; i++)
        bits |= sorter->items[i * sorter->words];
    if (sorter->count < 2 || !(bits >> 32))
        return;
    uint64_t *spare = huge_array(sorter->capacity, item_size(sorter));
    if (!scratch_needs(sorter->runs.scratch, spare))
        sorter->count = 0;
    for (unsigned shift = 32; spare && shift < 64 && bits >> shift; shift += DIGIT_BITS) {
        uint64_t *from = sorter->items;
        if (sorter->words == 1) // apart, so that the compiler knows
            sort_by_digit(from, spare, sorter->count, 1, shift);
        else
            sort_by_digit(from, spare, sorter->count, sorter->words, shift);
        sorter->items = spare;
        spare = from;
    }
    free(spare);
}

static void write_run(Sorter *sorter) {
    sort_in_memory(sorter);
    spool_append(&sorter->runs, sorter->items, sorter->count * item_size(sorter));
    sorter->count = 0;
}

bool sorter_make_room(Sorter *sorter) {
    if (!scratch_is_good(sorter->runs.scratch))
        return false;
    if (sorter->capacity < sorter->run_items)
        return reserve(sorter, 2 * sorter->capacity);
    write_run(sorter);
    return true;
}

static bool peek_key(const Sorter *sorter, SpoolReader *reader, uint64_t *key) {
    const char *item = spool_peek(reader, item_size(sorter));
    if (item) {
        memcpy(key, item, sizeof *key);
        *key >>= 32;
    }
    return item;
}

void sorter_sort(Sorter *sorter) {
    if (!spool_size(&sorter->runs)) {
        sort_in_memory(sorter);
        return;
    }
    write_run(sorter);
    free(sorter->items);
    sorter->items = NULL;
    sorter->capacity = 0;
    uint64_t size = spool_size(&sorter->runs);
    uint64_t run_size = sorter->run_items * item_size(sorter);
    size_t count = groups_of(size, run_size);
    sorter->readers = malloc(count * sizeof *sorter->readers);
    sorter->heap.items = malloc(count * sizeof *sorter->heap.items);
    if (!scratch_needs(sorter->runs.scratch, sorter->readers && sorter->heap.items))
        return;
    for (uint32_t run = 0; run < count; run++) {
        Spool part = spool_part(&sorter->runs, run * run_size, min_u64(run_size, size - run * run_size));
        sorter->readers[sorter->reader_count++] = spool_reader(&part, count);
        MergeItem first = {.stream = run};
        if (peek_key(sorter, &sorter->readers[run], &first.key))
            merge_heap_push(&sorter->heap, first);
    }
}

bool sorter_merge_next(Sorter *sorter, uint64_t *item) {
    if (!sorter->heap.count)
        return false;
    SpoolReader *reader = &sorter->readers[sorter->heap.items[0].stream];
    bool found = spool_next(reader, item, item_size(sorter));
    uint64_t key = 0;
    bool has_more = peek_key(sorter, reader, &key);
    merge_heap_advance(&sorter->heap, has_more, key);
    return found;
}
