#include "pattern/dfa_table.h"

#include <stdlib.h>

// Cells that minimising may read, which is about 2 ms. Only a chain of hundreds of states needs more, and it stays
// as it is.
enum { MINIMISE_BUDGET = 2 << 20 };

void dfa_table_fill_row(const DfaTable *table, uint32_t state, uint16_t target) {
    uint16_t *row = dfa_table_row(table, state);
    const uint16_t eight[8] = {target, target, target, target, target, target, target, target};
    size_t column = 0;
    for (size_t count = table->classes; column + COUNT_OF(eight) <= count; column += COUNT_OF(eight))
        memcpy(row + column, eight, sizeof eight);
    memcpy(row + column, eight, (table->classes - column) * sizeof *row);
}

bool dfa_table_add_state(DfaTable *table, DfaOutcome outcome) {
    size_t needed = max_u64(table->states, DFA_SETTLED_STATES) + 1;
    if (!ARRAY_RESERVE(table->next, table->next_capacity, needed * table->classes) ||
        !ARRAY_RESERVE(table->outcomes, table->outcome_capacity, needed))
        return false;
    for (; table->states < needed; table->states++) {
        bool settled = table->states < DFA_SETTLED_STATES;
        table->outcomes[table->states] = (uint8_t)(settled ? table->states : outcome);
        dfa_table_fill_row(table, table->states, (uint16_t)(settled ? table->states : DFA_NO));
    }
    return true;
}

static bool same_successors(const DfaTable *table, const uint16_t *groups, uint32_t a, uint32_t b) {
    for (uint32_t column = 0; column < table->classes; column++)
        if (groups[dfa_table_row(table, a)[column]] != groups[dfa_table_row(table, b)[column]])
            return false;
    return groups[a] == groups[b];
}

// One round of Moore's algorithm: splits each group by the groups of its states' successors. New groups are numbered
// in the order of their first states, so the settled ones keep their numbers. Gives how many there are.
static uint32_t refine(const DfaTable *table, const uint16_t *groups, uint16_t *finer, uint16_t *slots,
                       size_t slot_count) {
    memset(slots, 0xff, slot_count * sizeof *slots);
    uint32_t count = 0;
    for (uint32_t state = 0; state < table->states; state++) {
        uint32_t hash = groups[state];
        for (uint32_t column = 0; column < table->classes; column++)
            hash = hash * 33 + groups[dfa_table_row(table, state)[column]];
        size_t slot = (uint64_t)(hash * 0x9e3779b1U) * slot_count >> 32;
        while (slots[slot] != UINT16_MAX && !same_successors(table, groups, slots[slot], state))
            slot = slot + 1 < slot_count ? slot + 1 : 0;
        if (slots[slot] == UINT16_MAX) {
            slots[slot] = (uint16_t)state;
            finer[state] = (uint16_t)count++;
        } else {
            finer[state] = finer[slots[slot]];
        }
    }
    return count;
}

static void merge_states(DfaTable *table, const uint16_t *groups) {
    uint32_t count = 0;
    for (uint32_t state = 0; state < table->states; state++) {
        if (groups[state] != count)
            continue;
        for (uint32_t column = 0; column < table->classes; column++)
            dfa_table_row(table, count)[column] = groups[dfa_table_row(table, state)[column]];
        table->outcomes[count++] = table->outcomes[state];
    }
    table->start = groups[table->start];
    table->states = count;
}

static bool same_column(const DfaTable *table, uint32_t a, uint32_t b) {
    for (uint32_t state = DFA_SETTLED_STATES; state < table->states; state++)
        if (dfa_table_row(table, state)[a] != dfa_table_row(table, state)[b])
            return false;
    return true;
}

static void merge_classes(DfaTable *table) {
    uint8_t kept[256];
    uint8_t merged[256] = {0};
    uint32_t count = 0;
    for (uint32_t column = 0; column < table->classes; column++) {
        uint32_t same = 0;
        while (same < count && !same_column(table, kept[same], column))
            same++;
        if (same == count)
            kept[count++] = (uint8_t)column;
        merged[column] = (uint8_t)same;
    }
    for (uint32_t state = 0; state < table->states; state++)
        for (uint32_t column = 0; column < count; column++)
            table->next[state * count + column] = dfa_table_row(table, state)[kept[column]];
    for (size_t byte = 0; byte < 256; byte++)
        table->class_of[byte] = merged[table->class_of[byte]];
    table->classes = count;
}

bool dfa_table_minimise(DfaTable *table) {
    size_t states = table->states;
    uint16_t *scratch = calloc(4 * states, sizeof *scratch);
    if (!scratch)
        return false;
    uint16_t *groups = scratch;
    uint16_t *finer = scratch + states;
    for (size_t state = 0; state < states; state++)
        groups[state] = table->outcomes[state];
    uint32_t count = DFA_SETTLED_STATES;
    for (size_t work = 0; work < MINIMISE_BUDGET; work += states * table->classes) {
        uint32_t finer_count = refine(table, groups, finer, scratch + 2 * states, 2 * states);
        if (finer_count == count) {
            merge_states(table, finer);
            break;
        }
        count = finer_count;
        memcpy(groups, finer, states * sizeof *groups);
    }
    free(scratch);
    merge_classes(table);
    return true;
}

// The fewest bytes that lead to another outcome than DFA_NO. Without memory 0, which is always true.
static uint16_t shortest_input(const DfaTable *table) {
    uint16_t *queue = calloc(2 * (size_t)table->states, sizeof *queue);
    if (!queue)
        return 0;
    uint16_t *steps = queue + table->states; // one more than a state's distance, or 0
    size_t queued = 1;
    queue[0] = (uint16_t)table->start;
    steps[table->start] = 1;
    size_t at = 0;
    for (; at < queued && table->outcomes[queue[at]] == DFA_NO; at++) {
        const uint16_t *row = dfa_table_row(table, queue[at]);
        for (uint32_t column = 0, classes = table->classes; column < classes; column++) {
            uint16_t next = row[column];
            if (!steps[next]) {
                steps[next] = (uint16_t)(steps[queue[at]] + 1);
                queue[queued++] = next;
            }
        }
    }
    uint16_t shortest = at < queued ? (uint16_t)(steps[queue[at]] - 1) : UINT16_MAX;
    free(queue);
    return shortest;
}

void dfa_table_write(const DfaTable *table, Buffer *out) {
    Dfa head = {(uint16_t)table->states, (uint16_t)table->classes, (uint16_t)table->start, shortest_input(table)};
    memcpy(head.class_of, table->class_of, sizeof head.class_of);
    buffer_append(out, &head, sizeof head);
    buffer_append(out, table->next, (size_t)table->states * table->classes * sizeof *table->next);
    buffer_append(out, table->outcomes, table->states);
}

void dfa_table_free(DfaTable *table) {
    free(table->next);
    free(table->outcomes);
    *table = (DfaTable){0};
}

bool dfa_is_unsettled(const Dfa *dfa) {
    bool unsettled = dfa->start == DFA_MAYBE;
    for (uint32_t state = DFA_SETTLED_STATES; state < dfa->states && !unsettled; state++) {
        unsettled = dfa_outcome(dfa, state) == DFA_MAYBE;
        for (uint32_t column = 0; column < dfa->classes; column++)
            unsettled |= dfa_table(dfa)[state * dfa->classes + column] == DFA_MAYBE;
    }
    return unsettled;
}
