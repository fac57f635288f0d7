// The subset construction, over all the opinions of an NFA at once. A state's outcome is DFA_YES if all of them match,
// DFA_NO if none does, and else DFA_MAYBE. So nothing needs to know whether a name is UTF-8: a regex is read both ways,
// and only a name on which the readings differ goes to PCRE2.
//
// A state is the set of NFA states that the last byte led to, with the kind of that byte. What they reach without
// reading is worked out once the kind of the next byte is known, which decides the assertions.
//
// States are found breadth first, and whatever lies past the limits is DFA_MAYBE, so the states that most names stay in
// always exist. Those that ASCII reaches come first; other bytes share a smaller allowance.
#include "pattern/automaton.h"

#include <stdlib.h>

#include "pattern/dfa_table.h"
#include "pattern/nfa.h"

// Steps of the construction, which are about a nanosecond each.
enum { WORK_BUDGET = 3 << 20 };

// A long list of words does not explode: it needs a state for each letter at most. And PCRE2, which tries each word at
// each place, is at its slowest on one. So such a list may pass the usual limits.
enum { LIST_WORDS = 32, LIST_WORK_A_WORD = 1 << 18, LIST_MAX_WORK = 1 << 27 };

// States for text that is not ASCII, besides one for each NFA state. It covers `.` and `?` in everyday patterns.
enum { NON_ASCII_STATES = 32 };

enum { FIRST_SLOT_COUNT = 256 };

// Beside the Side in the last word of a key: all bytes so far are ASCII. It is set only where that matters.
enum { ALL_ASCII = SIDE_COUNT };

typedef struct {
    const Nfa *nfa;
    DfaTable table;
    DfaOutcome undecided;
    unsigned ascii_opinions; // a bit for each that counts for ASCII subjects, or 0 if all may be asked
    uint8_t samples[256];    // a byte of each class
    uint32_t ascii_classes;
    size_t words;   // of a key: a bit for each NFA state, then a word for the Side before
    uint64_t *keys; // of each state, and of the one being looked for
    size_t key_capacity;
    uint16_t *slots; // a hash table of states; 0 is free
    size_t slot_count;
    uint32_t state_limit;
    size_t work;
    size_t budget;
    bool failed;
    // What close_state() leaves: the NFA states that read a byte, and a bit for each opinion that has matched.
    uint16_t *readers;
    size_t reader_count;
    unsigned matched;
    uint16_t *stack;
    uint64_t *seen;
} Subsets;

static Side side_of(const Subsets *subsets, uint8_t byte) {
    return subsets->nfa->tells_words ? pattern_side(byte) : SIDE_OTHER;
}

static size_t split_classes(ByteSet *classes, size_t count, const ByteSet *by) {
    for (size_t i = 0, before = count; i < before; i++) {
        ByteSet inside;
        ByteSet outside;
        uint64_t any_inside = 0;
        uint64_t any_outside = 0;
        for (size_t word = 0; word < 4; word++) {
            any_inside |= inside.words[word] = classes[i].words[word] & by->words[word];
            any_outside |= outside.words[word] = classes[i].words[word] & ~by->words[word];
        }
        if (any_inside && any_outside) {
            classes[i] = inside;
            classes[count++] = outside;
        }
    }
    return count;
}

// Groups the bytes that no NFA state tells apart, and numbers the groups by Side, with ASCII first.
static void find_classes(Subsets *subsets) {
    static const ByteSet word_bytes = {{0x03ff000000000000, 0x07fffffe87fffffe}};
    const ByteSet sides[] = {
        word_bytes, {{~word_bytes.words[0], ~word_bytes.words[1]}}, {{0, 0, UINT64_MAX, UINT64_MAX}}};
    const Nfa *nfa = subsets->nfa;
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        ByteSet classes[128];
        classes[0] = sides[side];
        size_t count = 1;
        for (size_t i = 0; i < nfa->set_count; i++)
            count = split_classes(classes, count, &nfa->sets[i]);
        subsets->ascii_classes = subsets->table.classes;
        for (size_t i = 0; i < count; i++, subsets->table.classes++) {
            for (unsigned word = 0; word < 4; word++) {
                for (uint64_t bits = classes[i].words[word]; bits; bits &= bits - 1) {
                    uint8_t byte = (uint8_t)(word * 64 + (unsigned)__builtin_ctzll(bits));
                    subsets->table.class_of[byte] = (uint8_t)subsets->table.classes;
                    subsets->samples[subsets->table.classes] = byte;
                }
            }
        }
    }
}

static uint64_t *key_of(const Subsets *subsets, uint32_t state) {
    return subsets->keys + (size_t)state * subsets->words;
}

static void set_bit(uint64_t *bits, uint32_t index) {
    bits[index / 64] |= UINT64_C(1) << index % 64;
}

static void push_unseen(Subsets *subsets, size_t *depth, uint16_t state) {
    if (!(subsets->seen[state / 64] >> state % 64 & 1)) {
        set_bit(subsets->seen, state);
        subsets->stack[(*depth)++] = state;
    }
}

// Follows all that needs no byte, given what comes next.
static void close_state(Subsets *subsets, uint32_t state, Side after) {
    const uint64_t *key = key_of(subsets, state);
    uint64_t context = key[subsets->words - 1] % ALL_ASCII * SIDE_COUNT + after;
    size_t depth = 0;
    for (size_t word = 0; word + 1 < subsets->words; word++) {
        subsets->seen[word] = key[word];
        for (uint64_t bits = key[word]; bits; bits &= bits - 1)
            subsets->stack[depth++] = (uint16_t)(word * 64 + (size_t)__builtin_ctzll(bits));
    }
    subsets->reader_count = 0;
    subsets->matched = 0;
    for (; depth; subsets->work += 4) {
        uint16_t index = subsets->stack[--depth];
        NfaState own = subsets->nfa->states[index];
        if (own.kind == NFA_BYTE)
            subsets->readers[subsets->reader_count++] = index;
        else if (own.kind == NFA_MATCH)
            subsets->matched |= 1U << own.opinion;
        else if (own.kind == NFA_SPLIT || own.argument >> context & 1)
            push_unseen(subsets, &depth, own.next);
        if (own.kind == NFA_SPLIT)
            push_unseen(subsets, &depth, own.argument);
    }
}

static bool is_all_ascii(const Subsets *subsets, uint32_t state) {
    return key_of(subsets, state)[subsets->words - 1] & ALL_ASCII;
}

// For the state that was last closed.
static DfaOutcome outcome_of(const Subsets *subsets, bool all_ascii) {
    unsigned asked = all_ascii ? subsets->ascii_opinions : (1U << subsets->nfa->opinions) - 1;
    if (!(subsets->matched & asked))
        return DFA_NO;
    return (subsets->matched & asked) == asked ? DFA_YES : subsets->undecided;
}

// The slot of the state whose key equals that of `state`, or the free one where it belongs.
static uint16_t *find_slot(const Subsets *subsets, uint32_t state) {
    const uint64_t *key = key_of(subsets, state);
    uint64_t hash = 0;
    for (size_t word = 0; word < subsets->words; word++)
        hash = ((hash ^ hash >> 32) + key[word]) * 0x9e3779b97f4a7c15;
    for (size_t slot = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15 >> 40;; slot++) {
        uint16_t *found = &subsets->slots[slot & (subsets->slot_count - 1)];
        if (!*found || !memcmp(key_of(subsets, *found), key, subsets->words * sizeof *key))
            return found;
    }
}

// Makes room for one more state, and for the key that is looked for after it.
static bool reserve_state(Subsets *subsets) {
    size_t states = max_u64(subsets->table.states, DFA_SETTLED_STATES);
    if (!ARRAY_RESERVE(subsets->keys, subsets->key_capacity, (states + 2) * subsets->words))
        return false;
    if (2 * states < subsets->slot_count)
        return true;
    free(subsets->slots);
    subsets->slot_count = max_u64(FIRST_SLOT_COUNT, 4 * subsets->slot_count);
    subsets->slots = calloc(subsets->slot_count, sizeof *subsets->slots);
    for (uint32_t state = DFA_SETTLED_STATES; subsets->slots && state < states; state++)
        *find_slot(subsets, state) = (uint16_t)state;
    return subsets->slots != NULL;
}

// The state with the key that follows the last state's.
static uint16_t find_state(Subsets *subsets) {
    uint32_t state = (uint32_t)max_u64(subsets->table.states, DFA_SETTLED_STATES);
    uint16_t *slot = find_slot(subsets, state);
    if (*slot)
        return *slot;
    if (state >= subsets->state_limit)
        return (uint16_t)subsets->undecided;
    *slot = (uint16_t)state;
    subsets->failed = !dfa_table_add_state(&subsets->table, DFA_NO) || !reserve_state(subsets);
    return (uint16_t)state;
}

// Where a byte leads from the state that was last closed.
static uint16_t follow_byte(Subsets *subsets, uint8_t byte, bool all_ascii) {
    const Nfa *nfa = subsets->nfa;
    if (outcome_of(subsets, false) == DFA_YES)
        return DFA_YES;
    uint64_t *key = key_of(subsets, subsets->table.states);
    memset(key, 0, subsets->words * sizeof *key);
    key[subsets->words - 1] = side_of(subsets, byte) | (all_ascii && byte < FIRST_NON_ASCII ? ALL_ASCII : 0);
    for (size_t i = 0; i < subsets->reader_count; i++) {
        NfaState reader = nfa->states[subsets->readers[i]];
        if (byteset_has(&nfa->sets[reader.argument], byte) && !(subsets->matched >> reader.opinion & 1))
            set_bit(key, reader.next);
    }
    for (unsigned opinion = 0; opinion < nfa->opinions; opinion++)
        if (subsets->matched >> opinion & 1)
            set_bit(key, nfa->matches[opinion]);
    subsets->work += subsets->reader_count + 3 * subsets->words + 16;
    return find_state(subsets);
}

// Fills the state's row from the class `first` up to `end`, and with the first class its outcome too.
static void fill_row(Subsets *subsets, uint32_t state, uint32_t first, uint32_t end) {
    bool spent = subsets->work > subsets->budget;
    bool all_ascii = is_all_ascii(subsets, state);
    if (!first) {
        if (!spent)
            close_state(subsets, state, SIDE_EDGE);
        subsets->table.outcomes[state] = (uint8_t)(spent ? subsets->undecided : outcome_of(subsets, all_ascii));
    }
    Side closed = SIDE_EDGE;
    for (uint32_t column = first; column < end && !subsets->failed; column++) {
        uint8_t byte = subsets->samples[column];
        if (!spent && side_of(subsets, byte) != closed)
            close_state(subsets, state, closed = side_of(subsets, byte));
        uint16_t next = spent ? (uint16_t)subsets->undecided : follow_byte(subsets, byte, all_ascii);
        dfa_table_row(&subsets->table, state)[column] = next;
    }
}

static void set_limits(Subsets *subsets) {
    const Nfa *nfa = subsets->nfa;
    subsets->budget = WORK_BUDGET;
    subsets->state_limit = (uint32_t)min_u64(AUTOMATON_MAX_STATES, AUTOMATON_MAX_CELLS / subsets->table.classes);
    if (nfa->widest_choice >= LIST_WORDS) {
        subsets->budget = min_u64(nfa->widest_choice * LIST_WORK_A_WORD, LIST_MAX_WORK);
        subsets->state_limit = (uint32_t)max_u64(subsets->state_limit, nfa->state_count);
    }
}

static void find_states(Subsets *subsets) {
    const Nfa *nfa = subsets->nfa;
    DfaTable *table = &subsets->table;
    uint64_t *key = key_of(subsets, DFA_SETTLED_STATES);
    memset(key, 0, subsets->words * sizeof *key);
    for (unsigned opinion = 0; opinion < nfa->opinions; opinion++)
        set_bit(key, nfa->starts[opinion]);
    key[subsets->words - 1] = SIDE_EDGE | (subsets->ascii_opinions ? ALL_ASCII : 0);
    set_limits(subsets);
    table->start = find_state(subsets);
    for (uint32_t state = DFA_SETTLED_STATES; state < table->states && !subsets->failed; state++)
        fill_row(subsets, state, 0, subsets->ascii_classes);

    uint32_t ascii_states = table->states;
    subsets->state_limit = (uint32_t)min_u64(subsets->state_limit, ascii_states + NON_ASCII_STATES + nfa->state_count);
    for (uint32_t state = DFA_SETTLED_STATES; state < table->states && !subsets->failed; state++)
        fill_row(subsets, state, state < ascii_states ? subsets->ascii_classes : 0, table->classes);
}

static bool build_table(Subsets *subsets) {
    size_t nfa_states = subsets->nfa->state_count;
    subsets->words = groups_of(nfa_states, 64) + 1;
    subsets->readers = calloc(nfa_states + 1, sizeof *subsets->readers);
    subsets->stack = calloc(nfa_states + 1, sizeof *subsets->stack);
    subsets->seen = calloc(subsets->words, sizeof *subsets->seen);
    find_classes(subsets);
    subsets->failed = !subsets->readers || !subsets->stack || !subsets->seen || !reserve_state(subsets);
    if (!subsets->failed)
        find_states(subsets);
    free(subsets->readers);
    free(subsets->stack);
    free(subsets->seen);
    free(subsets->keys);
    free(subsets->slots);
    return !subsets->failed;
}

static bool build_constant(DfaTable *table, DfaOutcome outcome) {
    *table = (DfaTable){.classes = 1, .start = outcome};
    return dfa_table_add_state(table, DFA_NO);
}

void automaton_of_pattern(Buffer *out, const ParsedPattern *parsed, bool as_filter) {
    Nfa nfa = {0};
    Subsets subsets = {.nfa = &nfa, .undecided = as_filter ? DFA_YES : DFA_MAYBE};
    for (size_t i = 0; i < parsed->count; i++) {
        // A filter reads a part of the subject, which may be ASCII where the whole is not.
        if (i && parsed->may_differ && !as_filter)
            subsets.ascii_opinions = (1U << nfa.opinions) - 1;
        if (nfa_add_opinion(&nfa, parsed->trees[i], parsed->readings[i], true) && !as_filter)
            nfa_add_opinion(&nfa, parsed->trees[i], parsed->readings[i], false);
    }
    bool built =
        !nfa.failed && (nfa.too_large ? build_constant(&subsets.table, subsets.undecided) : build_table(&subsets));
    if (built && dfa_table_minimise(&subsets.table))
        dfa_table_write(&subsets.table, out);
    else
        out->failed = true;
    dfa_table_free(&subsets.table);
    nfa_free(&nfa);
}
