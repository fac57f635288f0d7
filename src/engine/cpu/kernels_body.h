// The logic of the kernels, for every level of vector instructions. The file that includes this defines the functions
// declared below. Each "lanes" function looks at 64 values, and gives a bit for each.
#pragma once

#include "engine/cpu/kernels.h"

#define KERNEL_INLINE static inline __attribute__((always_inline))

// (byte | fold) == value.
KERNEL_INLINE uint64_t lanes_equal(const char *bytes, uint8_t fold, uint8_t value);
KERNEL_INLINE uint64_t lanes_pass_8(const uint8_t *codes, CodeTest test);
KERNEL_INLINE uint64_t lanes_pass_16(const uint16_t *codes, CodeTest test);
KERNEL_INLINE uint64_t lanes_pass_32(const uint32_t *codes, CodeTest test);
KERNEL_INLINE uint64_t lanes_pass_64(const uint64_t *codes, CodeTest test);
// The id's bit in `set`. An id above `last` counts as `last`.
KERNEL_INLINE uint64_t lanes_member(const uint32_t *ids, const uint64_t *set, uint32_t last);
// Gathers the bits under `mask` at the low end.
KERNEL_INLINE uint64_t extract_bits(uint64_t bits, uint64_t mask);
static uint64_t deposit_bits(uint64_t bits, uint64_t mask);

KERNEL_INLINE uint64_t lanes_probe(const char *bytes, Probe probe) {
    return lanes_equal(bytes + probe.offset, probe.fold, probe.value);
}

// The cost does not depend on the number of hits, and no offsets are read. A string's bytes are a run of ones in the
// complement of `ends`, so adding any of its hits to that carries a one into the place of its NUL.
static uint64_t find_probes(const ProbeSet *set, const char *strings, size_t size) {
    const Probe first = set->probes[0];
    const Probe second = set->probes[1];
    const Probe third = set->probes[2];
    uint64_t found = 0;
    uint64_t carry = 0;
    uint32_t passed = 0;
    for (size_t at = 0; at < size; at += 64) {
        const char *bytes = strings + at;
        uint64_t ends = lanes_equal(bytes, 0, 0) & bits_below(size - at);
        uint64_t hits = lanes_probe(bytes, first) & lanes_probe(bytes, second) & lanes_probe(bytes, third);
        for (uint32_t i = LEADING_PROBES; i < set->count && hits; i++)
            hits &= lanes_probe(bytes, set->probes[i]);
        uint64_t sum = 0;
        uint64_t overflow = __builtin_add_overflow(~ends, hits, &sum);
        carry = overflow | __builtin_add_overflow(sum, carry, &sum);
        found |= extract_bits(sum, ends) << passed % 64;
        passed += bits_count(ends);
    }
    return found;
}

static uint64_t find_marked(const char *strings, const char *trace, size_t size, uint8_t mark) {
    uint64_t found = 0;
    uint32_t passed = 0;
    for (size_t at = 0; at < size; at += 64) {
        uint64_t ends = lanes_equal(strings + at, 0, 0) & bits_below(size - at);
        found |= extract_bits(lanes_equal(trace + at, 0, mark), ends) << passed % 64;
        passed += bits_count(ends);
    }
    return found;
}

static void keep_codes(const void *codes, unsigned width, const CodeTest *test, uint64_t *words) {
    const CodeTest copy = *test;
    for (size_t word = 0; word < BLOCK_WORDS; word++) {
        if (!words[word])
            continue;
        if (width == 1)
            words[word] &= lanes_pass_8((const uint8_t *)codes + word * 64, copy);
        else if (width == 2)
            words[word] &= lanes_pass_16((const uint16_t *)codes + word * 64, copy);
        else if (width == 4)
            words[word] &= lanes_pass_32((const uint32_t *)codes + word * 64, copy);
        else if (width == 8)
            words[word] &= lanes_pass_64((const uint64_t *)codes + word * 64, copy);
    }
}

static void keep_named(const uint32_t *names, const IdSet *set, uint64_t *words) {
    enum { FEW = 16 }; // below this, looking up single ids costs less than looking up all 64
    for (size_t word = 0; word < BLOCK_WORDS; word++) {
        const uint32_t *ids = names + word * 64;
        uint64_t kept = 0;
        if (bits_count(words[word]) >= FEW)
            kept = lanes_member(ids, set->words, set->limit - 1);
        else
            EACH_BIT (bit, words[word])
                kept |= (uint64_t)idset_has(set, ids[bit]) << bit;
        words[word] &= kept;
    }
}

#define KERNELS_TABLE                                                                                                  \
    { find_probes, find_marked, deposit_bits, keep_codes, keep_named }
