// The order of results within one snapshot, as integers. Both engines compile this header.
//
// Each sort key gives an entry a value: for SORT_PATH its id, for SORT_NAME its name id, for SORT_EXTENSION its name's
// COLUMN_EXTENSION (0 for a TYPE_DIR), for SORT_RANK order_rank(), for SORT_BEST see best.h, else the column's. Results
// ascend by the order_encode() of those values, key after key.
#pragma once

#include "query/plan.h"

// Unknown values come last in either direction.
SHARED_INLINE uint64_t order_encode(int64_t value, bool descending) {
    uint64_t biased = (uint64_t)value ^ (UINT64_C(1) << 63);
    return descending ? ~biased : biased - 1;
}

enum { RANK_LENGTH_BITS = 16 };

// `edits` is fuzzy_edits() of the plan's rank leaf, or 0 without one. `length` is the utf8_length() of the key.
SHARED_INLINE int64_t order_rank(uint32_t edits, uint32_t length) {
    return (int64_t)((uint64_t)edits << RANK_LENGTH_BITS | min_u64(length, (1U << RANK_LENGTH_BITS) - 1));
}

SHARED_INLINE Column order_column(SortField field) {
    return (Column)((int)field - SORT_COLUMNS);
}

// Essential columns aside.
SHARED_INLINE bool order_reads_column(const SortOrder *order, Column column) {
    for (uint32_t i = 0; i < order->count; i++)
        if (order_column((SortField)order->keys[i].field) == column ||
            (order->keys[i].field == SORT_BEST && column == COLUMN_MODIFIED))
            return true;
    return false;
}

// A place in the order: an encoded value for each sort key. They need not be those of any entry.
typedef struct {
    uint64_t keys[PLAN_MAX_SORT_KEYS];
} Bound;
