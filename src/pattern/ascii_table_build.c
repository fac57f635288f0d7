// A state of the table is a vector of the Dfa's states, one for each start. States are found breadth first, so those
// that most names stay in always have room.
#include "pattern/ascii_table_build.h"

#include <stdlib.h>

enum { SLOTS = 4 * ASCII_TABLE_STATES };

typedef struct {
    uint16_t states[ASCII_TABLE_STARTS];
} StateVector;

typedef struct {
    const Dfa *dfa;
    bool for_paths;
    AsciiTable table;
    AsciiTableTraits traits;
    uint32_t result_count;
    StateVector vectors[ASCII_TABLE_STATES];
    uint8_t slots[SLOTS]; // a hash table of states; 0 is free
    uint8_t next[ASCII_TABLE_STATES][ASCII_TABLE_INPUTS];
} TableBuilder;

static uint8_t result_of(TableBuilder *builder, const StateVector *vector) {
    AsciiTable *table = &builder->table;
    uint32_t cells[ASCII_TABLE_STARTS] = {0};
    for (uint32_t i = 0; i < table->start_count; i++) {
        DfaOutcome outcome = dfa_outcome(builder->dfa, vector->states[i]);
        builder->traits.unsettled |= outcome == DFA_MAYBE;
        if (!builder->for_paths)
            return (uint8_t)outcome;
        cells[i] = ascii_table_code(table, dfa_step(builder->dfa, vector->states[i], '/')) << 2 | outcome;
    }
    for (uint32_t result = 0; result < builder->result_count; result++)
        if (result != ASCII_UNKNOWN && memcmp(table->cells[result], cells, sizeof cells) == 0)
            return (uint8_t)result;
    builder->result_count += builder->result_count == ASCII_UNKNOWN;
    if (builder->result_count == ASCII_TABLE_RESULTS) {
        builder->traits.complete = false;
        return ASCII_UNKNOWN;
    }
    memcpy(table->cells[builder->result_count], cells, sizeof cells);
    return (uint8_t)builder->result_count++;
}

static uint8_t state_of(TableBuilder *builder, const StateVector *vector) {
    AsciiTable *table = &builder->table;
    bool settled = true;
    uint32_t hash = 0;
    for (uint32_t i = 0; i < table->start_count; i++) {
        settled &= vector->states[i] < DFA_SETTLED_STATES;
        hash = (hash + vector->states[i]) * 0x9e3779b1U;
    }
    if (settled)
        return result_of(builder, vector);
    uint32_t slot = (hash >> 16) % SLOTS;
    for (; builder->slots[slot]; slot = (slot + 1) % SLOTS)
        if (memcmp(&builder->vectors[builder->slots[slot]], vector, sizeof *vector) == 0)
            return builder->slots[slot];
    if (table->states == ASCII_TABLE_STATES) {
        builder->traits.complete = false;
        return ASCII_UNKNOWN;
    }
    builder->vectors[table->states] = *vector;
    return builder->slots[slot] = (uint8_t)table->states++;
}

static StateVector step(const TableBuilder *builder, StateVector vector, uint8_t byte) {
    for (uint32_t i = 0; i < builder->table.start_count; i++)
        vector.states[i] = (uint16_t)dfa_step(builder->dfa, vector.states[i], byte);
    return vector;
}

static void fill_row(TableBuilder *builder, uint32_t state) {
    uint8_t *row = builder->next[state];
    uint8_t first_of_class[256] = {0};
    row[0] = result_of(builder, &builder->vectors[state]);
    for (unsigned byte = 1; byte < ASCII_TABLE_INPUTS; byte++) {
        uint8_t *first = &first_of_class[builder->dfa->class_of[byte]];
        if (byte == '/') {
            row[byte] = ASCII_UNKNOWN; // no sound name holds one
        } else if (*first) {
            row[byte] = row[*first];
        } else {
            StateVector next = step(builder, builder->vectors[state], (uint8_t)byte);
            row[byte] = state_of(builder, &next);
            *first = (uint8_t)byte;
        }
    }
}

static void fill_table(TableBuilder *builder) {
    AsciiTable *table = &builder->table;
    table->states = table->results = builder->for_paths ? ASCII_TABLE_RESULTS : ASCII_UNKNOWN + 1;
    builder->traits = (AsciiTableTraits){.complete = true};
    builder->result_count = 0;
    memset(builder->slots, 0, sizeof builder->slots);
    for (uint32_t result = 0; result < table->results; result++)
        memset(builder->next[result], (int)result, ASCII_TABLE_INPUTS);
    StateVector start = {0};
    memcpy(start.states, table->starts, table->start_count * sizeof *table->starts);
    // The first result is ASCII_COMMON, and patterns seldom name a control character.
    StateVector plain = step(builder, step(builder, start, 1), 1);
    if (builder->for_paths)
        result_of(builder, &plain);
    table->start = state_of(builder, &start);
    for (uint32_t state = table->results; state < table->states; state++)
        fill_row(builder, state);
}

// The states after a slash, those nearest the Dfa's start first. False without memory.
static bool find_starts(const Dfa *dfa, AsciiTable *table) {
    uint16_t *queue = calloc(dfa->states, sizeof *queue + sizeof(bool));
    if (!queue)
        return false;
    bool *seen = (bool *)(queue + dfa->states);
    size_t count = 1;
    queue[0] = dfa->start;
    seen[dfa->start] = true;
    for (size_t at = 0; at < count && table->start_count < ASCII_TABLE_STARTS; at++) {
        uint32_t after_slash = dfa_step(dfa, queue[at], '/');
        if (ascii_table_code(table, after_slash) >= ASCII_FIRST_OTHER_CODE)
            table->starts[table->start_count++] = (uint16_t)after_slash;
        for (unsigned byte = 1; byte < ASCII_TABLE_INPUTS; byte++) {
            uint32_t next = dfa_step(dfa, queue[at], (uint8_t)byte);
            if (!seen[next])
                queue[count++] = (uint16_t)next;
            seen[next] = true;
        }
    }
    free(queue);
    return true;
}

AsciiTableTraits ascii_table_build(Buffer *out, const Dfa *dfa, bool for_paths) {
    TableBuilder *builder = calloc(1, sizeof *builder);
    if (!builder || (for_paths && !find_starts(dfa, &builder->table))) {
        free(builder);
        out->failed = true;
        return (AsciiTableTraits){0};
    }
    builder->dfa = dfa;
    builder->for_paths = for_paths;
    AsciiTable *table = &builder->table;
    if (!for_paths)
        table->starts[table->start_count++] = dfa->start;
    // Fewer starts need fewer states. An entry whose folder ends in none of them costs a read of its name.
    for (fill_table(builder); !builder->traits.complete && table->start_count > 1; fill_table(builder))
        table->start_count /= 2;
    buffer_append(out, table, sizeof *table);
    buffer_append(out, builder->next, (size_t)table->states * ASCII_TABLE_INPUTS);
    AsciiTableTraits traits = builder->traits;
    free(builder);
    return traits;
}
