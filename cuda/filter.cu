// The one pass over the entries. A warp takes a tile, which is also a block of every column, and each lane holds 32 of
// its bits. So the program's NOT, AND and OR cost an instruction for 1,024 entries, and only its leaves read memory.
//
// A name leaf makes each entry look up its name's bit, which costs the cache a cycle for each lane and so takes three
// times as long as reading the ids. Most names match nothing, so a summary of the first such bitmap lies in shared
// memory, with a bit for each run of names, and spares most look-ups.
#include "cuda/kernels.cuh"
#include "cuda/snapshot.cuh"
#include "index-format/id_range.h"

namespace {

static_assert(int(GPU_TILE) == int(COLUMN_BLOCK), "a tile has one ColumnBlock");

// This lane's word of test(0) to test(1023). Parts of the tile in which no lane wants a bit are not read.
template <class Test> __device__ uint32_t test_tile(uint32_t wanted, Test test) {
    constexpr uint32_t BATCH = 8; // loads in flight for each lane
    uint32_t wanted_words = __ballot_sync(ALL_LANES, wanted != 0);
    uint32_t own = 0;
#pragma unroll 1
    for (uint32_t first = 0; first < WARP; first += BATCH) {
        if (!(wanted_words >> first & ((1U << BATCH) - 1)))
            continue;
        bool passes[BATCH];
#pragma unroll
        for (uint32_t i = 0; i < BATCH; i++)
            passes[i] = test((first + i) * 32 + lane_id());
#pragma unroll
        for (uint32_t i = 0; i < BATCH; i++) {
            uint32_t word = __ballot_sync(ALL_LANES, passes[i]);
            own = lane_id() == first + i ? word : own;
        }
    }
    return own;
}

template <class Code>
__device__ uint32_t test_codes(const PlanLeaf &leaf, const ColumnBlock &block, const void *data, uint32_t wanted) {
    const Code *codes = static_cast<const Code *>(data);
    if (leaf.kind != LEAF_RANGE)
        return test_tile(
            wanted, [&](uint32_t at) { return leaf_accepts_value(&leaf, column_decode(&block, __ldg(codes + at))); });
    uint64_t first, last;
    if (!column_code_range(&block, leaf.low, leaf.high, &first, &last))
        return 0;
    if (!block.has_unknown && leaf.low <= block.minimum && block.maximum <= leaf.high)
        return ALL_LANES;
    return test_tile(wanted, [=](uint32_t at) { return Code(__ldg(codes + at) - first) <= Code(last - first); });
}

// Each lane decides one code of a small table.
__device__ uint32_t test_indexes(const PlanLeaf &leaf, const ColumnBlock &block, const void *data, uint32_t wanted) {
    const uint8_t *bytes = static_cast<const uint8_t *>(data);
    auto accepts = [&](uint32_t index) {
        return leaf_accepts_value(&leaf, column_decode(&block, column_table_code(&block, data, index)));
    };
    auto index_at = [&](uint32_t at) {
        return column_index_within(&block, __ldg(bytes + column_index_byte(&block, at)), at);
    };
    if (block.last_index < WARP) {
        uint32_t accepted = __ballot_sync(ALL_LANES, accepts(lane_id()));
        if (accepted == 0 || accepted == ALL_LANES)
            return accepted;
        return test_tile(wanted, [&](uint32_t at) { return (accepted >> index_at(at) % WARP & 1) != 0; });
    }
    if (leaf.kind != LEAF_RANGE)
        return test_tile(wanted, [&](uint32_t at) { return accepts(index_at(at)); });
    uint64_t first, last;
    if (!column_code_range(&block, leaf.low, leaf.high, &first, &last) ||
        !column_index_range(&block, data, &first, &last))
        return 0;
    return test_tile(wanted, [&](uint32_t at) { return index_at(at) - uint32_t(first) <= uint32_t(last - first); });
}

__device__ uint32_t test_column(const GpuSnapshot &snapshot, const PlanLeaf &leaf, uint32_t tile, uint32_t wanted) {
    const GpuColumn &column = snapshot.columns[leaf.column];
    if (!column.blocks)
        return 0;
    const ColumnBlock block = column.blocks[tile];
    const void *codes = block_codes(column, block);
    if (block.index_bits)
        return test_indexes(leaf, block, codes, wanted);
    switch (block.width) {
    case 1:
        return test_codes<uint8_t>(leaf, block, codes, wanted);
    case 2:
        return test_codes<uint16_t>(leaf, block, codes, wanted);
    case 4:
        return test_codes<uint32_t>(leaf, block, codes, wanted);
    case 8:
        return test_codes<uint64_t>(leaf, block, codes, wanted);
    default:
        return leaf_accepts_value(&leaf, column_decode(&block, 0)) ? ALL_LANES : 0;
    }
}

__device__ uint32_t *shared_summary() {
    return reinterpret_cast<uint32_t *>(shared_memory);
}

// Only the `wanted` bits of the result mean anything.
__device__ uint32_t test_leaf(const GpuFilter &filter, uint32_t index, uint32_t tile, uint32_t wanted) {
    const GpuSnapshot &snapshot = filter.snapshot;
    const PlanLeaf leaf = *plan_leaf(filter.plan, index);
    const GpuLeaf &bound = filter.leaves[index];
    const uint32_t *bits = bound.bits;
    const uint32_t first = tile * GPU_TILE;
    const uint32_t last = snapshot.entries - 1;
    if (index == filter.summary.leaf)
        return test_tile(wanted, [&](uint32_t at) {
            uint32_t name = __ldg(snapshot.entry_names + min(first + at, last));
            uint32_t run = name >> filter.summary.shift;
            return shared_summary()[run / 32] >> run % 32 & 1 && bit_at(bits, name);
        });
    if (leaf_is_name(&leaf))
        return test_tile(
            wanted, [&](uint32_t at) { return bit_at(bits, __ldg(snapshot.entry_names + min(first + at, last))); });
    if (leaf_is_path(&leaf) || leaf.kind == LEAF_STORED_TEXT)
        return bits[tile * WARP + lane_id()];
    if (leaf.kind == LEAF_LISTED)
        return reinterpret_cast<const uint32_t *>(
            filter.plan)[bound.listed / sizeof(uint32_t) + tile * WARP + lane_id()];
    if (leaf_is_column(&leaf))
        return test_column(snapshot, leaf, tile, wanted);
    uint32_t within = range_word(bound.range, first + lane_id() * 32);
    if (leaf.kind != LEAF_CHILD)
        return within;
    const uint32_t folder = bound.folder;
    return within & test_tile(wanted & within, [&](uint32_t at) {
               return __ldg(snapshot.entry_parents + min(first + at, last)) == folder;
           });
}

// This lane's word of the entries that exist and are not hidden.
__device__ uint32_t visible_word(const GpuFilter &filter, uint32_t tile) {
    const uint32_t first = tile * GPU_TILE;
    uint32_t range = id_range_next(filter.hidden, filter.hidden_count, first);
    uint32_t visible = range_word({0, filter.snapshot.entries}, first + lane_id() * 32);
    for (; range < filter.hidden_count && filter.hidden[range].first < first + GPU_TILE; range++)
        visible &= ~range_word(filter.hidden[range], first + lane_id() * 32);
    return visible;
}

// The entries for which the leaf at `step` matters. If AND or OR takes it next, the other operand settles some.
__device__ uint32_t undecided_word(const uint16_t *steps, uint32_t step, uint32_t count, uint32_t other) {
    uint32_t next = step + 1;
    if (next < count && steps[next] == STEP_NOT)
        next++;
    uint32_t taker = next < count ? steps[next] : uint32_t(STEP_TRUE);
    return taker == STEP_AND ? other : (taker == STEP_OR ? ~other : ALL_LANES);
}

__device__ uint32_t run_program(const GpuFilter &filter, uint32_t tile, uint32_t visible) {
    const uint16_t *steps = filter.steps;
    const uint32_t count = filter.step_count;
    uint32_t stack[PLAN_MAX_STACK];
    uint32_t depth = 0;
    uint32_t top = 0;
    for (uint32_t at = 0; at < count; at++) {
        uint32_t step = steps[at];
        if (step == STEP_NOT) {
            top = ~top;
        } else if (step == STEP_AND) {
            top &= stack[--depth];
        } else if (step == STEP_OR) {
            top |= stack[--depth];
        } else {
            stack[depth++] = top;
            uint32_t wanted = visible & undecided_word(steps, at, count, top);
            if (step < STEP_TRUE && __any_sync(ALL_LANES, wanted))
                top = test_leaf(filter, step, tile, wanted);
            else
                top = step == STEP_TRUE ? ALL_LANES : 0;
        }
    }
    return top & visible;
}

__global__ void __launch_bounds__(BLOCK_THREADS) summary_kernel(ARGUMENTS GpuFilter filter) {
    const GpuSummary &summary = filter.summary;
    const uint4 *quads = reinterpret_cast<const uint4 *>(filter.leaves[summary.leaf].bits);
    const uint32_t quad_count = gpu_tiles(filter.snapshot.names) * (GPU_TILE / 128);
    const uint32_t run_quads = 1U << (summary.shift - GPU_SUMMARY_LEAST_SHIFT);
    for (uint32_t word = warp_id(); word < summary.words; word += warp_count()) {
        uint32_t first = (word * WARP + lane_id()) * run_quads;
        uint32_t any = 0;
        for (uint32_t quad = first; quad < min(first + run_quads, quad_count); quad++)
            any |= quads[quad].x | quads[quad].y | quads[quad].z | quads[quad].w;
        uint32_t bits = __ballot_sync(ALL_LANES, any != 0);
        if (lane_id() == 0)
            summary.bits[word] = bits;
    }
}

__global__ void __launch_bounds__(BLOCK_THREADS) filter_kernel(ARGUMENTS GpuFilter filter) {
    for (uint32_t word = threadIdx.x; word < filter.summary.words; word += BLOCK_THREADS)
        shared_summary()[word] = filter.summary.bits[word];
    __syncthreads();
    uint32_t count = 0;
    for (uint32_t tile = warp_id(); tile < gpu_tiles(filter.snapshot.entries); tile += warp_count()) {
        uint32_t hits = run_program(filter, tile, visible_word(filter, tile));
        filter.hits[tile * WARP + lane_id()] = hits;
        count += __popc(hits);
    }
    warp_add(filter.count, count);
}

} // namespace

void filter_entries(GpuStream *stream, const GpuFilter *filter) {
    launch(stream, summary_kernel, *filter, filter->summary.words);
    launch(stream, filter_kernel, *filter, gpu_tiles(filter->snapshot.entries),
           filter->summary.words * sizeof(uint32_t));
}
