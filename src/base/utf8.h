// UTF-8 as names hold it: a byte that is not a part of a valid sequence is one character of its own.
#pragma once

#include "base/portable.h"

// An invalid byte decodes as this plus the byte, which no code point equals.
enum { UTF8_INVALID = 0x110000 };

SHARED_INLINE uint8_t ascii_fold(uint8_t byte) {
    return (uint8_t)(byte - 'A') < 26 ? (uint8_t)(byte | 32) : byte;
}

// Whether the bytes are equal once A-Z are folded.
SHARED_INLINE bool ascii_equal_folded(const char *a, const char *b, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (ascii_fold((uint8_t)a[i]) != ascii_fold((uint8_t)b[i]))
            return false;
    return true;
}

SHARED_INLINE bool ascii_is_digit(uint8_t byte) {
    return (uint8_t)(byte - '0') < 10;
}

// Decodes the character at `*at`, which is below `size`, and moves past it.
SHARED_INLINE uint32_t utf8_next(const char *text, size_t size, size_t *at) {
    uint32_t lead = (uint8_t)text[(*at)++];
    if (lead < 0x80)
        return lead;
    size_t tail = lead < 0xe0 ? 1 : (lead < 0xf0 ? 2 : 3);
    if (lead < 0xc2 || lead > 0xf4 || size - *at < tail)
        return UTF8_INVALID + lead;
    uint32_t code = lead & (0x3FU >> tail);
    for (size_t i = 0; i < tail; i++) {
        uint32_t byte = (uint8_t)text[*at + i];
        if ((byte & 0xc0) != 0x80)
            return UTF8_INVALID + lead;
        code = code << 6 | (byte & 0x3f);
    }
    bool overlong = (tail == 2 && code < 0x800) || (tail == 3 && code < 0x10000);
    if (overlong || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        return UTF8_INVALID + lead;
    *at += tail;
    return code;
}

// The number of characters.
SHARED_INLINE uint32_t utf8_length(const char *text, size_t size) {
    uint32_t length = 0;
    for (size_t at = 0; at < size; length++)
        utf8_next(text, size, &at);
    return length;
}
