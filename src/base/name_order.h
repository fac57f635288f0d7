// Name order for names that lie close together in it.
#pragma once

#include "base/text.h"

// As text_compare_names(). Neighbours tend to start alike, and that part is passed over a word at a time.
static inline int text_compare_neighbours(KeyedName a, KeyedName b) {
    size_t same = 0;
    for (size_t common = min_u64(a.key.size, b.key.size); common - same >= sizeof(uint64_t);) {
        uint64_t left, right;
        memcpy(&left, a.key.data + same, sizeof left);
        memcpy(&right, b.key.data + same, sizeof right);
        same += left == right ? sizeof left : (size_t)__builtin_ctzll(left ^ right) / 8;
        if (left != right)
            break;
    }
    while (same && ascii_is_digit((uint8_t)a.key.data[same - 1]))
        same--;
    a.key = (Text){a.key.data + same, a.key.size - same};
    b.key = (Text){b.key.data + same, b.key.size - same};
    return text_compare_names(a, b);
}
