// Tests of packed columns. They compare codes in their own width, and skip a block by its minimum and maximum.
#pragma once

#include "engine/cpu/workers.h"
#include "index-format/entry.h"

// Clears those bits of a block's BLOCK_WORDS words whose value is unknown, or not from `low` to `high`.
void column_keep_range(const Kernels *kernels, const ColumnSlice *slice, int64_t low, int64_t high, uint64_t *words);

// Drops the entries that fail a column leaf.
void column_filter_apply(const Workers *workers, const PlanLeaf *leaf, Tile *tile);

// The same for the words of the `index`th COLUMN_BLOCK.
void column_filter_block(const Workers *workers, const PlanLeaf *leaf, uint32_t index, uint64_t *words);

// The name ids, or the parents, of the `block`th COLUMN_BLOCK of entries. NULL on damage.
const uint32_t *column_ids_read(const Snapshot *snapshot, Section section, uint32_t block);

// The test for the codes from `first` to `last`.
static inline CodeTest column_code_test(uint64_t first, uint64_t last) {
    return (CodeTest){.add = -first, .mask = UINT64_MAX, .limit = last - first};
}
