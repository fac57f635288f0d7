// A stable radix sort, from the last key to the first. An item is one word: the entry's id in the low bits, and above
// it as much of a key as fits, counted from the lowest key that occurs. A wider key takes two rounds.
#include "engine/cpu/sorting.h"

#include <stdlib.h>

#include "base/huge_array.h"
#include "engine/cpu/best_selection.h"
#include "engine/cpu/column_filter.h"
#include "engine/cpu/values.h"

enum {
    MAX_DIGIT_BITS = 11, // the places that one pass writes to must fit the second-level cache
    PART_ITEMS = 1 << 17,
    ITEM_NANOSECONDS = 4,
};

typedef struct {
    Matches *matches;
    uint32_t count;
    unsigned id_bits;
    uint64_t *items;
    uint64_t *spare;
    uint32_t *places; // for each part and digit
    // The present round.
    SortKey key;
    uint64_t lowest;
    uint64_t unknown; // what stands for an unknown value
    unsigned key_shift;
    // The present pass.
    unsigned digit_shift;
    unsigned digit_bits;
} Sort;

static unsigned bits_needed(uint64_t value) {
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static void fill_tile(void *context, Worker *worker, uint32_t index) {
    Sort *sort = context;
    const SortOrder *order = &worker->workers->job.plan->order;
    bool descending = order->keys[order->count - 1].descending;
    uint32_t ids[TILE_IDS];
    uint32_t count = idset_list(&sort->matches->entries, index, ids);
    for (uint32_t i = 0, place = sort->matches->starts[index]; i < count; i++, place++)
        sort->items[descending ? sort->count - 1 - place : place] = ids[i];
}

// Sets `lowest` and `unknown`, and returns how many bits the keys take.
static unsigned measure_key(Sort *sort) {
    const Workers *workers = &sort->matches->workers;
    ValueRange range = NO_VALUES;
    if (field_is_column(sort->key.field)) {
        for (uint32_t index = 0; index < sort->matches->entries.tiles * TILE_BLOCKS; index++) {
            if (!idset_block(&sort->matches->entries, index))
                continue;
            value_range_add(&range, column_range(workers->snapshot, order_column(sort->key.field),
                                                 (IdRange){index * COLUMN_BLOCK, index * COLUMN_BLOCK + 1}));
        }
    } else {
        range = (ValueRange){0, values_highest(workers, sort->key.field)};
    }
    uint64_t span = (uint64_t)range.maximum - (uint64_t)range.minimum;
    sort->lowest = order_encode(sort->key.descending ? range.maximum : range.minimum, sort->key.descending);
    sort->unknown = span + 1;
    return range.minimum > range.maximum ? 0 : bits_needed(span + range.has_unknown);
}

static void key_items(void *context, Worker *worker, uint32_t index) {
    const Sort *sort = context;
    uint64_t *items = sort->items + (size_t)index * COLUMN_BLOCK;
    uint32_t count = (uint32_t)min_u64(COLUMN_BLOCK, sort->count - index * COLUMN_BLOCK);
    uint32_t ids[COLUMN_BLOCK] = {0};
    int64_t values[COLUMN_BLOCK];
    for (uint32_t i = 0; i < count; i++)
        ids[i] = (uint32_t)(items[i] & bits_below(sort->id_bits));
    values_read_field(worker->workers, sort->key.field, ids, count, values);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t key = order_encode(values[i], sort->key.descending) - sort->lowest;
        items[i] = (values[i] == VALUE_UNKNOWN ? sort->unknown : key) >> sort->key_shift << sort->id_bits | ids[i];
    }
}

static IdRange part_range(const Sort *sort, uint32_t part) {
    return (IdRange){part * PART_ITEMS, (uint32_t)min_u64(((uint64_t)part + 1) * PART_ITEMS, sort->count)};
}

static void count_digits(void *context, Worker *worker, uint32_t part) {
    (void)worker;
    const Sort sort = *(const Sort *)context;
    uint32_t *counts = sort.places + ((size_t)part << sort.digit_bits);
    uint64_t mask = bits_below(sort.digit_bits);
    memset(counts, 0, sizeof *counts << sort.digit_bits);
    for (IdRange range = part_range(&sort, part); range.first < range.end; range.first++)
        counts[sort.items[range.first] >> sort.digit_shift & mask]++;
}

static void move_items(void *context, Worker *worker, uint32_t part) {
    (void)worker;
    const Sort sort = *(const Sort *)context;
    uint32_t *places = sort.places + ((size_t)part << sort.digit_bits);
    uint64_t mask = bits_below(sort.digit_bits);
    for (IdRange range = part_range(&sort, part); range.first < range.end; range.first++) {
        uint64_t item = sort.items[range.first];
        sort.spare[places[item >> sort.digit_shift & mask]++] = item;
    }
}

static Status sweep_parts(Sort *sort, SweepStep *step, Error *error) {
    return workers_sweep(&sort->matches->workers, (uint32_t)groups_of(sort->count, PART_ITEMS),
                         (uint64_t)sort->count * ITEM_NANOSECONDS, step, sort, error);
}

static Status sort_digit(Sort *sort, Error *error) {
    TRY(sweep_parts(sort, count_digits, error));
    size_t parts = groups_of(sort->count, PART_ITEMS);
    uint32_t place = 0;
    for (size_t digit = 0; digit < (size_t)1 << sort->digit_bits; digit++) {
        uint32_t first = place;
        for (size_t part = 0; part < parts; part++) {
            uint32_t *slot = &sort->places[(part << sort->digit_bits) + digit];
            uint32_t count = *slot;
            *slot = place;
            place += count;
        }
        if (place - first == sort->count)
            return STATUS_OK;
    }
    TRY(sweep_parts(sort, move_items, error));
    uint64_t *moved = sort->spare;
    sort->spare = sort->items;
    sort->items = moved;
    return STATUS_OK;
}

static Status sort_by_key(Sort *sort, Error *error) {
    unsigned key_bits = measure_key(sort);
    for (sort->key_shift = 0; sort->key_shift < key_bits; sort->key_shift += 64 - sort->id_bits) {
        TRY(workers_sweep(&sort->matches->workers, (uint32_t)groups_of(sort->count, COLUMN_BLOCK),
                          (uint64_t)sort->count * 20, key_items, sort, error));
        unsigned bits = (unsigned)min_u64(key_bits - sort->key_shift, 64 - sort->id_bits);
        sort->digit_shift = sort->id_bits;
        for (unsigned passes = (unsigned)groups_of(bits, MAX_DIGIT_BITS); passes; passes--) {
            sort->digit_bits = (unsigned)groups_of(bits, passes);
            TRY(sort_digit(sort, error));
            sort->digit_shift += sort->digit_bits;
            bits -= sort->digit_bits;
        }
    }
    return STATUS_OK;
}

static void extract_ids(void *context, Worker *worker, uint32_t part) {
    (void)worker;
    const Sort sort = *(const Sort *)context;
    uint32_t *ids = (uint32_t *)sort.spare;
    for (IdRange range = part_range(&sort, part); range.first < range.end; range.first++)
        ids[range.first] = (uint32_t)(sort.items[range.first] & bits_below(sort.id_bits));
}

static Status sort_items(Sort *sort, Error *error) {
    Workers *workers = &sort->matches->workers;
    TRY(workers_sweep(workers, sort->matches->entries.tiles, (uint64_t)sort->count * ITEM_NANOSECONDS, fill_tile, sort,
                      error));
    for (uint32_t key = workers->job.plan->order.count - 1; key-- > 0;) {
        sort->key = workers->job.plan->order.keys[key];
        TRY(sort_by_key(sort, error));
    }
    return sweep_parts(sort, extract_ids, error);
}

Status sorting_sort(Matches *matches, uint32_t **entries, Error *error) {
    TRY(matches_list(matches, error));
    TRY(best_prepare_misfits(matches, error));
    Sort sort = {matches, matches_listed(matches), bits_needed(matches->entries.limit)};
    uint32_t room = (uint32_t)max_u64(sort.count, matches->count); // they differ only on damage
    sort.items = huge_array((size_t)room + 1, sizeof *sort.items);
    sort.spare = huge_array((size_t)room + 1, sizeof *sort.spare);
    sort.places = malloc((groups_of(sort.count, PART_ITEMS) + 1) * sizeof *sort.places << MAX_DIGIT_BITS);
    Status status = sort.items && sort.spare && sort.places ? sort_items(&sort, error) : error_no_memory(error);
    if (status == STATUS_OK) {
        uint32_t *ids = (uint32_t *)sort.spare;
        memset(ids + sort.count, 0, (size_t)(room - sort.count) * sizeof *ids);
        uint32_t *shrunk = realloc(ids, ((size_t)room + 1) * sizeof *ids);
        *entries = shrunk ? shrunk : ids;
        sort.spare = NULL;
    }
    free(sort.items);
    free(sort.spare);
    free(sort.places);
    return status;
}

// Counts the entries that come before the bound. It keeps those that tie on one key for the next.
static uint32_t count_before(const Workers *workers, const Bound *bound, uint32_t *entries, uint32_t count) {
    const SortOrder *order = &workers->job.plan->order;
    int64_t values[COLUMN_BLOCK];
    uint32_t before = 0;
    for (uint32_t key = 0; key < order->count && count; key++) {
        values_read_field(workers, order->keys[key].field, entries, count, values);
        uint32_t tied = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint64_t encoded = order_encode(values[i], order->keys[key].descending);
            before += encoded < bound->keys[key];
            entries[tied] = entries[i];
            tied += encoded == bound->keys[key];
        }
        count = tied;
    }
    return before;
}

typedef struct {
    const Matches *matches;
    const Bound *bound;
    uint32_t count;
} SortTally;

static void tally_block(void *context, Worker *worker, uint32_t index) {
    SortTally *tally = context;
    const uint64_t *words = idset_block(&tally->matches->entries, index);
    if (!words)
        return;
    uint32_t entries[COLUMN_BLOCK];
    uint32_t count = bits_list(words, BLOCK_WORDS, index * COLUMN_BLOCK, entries);
    __atomic_fetch_add(&tally->count, count_before(worker->workers, tally->bound, entries, count), __ATOMIC_RELAXED);
}

// An id's key is one step from that of the id before, so the bound turns into an id.
static uint32_t count_before_path(const Matches *matches, uint64_t bound, bool descending) {
    uint64_t zero = order_encode(0, descending);
    if (!descending)
        return bound <= zero ? 0 : matches_below(matches, bound - zero);
    return matches_listed(matches) - (bound > zero ? 0 : matches_below(matches, zero - bound + 1));
}

Status sorting_count_before(Matches *matches, const uint32_t *sorted, const Bound *bound, uint32_t *count,
                            Error *error) {
    Workers *workers = &matches->workers;
    SortKey first = workers->job.plan->order.keys[0];
    TRY(matches_list(matches, error));
    SortTally tally = {matches, bound, 0};
    if (first.field == SORT_PATH) {
        tally.count = count_before_path(matches, bound->keys[0], first.descending);
    } else if (sorted) {
        for (uint32_t high = matches->count; tally.count < high;) {
            uint32_t middle = tally.count + (high - tally.count) / 2;
            if (count_before(workers, bound, (uint32_t[]){sorted[middle]}, 1))
                tally.count = middle + 1;
            else
                high = middle;
        }
    } else {
        TRY(best_prepare_misfits(matches, error));
        TRY(workers_sweep(workers, matches->entries.tiles * TILE_BLOCKS, (uint64_t)matches->count * 10, tally_block,
                          &tally, error));
    }
    *count = (uint32_t)min_u64(tally.count, matches->count);
    return STATUS_OK;
}
