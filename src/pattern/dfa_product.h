// One automaton for the AND or the OR of two, so that a subject is read once.
#pragma once

#include "base/buffer.h"
#include "pattern/dfa.h"

typedef struct {
    const Dfa *dfa;
    bool negated;
} DfaOperand;

// Appends the product to an empty buffer, which fails without memory. It says DFA_MAYBE where the outcome hangs on an
// operand that does. False, with nothing appended, if it would have more than `most_states`.
bool dfa_product(Buffer *out, DfaOperand left, DfaOperand right, bool is_and, uint32_t most_states);
