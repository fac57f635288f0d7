// A bit-parallel NFA for ASCII names, for patterns such as e.{18}x whose DFA would have too many states. It is
// Shift-And with optional and repeated characters. Both engines compile this header.
//
// Each alternative has a bit for its start, one for each character, and a clear one that keeps it from the next. The
// NUL after a name is the character of `$`. It clears the starts, so nothing matches in the bytes that follow.
#pragma once

#include "base/portable.h"

typedef struct {
    uint64_t masks[128]; // the bits that each byte may set
    uint64_t initial;
    uint64_t loops;           // bits that may stay
    uint64_t optional;        // bits that may be skipped
    uint64_t before_optional; // the bit before each run of those
    uint64_t last_optional;   // and its last
    uint64_t finals;
    uint32_t width; // how many bits it uses
    uint32_t reserved;
} ShiftAnd;

// A macro, because a kernel takes 32-bit words where they will do. Subtracting borrows through each run of optional
// bits up to the first one that is set, and all above that are then set too.
#define SHIFT_AND_SKIP(state, optional, before, last)                                                                  \
    ((state) | ((optional) & (~(((state) | (last)) - (before)) ^ ((state) | (last)))))

// Whether a NUL-terminated ASCII name matches.
SHARED_INLINE bool shift_and_matches(const ShiftAnd *nfa, const char *name, size_t size) {
    uint64_t state = nfa->initial;
    uint64_t seen = state;
    for (size_t at = 0; at <= size; at++) {
        state = (state << 1 | (state & nfa->loops)) & nfa->masks[name[at] & 127];
        state = SHIFT_AND_SKIP(state, nfa->optional, nfa->before_optional, nfa->last_optional);
        seen |= state;
    }
    return seen & nfa->finals;
}
