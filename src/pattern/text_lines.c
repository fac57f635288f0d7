// The automaton of a whole subject becomes one of lines: a newline leads to the line's outcome, or back to the start.
#include <assert.h>

#include "pattern/automaton.h"
#include "pattern/dfa_table.h"
#include "pattern/text_automaton.h"

static bool has_assertion(const Pattern *pattern) {
    bool found = pattern->kind == PATTERN_ASSERT;
    for (const Pattern *child = pattern->last; child && !found; child = child->previous)
        found = has_assertion(child);
    return found;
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

uint32_t text_automaton_of_lines(Buffer *out, const ParsedPattern *parsed) {
    static const Pattern empty = {.kind = PATTERN_SEQUENCE};
    static const Pattern doubt = {.kind = PATTERN_DOUBT, .last = (Pattern *)&empty};
    ParsedPattern line = {1, {parsed ? parsed->trees[0] : &doubt}, {READING_UNICODE}};
    Buffer subject = {0};
    DfaTable table = {0};
    uint32_t entry = 0;
    automaton_of_pattern(&subject, &line, false);
    if (subject.failed || !build_table(&table, (const Dfa *)subject.data)) {
        out->failed = true;
    } else {
        dfa_table_write(&table, out);
        // The start takes the place for that of a line's, which only an assertion can notice.
        entry = has_assertion(line.trees[0]) ? ((const Dfa *)subject.data)->states : table.start;
    }
    dfa_table_free(&table);
    buffer_free(&subject);
    return entry;
}
