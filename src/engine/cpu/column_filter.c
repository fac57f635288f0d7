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

void column_keep_range(const Kernels *kernels, const ColumnSlice *slice, int64_t low, int64_t high, uint64_t *words) {
    uint64_t first = 0;
    uint64_t last = 0;
    if (!column_code_range(&slice->block, low, high, &first, &last)) {
        clear_block(words);
    } else if (!block_is_within(&slice->block, low, high)) {
        CodeTest test = column_code_test(first, last);
        kernels->keep_codes(slice->codes, slice->block.width, &test, words);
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
        if (range || keep_bits(workers->kernels, &slice, leaf, words))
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
