// The fewest edits that make a word occur in a key: Myers's bit-parallel distance, with Hyyrö's term for swapped
// neighbours. A bit of each vector stands for a character of the word. Both engines compile this header.
#pragma once

#include "base/utf8.h"

enum { FUZZY_MAX_LENGTH = 64, FUZZY_MAX_EDITS = 2 };

typedef struct {
    uint32_t length; // in characters, 1 to FUZZY_MAX_LENGTH
    uint32_t limit;  // the most edits that still match
    uint32_t other_count;
    uint32_t reserved;
    uint64_t ascii[128];                    // where each ASCII character stands in the word; A-Z as a-z
    uint64_t other_masks[FUZZY_MAX_LENGTH]; // the same for `others`
    uint32_t others[FUZZY_MAX_LENGTH];      // the word's other characters, as utf8_next() gives them
} FuzzyWord;

SHARED_INLINE uint64_t fuzzy_positions(const FuzzyWord *word, uint32_t character) {
    if (character < 128)
        return word->ascii[character];
    for (uint32_t i = 0; i < word->other_count; i++)
        if (word->others[i] == character)
            return word->other_masks[i];
    return 0;
}

// The edits, or limit + 1 if there are more than the limit.
SHARED_INLINE uint32_t fuzzy_edits(const FuzzyWord *word, const char *key, size_t size) {
    uint64_t up = UINT64_MAX;
    uint64_t down = 0;
    uint64_t same = 0;
    uint64_t earlier = 0;
    uint32_t top = word->length - 1;
    uint32_t edits = word->length;
    uint32_t best = word->limit + 1;
    for (size_t at = 0; at < size;) {
        uint64_t equal = fuzzy_positions(word, utf8_next(key, size, &at));
        uint64_t swapped = ((~same & equal) << 1) & earlier;
        same = (((equal & up) + up) ^ up) | equal | down | swapped;
        uint64_t rise = down | ~(same | up);
        uint64_t fall = same & up;
        edits += (uint32_t)(rise >> top & 1) - (uint32_t)(fall >> top & 1);
        up = fall << 1 | ~(same | rise << 1);
        down = same & rise << 1;
        earlier = equal;
        best = edits < best ? edits : best;
    }
    return best;
}
