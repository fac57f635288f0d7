// Packs one block of a column. Each value becomes a code, its distance from the block's least value. If the block has
// few distinct codes, as the times and modes of files that were installed together do, a table lists those, and each
// value takes only its index.
#include <stdlib.h>

#include "index-format/pager.h"

enum { SLOT_BITS = 10, SLOTS = 1 << SLOT_BITS };

// A block's distinct codes, numbered in the order in which they first come.
typedef struct {
    uint32_t count;
    uint64_t codes[COLUMN_MAX_TABLE];
    uint16_t slots[SLOTS]; // a hash table of their numbers, plus 1
    uint8_t numbers[COLUMN_BLOCK];
} DistinctCodes;

static ColumnBlock measure(const int64_t *values, uint32_t count) {
    ColumnBlock block = {.minimum = INT64_MAX, .maximum = INT64_MIN};
    // Many blocks hold one value throughout: an owner, or what members and lists do not tell.
    bool uniform = count && memcmp(values, values + 1, (count - 1) * sizeof *values) == 0;
    for (uint32_t i = 0, differing = uniform ? 1 : count; i < differing; i++) {
        block.has_unknown |= values[i] == VALUE_UNKNOWN;
        block.minimum = values[i] != VALUE_UNKNOWN && values[i] < block.minimum ? values[i] : block.minimum;
        block.maximum = values[i] > block.maximum ? values[i] : block.maximum;
    }
    uint64_t base = (uint64_t)block.minimum - block.has_unknown;
    uint64_t largest = block.minimum > block.maximum ? 0 : (uint64_t)block.maximum - base;
    while (block.width < 8 && largest >> 8 * block.width)
        block.width = block.width ? block.width * 2 : 1;
    return block;
}

// False if there are more than `most`.
static bool find_distinct(const uint64_t *codes, uint32_t most, DistinctCodes *distinct) {
    distinct->count = 0;
    memset(distinct->slots, 0, sizeof distinct->slots);
    for (uint32_t i = 0; i < COLUMN_BLOCK; i++) {
        uint64_t slot = codes[i] * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
        while (distinct->slots[slot] && distinct->codes[distinct->slots[slot] - 1] != codes[i])
            slot = (slot + 1) % SLOTS;
        if (!distinct->slots[slot]) {
            if (distinct->count == most)
                return false;
            distinct->codes[distinct->count++] = codes[i];
            distinct->slots[slot] = (uint16_t)distinct->count;
        }
        distinct->numbers[i] = (uint8_t)(distinct->slots[slot] - 1);
    }
    return true;
}

static int compare_numbered(const void *a, const void *b, void *codes) {
    return compare_u64(((const uint64_t *)codes)[*(const uint8_t *)a], ((const uint64_t *)codes)[*(const uint8_t *)b]);
}

// `out` is zeroed.
static void write_table(const ColumnBlock *block, DistinctCodes *distinct, char *out) {
    uint8_t ascending[COLUMN_MAX_TABLE];
    uint8_t index_of[COLUMN_MAX_TABLE];
    for (uint32_t i = 0; i < distinct->count; i++)
        ascending[i] = (uint8_t)i;
    qsort_r(ascending, distinct->count, 1, compare_numbered, distinct->codes);
    for (uint32_t i = 0; i < distinct->count; i++) {
        index_of[ascending[i]] = (uint8_t)i;
        memcpy(out + column_indexes_size(block) + (size_t)i * block->width, &distinct->codes[ascending[i]],
               block->width);
    }
    const uint8_t *numbers = distinct->numbers;
    for (uint32_t shift = 0; shift < 8; shift += block->index_bits)
        for (uint32_t at = 0; at < column_indexes_size(block); at++)
            out[at] = (char)(out[at] | index_of[*numbers++] << shift);
}

// Gives the block a table if that makes it smaller.
static void try_table(ColumnBlock *block, const uint64_t *codes, DistinctCodes *distinct) {
    if (!find_distinct(codes, block->width == 1 ? 16 : COLUMN_MAX_TABLE, distinct))
        return;
    ColumnBlock with_table = *block;
    with_table.last_index = (uint8_t)(distinct->count - 1);
    for (with_table.index_bits = 1; with_table.last_index >> with_table.index_bits;)
        with_table.index_bits *= 2;
    if (column_block_size(&with_table) < column_block_size(block))
        *block = with_table;
}

ColumnBlock pack_block(const int64_t *values, uint32_t count, bool allows_table, Buffer *out) {
    ColumnBlock block = measure(values, count);
    block.position = (uint32_t)(out->size / COLUMN_ALIGNMENT);
    if (!block.width || !buffer_reserve(out, column_block_size(&block) + sizeof(uint64_t)))
        return block;
    uint64_t base = (uint64_t)block.minimum - block.has_unknown;
    uint64_t codes[COLUMN_BLOCK];
    for (uint32_t i = 0; i < COLUMN_BLOCK; i++)
        codes[i] = i >= count || values[i] == VALUE_UNKNOWN ? 0 : (uint64_t)values[i] - base;
    DistinctCodes distinct;
    if (allows_table)
        try_table(&block, codes, &distinct);
    char *bytes = out->data + out->size;
    out->size += column_block_size(&block);
    if (block.index_bits) {
        memset(bytes, 0, column_block_size(&block));
        write_table(&block, &distinct, bytes);
        return block;
    }
    // Each code is stored as eight bytes, and the next one overwrites its excess.
    for (uint32_t i = 0; i < COLUMN_BLOCK; i++)
        memcpy(bytes + (size_t)i * block.width, &codes[i], sizeof *codes);
    return block;
}
