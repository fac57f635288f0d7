// The subset construction over the usual nondeterministic automaton for edits, whose subsets are bit vectors.
#include "pattern/fuzzy_automaton.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_EDITS = 2, MAX_LENGTH = 31, FOREIGN = 0, MAX_CLASSES = MAX_LENGTH + 2 };

// Bit i of within[e]: the word's first i characters end here, with at most e edits. Bit i of swapping[e]: they will,
// with at most e + 1, if the next character completes a swap.
typedef struct {
    uint32_t within[MAX_EDITS + 1];
    uint32_t swapping[MAX_EDITS];
} Subset;

typedef struct {
    const FuzzyWord *word;
    uint32_t max_states;
    uint32_t states;
    uint32_t classes;
    uint32_t positions[MAX_CLASSES]; // of each class in the word, counted from 1
    uint8_t class_of[256];
    Subset *subsets;
    uint16_t *next;
    uint16_t *slots; // a state, or 0
    size_t slot_count;
} Construction;

static void find_classes(Construction *work) {
    work->classes = FOREIGN + 1;
    for (unsigned byte = 0; byte < 128; byte++) {
        uint32_t positions = (uint32_t)work->word->ascii[byte] << 1;
        uint32_t same = FOREIGN + 1;
        while (same < work->classes && work->positions[same] != positions)
            same++;
        if (same == work->classes && same < MAX_CLASSES)
            work->positions[work->classes++] = positions;
        work->class_of[byte] = (uint8_t)(same < MAX_CLASSES ? same : FOREIGN);
    }
}

static Subset advance(const Subset *from, uint32_t positions, uint32_t limit) {
    Subset to = {{(from->within[0] << 1 & positions) | 1}, {0}};
    for (uint32_t edits = 1; edits <= limit; edits++) {
        uint32_t fewer = from->within[edits - 1];
        uint32_t swapped = from->swapping[edits - 1] & positions << 1;
        to.within[edits] =
            (from->within[edits] << 1 & positions) | fewer | (fewer | to.within[edits - 1]) << 1 | swapped;
        to.swapping[edits - 1] = fewer << 2 & positions;
    }
    return to;
}

// NO_STATE if there is no room for another.
enum { NO_STATE = UINT16_MAX };

static uint16_t state_of(Construction *work, Subset subset) {
    if (subset.within[work->word->limit] >> work->word->length & 1)
        return DFA_YES;
    uint64_t hash = 0;
    for (uint32_t edits = 0; edits <= MAX_EDITS; edits++)
        hash =
            (hash + subset.within[edits] + ((uint64_t)subset.swapping[edits % MAX_EDITS] << 32)) * 0x9e3779b97f4a7c15;
    size_t at = (hash >> 32) % work->slot_count;
    for (; work->slots[at]; at = (at + 1) % work->slot_count)
        if (!memcmp(&work->subsets[work->slots[at]], &subset, sizeof subset))
            return work->slots[at];
    if (work->states >= work->max_states)
        return NO_STATE;
    work->subsets[work->states] = subset;
    return work->slots[at] = (uint16_t)work->states++;
}

// Returns the start, or NO_STATE.
static uint16_t explore(Construction *work) {
    Subset empty = {{0}, {0}};
    for (uint32_t edits = 0; edits <= work->word->limit; edits++)
        empty.within[edits] = (2U << edits) - 1;
    uint16_t start = state_of(work, empty);
    for (uint32_t state = 0; state < work->states; state++) {
        for (uint32_t index = 0; index < work->classes; index++) {
            uint16_t next = state < DFA_SETTLED_STATES ? (uint16_t)state : DFA_MAYBE;
            if (state >= DFA_SETTLED_STATES && index != FOREIGN)
                next = state_of(work, advance(&work->subsets[state], work->positions[index], work->word->limit));
            if (next == NO_STATE)
                return NO_STATE;
            work->next[state * work->classes + index] = next;
        }
    }
    return start;
}

static Status finish(const Construction *work, uint16_t start, Dfa **dfa, Error *error) {
    Dfa *made = *dfa = calloc(1, dfa_size(work->states, work->classes));
    if (!made)
        return error_no_memory(error);
    *made = (Dfa){.states = (uint16_t)work->states, .classes = (uint16_t)work->classes, .start = start};
    memcpy(made->class_of, work->class_of, sizeof made->class_of);
    size_t table_size = (size_t)work->states * work->classes * sizeof *work->next;
    memcpy(made + 1, work->next, table_size);
    memcpy((char *)(made + 1) + table_size, (uint8_t[]){DFA_NO, DFA_YES, DFA_MAYBE}, DFA_SETTLED_STATES);
    return STATUS_OK;
}

Status fuzzy_automaton_make(const FuzzyWord *word, uint32_t max_states, Dfa **dfa, Error *error) {
    *dfa = NULL;
    if (word->length > MAX_LENGTH || word->limit > MAX_EDITS || word->limit >= word->length ||
        max_states <= DFA_SETTLED_STATES || max_states >= NO_STATE)
        return STATUS_OK;
    Construction work = {word, max_states, DFA_SETTLED_STATES, .slot_count = (size_t)max_states * 2};
    find_classes(&work);
    work.subsets = calloc(max_states, sizeof *work.subsets);
    work.next = calloc((size_t)max_states * work.classes, sizeof *work.next);
    work.slots = calloc(work.slot_count, sizeof *work.slots);
    Status status = work.subsets && work.next && work.slots ? STATUS_OK : error_no_memory(error);
    uint16_t start = status == STATUS_OK ? explore(&work) : NO_STATE;
    if (start != NO_STATE)
        status = finish(&work, start, dfa, error);
    free(work.subsets);
    free(work.next);
    free(work.slots);
    return status;
}
