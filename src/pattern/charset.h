// Sets of characters as utf8_next() gives them: code points, and raw bytes from UTF8_INVALID on.
#pragma once

#include "base/arena.h"
#include "base/utf8.h"

// Where sets and patterns live. After a failed allocation they are wrong but safe, so check `failed` once, at the end.
// Zero-initialise it, and free its arena.
typedef struct {
    Arena arena;
    bool failed;
} Heap;

// Zeroed, or NULL.
void *heap_allocate(Heap *heap, size_t size);

enum {
    FIRST_NON_ASCII = 0x80,
    LAST_CODE_POINT = 0x10ffff,
    FIRST_RAW_BYTE = UTF8_INVALID + 0x80,
    LAST_RAW_BYTE = UTF8_INVALID + 0xff,
    // The only others that case folding pairs with an ASCII letter.
    LONG_S = 0x17f,
    KELVIN_SIGN = 0x212a,
};

typedef struct {
    uint32_t first;
    uint32_t last;
} CharRange;

// Zero-initialise it. A copy shares its ranges, so only one of the two may change.
typedef struct {
    uint64_t ascii[2];
    CharRange *ranges; // the others, ascending, with gaps between them
    uint32_t count;
    uint32_t capacity;
} CharSet;

void charset_add_range(Heap *heap, CharSet *set, uint32_t first, uint32_t last);
void charset_add(Heap *heap, CharSet *set, uint32_t character);
void charset_add_set(Heap *heap, CharSet *set, const CharSet *other);

// Adds one of POSIX's classes, such as "digit", as the C locale has it. False if there is none of that name.
bool charset_add_class(CharSet *set, Text name);

// Adds the other case of each ASCII letter.
void charset_fold_ascii(CharSet *set);

// The ASCII characters, and those of `others`, that `set` lacks.
CharSet charset_inverse(Heap *heap, const CharSet *set, CharRange others);

bool charset_has(const CharSet *set, uint32_t character);
bool charset_covers(const CharSet *set, CharRange range);
bool charset_equal(const CharSet *a, const CharSet *b);

// Whether `character`, which is ASCII, is all that the set holds.
bool charset_is_only(const CharSet *set, uint8_t character);
