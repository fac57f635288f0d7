// A deterministic automaton over bytes, as it lies in a plan. It reads a whole name or path, and its last state gives
// the outcome. Both engines compile this header.
#pragma once

#include "base/portable.h"

// DFA_MAYBE leaves the answer to an exact matcher.
typedef enum { DFA_NO, DFA_YES, DFA_MAYBE } DfaOutcome;

// Every automaton has these three states. Each leads only to itself, and has the outcome of its own number.
enum { DFA_SETTLED_STATES = 3 };

// Followed by uint16_t next[states][classes], then uint8_t outcome[states].
typedef struct {
    uint16_t states;
    uint16_t classes;
    uint16_t start;
    uint16_t min_size; // anything shorter, in bytes, ends in DFA_NO
    uint8_t class_of[256];
} Dfa;

SHARED_INLINE size_t dfa_size(uint32_t states, uint32_t classes) {
    return sizeof(Dfa) + (size_t)states * classes * sizeof(uint16_t) + states;
}

SHARED_INLINE const uint16_t *dfa_table(const Dfa *dfa) {
    return (const uint16_t *)(dfa + 1);
}

SHARED_INLINE uint32_t dfa_step(const Dfa *dfa, uint32_t state, uint8_t byte) {
    return dfa_table(dfa)[state * dfa->classes + dfa->class_of[byte]];
}

SHARED_INLINE uint32_t dfa_run(const Dfa *dfa, uint32_t state, const char *text, size_t size) {
    for (size_t i = 0; i < size && state >= DFA_SETTLED_STATES; i++)
        state = dfa_step(dfa, state, (uint8_t)text[i]);
    return state;
}

SHARED_INLINE DfaOutcome dfa_outcome(const Dfa *dfa, uint32_t state) {
    return (DfaOutcome)((const uint8_t *)(dfa_table(dfa) + (size_t)dfa->states * dfa->classes))[state];
}
