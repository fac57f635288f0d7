// Searching a list of ranges of ids. Both engines compile this header.
#pragma once

#include "index-format/layout.h"

// The index of the first range that ends after `id`, or `count`. The ranges are ascending and disjoint.
SHARED_INLINE uint32_t id_range_next(const IdRange *ranges, uint32_t count, uint32_t id) {
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (ranges[middle].end <= id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

SHARED_INLINE bool id_range_holds(const IdRange *ranges, uint32_t count, uint32_t id) {
    uint32_t next = id_range_next(ranges, count, id);
    return next < count && ranges[next].first <= id;
}
