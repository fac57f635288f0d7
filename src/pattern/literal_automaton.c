// The automaton of Knuth, Morris and Pratt: a state is how much of the literal the input ends in. It takes linear time,
// so no literal is too long to be decided exactly.
#include "pattern/automaton.h"
#include "pattern/dfa_table.h"

static void find_classes(DfaTable *table, Text text, bool folded) {
    table->classes = 1;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t *column = &table->class_of[(uint8_t)text.data[i]];
        if (!*column && table->classes < 256)
            *column = (uint8_t)table->classes++;
    }
    if (folded)
        memcpy(&table->class_of['A'], &table->class_of['a'], 26);
}

static bool add_states(DfaTable *table, Text text, LiteralPlace place) {
    const uint16_t first = DFA_SETTLED_STATES;
    uint16_t fallback = first; // where the input would have led without its first byte
    for (size_t i = 0; i < text.size + (place != LITERAL_ANYWHERE); i++) {
        if (!dfa_table_add_state(table, i == text.size ? DFA_YES : DFA_NO))
            return false;
        uint16_t *row = dfa_table_row(table, (uint32_t)(first + i));
        for (uint32_t column = 0; place != LITERAL_WHOLE && column < table->classes; column++)
            row[column] = i ? dfa_table_row(table, fallback)[column] : first;
        if (i < text.size) {
            uint16_t *forward = &row[table->class_of[(uint8_t)text.data[i]]];
            fallback = *forward;
            *forward = (uint16_t)(place == LITERAL_ANYWHERE && i + 1 == text.size ? DFA_YES : first + i + 1);
        }
    }
    table->start = first;
    if (place != LITERAL_ENDING)
        return true;
    table->start = table->states;
    if (!dfa_table_add_state(table, DFA_NO))
        return false;
    for (uint32_t column = 0; column < table->classes; column++)
        dfa_table_row(table, table->start)[column] = first;
    return true;
}

void automaton_of_literal(Buffer *out, Text text, LiteralPlace place, bool folded) {
    DfaTable table = {0};
    find_classes(&table, text, folded);
    if (add_states(&table, text, place))
        dfa_table_write(&table, out);
    else
        out->failed = true;
    dfa_table_free(&table);
}
