#include "store/ranges.h"

#include <stdlib.h>

static int compare_ranges(const void *a, const void *b) {
    return compare_u64(((const IdRange *)a)->first, ((const IdRange *)b)->first);
}

static bool is_sorted(const IdRange *ranges, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (ranges[i].first < ranges[i - 1].first)
            return false;
    return true;
}

size_t ranges_tidy(IdRange *ranges, size_t count, uint32_t limit) {
    if (!is_sorted(ranges, count)) // every query comes here with an overlay's, which are
        qsort(ranges, count, sizeof *ranges, compare_ranges);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        IdRange range = {ranges[i].first, (uint32_t)min_u64(ranges[i].end, limit)};
        if (range.first >= range.end)
            continue;
        if (kept && range.first <= ranges[kept - 1].end)
            ranges[kept - 1].end = (uint32_t)max_u64(range.end, ranges[kept - 1].end);
        else
            ranges[kept++] = range;
    }
    return kept;
}
