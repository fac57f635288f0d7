// Reads the bytes of a word that are not its quotes.
#pragma once

#include "base/buffer.h"

typedef struct {
    Text text;
    size_t at;
    bool quoted; // whether the last byte stood inside quotes
} Unquoter;

// The next byte, which stands just before `at`, or -1 at the end.
int unquoter_next(Unquoter *unquoter);
