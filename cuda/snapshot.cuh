// Reading a resident snapshot. Nothing here tests bounds: check.cu has done so, once, on the device's own copy.
#pragma once

#include "cuda/warp.cuh"
#include "pattern/dfa.h"

struct Bytes {
    const char *data;
    uint32_t size; // a NUL follows
};

__device__ inline Bytes stored_name(const GpuSnapshot &snapshot, const NameBlock &block, uint32_t name) {
    uint32_t low_bits = __ldg(snapshot.name_offsets + name);
    return {snapshot.name_bytes + name_offset(&block, low_bits),
            __ldg(snapshot.name_offsets + name + 1) - low_bits - 1};
}

// A name as it is stored, or its key. An ASCII name stands as its own key, not folded.
__device__ inline Bytes name_subject(const GpuSnapshot &snapshot, uint32_t name, bool as_key) {
    const NameBlock &block = snapshot.name_blocks[name / NAME_BLOCK];
    Bytes stored = stored_name(snapshot, block, name);
    uint64_t keyed = as_key ? block.keyed << (NAME_BLOCK - 1 - name % NAME_BLOCK) : 0;
    if (!(keyed >> (NAME_BLOCK - 1)))
        return stored;
    const uint64_t *offset = snapshot.key_offsets + block.keys_before + __popcll(keyed) - 1;
    return {snapshot.key_bytes + offset[0], uint32_t(offset[1] - offset[0] - 1)};
}

__device__ inline const void *block_codes(const GpuColumn &column, const ColumnBlock &block) {
    return column.codes + uint64_t(block.position) * COLUMN_ALIGNMENT;
}

__device__ inline int64_t column_at(const GpuSnapshot &snapshot, Column column, uint32_t index) {
    if (!snapshot.columns[column].blocks)
        return VALUE_UNKNOWN;
    const ColumnBlock block = snapshot.columns[column].blocks[index / COLUMN_BLOCK];
    const void *codes = block_codes(snapshot.columns[column], block);
    return column_decode(&block, column_block_code(&block, codes, index % COLUMN_BLOCK));
}

template <class Code, uint32_t COUNT>
__device__ inline void decode_run(const ColumnBlock &block, const void *codes, uint32_t place,
                                  int64_t (&values)[COUNT]) {
    struct alignas(sizeof(Code) * COUNT) Run {
        Code codes[COUNT];
    };
    const Run run = static_cast<const Run *>(codes)[place / COUNT];
#pragma unroll
    for (uint32_t i = 0; i < COUNT; i++)
        values[i] = column_decode(&block, run.codes[i]);
}

// Neighbours share their plane, so their indexes are neighbouring bytes.
template <class Code, uint32_t COUNT>
__device__ inline void look_up_run(const ColumnBlock &block, const void *data, uint32_t place,
                                   int64_t (&values)[COUNT]) {
    static_assert(COLUMN_BLOCK / 8 % COUNT == 0, "a run lies in one plane");
    struct alignas(COUNT) Run {
        uint8_t bytes[COUNT];
    };
    const Run run = static_cast<const Run *>(data)[column_index_byte(&block, place) / COUNT];
    const Code *table = reinterpret_cast<const Code *>(static_cast<const char *>(data) + column_indexes_size(&block));
#pragma unroll
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t index = min(column_index_within(&block, run.bytes[i], place), uint32_t(block.last_index));
        values[i] = column_decode(&block, __ldg(table + index));
    }
}

template <class Code, uint32_t COUNT>
__device__ inline void read_run(const ColumnBlock &block, const void *data, uint32_t place, int64_t (&values)[COUNT]) {
    if (block.index_bits)
        look_up_run<Code>(block, data, place, values);
    else
        decode_run<Code>(block, data, place, values);
}

// The values of a few neighbours, with one load. `first` is a multiple of their number, and may be near the end.
template <uint32_t COUNT>
__device__ inline void column_run(const GpuSnapshot &snapshot, Column column, uint32_t first,
                                  int64_t (&values)[COUNT]) {
    const GpuColumn &own = snapshot.columns[column];
    const ColumnBlock block = own.blocks ? own.blocks[first / COLUMN_BLOCK] : ColumnBlock{0, 0, 0, 0, 1, 0, 0};
    const void *codes = block_codes(own, block);
    if (block.width == 1) {
        read_run<uint8_t>(block, codes, first % COLUMN_BLOCK, values);
    } else if (block.width == 2) {
        read_run<uint16_t>(block, codes, first % COLUMN_BLOCK, values);
    } else if (block.width == 4) {
        read_run<uint32_t>(block, codes, first % COLUMN_BLOCK, values);
    } else if (block.width == 8) {
        read_run<uint64_t>(block, codes, first % COLUMN_BLOCK, values);
    } else {
#pragma unroll
        for (uint32_t i = 0; i < COUNT; i++)
            values[i] = column_decode(&block, 0);
    }
}

// Reads unaligned bytes eight at a time, with aligned loads. Byte loads would cost a cache look-up each, for each lane.
class WordReader {
    const uint2 *word;
    uint2 low;
    uint32_t skew;

  public:
    __device__ explicit WordReader(const char *bytes) {
        skew = uint32_t(reinterpret_cast<uintptr_t>(bytes) % 8);
        word = reinterpret_cast<const uint2 *>(bytes - skew);
        low = __ldg(word);
    }

    __device__ uint2 next() {
        uint2 high = __ldg(++word);
        uint32_t first = skew & 4 ? low.y : low.x;
        uint32_t second = skew & 4 ? high.x : low.y;
        uint32_t third = skew & 4 ? high.y : high.x;
        low = high;
        return make_uint2(__funnelshift_r(first, second, skew * 8), __funnelshift_r(second, third, skew * 8));
    }
};

__device__ inline uint32_t byte_of(uint2 bytes, uint32_t index) {
    return __byte_perm(index < 4 ? bytes.x : bytes.y, 0, 0x4440 | index % 4);
}

// dfa_run() through a WordReader.
__device__ inline uint32_t dfa_read(const Dfa *dfa, uint32_t state, Bytes text) {
    WordReader reader(text.data);
    for (uint32_t at = 0; at < text.size && state >= DFA_SETTLED_STATES; at += 8) {
        uint2 bytes = reader.next();
#pragma unroll
        for (uint32_t i = 0; i < 8; i++)
            if (at + i < text.size)
                state = dfa_step(dfa, state, uint8_t(byte_of(bytes, i)));
    }
    return state;
}
