// Thompson's construction, from the end backwards: each part is built knowing the state that follows it, so no state
// exists only to join two parts.
#include "pattern/nfa.h"

#include <stdlib.h>

// Bounds the work on nested repeats of parts that add no state.
enum { MAX_VISITS = 8 * NFA_MAX_STATES };

// The state from which nothing matches. It is the first of every automaton.
enum { DEAD = 0 };

typedef struct {
    Nfa *nfa;
    Reading reading;
    bool generous;
    bool has_doubts;
    size_t visits;
} NfaBuilder;

static uint16_t add_state(NfaBuilder *builder, NfaKind kind, uint16_t next, uint32_t argument) {
    Nfa *nfa = builder->nfa;
    nfa->too_large |= nfa->state_count == NFA_MAX_STATES;
    nfa->failed |= !ARRAY_RESERVE(nfa->states, nfa->state_capacity, nfa->state_count + 1);
    if (nfa->too_large || nfa->failed)
        return DEAD;
    nfa->states[nfa->state_count] = (NfaState){(uint8_t)kind, (uint8_t)nfa->opinions, next, (uint16_t)argument};
    return (uint16_t)nfa->state_count++;
}

static uint16_t add_either(NfaBuilder *builder, uint16_t a, uint16_t b) {
    if (a == DEAD || b == DEAD)
        return a == DEAD ? b : a;
    return add_state(builder, NFA_SPLIT, a, b);
}

static uint16_t add_bytes(NfaBuilder *builder, ByteSet set, uint16_t next) {
    Nfa *nfa = builder->nfa;
    if (next == DEAD || nfa->too_large || !(set.words[0] | set.words[1] | set.words[2] | set.words[3]))
        return DEAD;
    size_t index = 0;
    while (index < nfa->set_count && memcmp(&nfa->sets[index], &set, sizeof set) != 0)
        index++;
    if (index == nfa->set_count) {
        nfa->failed |= !ARRAY_RESERVE(nfa->sets, nfa->set_capacity, index + 1);
        if (nfa->failed)
            return DEAD;
        nfa->sets[nfa->set_count++] = set;
    }
    return add_state(builder, NFA_BYTE, next, (uint32_t)index);
}

static ByteSet with_range(ByteSet set, unsigned first, unsigned last) {
    for (unsigned word = first / 64; word <= last / 64; word++) {
        uint64_t from = word == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX;
        set.words[word] |= from & (word == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX);
    }
    return set;
}

static ByteSet byte_range(unsigned first, unsigned last) {
    return with_range((ByteSet){0}, first, last);
}

// Makes `body`, which leads to the split `loop`, that split's other way.
static uint16_t close_loop(NfaBuilder *builder, uint16_t loop, uint16_t body) {
    if (loop != DEAD)
        builder->nfa->states[loop].argument = body;
    return loop;
}

static uint16_t add_byte_loop(NfaBuilder *builder, ByteSet set, uint16_t next) {
    uint16_t loop = next == DEAD ? DEAD : add_state(builder, NFA_SPLIT, next, DEAD);
    return close_loop(builder, loop, add_bytes(builder, set, loop));
}

// Splits a range of code points until the bytes at each place of its encodings form a range.
static uint16_t add_code_points(NfaBuilder *builder, uint32_t first, uint32_t last, uint16_t next) {
    static const uint32_t ends[] = {0x7ff, 0xd7ff, 0xdfff, 0xffff};
    if (first >= 0xd800 && last <= 0xdfff)
        return DEAD;
    unsigned tail = 1U + (first > 0x7ff) + (first > 0xffff);
    uint32_t split = last;
    for (size_t i = 0; i < COUNT_OF(ends) && split == last; i++)
        split = first <= ends[i] && ends[i] < last ? ends[i] : last;
    for (unsigned i = 1; i <= tail && split == last; i++) {
        uint32_t low_bits = (1U << 6 * i) - 1;
        if ((first | low_bits) != (last | low_bits) && (first & low_bits))
            split = first | low_bits;
        else if ((first | low_bits) != (last | low_bits) && (last & low_bits) != low_bits)
            split = (last & ~low_bits) - 1;
    }
    if (split != last) {
        uint16_t lower = add_code_points(builder, first, split, next);
        return add_either(builder, lower, add_code_points(builder, split + 1, last, next));
    }
    for (unsigned i = 0; i < tail; i++, first >>= 6, last >>= 6)
        next = add_bytes(builder, byte_range(0x80 | (first & 0x3f), 0x80 | (last & 0x3f)), next);
    unsigned lead = 0xff80U >> tail & 0xff;
    return add_bytes(builder, byte_range(lead | first, lead | last), next);
}

static bool has_all_code_points(const CharSet *set) {
    return charset_covers(set, (CharRange){FIRST_NON_ASCII, LAST_CODE_POINT});
}

// Any code point beyond ASCII, in far fewer states and classes of bytes than the exact encodings take.
static uint16_t add_any_code_point(NfaBuilder *builder, uint16_t next) {
    ByteSet tail = byte_range(0x80, 0xbf);
    // Stopping short of the tail's end does no harm to valid text, as nothing that follows starts on a tail byte.
    if (builder->generous || builder->reading != READING_MIXED)
        return add_bytes(builder, byte_range(0xc0, 0xff), add_byte_loop(builder, tail, next));
    // These are the lead bytes after which every tail is valid. The others are left in doubt.
    uint16_t last = add_bytes(builder, tail, next);
    uint16_t of_two = add_bytes(builder, byte_range(0xc2, 0xdf), last);
    ByteSet leads = with_range(byte_range(0xe1, 0xec), 0xee, 0xef);
    return add_either(builder, of_two, add_bytes(builder, leads, add_bytes(builder, tail, last)));
}

static uint16_t add_set(NfaBuilder *builder, const CharSet *set, uint16_t next) {
    bool is_mixed = builder->reading == READING_MIXED;
    bool has_all = has_all_code_points(set);
    builder->has_doubts |= is_mixed && has_all;
    uint16_t start = has_all ? add_any_code_point(builder, next) : DEAD;
    ByteSet single = {{set->ascii[0], set->ascii[1]}};
    for (uint32_t i = 0; i < set->count; i++) {
        CharRange range = set->ranges[i];
        if (range.first <= LAST_CODE_POINT && !has_all)
            start =
                add_either(builder, start,
                           add_code_points(builder, range.first, (uint32_t)min_u64(range.last, LAST_CODE_POINT), next));
        // Among UTF-8, a byte is a character only if its neighbours do not make it part of one.
        builder->has_doubts |= is_mixed && range.last >= FIRST_RAW_BYTE;
        if (range.last >= FIRST_RAW_BYTE && (builder->generous || !is_mixed))
            single = with_range(single, (unsigned)max_u64(range.first, FIRST_RAW_BYTE) - UTF8_INVALID,
                                range.last - UTF8_INVALID);
    }
    return add_either(builder, add_bytes(builder, single, next), start);
}

static uint16_t add_pattern(NfaBuilder *builder, const Pattern *pattern, uint16_t next);

static uint16_t add_loop(NfaBuilder *builder, const Pattern *body, uint16_t next) {
    if (body->kind == PATTERN_SET && has_all_code_points(&body->set))
        return add_byte_loop(builder, (ByteSet){{body->set.ascii[0], body->set.ascii[1], UINT64_MAX, UINT64_MAX}},
                             next);
    uint16_t loop = add_state(builder, NFA_SPLIT, next, DEAD);
    return close_loop(builder, loop, add_pattern(builder, body, loop));
}

static uint16_t add_repeat(NfaBuilder *builder, const Pattern *repeat, uint16_t next) {
    uint16_t start = next;
    if (repeat->most == REPEAT_ANY)
        start = add_loop(builder, repeat->last, next);
    else
        for (uint32_t i = repeat->least; i < repeat->most && !builder->nfa->too_large; i++)
            start = add_either(builder, add_pattern(builder, repeat->last, start), next);
    for (uint32_t i = 0; i < repeat->least && !builder->nfa->too_large; i++)
        start = add_pattern(builder, repeat->last, start);
    return start;
}

// The character that an alternative starts with, or NULL.
static const Pattern *head_of(const Pattern *alternative) {
    const Pattern *head = alternative->kind == PATTERN_SEQUENCE ? alternative->last : NULL;
    while (head && head->previous)
        head = head->previous;
    return head && head->kind == PATTERN_SET ? head : NULL;
}

static bool starts_with(const Pattern *alternative, const CharSet *set) {
    const Pattern *head = head_of(alternative);
    return head && charset_equal(&head->set, set);
}

// All of a choice's alternatives that start as `member` does, behind one state for that character. They are added once,
// for the last of them. So a state of the DFA holds a few readers, and not one for each word of a list.
static uint16_t add_alike(NfaBuilder *builder, const Pattern *choice, const Pattern *member, uint16_t next) {
    const CharSet *set = &head_of(member)->set;
    const Pattern *child = choice->last;
    while (!starts_with(child, set))
        child = child->previous;
    if (child != member)
        return DEAD;
    uint16_t tails = DEAD;
    for (; child; child = child->previous) {
        if (!starts_with(child, set))
            continue;
        uint16_t tail = next;
        for (const Pattern *part = child->last; part->previous; part = part->previous)
            tail = add_pattern(builder, part, tail);
        tails = add_either(builder, tail, tails);
    }
    return add_set(builder, set, tails);
}

static uint16_t add_choice(NfaBuilder *builder, const Pattern *choice, uint16_t next) {
    uint16_t start = DEAD;
    size_t width = 0;
    for (const Pattern *child = choice->last; child && !builder->nfa->too_large; child = child->previous, width++) {
        uint16_t added = head_of(child) ? add_alike(builder, choice, child, next) : add_pattern(builder, child, next);
        start = add_either(builder, added, start);
    }
    builder->nfa->widest_choice = max_u64(builder->nfa->widest_choice, width);
    return start;
}

static uint16_t add_pattern(NfaBuilder *builder, const Pattern *pattern, uint16_t next) {
    builder->nfa->too_large |= ++builder->visits > MAX_VISITS;
    if (next == DEAD || builder->nfa->too_large)
        return DEAD;
    switch (pattern->kind) {
    case PATTERN_SET:
        return add_set(builder, &pattern->set, next);
    case PATTERN_ASSERT:
        builder->nfa->tells_words |= pattern->contexts != CONTEXTS_START && pattern->contexts != CONTEXTS_END;
        return add_state(builder, NFA_ASSERT, next, pattern->contexts);
    case PATTERN_SEQUENCE:
        for (const Pattern *child = pattern->last; child; child = child->previous)
            next = add_pattern(builder, child, next);
        return next;
    case PATTERN_CHOICE:
        return add_choice(builder, pattern, next);
    case PATTERN_REPEAT:
        return add_repeat(builder, pattern, next);
    default:
        builder->has_doubts = true;
        return builder->generous ? add_pattern(builder, pattern->last, next) : DEAD;
    }
}

bool nfa_add_opinion(Nfa *nfa, const Pattern *tree, Reading reading, bool generous) {
    NfaBuilder builder = {nfa, reading, generous};
    if (!nfa->state_count)
        add_state(&builder, NFA_ASSERT, DEAD, 0);
    uint16_t match = add_state(&builder, NFA_MATCH, DEAD, 0);
    nfa->matches[nfa->opinions] = match;
    nfa->starts[nfa->opinions] = add_byte_loop(&builder, byte_range(0, 0xff), add_pattern(&builder, tree, match));
    nfa->opinions++;
    return builder.has_doubts;
}

void nfa_free(Nfa *nfa) {
    free(nfa->states);
    free(nfa->sets);
    *nfa = (Nfa){0};
}
