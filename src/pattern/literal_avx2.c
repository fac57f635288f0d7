#include <immintrin.h>

#include "pattern/literal.h"

static inline __m256i probe_32(LiteralProbe probe, const char *place) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)(place + probe.offset));
    return _mm256_cmpeq_epi8(_mm256_or_si256(bytes, _mm256_set1_epi8((char)probe.fold)),
                             _mm256_set1_epi8((char)probe.byte));
}

const char *literal_skip_avx2(const Literal *literal, const char *from, const char *last) {
    LiteralProbe first = literal->probes[0], second = literal->probes[1];
    for (; last - from >= 63; from += 64) {
        __m256i low = _mm256_and_si256(probe_32(first, from), probe_32(second, from));
        __m256i high = _mm256_and_si256(probe_32(first, from + 32), probe_32(second, from + 32));
        if (__builtin_expect(!_mm256_movemask_epi8(_mm256_or_si256(low, high)), 1))
            continue;
        uint64_t bits = (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
        for (; bits; bits &= bits - 1) {
            const char *place = from + __builtin_ctzll(bits);
            if (literal_is_at(literal, place))
                return place;
        }
    }
    return from;
}
