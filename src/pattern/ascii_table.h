// A Dfa spread out for ASCII names, to a byte for each state and input: one look-up a step, in a table that fits a GPU
// block's shared memory. The NUL after a name leads to a result, which leads only to itself. So no step asks where the
// name ends. Both engines compile this header.
//
// A table for paths reads a name from several states at once: those that the Dfa can be in after a slash. Its result
// says, for each of them, the name's outcome and the state in which a folder of that name leaves its children.
#pragma once

#include "pattern/dfa.h"

enum {
    ASCII_TABLE_STATES = 256,
    ASCII_TABLE_INPUTS = 128,
    ASCII_TABLE_STARTS = 16,
    ASCII_TABLE_RESULTS = 32,
    // In a table for names, the results below it are the DfaOutcomes.
    ASCII_UNKNOWN = DFA_SETTLED_STATES, // the table has no room for this name: the Dfa has to read it
    ASCII_COMMON = 0,                   // in a table for paths, the result of a name that holds nothing of note
};

// Followed by uint8_t next[states][ASCII_TABLE_INPUTS].
typedef struct {
    uint32_t states;
    uint32_t results; // the states below this
    uint32_t start;
    uint32_t start_count;
    uint16_t starts[ASCII_TABLE_STARTS];
    uint32_t cells[ASCII_TABLE_RESULTS][ASCII_TABLE_STARTS]; // a folder's code << 2 | a DfaOutcome
} AsciiTable;

SHARED_INLINE const uint8_t *ascii_table_next(const AsciiTable *table) {
    return (const uint8_t *)(table + 1);
}

// A code is a state of the Dfa, renumbered so that the table's starts follow the settled states.
enum { ASCII_FIRST_OTHER_CODE = (int)DFA_SETTLED_STATES + ASCII_TABLE_STARTS };

SHARED_INLINE uint32_t ascii_table_code(const AsciiTable *table, uint32_t state) {
    for (uint32_t start = 0; start < table->start_count; start++)
        if (table->starts[start] == state)
            return DFA_SETTLED_STATES + start;
    return state < DFA_SETTLED_STATES ? state : ASCII_FIRST_OTHER_CODE + state;
}

SHARED_INLINE uint32_t ascii_table_state(const AsciiTable *table, uint32_t code) {
    if (code >= ASCII_FIRST_OTHER_CODE)
        return code - ASCII_FIRST_OTHER_CODE;
    return code < DFA_SETTLED_STATES ? code : table->starts[code - DFA_SETTLED_STATES];
}
