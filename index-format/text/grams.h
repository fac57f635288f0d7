// The signatures of a segment: GRAM_ROWS rows, each with a bit for every block. A block's bit is set in the row of each
// gram of its folded text.
//
// Every character ends a gram of three bytes. Longer grams tell more, but taking all of them would fill the rows. So
// they are taken only inside a word, and across the gap before one.
#pragma once

#include "base/buffer.h"

enum {
    GRAM_ROWS = 27 * 512, // so that the signatures take 7% of the text
    // A block's signature also covers this many folded bytes after it. So a phrase that starts in a block has all grams
    // of its first GRAM_REACH bytes there, however much white space carries it into later blocks.
    GRAM_REACH = 64,
    GRAM_MAX_QUERY_ROWS = 3 * GRAM_REACH,
};

// Sets marks[row] to 1 for the block of `size` bytes at the start of `text`, and the other marks to 0. The last
// mark belongs to no row.
void grams_mark_block(Text text, size_t size, Buffer *scratch, uint8_t marks[GRAM_ROWS + 1]);

// The rows of a folded literal. There are none for one under three bytes.
size_t grams_of_literal(Text folded, uint16_t rows[GRAM_MAX_QUERY_ROWS]);
