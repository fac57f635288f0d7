// A deterministic automaton while it is built. It starts with the settled states of dfa.h.
#pragma once

#include "base/buffer.h"
#include "pattern/dfa.h"

// Set `classes` and `class_of`, and zero the rest.
typedef struct {
    uint32_t classes;
    uint8_t class_of[256];
    uint32_t start;
    uint32_t states;
    uint16_t *next; // [states][classes]
    uint8_t *outcomes;
    size_t next_capacity;
    size_t outcome_capacity;
} DfaTable;

// Adds a state that leads to DFA_NO, and first the settled ones if they are missing. False without memory.
bool dfa_table_add_state(DfaTable *table, DfaOutcome outcome);

static inline uint16_t *dfa_table_row(const DfaTable *table, uint32_t state) {
    return table->next + (size_t)state * table->classes;
}

// Makes all classes lead from a state to `target`.
void dfa_table_fill_row(const DfaTable *table, uint32_t state, uint16_t target);

// Merges the states, then the classes, that no input tells apart. False without memory.
bool dfa_table_minimise(DfaTable *table);

// Appends the Dfa to an empty buffer.
void dfa_table_write(const DfaTable *table, Buffer *out);

void dfa_table_free(DfaTable *table);

// Whether any input ends in DFA_MAYBE.
bool dfa_is_unsettled(const Dfa *dfa);
