// The kernels with AVX-512 F and BW.
#include <immintrin.h>

#include "engine/cpu/kernels_body.h"

KERNEL_INLINE __m512i load(const void *from) {
    return _mm512_loadu_si512(from);
}

KERNEL_INLINE uint64_t lanes_equal(const char *bytes, uint8_t fold, uint8_t value) {
    return _mm512_cmpeq_epi8_mask(load(bytes) | _mm512_set1_epi8((char)fold), _mm512_set1_epi8((char)value));
}

KERNEL_INLINE uint64_t lanes_pass_8(const uint8_t *codes, CodeTest test) {
    __m512i value = _mm512_add_epi8(load(codes), _mm512_set1_epi8((char)test.add));
    value = (value & _mm512_set1_epi8((char)test.mask)) ^ _mm512_set1_epi8((char)test.flip);
    return _mm512_cmple_epu8_mask(value, _mm512_set1_epi8((char)test.limit));
}

KERNEL_INLINE uint64_t lanes_pass_16(const uint16_t *codes, CodeTest test) {
    uint64_t lanes = 0;
    for (unsigned at = 0; at < 64; at += 32) {
        __m512i value = _mm512_add_epi16(load(codes + at), _mm512_set1_epi16((short)test.add));
        value = (value & _mm512_set1_epi16((short)test.mask)) ^ _mm512_set1_epi16((short)test.flip);
        lanes |= (uint64_t)_mm512_cmple_epu16_mask(value, _mm512_set1_epi16((short)test.limit)) << at;
    }
    return lanes;
}

KERNEL_INLINE uint64_t lanes_pass_32(const uint32_t *codes, CodeTest test) {
    uint64_t lanes = 0;
    for (unsigned at = 0; at < 64; at += 16) {
        __m512i value = _mm512_add_epi32(load(codes + at), _mm512_set1_epi32((int)test.add));
        value = (value & _mm512_set1_epi32((int)test.mask)) ^ _mm512_set1_epi32((int)test.flip);
        lanes |= (uint64_t)_mm512_cmple_epu32_mask(value, _mm512_set1_epi32((int)test.limit)) << at;
    }
    return lanes;
}

KERNEL_INLINE uint64_t lanes_pass_64(const uint64_t *codes, CodeTest test) {
    uint64_t lanes = 0;
    for (unsigned at = 0; at < 64; at += 8) {
        __m512i value = _mm512_add_epi64(load(codes + at), _mm512_set1_epi64((int64_t)test.add));
        value = (value & _mm512_set1_epi64((int64_t)test.mask)) ^ _mm512_set1_epi64((int64_t)test.flip);
        lanes |= (uint64_t)_mm512_cmple_epu64_mask(value, _mm512_set1_epi64((int64_t)test.limit)) << at;
    }
    return lanes;
}

KERNEL_INLINE uint64_t lanes_member(const uint32_t *ids, const uint64_t *set, uint32_t last) {
    uint64_t lanes = 0;
    for (unsigned at = 0; at < 64; at += 16) {
        __m512i id = _mm512_min_epu32(load(ids + at), _mm512_set1_epi32((int)last));
        __m512i words = _mm512_i32gather_epi32(_mm512_srli_epi32(id, 5), set, 4);
        lanes |= (uint64_t)_mm512_test_epi32_mask(_mm512_rorv_epi32(words, id), _mm512_set1_epi32(1)) << at;
    }
    return lanes;
}

KERNEL_INLINE uint64_t extract_bits(uint64_t bits, uint64_t mask) {
    return _pext_u64(bits, mask);
}

static uint64_t deposit_bits(uint64_t bits, uint64_t mask) {
    return _pdep_u64(bits, mask);
}

const Kernels kernels_avx512 = KERNELS_TABLE;
