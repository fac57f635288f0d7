// Makes the Dfa of a pattern or a literal. Each function appends it to an empty buffer, which fails without memory.
#pragma once

#include "pattern/dfa.h"
#include "pattern/pattern.h"

// The most states of a pattern's automaton, and the most cells: 40 KiB, which fits a GPU block's shared memory.
// Only a long list of words gets more.
enum { AUTOMATON_MAX_STATES = 2048, AUTOMATON_MAX_CELLS = 20 << 10 };

// The longest literal.
enum { AUTOMATON_MAX_LITERAL = 32 << 10 };

// Says DFA_MAYBE where the pattern's trees have doubts or disagree, and past the limits. With `as_filter` it says
// DFA_YES instead.
void automaton_of_pattern(Buffer *out, const ParsedPattern *parsed, bool as_filter);

typedef enum {
    LITERAL_ANYWHERE,
    LITERAL_WHOLE,
    LITERAL_ENDING, // at the end, after at least one byte
} LiteralPlace;

// With `folded` the text has no A-Z, and the subject's are taken as a-z. It never says DFA_MAYBE.
void automaton_of_literal(Buffer *out, Text text, LiteralPlace place, bool folded);
