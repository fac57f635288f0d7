// Makes the tables of ascii_table.h.
#pragma once

#include "base/buffer.h"
#include "pattern/ascii_table.h"

typedef struct {
    bool complete;  // no ASCII name ends in ASCII_UNKNOWN
    bool unsettled; // some end in DFA_MAYBE
} AsciiTableTraits;

// Appends the table to a buffer whose size is a multiple of 4.
AsciiTableTraits ascii_table_build(Buffer *out, const Dfa *dfa, bool for_paths);
