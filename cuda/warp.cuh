// What all kernels share: how they are launched, and how a warp works on a bitmap.
#pragma once

#include <cuda_runtime.h>

#include "cuda/runtime.h"

constexpr uint32_t WARP = 32;
constexpr uint32_t ALL_LANES = 0xffffffff;
constexpr uint32_t BLOCK_THREADS = 256; // eight warps: small enough that any register count fills a multiprocessor
constexpr uint32_t BLOCK_WARPS = BLOCK_THREADS / WARP;

extern __shared__ uint64_t shared_memory[];

// A kernel takes one struct, which stays in constant memory even when its arrays are indexed.
#define ARGUMENTS const __grid_constant__

template <class Arguments>
void launch_grid(GpuStream *stream, void (*kernel)(Arguments), const Arguments &arguments, uint64_t blocks,
                 uint32_t threads = BLOCK_THREADS, size_t shared_size = 0) {
    void *pointer = const_cast<Arguments *>(&arguments);
    if (stream->error == cudaSuccess && blocks)
        stream->error =
            cudaLaunchKernel(kernel, dim3(uint32_t(blocks)), dim3(threads), &pointer, shared_size, stream->stream);
}

// For a kernel that strides over `tasks`, a warp each: as many blocks as the card runs at once, or fewer.
template <class Arguments>
void launch(GpuStream *stream, void (*kernel)(Arguments), const Arguments &arguments, uint64_t tasks,
            size_t shared_size = 0) {
    int resident = 0;
    if (stream->error == cudaSuccess)
        stream->error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, BLOCK_THREADS, shared_size);
    uint64_t blocks = min_u64(groups_of(tasks, BLOCK_WARPS), max_u64(resident, 1) * stream->processors);
    launch_grid(stream, kernel, arguments, blocks, BLOCK_THREADS, shared_size);
}

__device__ inline uint32_t lane_id() {
    return threadIdx.x % WARP;
}

__device__ inline uint32_t thread_id() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline uint32_t thread_count() {
    return gridDim.x * blockDim.x;
}

__device__ inline uint32_t warp_id() {
    return thread_id() / WARP;
}

__device__ inline uint32_t warp_count() {
    return thread_count() / WARP;
}

__device__ inline uint32_t lowest_bit(uint32_t bits) {
    return __ffs(int(bits)) - 1;
}

__device__ inline bool bit_at(const uint32_t *bits, uint32_t index) {
    return __ldg(bits + index / 32) >> index % 32 & 1;
}

// The sum over this lane and those before it.
template <class Number> __device__ inline Number warp_running_sum(Number value) {
#pragma unroll
    for (uint32_t distance = 1; distance < WARP; distance *= 2) {
        Number earlier = __shfl_up_sync(ALL_LANES, value, distance);
        value += lane_id() >= distance ? earlier : 0;
    }
    return value;
}

__device__ inline uint32_t warp_sum(uint32_t value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(ALL_LANES, value);
#else
    return __shfl_sync(ALL_LANES, warp_running_sum(value), WARP - 1);
#endif
}

__device__ inline void warp_add(uint32_t *total, uint32_t value) {
    value = warp_sum(value);
    if (lane_id() == 0 && value)
        atomicAdd(total, value);
}

// CUDA's 64-bit atomics take no uint64_t.
__device__ inline unsigned long long *atomic_u64(uint64_t *value) {
    return reinterpret_cast<unsigned long long *>(value);
}

// The bits of the word for ids from `first` that lie in `range`.
__device__ inline uint32_t range_word(IdRange range, uint32_t first) {
    uint32_t low = range.first > first ? range.first - first : 0;
    uint32_t high = range.end > first ? range.end - first : 0;
    return (low < 32 ? ALL_LANES << low : 0) & (high < 32 ? ~(ALL_LANES << high) : ALL_LANES);
}

// Lane i gets bit i of each lane's word.
__device__ inline uint32_t warp_transpose(uint32_t word) {
    uint32_t low = 0x0000ffff;
#pragma unroll
    for (uint32_t distance = WARP / 2; distance; distance /= 2, low ^= low << distance) {
        uint32_t other = __shfl_xor_sync(ALL_LANES, word, distance);
        word =
            lane_id() & distance ? (word & ~low) | (other >> distance & low) : (word & low) | (other & low) << distance;
    }
    return word;
}

// A warp's walk over one strip of a bitmap (see gpu_strips). A lane takes the same bit of each word, and skips those
// that are clear. So dense hits are read a word at a time, and sparse ones still keep most lanes busy.
struct StripWalk {
    uint32_t first_word;
    uint32_t pending; // the steps at which this lane's bit is set
    uint32_t step = 0;
    uint32_t id = 0;
    bool is_set = false;

    static constexpr uint32_t STRIDE = GPU_MARKS / 32;

    __device__ StripWalk(const uint32_t *bits, uint32_t bit_count, uint32_t strip) {
        first_word = strip / STRIDE * STRIDE * WARP + strip % STRIDE;
        uint32_t word = first_word + lane_id() * STRIDE;
        pending = warp_transpose(word < groups_of(bit_count, 32) ? __ldg(bits + word) : 0);
    }

    __device__ uint32_t id_at(uint32_t of_step) const {
        return (first_word + of_step * STRIDE) * 32 + lane_id();
    }

    __device__ bool next() {
        is_set = pending != 0;
        step = is_set ? lowest_bit(pending) : step;
        pending &= pending - 1;
        id = id_at(step);
        return __any_sync(ALL_LANES, is_set);
    }
};

// The id of the set bit of a rank, which is below their number.
__device__ inline uint32_t ranked_id(const GpuRanked &ranked, uint32_t rank) {
    uint32_t tile = 0;
    for (uint32_t end = ranked.tiles; end - tile > 1;) {
        uint32_t middle = (tile + end) / 2;
        if (ranked.starts[middle] <= rank)
            tile = middle;
        else
            end = middle;
    }
    rank -= ranked.starts[tile];
    uint32_t word = tile * WARP;
    for (; rank >= uint32_t(__popc(ranked.bits[word])); word++)
        rank -= __popc(ranked.bits[word]);
    uint32_t bits = ranked.bits[word];
    for (; rank; rank--)
        bits &= bits - 1;
    return word * 32 + lowest_bit(bits);
}
