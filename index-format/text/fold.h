// The form in which phrases are compared with text: each character as its key, and each run of white space as one
// space. Both are in NFKC beforehand.
#pragma once

#include "base/buffer.h"

typedef struct {
    uint32_t character;
    uint8_t size;
    char key[11];
} FoldedCharacter;

// Every character of NFKC text beyond ASCII that is not its own key, ascending. A phrase's automaton needs all the
// characters of a key, which takes too long to find out for each query, so the build makes this from text_append_key().
extern const FoldedCharacter fold_table[];
extern const size_t fold_table_count;
extern const uint64_t fold_table_hash;

static inline bool fold_is_space(uint8_t byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

// NULL for a character that is its own key.
const FoldedCharacter *fold_find(uint32_t character);

// A space at the start joins one at the end of `out`.
void fold_append(Buffer *out, Text text);

// The same for white space alone.
void fold_append_spaces(Buffer *out, Text text);
