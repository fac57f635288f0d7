// A state of the product is a pair of the operands' states. Only pairs that some input reaches are made.
#include "pattern/dfa_product.h"

#include <stdlib.h>

#include "pattern/dfa_table.h"

enum { MOST_PAIRS = 1 << 18 }; // bounds the table that finds a pair's state

typedef struct {
    DfaOperand operands[2];
    bool is_and;
    uint32_t most_states;
    DfaTable table;
    uint8_t samples[256]; // a byte of each class
    uint16_t (*pairs)[2]; // by state
    uint16_t *states;     // by pair; 0 if it has none yet
    bool too_large;
    bool failed;
} Product;

static void find_classes(Product *product) {
    const Dfa *left = product->operands[0].dfa;
    const Dfa *right = product->operands[1].dfa;
    DfaTable *table = &product->table;
    for (unsigned byte = 0; byte < 256; byte++) {
        uint32_t same = 0;
        while (same < table->classes && (left->class_of[product->samples[same]] != left->class_of[byte] ||
                                         right->class_of[product->samples[same]] != right->class_of[byte]))
            same++;
        if (same == table->classes)
            product->samples[table->classes++] = (uint8_t)byte;
        table->class_of[byte] = (uint8_t)same;
    }
}

static DfaOutcome outcome_of(DfaOperand operand, uint32_t state) {
    DfaOutcome outcome = dfa_outcome(operand.dfa, state);
    if (!operand.negated || outcome == DFA_MAYBE)
        return outcome;
    return outcome == DFA_YES ? DFA_NO : DFA_YES;
}

static uint16_t state_of(Product *product, uint32_t left, uint32_t right) {
    uint16_t *state = &product->states[left * product->operands[1].dfa->states + right];
    if (*state)
        return *state;
    DfaOutcome decisive = product->is_and ? DFA_NO : DFA_YES;
    DfaOutcome outcomes[2] = {outcome_of(product->operands[0], left), outcome_of(product->operands[1], right)};
    bool settled[2] = {left < DFA_SETTLED_STATES, right < DFA_SETTLED_STATES};
    if ((settled[0] && outcomes[0] == decisive) || (settled[1] && outcomes[1] == decisive))
        return (uint16_t)decisive;
    DfaOutcome outcome = outcomes[0] == outcomes[1] ? outcomes[0] : DFA_MAYBE;
    if (outcomes[0] == decisive || outcomes[1] == decisive)
        outcome = decisive;
    if (settled[0] && settled[1])
        return (uint16_t)outcome;

    product->too_large |= product->table.states >= product->most_states;
    product->failed |= !product->too_large && !dfa_table_add_state(&product->table, outcome);
    if (product->too_large || product->failed)
        return DFA_NO;
    *state = (uint16_t)(product->table.states - 1);
    product->pairs[*state][0] = (uint16_t)left;
    product->pairs[*state][1] = (uint16_t)right;
    return *state;
}

static void find_states(Product *product) {
    const Dfa *left = product->operands[0].dfa;
    const Dfa *right = product->operands[1].dfa;
    DfaTable *table = &product->table;
    table->start = state_of(product, left->start, right->start);
    // Even a product that is settled from its start needs the settled states.
    product->failed |= !table->states && !dfa_table_add_state(table, DFA_NO);
    bool has_pairs = table->start >= DFA_SETTLED_STATES;
    for (uint32_t state = DFA_SETTLED_STATES; has_pairs && state < table->states && !product->too_large; state++) {
        for (uint32_t column = 0; column < table->classes && !product->failed; column++) {
            uint8_t byte = product->samples[column];
            uint16_t next = state_of(product, dfa_step(left, product->pairs[state][0], byte),
                                     dfa_step(right, product->pairs[state][1], byte));
            dfa_table_row(table, state)[column] = next;
        }
    }
}

bool dfa_product(Buffer *out, DfaOperand left, DfaOperand right, bool is_and, uint32_t most_states) {
    size_t pairs = (size_t)left.dfa->states * right.dfa->states;
    if (pairs > MOST_PAIRS)
        return false;
    Product product = {{left, right}, is_and, most_states};
    product.pairs = calloc(most_states + DFA_SETTLED_STATES, sizeof *product.pairs);
    product.states = calloc(pairs, sizeof *product.states);
    product.failed = !product.pairs || !product.states;
    if (!product.failed) {
        find_classes(&product);
        find_states(&product);
    }
    out->failed |= product.failed;
    if (!product.failed && !product.too_large)
        dfa_table_write(&product.table, out);
    dfa_table_free(&product.table);
    free(product.pairs);
    free(product.states);
    return !product.failed && !product.too_large;
}
