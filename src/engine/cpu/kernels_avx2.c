// The kernels with AVX2 and BMI2.
#include <immintrin.h>

#include "engine/cpu/kernels_body.h"

KERNEL_INLINE __m256i load(const void *from) {
    return _mm256_loadu_si256(from);
}

KERNEL_INLINE uint64_t byte_signs(__m256i vector) {
    return (uint32_t)_mm256_movemask_epi8(vector);
}

KERNEL_INLINE uint64_t word_signs(__m256i vector) {
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(vector));
}

KERNEL_INLINE uint64_t lanes_equal(const char *bytes, uint8_t fold, uint8_t value) {
    __m256i folds = _mm256_set1_epi8((char)fold);
    __m256i values = _mm256_set1_epi8((char)value);
    return byte_signs(_mm256_cmpeq_epi8(load(bytes) | folds, values)) |
           byte_signs(_mm256_cmpeq_epi8(load(bytes + 32) | folds, values)) << 32;
}

KERNEL_INLINE uint64_t lanes_pass_8(const uint8_t *codes, CodeTest test) {
    uint64_t lanes = 0;
    for (unsigned at = 0; at < 64; at += 32) {
        __m256i value = _mm256_add_epi8(load(codes + at), _mm256_set1_epi8((char)test.add));
        value = (value & _mm256_set1_epi8((char)test.mask)) ^ _mm256_set1_epi8((char)test.flip);
        lanes |= byte_signs(_mm256_cmpeq_epi8(_mm256_min_epu8(value, _mm256_set1_epi8((char)test.limit)), value)) << at;
    }
    return lanes;
}

KERNEL_INLINE __m256i pass_16(const uint16_t *codes, CodeTest test) {
    __m256i value = _mm256_add_epi16(load(codes), _mm256_set1_epi16((short)test.add));
    value = (value & _mm256_set1_epi16((short)test.mask)) ^ _mm256_set1_epi16((short)test.flip);
    return _mm256_cmpeq_epi16(_mm256_min_epu16(value, _mm256_set1_epi16((short)test.limit)), value);
}

KERNEL_INLINE uint64_t lanes_pass_16(const uint16_t *codes, CodeTest test) {
    uint64_t lanes = 0;
    for (unsigned at = 0; at < 64; at += 32) {
        __m256i packed = _mm256_packs_epi16(pass_16(codes + at, test), pass_16(codes + at + 16, test));
        lanes |= byte_signs(_mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0))) << at;
    }
    return lanes;
}

KERNEL_INLINE uint64_t lanes_pass_32(const uint32_t *codes, CodeTest test) {
    uint64_t lanes = 0;
#pragma GCC unroll 8
    for (unsigned at = 0; at < 64; at += 8) {
        __m256i value = _mm256_add_epi32(load(codes + at), _mm256_set1_epi32((int)test.add));
        value = (value & _mm256_set1_epi32((int)test.mask)) ^ _mm256_set1_epi32((int)test.flip);
        value = _mm256_cmpeq_epi32(_mm256_min_epu32(value, _mm256_set1_epi32((int)test.limit)), value);
        lanes |= word_signs(value) << at;
    }
    return lanes;
}

// AVX2 compares 64-bit values only as signed, so both sides have their top bit flipped.
KERNEL_INLINE uint64_t lanes_pass_64(const uint64_t *codes, CodeTest test) {
    __m256i flip = _mm256_set1_epi64x((int64_t)test.flip ^ INT64_MIN);
    __m256i limit = _mm256_set1_epi64x((int64_t)test.limit ^ INT64_MIN);
    uint64_t failed = 0;
    for (unsigned at = 0; at < 64; at += 4) {
        __m256i value = _mm256_add_epi64(load(codes + at), _mm256_set1_epi64x((int64_t)test.add));
        value = (value & _mm256_set1_epi64x((int64_t)test.mask)) ^ flip;
        failed |= (uint64_t)_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpgt_epi64(value, limit))) << at;
    }
    return ~failed;
}

KERNEL_INLINE uint64_t lanes_member(const uint32_t *ids, const uint64_t *set, uint32_t last) {
    uint64_t lanes = 0;
#pragma GCC unroll 8
    for (unsigned at = 0; at < 64; at += 8) {
        __m256i id = _mm256_min_epu32(load(ids + at), _mm256_set1_epi32((int)last));
        __m256i words = _mm256_i32gather_epi32((const int *)set, _mm256_srli_epi32(id, 5), 4);
        lanes |= word_signs(_mm256_sllv_epi32(words, _mm256_andnot_si256(id, _mm256_set1_epi32(31)))) << at;
    }
    return lanes;
}

KERNEL_INLINE uint64_t extract_bits(uint64_t bits, uint64_t mask) {
    return _pext_u64(bits, mask);
}

static uint64_t deposit_bits(uint64_t bits, uint64_t mask) {
    return _pdep_u64(bits, mask);
}

const Kernels kernels_avx2 = KERNELS_TABLE;
