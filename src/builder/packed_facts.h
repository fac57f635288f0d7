// An entry's facts without its flags, and its device, with each value in as few bytes as it needs: about a third of an
// EntryFacts. First comes the size in one byte, then four bits for each value's width, then the values.
#pragma once

#include <string.h>

#include "index-format/layout.h"

enum {
    PACKED_DEVICE = FACT_COUNT, // it follows the facts, as if it were a column
    PACKED_VALUES,
    PACKED_HEAD = 1 + (PACKED_VALUES + 1) / 2,
    PACKED_MAX_SIZE = PACKED_HEAD + 8 * PACKED_VALUES,
    WIDTH_UNKNOWN = 15,
};

_Static_assert(COLUMN_FLAGS == 0 && PACKED_MAX_SIZE <= UINT8_MAX,
               "the flags are passed over, and the size fits a byte");

static inline size_t packed_size(const char *packed) {
    return (uint8_t)packed[0];
}

// Returns the size. `out` has room for PACKED_MAX_SIZE bytes.
static inline size_t packed_write(char *out, const int64_t *facts, int64_t device) {
    uint8_t widths[PACKED_HEAD - 1] = {0};
    char *at = out + PACKED_HEAD;
#pragma GCC unroll 32
    for (int column = COLUMN_FLAGS + 1; column < PACKED_VALUES; column++) {
        int64_t value = column == PACKED_DEVICE ? device : facts[column];
        unsigned width = WIDTH_UNKNOWN;
        if (value != VALUE_UNKNOWN) {
            width = value ? 8 - (unsigned)__builtin_clzll((uint64_t)value) / 8 : 0;
            memcpy(at, &value, sizeof value); // the next value overwrites what is not needed
            at += width;
        }
        widths[column / 2] |= (uint8_t)(width << column % 2 * 4);
    }
    out[0] = (char)(at - out);
    memcpy(out + 1, widths, sizeof widths);
    return (size_t)(at - out);
}

// Decodes the values before the column `end`, but for the flags. It reads up to 8 bytes past the end.
static inline void packed_read(const char *packed, int end, int64_t *values) {
    const char *at = packed + PACKED_HEAD;
#pragma GCC unroll 32
    for (int column = COLUMN_FLAGS + 1; column < end; column++) {
        unsigned width = (uint8_t)packed[1 + column / 2] >> column % 2 * 4 & 15;
        if (width == WIDTH_UNKNOWN) {
            values[column] = VALUE_UNKNOWN;
            continue;
        }
        uint64_t bits;
        memcpy(&bits, at, sizeof bits);
        values[column] = (int64_t)(width < 8 ? bits & ((UINT64_C(1) << 8 * width) - 1) : bits);
        at += width;
    }
}
