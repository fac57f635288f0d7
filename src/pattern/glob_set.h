// Many globs as one automaton. Building it takes time in proportion to their length, whatever they are.
#pragma once

#include "pattern/glob.h"

// Zero-initialise it. It lies in the heap that its globs were added with, as their items must.
typedef struct {
    struct GlobWord *words;
    struct GlobWord *unfilled[2]; // those that take the next glob without and with a star at its start
    struct LongGlob *long_globs;
    bool on_bytes; // as in all its globs
} GlobSet;

// `value` is not 0.
void glob_set_add(GlobSet *set, Heap *heap, Glob glob, uint32_t value);

static inline bool glob_set_is_empty(const GlobSet *set) {
    return !set->words && !set->long_globs;
}

// The greatest value among the globs that cover the pieces, joined, or 0. Any number of threads may call it.
uint32_t glob_set_match(const GlobSet *set, const Text *pieces, size_t count);
