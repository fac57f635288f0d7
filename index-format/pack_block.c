// Packs one block of a column. Each value becomes a code, its distance from the block's least value. If the block has
// few distinct codes, as the times and modes of files that were installed together do, a table lists those, and each
// value takes only its index.
#include <stdlib.h>

#include "index-format/pager.h"

enum { SLOT_BITS = 11, SLOTS = 1 << SLOT_BITS };

// A block's distinct values, numbered in the order in which they first come.
typedef struct {
    uint32_t count;
    int64_t values[COLUMN_MAX_TABLE];
    uint16_t slots[SLOTS]; // a hash table of their numbers, plus 1
    uint8_t numbers[COLUMN_BLOCK];
} DistinctValues;

static uint64_t code_of(const ColumnBlock *block, int64_t value) {
    return value == VALUE_UNKNOWN ? 0 : (uint64_t)value - (uint64_t)block->minimum + block->has_unknown;
}

static ColumnBlock measure(const int64_t *values, uint32_t count) {
    ColumnBlock block = {.minimum = INT64_MAX, .maximum = INT64_MIN};
    for (uint32_t i = 0; i < count; i++) {
        int64_t known = values[i] == VALUE_UNKNOWN ? INT64_MAX : values[i];
        block.has_unknown |= values[i] == VALUE_UNKNOWN;
        block.minimum = known < block.minimum ? known : block.minimum;
        block.maximum = values[i] > block.maximum ? values[i] : block.maximum;
    }
    while (block.width < 8 && code_of(&block, block.maximum) >> 8 * block.width)
        block.width = block.width ? block.width * 2 : 1;
    return block;
}

// False if there are more than a table holds.
static bool find_distinct(const int64_t *values, uint32_t count, DistinctValues *distinct) {
    distinct->count = 0;
    memset(distinct->slots, 0, sizeof distinct->slots);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t slot = (uint64_t)values[i] * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
        while (distinct->slots[slot] && distinct->values[distinct->slots[slot] - 1] != values[i])
            slot = (slot + 1) % SLOTS;
        if (!distinct->slots[slot]) {
            if (distinct->count == COLUMN_MAX_TABLE)
                return false;
            distinct->values[distinct->count++] = values[i];
            distinct->slots[slot] = (uint16_t)distinct->count;
        }
        distinct->numbers[i] = (uint8_t)(distinct->slots[slot] - 1);
    }
    return true;
}

// Gives the block a table if that makes it smaller.
static void try_table(ColumnBlock *block, uint32_t distinct_count) {
    ColumnBlock with_table = *block;
    with_table.last_index = (uint8_t)(distinct_count - 1);
    for (with_table.index_bits = 1; with_table.last_index >> with_table.index_bits;)
        with_table.index_bits *= 2;
    if (column_block_size(&with_table) < column_block_size(block))
        *block = with_table;
}

static int compare_numbered(const void *a, const void *b, void *context) {
    const int64_t *values = context;
    int64_t left = values[*(const uint8_t *)a];
    int64_t right = values[*(const uint8_t *)b];
    return (left > right) - (left < right);
}

// `out` is zeroed.
static void write_table(const ColumnBlock *block, DistinctValues *distinct, uint32_t count, char *out) {
    uint8_t ascending[COLUMN_MAX_TABLE];
    uint8_t index_of[COLUMN_MAX_TABLE];
    for (uint32_t i = 0; i < distinct->count; i++)
        ascending[i] = (uint8_t)i;
    qsort_r(ascending, distinct->count, 1, compare_numbered, distinct->values);
    size_t indexes_size = column_indexes_size(block);
    for (uint32_t i = 0; i < distinct->count; i++) {
        uint64_t code = code_of(block, distinct->values[ascending[i]]);
        index_of[ascending[i]] = (uint8_t)i;
        memcpy(out + indexes_size + (size_t)i * block->width, &code, block->width);
    }
    for (uint32_t shift = 0, i = 0; i < count; shift += block->index_bits)
        for (size_t at = 0; at < indexes_size && i < count; at++)
            out[at] = (char)(out[at] | index_of[distinct->numbers[i++]] << shift);
}

// Each code is stored as eight bytes, and the next one overwrites its excess.
static void write_codes(ColumnBlock block, const int64_t *values, uint32_t count, char *out) {
    for (uint32_t i = 0; i < count; i++) {
        uint64_t code = code_of(&block, values[i]);
        memcpy(out + (size_t)i * block.width, &code, sizeof code);
    }
}

ColumnBlock pack_block(const int64_t *values, uint32_t count, bool allows_table, Buffer *out) {
    // Many blocks hold one value throughout: an owner, or what members and lists do not tell.
    if (count && memcmp(values, values + 1, (count - 1) * sizeof *values) == 0)
        count = 1;
    DistinctValues distinct;
    bool has_few = allows_table && count > 1 && find_distinct(values, count, &distinct);
    ColumnBlock block = has_few ? measure(distinct.values, distinct.count) : measure(values, count);
    block.position = (uint32_t)(out->size / COLUMN_ALIGNMENT);
    if (has_few)
        try_table(&block, distinct.count);
    size_t size = column_block_size(&block);
    if (!block.width || !buffer_reserve(out, size + sizeof(uint64_t)))
        return block;
    char *bytes = memset(out->data + out->size, 0, size);
    out->size += size;
    if (block.index_bits)
        write_table(&block, &distinct, count, bytes);
    else
        write_codes(block, values, count, bytes);
    return block;
}
