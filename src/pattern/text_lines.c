// The automaton of a whole subject becomes one of lines: a newline leads to the line's outcome, or back to the start.
#include <assert.h>

#include "pattern/automaton.h"
#include "pattern/dfa_table.h"
#include "pattern/text_automaton.h"

// Whether no assertion tells `before` on its left from the start of a line.
static bool is_like_start(const Pattern *pattern, Side before) {
    bool alike = pattern->kind != PATTERN_ASSERT ||
                 !((pattern->contexts ^ pattern->contexts >> before * SIDE_COUNT) & CONTEXTS_START);
    for (const Pattern *child = pattern->last; child && alike; child = child->previous)
        alike = is_like_start(child, before);
    return alike;
}

// Two states follow the subject's own: one that waits for the next line, and a start for a subject whose own is
// settled.
static bool build_table(DfaTable *table, const Dfa *subject) {
    uint32_t waiting = subject->states;
    uint32_t spare_start = waiting + 1;
    uint32_t newline = subject->classes;
    uint32_t nul = newline + 1;
    assert(nul <= UINT8_MAX); // no class of a UTF-8 pattern tells the bytes from 0xf5 on apart
    *table =
        (DfaTable){.classes = nul + 1, .start = subject->start < DFA_SETTLED_STATES ? spare_start : subject->start};
    memcpy(table->class_of, subject->class_of, sizeof table->class_of);
    table->class_of['\n'] = (uint8_t)newline;
    table->class_of[0] = (uint8_t)nul;
    for (uint32_t state = DFA_SETTLED_STATES; state <= spare_start; state++) {
        if (!dfa_table_add_state(table, DFA_NO))
            return false;
        uint32_t like = state == spare_start ? subject->start : state;
        if (state == waiting)
            like = DFA_NO;
        uint16_t *row = dfa_table_row(table, state);
        for (uint32_t column = 0; column < subject->classes; column++) {
            uint16_t next = dfa_table(subject)[like * subject->classes + column];
            row[column] = next == DFA_NO ? (uint16_t)waiting : next;
        }
        DfaOutcome outcome = dfa_outcome(subject, like);
        row[newline] = (uint16_t)(outcome == DFA_NO ? table->start : outcome);
        row[nul] = (uint16_t)state;
    }
    return true;
}

// A state that waits for ASCII outside a word, and then leads to the start. False without memory.
static bool add_gap_state(DfaTable *table) {
    uint32_t state = table->states;
    if (!dfa_table_add_state(table, DFA_NO))
        return false;
    dfa_table_fill_row(table, state, (uint16_t)table->start);
    for (unsigned byte = 0; byte < 256; byte++)
        if (!byte || pattern_side((uint8_t)byte) != SIDE_OTHER)
            dfa_table_row(table, state)[table->class_of[byte]] = (uint16_t)state;
    return true;
}

// The start state takes its place for that of a line's. So a run waits for a place where the pattern cannot tell: the
// sooner one comes, the less of a long line is left to the run before.
static bool choose_entry(DfaTable *table, const Pattern *tree, uint32_t waiting, uint32_t *entry) {
    if (!is_like_start(tree, SIDE_OTHER)) {
        *entry = waiting;
    } else if (is_like_start(tree, SIDE_WORD) && is_like_start(tree, SIDE_NON_ASCII)) {
        *entry = table->start;
    } else {
        *entry = table->states;
        return add_gap_state(table);
    }
    return true;
}

uint32_t text_automaton_of_lines(Buffer *out, const ParsedPattern *parsed) {
    static const Pattern empty = {.kind = PATTERN_SEQUENCE};
    static const Pattern doubt = {.kind = PATTERN_DOUBT, .last = (Pattern *)&empty};
    ParsedPattern line = {1, {parsed ? parsed->trees[0] : &doubt}, {READING_UNICODE}};
    Buffer subject = {0};
    DfaTable table = {0};
    uint32_t entry = 0;
    automaton_of_pattern(&subject, &line, false);
    const Dfa *own = (const Dfa *)subject.data;
    if (subject.failed || !build_table(&table, own) || !choose_entry(&table, line.trees[0], own->states, &entry))
        out->failed = true;
    else
        dfa_table_write(&table, out);
    dfa_table_free(&table);
    buffer_free(&subject);
    return entry;
}
