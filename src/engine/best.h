// The value of SORT_BEST: one number, lower for the likelier file, in which each of these outweighs all after it.
//
//   clutter   one bit
//   visit     the rank among the files that were opened before, or BEST_UNVISITED
//   misfit    how badly the name fits the words, which depends on the name alone
//   place     the depth and then the age; for an empty query, whether it is a folder, the age and then the depth
//
// It means the same in every snapshot. Both engines compile this header.
#pragma once

#include "pattern/fuzzy.h"
#include "query/best_order.h"

// How one word fits a name. A name's misfit is the sum over the words.
enum {
    FIT_WHOLE = 0,       // the name or its stem, with or without a leading dot
    FIT_DOTTED_STEM = 1, // the stem, for a word that has an extension itself: notes.txt in notes.txt.bak
    FIT_PREFIX = 2,
    FIT_WORD_START = 3,
    FIT_INSIDE = 4,
    FIT_ABSENT = 6, // and more for a loose word
    FIT_WORST = 15,
    FIT_EDIT = 128, // for each edit of the first fuzzy: term
};

enum {
    BEST_DEPTH_BITS = 7,
    BEST_AGE_BITS = 33,
    BEST_MISFIT_SHIFT = BEST_DEPTH_BITS + BEST_AGE_BITS + 1,
    BEST_VISIT_SHIFT = BEST_MISFIT_SHIFT + 9,
    BEST_CLUTTER_SHIFT = BEST_VISIT_SHIFT + 9,
    BEST_UNVISITED = BEST_MAX_VISITS,
    BEST_FILTER_WORDS = 256,
};

#define BEST_HIGHEST ((INT64_C(2) << BEST_CLUTTER_SHIFT) - 1)

// A dot file directly in the root is the user's own. A snapshot with no marks for clutter still knows what is hidden.
SHARED_INLINE bool best_is_clutter(uint32_t flags, int64_t depth) {
    bool is_dot_file = depth <= 1 && flags & ENTRY_HIDDEN && (flags & ENTRY_TYPE_MASK) != TYPE_DIR;
    return flags & (ENTRY_CLUTTER | ENTRY_HIDDEN) && !is_dot_file;
}

// An entry's value if it has no visit and no misfit.
SHARED_INLINE int64_t best_of_facts(const BestOrder *order, uint32_t flags, int64_t depth, int64_t modified) {
    const uint64_t oldest = (UINT64_C(1) << BEST_AGE_BITS) - 1;
    uint64_t age = modified > order->latest ? oldest : min_u64((uint64_t)order->latest - (uint64_t)modified, oldest);
    uint64_t level = min_u64((uint64_t)depth, (1 << BEST_DEPTH_BITS) - 1);
    uint64_t is_folder = (flags & ENTRY_TYPE_MASK) == TYPE_DIR;
    uint64_t place = order->by_recency ? (is_folder << BEST_AGE_BITS | age) << BEST_DEPTH_BITS | level
                                       : level << BEST_AGE_BITS | age;
    return (int64_t)((uint64_t)best_is_clutter(flags, depth) << BEST_CLUTTER_SHIFT | place);
}

// What is added to that.
SHARED_INLINE int64_t best_of_name(uint32_t visit, uint32_t misfit) {
    return (int64_t)((uint64_t)visit << BEST_VISIT_SHIFT | (uint64_t)misfit << BEST_MISFIT_SHIFT);
}

typedef enum { BYTE_OTHER, BYTE_DIGIT, BYTE_UPPER, BYTE_LOWER } BestByteKind;

// All that is not ASCII counts as letters.
SHARED_INLINE BestByteKind best_byte_kind(char byte) {
    if ((uint8_t)(byte - 'a') < 26 || (uint8_t)byte >= 0x80)
        return BYTE_LOWER;
    if ((uint8_t)(byte - 'A') < 26)
        return BYTE_UPPER;
    return ascii_is_digit((uint8_t)byte) ? BYTE_DIGIT : BYTE_OTHER;
}

// As in tax-Return, taxReturn, PDFReturn and return2024. `at` is not 0.
SHARED_INLINE bool best_starts_word(const char *key, uint32_t size, uint32_t at) {
    BestByteKind before = best_byte_kind(key[at - 1]);
    BestByteKind own = best_byte_kind(key[at]);
    if (before == BYTE_UPPER && own == BYTE_UPPER)
        return at + 1 < size && best_byte_kind(key[at + 1]) == BYTE_LOWER;
    return own == BYTE_OTHER || (own != before && !(before == BYTE_UPPER && own == BYTE_LOWER));
}

// Where the extension starts, with a .tar before it, or else the size.
SHARED_INLINE uint32_t best_stem_end(const char *key, uint32_t size) {
    uint32_t dot = size;
    while (dot > 1 && key[dot - 1] != '.')
        dot--;
    if (dot <= 1)
        return size;
    return dot > 5 && ascii_equal_folded(key + dot - 5, ".tar", 4) ? dot - 5 : dot - 1;
}

// A loose word fits a name the better if they start alike and the name has little else.
SHARED_INLINE uint32_t best_fit_of_absent(const BestWord *word, const char *key, uint32_t size, uint32_t start) {
    if (!word->is_loose)
        return FIT_ABSENT;
    uint32_t stem = best_stem_end(key, size) - start;
    uint32_t excess = stem > word->size ? stem - word->size : word->size - stem;
    bool starts_alike = size && ascii_fold((uint8_t)key[start]) == (uint8_t)word->key[0];
    return FIT_ABSENT + (starts_alike ? 0 : 3) + (uint32_t)min_u64((excess + 3) / 4, FIT_WORST - FIT_ABSENT - 3);
}

// The best fit of one word, and where that is. `start` is past a leading dot.
SHARED_INLINE uint32_t best_fit(const BestWord *word, const char *key, uint32_t size, uint32_t start, uint32_t *place) {
    uint32_t fit = FIT_ABSENT;
    const uint32_t last = word->size - 1U;
    const char first_byte = word->key[0];
    const char last_byte = word->key[last];
    for (uint32_t at = 0; at + last < size; at++) {
        // One test of both ends, blind to the bit of the case, is seldom passed by chance.
        if (((key[at] ^ first_byte) | (key[at + last] ^ last_byte)) & ~32 ||
            !ascii_equal_folded(key + at, word->key, last + 1))
            continue;
        uint32_t end = at + word->size;
        *place = at;
        if (at > start && best_starts_word(key, size, at))
            return FIT_WORD_START;
        if (at > start)
            fit = FIT_INSIDE;
        else if (end == size)
            return FIT_WHOLE;
        else if (key[end] == '.' && end == best_stem_end(key, size))
            return word->has_dot ? FIT_DOTTED_STEM : FIT_WHOLE;
        else
            return FIT_PREFIX;
    }
    return fit == FIT_ABSENT ? best_fit_of_absent(word, key, size, start) : fit;
}

// Whether the stem has no letter or digit but those with a bit in `covered`.
SHARED_INLINE bool best_covers_stem(const char *key, uint32_t size, uint64_t covered) {
    uint32_t end = best_stem_end(key, size);
    for (uint32_t at = 0; at < end; at++)
        if ((at >= 64 || !(covered >> at & 1)) && best_byte_kind(key[at]) != BYTE_OTHER)
            return false;
    return true;
}

// An ASCII name stands as its own key, and so keeps its capitals. `typo_word` may be NULL. Several words that make up
// the stem between them fit as one whole word does.
SHARED_INLINE uint32_t best_misfit(const BestOrder *order, const FuzzyWord *typo_word, const char *key, uint32_t size) {
    uint32_t start = size > 1 && key[0] == '.';
    uint32_t misfit = 0;
    uint64_t covered = 0;
    bool all_start = true;
    for (const BestWord *word = order->words; word < order->words + order->word_count; word++) {
        uint32_t place = 0;
        uint32_t fit = best_fit(word, key, size, start, &place);
        misfit += fit;
        all_start &= fit <= FIT_WORD_START;
        if (place + word->size < 64)
            covered |= ((UINT64_C(1) << word->size) - 1) << place;
    }
    if (order->word_count > 1 && all_start && covered >> start & 1 && best_covers_stem(key, size, covered))
        misfit = FIT_WHOLE;
    return misfit + (typo_word ? fuzzy_edits(typo_word, key, size) * FIT_EDIT : 0);
}

// The visits that one snapshot holds.
typedef struct {
    uint32_t count;
    uint32_t filter[BEST_FILTER_WORDS]; // a bit for each run of 32 entries, which many runs share
    uint32_t entries[BEST_MAX_VISITS];  // ascending
    uint16_t ranks[BEST_MAX_VISITS];
} BoundVisits;

SHARED_INLINE uint32_t best_visit_of(const BoundVisits *visits, uint32_t entry) {
    if (!(visits->filter[entry / 1024 % BEST_FILTER_WORDS] >> entry / 32 % 32 & 1))
        return BEST_UNVISITED;
    uint32_t low = 0;
    for (uint32_t high = visits->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (visits->entries[middle] < entry)
            low = middle + 1;
        else
            high = middle;
    }
    return low < visits->count && visits->entries[low] == entry ? visits->ranks[low] : (uint32_t)BEST_UNVISITED;
}
