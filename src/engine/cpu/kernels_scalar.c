// The kernels in plain C.
#include <string.h>

#include "engine/cpu/kernels_body.h"

KERNEL_INLINE uint64_t lanes_equal(const char *bytes, uint8_t fold, uint8_t value) {
    const uint64_t ones = 0x0101010101010101;
    const uint64_t low = ones * 0x7f;
    uint64_t lanes = 0;
    for (unsigned at = 0; at < 64; at += 8) {
        uint64_t eight = 0;
        memcpy(&eight, bytes + at, sizeof eight);
        uint64_t difference = (eight | ones * fold) ^ ones * value;
        uint64_t equal = ~(((difference & low) + low) | difference | low);
        lanes |= (equal >> 7) * 0x0102040810204080 >> 56 << at;
    }
    return lanes;
}

KERNEL_INLINE uint64_t lanes_pass(const void *codes, unsigned width, CodeTest test) {
    uint64_t all = bits_below(width * 8);
    uint64_t lanes = 0;
    for (unsigned lane = 0; lane < 64; lane++) {
        uint64_t value = ((column_code(codes, width, lane) + test.add) & test.mask) ^ test.flip;
        lanes |= (uint64_t)((value & all) <= (test.limit & all)) << lane;
    }
    return lanes;
}

KERNEL_INLINE uint64_t lanes_pass_8(const uint8_t *codes, CodeTest test) {
    return lanes_pass(codes, sizeof *codes, test);
}

KERNEL_INLINE uint64_t lanes_pass_16(const uint16_t *codes, CodeTest test) {
    return lanes_pass(codes, sizeof *codes, test);
}

KERNEL_INLINE uint64_t lanes_pass_32(const uint32_t *codes, CodeTest test) {
    return lanes_pass(codes, sizeof *codes, test);
}

KERNEL_INLINE uint64_t lanes_pass_64(const uint64_t *codes, CodeTest test) {
    return lanes_pass(codes, sizeof *codes, test);
}

KERNEL_INLINE uint64_t lanes_member(const uint32_t *ids, const uint64_t *set, uint32_t last) {
    uint64_t lanes = 0;
    for (unsigned lane = 0; lane < 64; lane++) {
        uint64_t id = min_u64(ids[lane], last);
        lanes |= (set[id / 64] >> id % 64 & 1) << lane;
    }
    return lanes;
}

KERNEL_INLINE uint64_t extract_bits(uint64_t bits, uint64_t mask) {
    uint64_t gathered = 0;
    EACH_BIT (bit, bits & mask)
        gathered |= UINT64_C(1) << bits_count(mask & bits_below(bit));
    return gathered;
}

static uint64_t deposit_bits(uint64_t bits, uint64_t mask) {
    uint64_t spread = 0;
    for (; bits && mask; bits >>= 1, mask &= mask - 1)
        spread |= bits & 1 ? mask & -mask : 0;
    return spread;
}

const Kernels kernels_scalar = KERNELS_TABLE;

const Kernels *kernels_of(SimdLevel level) {
#ifdef __x86_64__
    if (level != SIMD_SCALAR)
        return level == SIMD_AVX512 ? &kernels_avx512 : &kernels_avx2;
#endif
    (void)level;
    return &kernels_scalar;
}
