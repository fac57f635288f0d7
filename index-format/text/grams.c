#include "index-format/text/grams.h"

#include "index-format/text/fold.h"

// How far after a block its reach is looked for. Without a limit, a file of blank lines would take quadratic time.
enum { MOST_LOOKAHEAD = 4096 };

// `window` holds the last four bytes, the latest lowest.
static inline uint16_t row_of_three(uint32_t window) {
    return (uint16_t)((window << 8) * 0x9e3779b1U >> (32 - GRAM_ROW_BITS));
}

static inline uint16_t row_of_four(uint32_t window) {
    return (uint16_t)(window * 0x85ebca6bU >> (32 - GRAM_ROW_BITS));
}

// Appends what follows a block in the same text. False if the reach lies too far off.
static bool append_reach(Buffer *folded, Text rest) {
    size_t wanted = folded->size + GRAM_REACH;
    for (size_t at = 0, end; folded->size < wanted && at < rest.size && rest.data[at]; at = end) {
        if (at > MOST_LOOKAHEAD)
            return false;
        end = at + strnlen(rest.data + at, min_u64(GRAM_REACH, rest.size - at));
        while (end < rest.size && ((uint8_t)rest.data[end] & 0xc0) == 0x80)
            end++;
        fold_append(folded, (Text){rest.data + at, end - at});
    }
    return true;
}

void grams_mark_block(Text text, size_t size, Buffer *scratch, uint8_t marks[GRAM_ROWS]) {
    scratch->size = 0;
    fold_append(scratch, (Text){text.data, size});
    bool ends_text = !text.data[size - 1];
    bool covered = ends_text || append_reach(scratch, (Text){text.data + size, text.size - size});
    memset(marks, !covered, GRAM_ROWS);
    Text folded = buffer_text(scratch);
    uint32_t window = 0;
    for (size_t at = 0; at < folded.size; at++) {
        window = window << 8 | (uint8_t)folded.data[at];
        marks[row_of_three(window)] = 1;
        marks[row_of_four(window)] = 1;
    }
}

size_t grams_of_literal(Text folded, uint16_t rows[GRAM_MAX_QUERY_ROWS]) {
    size_t count = 0;
    uint32_t window = 0;
    for (size_t at = 0; at < min_u64(folded.size, GRAM_REACH); at++) {
        window = window << 8 | (uint8_t)folded.data[at];
        if (at >= 2)
            rows[count++] = row_of_three(window);
        if (at >= 3)
            rows[count++] = row_of_four(window);
    }
    return count;
}
