#include "index-format/text/grams.h"

#include "index-format/text/fold.h"

// How far after a block its reach is looked for. Without a limit, a file of blank lines would take quadratic time.
enum { MOST_LOOKAHEAD = 4096 };

// Grams are found for a fixed number of places at once, in 16-bit arithmetic, which the compiler turns into vectors.
enum { PLACES = GRAM_REACH, LONGEST_GRAM = 6, NO_GRAM = GRAM_ROWS };

static inline int in_word(uint8_t byte) {
    return ((uint8_t)(byte - 'a') < 26) | ((uint8_t)(byte - '0') < 10) | (byte == '_') | (byte >= 0x80);
}

static inline uint16_t row_if(bool taken, uint16_t hash) {
    uint16_t row = (uint16_t)((uint32_t)hash * GRAM_ROWS >> 16);
    return taken ? row : NO_GRAM;
}

// The rows of the grams that end at each place. It reads LONGEST_GRAM - 1 bytes before `text`, and one after the
// places. No gram starts with a NUL. So a literal after NULs has only grams that lie in it, and that every match of it
// has.
static void find_grams(const uint8_t *restrict text, uint16_t rows[restrict GRAM_MAX_QUERY_ROWS]) {
    for (int i = 0; i < PLACES; i++) {
        const uint8_t *at = text + i;
        uint16_t three = (uint16_t)(at[0] * 0x9e37 + at[-1] * 0x6a09 + at[-2] * 0xbb67);
        uint16_t four = (uint16_t)(three + at[-3] * 0x3c6f);
        uint16_t five = (uint16_t)(four + at[-4] * 0xa54f);
        uint16_t six = (uint16_t)(five + at[-5] * 0x510f);
        bool ends_character = (at[1] & 0xc0) != 0x80;
        bool one_in_word = ends_character & in_word(at[0]);
        bool three_in_word = one_in_word & in_word(at[-1]) & in_word(at[-2]);
        bool four_in_word = three_in_word & in_word(at[-3]);
        bool starts_word = one_in_word & !in_word(at[-1]);
        rows[i] = row_if(ends_character & (at[-2] != 0), three);
        rows[PLACES + i] = row_if(four_in_word | (starts_word & (at[-3] != 0)), four);
        rows[2 * PLACES + i] =
            four_in_word ? row_if(in_word(at[-4]), five) : row_if(three_in_word & (at[-5] != 0), six);
    }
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

void grams_mark_block(Text text, size_t size, Buffer *scratch, uint8_t marks[GRAM_ROWS + 1]) {
    scratch->size = 0;
    buffer_append_zeros(scratch, LONGEST_GRAM);
    fold_append(scratch, (Text){text.data, size});
    bool ends_text = !text.data[size - 1];
    bool covered = ends_text || append_reach(scratch, (Text){text.data + size, text.size - size});
    memset(marks, !covered, GRAM_ROWS);
    size_t end = scratch->size;
    buffer_append_zeros(scratch, PLACES);
    for (size_t at = LONGEST_GRAM; at < end && !scratch->failed; at += PLACES) {
        uint16_t rows[GRAM_MAX_QUERY_ROWS];
        find_grams((const uint8_t *)scratch->data + at, rows);
#pragma GCC unroll 8
        for (size_t i = 0; i < COUNT_OF(rows); i++)
            marks[rows[i]] = 1;
    }
}

size_t grams_of_literal(Text folded, uint16_t rows[GRAM_MAX_QUERY_ROWS]) {
    uint8_t padded[LONGEST_GRAM + PLACES + 1] = {0};
    memcpy(padded + LONGEST_GRAM, folded.data, min_u64(folded.size, PLACES + 1));
    find_grams(padded + LONGEST_GRAM, rows);
    size_t count = 0;
    for (size_t i = 0; i < GRAM_MAX_QUERY_ROWS; i++)
        if (i % PLACES < folded.size && rows[i] != NO_GRAM)
            rows[count++] = rows[i];
    return count;
}
