// Numbers and texts as bytes that mean the same on every machine. A number is zigzag-encoded, then written seven bits
// at a time, lowest first, with the top bit set in all bytes but the last. A text is its size, its bytes and a NUL.
#pragma once

#include "base/buffer.h"

void wire_put_number(Buffer *out, int64_t number);
void wire_put_text(Buffer *out, Text text);

// NULL is written as the empty text.
void wire_put_string(Buffer *out, const char *string);

// After anything malformed, it gives zeros and empty texts. So check wire_is_done() once, before using what was read.
typedef struct {
    Text rest;
    bool failed;
} WireReader;

int64_t wire_number(WireReader *reader);

// A number from 0 to `most`.
uint64_t wire_count(WireReader *reader, uint64_t most);

// The results point into the reader's bytes. A string holds no NUL of its own.
Text wire_text(WireReader *reader);
const char *wire_string(WireReader *reader);

// Whether all has been read, and was well formed.
static inline bool wire_is_done(const WireReader *reader) {
    return !reader->failed && !reader->rest.size;
}
