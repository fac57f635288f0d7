// A nondeterministic automaton over bytes. It holds several opinions side by side, each a search for one tree. A
// generous opinion takes every doubt as a match, and a strict one none.
#pragma once

#include "pattern/pattern.h"

enum { NFA_MAX_STATES = 16384, NFA_MAX_OPINIONS = 4 };

typedef struct {
    uint64_t words[4];
} ByteSet;

static inline bool byteset_has(const ByteSet *set, unsigned byte) {
    return set->words[byte / 64] >> byte % 64 & 1;
}

typedef enum {
    NFA_BYTE,   // reads a byte of the set `argument`, then `next`
    NFA_ASSERT, // `next`, in the contexts `argument`
    NFA_SPLIT,  // both `next` and `argument`
    NFA_MATCH,  // the opinion has matched, whatever follows
} NfaKind;

typedef struct {
    uint8_t kind; // NfaKind
    uint8_t opinion;
    uint16_t next;
    uint16_t argument;
} NfaState;

// Zero-initialise it.
typedef struct {
    NfaState *states;
    size_t state_count;
    size_t state_capacity;
    ByteSet *sets; // distinct
    size_t set_count;
    size_t set_capacity;
    uint16_t starts[NFA_MAX_OPINIONS];
    uint16_t matches[NFA_MAX_OPINIONS];
    unsigned opinions;
    size_t widest_choice; // the most alternatives in one place
    bool tells_words;     // an assertion cares which characters stand around it
    bool too_large;       // it has outgrown its limits, and is of no use
    bool failed;          // likewise for an allocation
} Nfa;

// Adds an opinion. Gives whether the tree has doubts, so that the opposite one would differ.
bool nfa_add_opinion(Nfa *nfa, const Pattern *tree, Reading reading, bool generous);

void nfa_free(Nfa *nfa);
