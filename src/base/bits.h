// The set bits of a 64-bit word.
#pragma once

#include <stdint.h>

// Runs a statement with `bit` at each set bit of `mask`, which is read once.
// NOLINTBEGIN(bugprone-macro-parentheses): `bit` is a name that it declares
#define EACH_BIT(bit, mask)                                                                                            \
    for (uint64_t bit##_left = (mask), bit = 0; bit##_left && ((bit) = (uint64_t)__builtin_ctzll(bit##_left), 1);      \
         bit##_left &= bit##_left - 1)
// NOLINTEND(bugprone-macro-parentheses)

// Without the instruction, which plain x86-64 lacks, the builtin is a call into a table.
static inline uint32_t bits_count(uint64_t word) {
#if defined(__x86_64__) && !defined(__POPCNT__)
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    return (uint32_t)(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
#else
    return (uint32_t)__builtin_popcountll(word);
#endif
}

// The lowest `count` bits, or all.
static inline uint64_t bits_below(uint64_t count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}
