// Name order for names that lie close together in it.
#pragma once

#include "base/text.h"

// How many bytes both start with. It compares whole words, so it may miss up to seven at the end of the shorter.
static inline size_t text_shared_start(Text a, Text b) {
    size_t same = 0;
    for (size_t common = min_u64(a.size, b.size); common - same >= sizeof(uint64_t);) {
        uint64_t left, right;
        memcpy(&left, a.data + same, sizeof left);
        memcpy(&right, b.data + same, sizeof right);
        same += left == right ? sizeof left : (size_t)__builtin_ctzll(left ^ right) / 8;
        if (left != right)
            break;
    }
    return same;
}

// As text_compare_names(). Neighbours tend to start alike, and that part is passed over.
static inline int text_compare_neighbours(KeyedName a, KeyedName b) {
    size_t same = text_shared_start(a.key, b.key);
    while (same && ascii_is_digit((uint8_t)a.key.data[same - 1]))
        same--;
    int order =
        text_compare_keys((Text){a.key.data + same, a.key.size - same}, (Text){b.key.data + same, b.key.size - same});
    return order ? order : text_compare_names(a, b);
}
