// Multiplies a tree out into alternatives, each built from its end backwards, as a tree's children run.
#include "pattern/shift_and_build.h"

#include <string.h>

enum { WORD_BITS = 64, MOST_BRANCHES = 8, MOST_CHOICE_DEPTH = 4 };

typedef struct {
    uint64_t bytes[2];
    bool optional;
    bool loops;
} Position;

typedef struct {
    Position positions[WORD_BITS]; // the last first
    uint32_t count;
    bool at_start;
} Branch;

typedef struct {
    Branch items[MOST_BRANCHES];
    uint32_t count;
} Branches;

// Whether the pattern is one character in ASCII text. A doubt that adds no ASCII character does not count.
static bool read_set(const Pattern *pattern, uint64_t bytes[2]) {
    if (pattern->kind == PATTERN_SET) {
        bytes[0] |= pattern->set.ascii[0] & ~UINT64_C(1);
        bytes[1] |= pattern->set.ascii[1];
        return true;
    }
    if (pattern->kind == PATTERN_SEQUENCE)
        return pattern->last && !pattern->last->previous && read_set(pattern->last, bytes);
    if (pattern->kind != PATTERN_CHOICE)
        return false;
    uint64_t doubtful[2] = {0};
    for (const Pattern *child = pattern->last; child; child = child->previous)
        if (!(child->kind == PATTERN_DOUBT ? read_set(child->last, doubtful) : read_set(child, bytes)))
            return false;
    return !(doubtful[0] & ~bytes[0]) && !(doubtful[1] & ~bytes[1]);
}

static bool prepend_position(Branches *branches, Position position, uint32_t times) {
    for (Branch *branch = branches->items; branch < branches->items + branches->count; branch++) {
        if (times > WORD_BITS - branch->count || (times && branch->at_start))
            return false;
        for (uint32_t i = 0; i < times; i++)
            branch->positions[branch->count++] = position;
    }
    return true;
}

static bool prepend_anchor(Branches *branches, uint32_t contexts) {
    for (Branch *branch = branches->items; branch < branches->items + branches->count; branch++) {
        if (contexts == CONTEXTS_START)
            branch->at_start = true;
        else if (contexts == CONTEXTS_END && !branch->count && !branch->at_start)
            branch->positions[branch->count++] = (Position){{1}};
        else
            return false;
    }
    return true;
}

static bool prepend(Branches *branches, const Pattern *pattern, unsigned depth);

// Adds a copy of `tails` with the pattern before each.
static bool add_alternative(Branches *branches, const Branches *tails, const Pattern *pattern, unsigned depth) {
    Branches own = *tails;
    if (depth == MOST_CHOICE_DEPTH || !prepend(&own, pattern, depth + 1) || own.count > MOST_BRANCHES - branches->count)
        return false;
    memcpy(branches->items + branches->count, own.items, own.count * sizeof *own.items);
    branches->count += own.count;
    return true;
}

static bool prepend_choice(Branches *branches, const Pattern *choice, unsigned depth) {
    Branches tails = *branches;
    branches->count = 0;
    for (const Pattern *child = choice->last; child; child = child->previous)
        if (!add_alternative(branches, &tails, child, depth))
            return false;
    return true;
}

static bool prepend_repeat(Branches *branches, const Pattern *repeat, unsigned depth) {
    Position plain = {0};
    if (read_set(repeat->last, plain.bytes)) {
        bool loops = repeat->most == REPEAT_ANY;
        Position optional = {{plain.bytes[0], plain.bytes[1]}, true, loops};
        return prepend_position(branches, optional, loops ? 1 : repeat->most - repeat->least) &&
               prepend_position(branches, plain, repeat->least);
    }
    if (repeat->most - repeat->least > 1 || repeat->least > WORD_BITS || depth == MOST_CHOICE_DEPTH)
        return false;
    if (repeat->most > repeat->least && !add_alternative(branches, branches, repeat->last, depth))
        return false;
    for (uint32_t i = 0; i < repeat->least; i++)
        if (!prepend(branches, repeat->last, depth + 1))
            return false;
    return true;
}

static bool prepend(Branches *branches, const Pattern *pattern, unsigned depth) {
    Position position = {0};
    if (read_set(pattern, position.bytes))
        return prepend_position(branches, position, 1);
    switch (pattern->kind) {
    case PATTERN_ASSERT:
        return prepend_anchor(branches, pattern->contexts);
    case PATTERN_SEQUENCE:
        for (const Pattern *child = pattern->last; child; child = child->previous)
            if (!prepend(branches, child, depth))
                return false;
        return true;
    case PATTERN_CHOICE:
        return prepend_choice(branches, pattern, depth);
    case PATTERN_REPEAT:
        return prepend_repeat(branches, pattern, depth);
    default:
        return false;
    }
}

static uint64_t add_bit(ShiftAnd *nfa, Position position) {
    uint64_t bit = UINT64_C(1) << nfa->width++;
    for (unsigned byte = 0; byte < COUNT_OF(nfa->masks); byte++)
        nfa->masks[byte] |= position.bytes[byte / 64] >> byte % 64 & 1 ? bit : 0;
    nfa->loops |= position.loops ? bit : 0;
    nfa->optional |= position.optional ? bit : 0;
    return bit;
}

bool shift_and_build(const Pattern *tree, ShiftAnd *nfa) {
    Branches branches = {.count = 1};
    *nfa = (ShiftAnd){0};
    if (!prepend(&branches, tree, 0))
        return false;
    for (const Branch *branch = branches.items; branch < branches.items + branches.count; branch++) {
        nfa->width += nfa->width > 0;
        if (nfa->width + 1 + branch->count > WORD_BITS)
            return false;
        Position anywhere = {{~UINT64_C(1), UINT64_MAX}, .loops = true};
        uint64_t bit = add_bit(nfa, branch->at_start ? (Position){0} : anywhere);
        nfa->initial |= bit;
        for (uint32_t i = branch->count; i-- > 0;)
            bit = add_bit(nfa, branch->positions[i]);
        nfa->finals |= bit;
    }
    nfa->before_optional = nfa->optional >> 1 & ~nfa->optional;
    nfa->last_optional = nfa->optional & ~(nfa->optional >> 1);
    nfa->initial = SHIFT_AND_SKIP(nfa->initial, nfa->optional, nfa->before_optional, nfa->last_optional);
    return true;
}
