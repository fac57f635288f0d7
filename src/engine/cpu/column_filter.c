#include "engine/cpu/column_filter.h"

enum { FEW_ENTRIES = 4 }; // in a block: single reads of so few touch fewer pages than the block has

const uint32_t *column_ids_read(const Snapshot *snapshot, Section section, uint32_t block) {
    uint32_t first = block * COLUMN_BLOCK;
    return SNAPSHOT_ITEMS(snapshot, section, uint32_t, first, min_u64(COLUMN_BLOCK, snapshot->header.entries - first));
}

static void clear_block(uint64_t *words) {
    memset(words, 0, BLOCK_WORDS * sizeof *words);
}

static bool block_is_within(const ColumnBlock *block, int64_t low, int64_t high) {
    return !block->has_unknown && low <= block->minimum && block->maximum <= high;
}

// The indexes of a block with a table, a byte each. They are in `unpacked` if they have fewer bits.
static const uint8_t *unpack_indexes(const ColumnSlice *slice, uint8_t *unpacked) {
    typedef uint16_t Vector __attribute__((vector_size(16), aligned(1), may_alias));
    const ColumnBlock *block = &slice->block;
    if (block->index_bits == 8)
        return slice->codes;
    const Vector *packed = slice->codes;
    size_t count = column_indexes_size(block) / sizeof(Vector);
    uint16_t mask = (uint16_t)(bits_below(block->index_bits) * 0x0101);
    Vector *out = (Vector *)unpacked;
    for (unsigned shift = 0; shift < 8; shift += block->index_bits)
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            *out++ = packed[i] >> shift & mask;
    return unpacked;
}

static void keep_code_range(const Kernels *kernels, const ColumnSlice *slice, uint64_t first, uint64_t last,
                            uint64_t *words) {
    bool has_table = slice->block.index_bits;
    if (has_table && !column_index_range(&slice->block, slice->codes, &first, &last)) {
        clear_block(words);
        return;
    }
    uint8_t unpacked[COLUMN_BLOCK];
    CodeTest test = column_code_test(first, last);
    kernels->keep_codes(has_table ? unpack_indexes(slice, unpacked) : slice->codes, has_table ? 1 : slice->block.width,
                        &test, words);
}

void column_keep_range(const Kernels *kernels, const ColumnSlice *slice, int64_t low, int64_t high, uint64_t *words) {
    uint64_t first = 0;
    uint64_t last = 0;
    if (!column_code_range(&slice->block, low, high, &first, &last)) {
        clear_block(words);
    } else if (!block_is_within(&slice->block, low, high)) {
        keep_code_range(kernels, slice, first, last, words);
    }
}

static void keep_one_by_one(const Snapshot *snapshot, const PlanLeaf *leaf, uint32_t block, uint64_t *words) {
    for (uint32_t word = 0; word < BLOCK_WORDS; word++)
        EACH_BIT (bit, words[word]) {
            uint32_t entry = block * COLUMN_BLOCK + word * 64 + (uint32_t)bit;
            if (!leaf_accepts_value(leaf, column_value(snapshot, leaf->column, entry)))
                words[word] &= ~(UINT64_C(1) << bit);
        }
}

// The kernel sees as many low bits of a value as its code has. False if the mask covers higher ones that vary.
static bool keep_bits(const Kernels *kernels, const ColumnSlice *slice, const PlanLeaf *leaf, uint64_t *words) {
    const ColumnBlock *block = &slice->block;
    uint64_t above = ~bits_below(block->width * 8U);
    uint64_t mask = (uint64_t)leaf->high;
    if (!block->width || (mask & above && ((uint64_t)block->minimum ^ (uint64_t)block->maximum) & above))
        return false;
    column_keep_range(kernels, slice, INT64_MIN + 1, INT64_MAX, words);
    uint64_t equal[BLOCK_WORDS] = {0};
    if (((((uint64_t)block->minimum & mask) ^ (uint64_t)leaf->low) & above) == 0) {
        CodeTest test = {(uint64_t)block->minimum - block->has_unknown, mask, (uint64_t)leaf->low, 0};
        memcpy(equal, words, sizeof equal);
        kernels->keep_codes(slice->codes, block->width, &test, equal);
    }
    for (uint32_t word = 0; word < BLOCK_WORDS; word++)
        words[word] &= leaf->kind == LEAF_BITS_EQUAL ? equal[word] : ~equal[word];
    return true;
}

// The leaf is decided once for each code of the table. Each run of those that it takes is then a range of indexes.
static void keep_by_table(const Kernels *kernels, const ColumnSlice *slice, const PlanLeaf *leaf, uint64_t *words) {
    const ColumnBlock *block = &slice->block;
    uint8_t unpacked[COLUMN_BLOCK];
    const uint8_t *indexes = NULL;
    uint64_t kept[BLOCK_WORDS] = {0};
    for (uint32_t first = 0, end = 0; first <= block->last_index; first = ++end) {
        while (end <= block->last_index &&
               leaf_accepts_value(leaf, column_decode(block, column_table_code(block, slice->codes, end))))
            end++;
        if (first == 0 && end > block->last_index)
            return;
        if (end == first)
            continue;
        indexes = indexes ? indexes : unpack_indexes(slice, unpacked);
        uint64_t within[BLOCK_WORDS];
        memcpy(within, words, sizeof within);
        CodeTest test = column_code_test(first, end - 1);
        kernels->keep_codes(indexes, 1, &test, within);
        for (uint32_t word = 0; word < BLOCK_WORDS; word++)
            kept[word] |= within[word];
    }
    memcpy(words, kept, sizeof kept);
}

void column_filter_block(const Workers *workers, const PlanLeaf *leaf, uint32_t index, uint64_t *words) {
    ColumnBlock block = *column_block(workers->snapshot, leaf->column, index);
    bool range = leaf->kind == LEAF_RANGE;
    bool constant = block.minimum == block.maximum;
    if (block.minimum > block.maximum || (constant && !leaf_accepts_value(leaf, block.minimum)) ||
        (range && (leaf->low > block.maximum || leaf->high < block.minimum))) {
        clear_block(words);
        return;
    }
    if ((constant && !block.has_unknown) || (range && block_is_within(&block, leaf->low, leaf->high)))
        return;
    if (bits_count_words(words, BLOCK_WORDS) > FEW_ENTRIES) {
        ColumnSlice slice = column_slice(workers->snapshot, leaf->column, index);
        if (range)
            column_keep_range(workers->kernels, &slice, leaf->low, leaf->high, words);
        else if (slice.block.index_bits)
            keep_by_table(workers->kernels, &slice, leaf, words);
        if (range || slice.block.index_bits || keep_bits(workers->kernels, &slice, leaf, words))
            return;
    }
    keep_one_by_one(workers->snapshot, leaf, index, words);
}

void column_filter_apply(const Workers *workers, const PlanLeaf *leaf, Tile *tile) {
    for (uint32_t block = 0; block < TILE_BLOCKS; block++)
        if (tile_has_block(tile, block))
            column_filter_block(workers, leaf, tile->first / COLUMN_BLOCK + block, tile->words + block * BLOCK_WORDS);
    tile_refresh(tile);
}
