// The table of columns, and reading their values. A column that a snapshot lacks reads as unknown throughout. See
// snapshot.h for what happens on damage.
#pragma once

#include "index-format/snapshot.h"

// What the values stand for, which decides how a query writes them.
typedef enum { VALUES_BITS, VALUES_BYTES, VALUES_TIME, VALUES_NUMBER } ValuesKind;

enum {
    COLUMN_IS_ESSENTIAL = 1 << 0, // no snapshot lacks it
    COLUMN_IS_SORTABLE = 1 << 1,  // its name is a sort key
    COLUMN_IS_ON_GPU = 1 << 2,    // a term, a sort key or a group reads it, so it goes to the card
    COLUMN_IS_CHANGE = 1 << 3,    // a new value makes the watcher publish the entry
};

typedef struct {
    char tag[8];      // of its sections; at most five letters
    const char *name; // of its field and its sort key
    ValuesKind kind;
    unsigned traits;
} ColumnInfo;

extern const ColumnInfo column_table[COLUMN_COUNT];

// The column of this name, or COLUMN_COUNT.
Column column_named(const char *name);

static inline bool column_is_present(const Snapshot *snapshot, Column column) {
    return snapshot->sections[column_blocks_section(column)].offset != 0;
}

// One value. `index` is an entry id, or a name id for COLUMN_EXTENSION. It checks only the page that it reads.
int64_t column_value(const Snapshot *snapshot, Column column, uint32_t index);

// The values of `count` ids from `first` on.
void column_read(const Snapshot *snapshot, Column column, uint32_t first, uint32_t count, int64_t *values);

// Checks the pages of the block of an id, so that damage shows now and not when its values are read.
void column_check(const Snapshot *snapshot, Column column, uint32_t id);

// What some values lie within. If none is known, the minimum is above the maximum.
typedef struct {
    int64_t minimum;
    int64_t maximum;
    bool has_unknown;
} ValueRange;

#define NO_VALUES ((ValueRange){INT64_MAX, INT64_MIN, false})

static inline void value_range_add(ValueRange *range, ValueRange more) {
    range->minimum = more.minimum < range->minimum ? more.minimum : range->minimum;
    range->maximum = more.maximum > range->maximum ? more.maximum : range->maximum;
    range->has_unknown |= more.has_unknown;
}

// The zone map of a range of ids: it covers their whole blocks of COLUMN_BLOCK, and reads no value.
ValueRange column_range(const Snapshot *snapshot, Column column, IdRange ids);

// The rest is for the engines, which test codes as they are packed.

// A block's description without its codes. On damage, a block of zeros.
static inline const ColumnBlock *column_block(const Snapshot *snapshot, Column column, uint32_t index) {
    static const ColumnBlock absent = {.minimum = INT64_MAX, .maximum = INT64_MIN, .has_unknown = 1};
    static const ColumnBlock zeros;
    if (!column_is_present(snapshot, column))
        return &absent;
    const ColumnBlock *block = SNAPSHOT_ITEMS(snapshot, column_blocks_section(column), ColumnBlock, index, 1);
    return block ? block : &zeros;
}

// A block of a column with its checked codes. On damage, a block of zeros.
typedef struct {
    ColumnBlock block;
    const void *codes;
} ColumnSlice;

ColumnSlice column_slice(const Snapshot *snapshot, Column column, uint32_t block);

// The block of an id, checked only as far as that id's value needs.
ColumnSlice column_slice_for(const Snapshot *snapshot, Column column, uint32_t id);

static inline int64_t column_slice_value(const ColumnSlice *slice, uint32_t index) {
    return column_decode(&slice->block, column_block_code(&slice->block, slice->codes, index));
}

static inline __attribute__((always_inline)) void column_decode_run(ColumnSlice slice, unsigned width,
                                                                    const uint32_t *ids, uint32_t first, uint32_t count,
                                                                    int64_t *restrict values) {
    slice.block.width = (uint8_t)width;
    if (slice.block.index_bits) {
        for (uint32_t i = 0; i < count; i++)
            values[i] = column_slice_value(&slice, ids ? ids[i] % COLUMN_BLOCK : first + i);
        return;
    }
#pragma GCC unroll 4
    for (uint32_t i = 0; i < count; i++)
        values[i] = column_slice_value(&slice, ids ? ids[i] % COLUMN_BLOCK : first + i);
}

// The values of some ids of the slice's block, or if `ids` is NULL, of its places from `first` on. Each way of packing
// gets a loop of its own, without a branch.
static inline __attribute__((always_inline)) void column_slice_read(ColumnSlice slice, const uint32_t *ids,
                                                                    uint32_t first, uint32_t count, int64_t *values) {
    if (slice.block.width == 0)
        column_decode_run(slice, 0, ids, first, count, values);
    else if (slice.block.width == 1)
        column_decode_run(slice, 1, ids, first, count, values);
    else if (slice.block.width == 2)
        column_decode_run(slice, 2, ids, first, count, values);
    else if (slice.block.width == 4)
        column_decode_run(slice, 4, ids, first, count, values);
    else
        column_decode_run(slice, 8, ids, first, count, values);
}
