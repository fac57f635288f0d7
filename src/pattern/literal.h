// Finds a string in a stretch of bytes. Vectors test its two rarest bytes at once, and the few places that pass are
// compared in full.
#pragma once

#include "base/buffer.h"
#include "base/simd.h"

// A byte of the string. A byte of the subject passes if it equals `byte` once `fold` is set in it.
typedef struct {
    size_t offset;
    uint8_t byte;
    uint8_t fold;
} LiteralProbe;

typedef struct {
    Text text;
    bool caseless;
    SimdLevel level;
    LiteralProbe probes[2];
} Literal;

// `text` is not empty, and outlives the result. `caseless` folds only A-Z.
Literal literal_make(Text text, bool caseless, SimdLevel level);

// The first place of the string from `from` up to `end`, or NULL.
const char *literal_find(const Literal *literal, const char *from, const char *end);

// For the vector code: whether the string stands at `place`.
bool literal_is_at(const Literal *literal, const char *place);

// Moves `from` towards `last`, the last place that may be tried, and stops at a match or where no whole vector is left.
const char *literal_skip_avx2(const Literal *literal, const char *from, const char *last);
