// The inner loops, compiled once for each level of vector instructions from kernels_body.h.
#pragma once

#include "base/simd.h"
#include "engine/cpu/idset.h"

// A byte that must stand at `offset` from a place in a name, after it is ORed with `fold`.
typedef struct {
    int8_t offset;
    uint8_t fold;
    uint8_t value;
} Probe;

enum { LEADING_PROBES = 3, MAX_PROBES = 32 };

// The leading probes are tried everywhere, the others only where those pass. One has offset 0 and is not for a NUL.
typedef struct {
    uint32_t count; // at least LEADING_PROBES
    Probe probes[MAX_PROBES];
} ProbeSet;

// Passes a code if (((code + add) & mask) ^ flip) <= limit, all in the code's width and unsigned.
typedef struct {
    uint64_t add;
    uint64_t mask;
    uint64_t flip;
    uint64_t limit;
} CodeTest;

// "Strings" are up to 64 NUL-terminated ones, back to back, and a result has a bit for each. The byte before them and
// 128 after them must be readable.
typedef struct {
    // The strings in which all probes pass at some place.
    uint64_t (*find)(const ProbeSet *probes, const char *strings, size_t size);
    // The strings at whose NUL `trace` holds `mark`.
    uint64_t (*marked)(const char *strings, const char *trace, size_t size, uint8_t mark);
    // Spreads the low bits of `bits` over the set bits of `mask`.
    uint64_t (*deposit)(uint64_t bits, uint64_t mask);
    // Clears the bits of a COLUMN_BLOCK's words whose codes fail. Reads 64 codes for each word that is not zero.
    void (*keep_codes)(const void *codes, unsigned width, const CodeTest *test, uint64_t *words);
    // The same for name ids that are not in `set`, whose limit is not 0.
    void (*keep_named)(const uint32_t *names, const IdSet *set, uint64_t *words);
} Kernels;

extern const Kernels kernels_scalar;
extern const Kernels kernels_avx2;
extern const Kernels kernels_avx512;

// The level must be one that this processor has.
const Kernels *kernels_of(SimdLevel level);
