// Totals by group. An entry's keys are packed into one number, and added up in three steps, since atomics on one
// address queue up and those on device memory are slow:
//  - A lane adds up its own entries for as long as their key stays the same.
//  - A block has a hash table in all of its shared memory. With a few thousand groups nothing else is needed. With
//    more, the table is emptied whenever it fills, which is seldom wasteful, as a folder's entries are neighbours.
//  - The table in device memory takes the rest. The host starts again with a larger one if it overflows.
//
// A warp takes one tile, which is one block of each column, and a lane takes RUN neighbours at a time, so that their
// loads are under way together.
#include "cuda/kernels.cuh"
#include "cuda/snapshot.cuh"

namespace {

constexpr uint32_t TOTAL_THREADS = GPU_GROUP_ROUND * WARP;
constexpr uint32_t RUN = 4;
constexpr uint32_t MOST_SHARED_SLOTS = 8192;
constexpr uint32_t SHARED_SLOT_SIZE = 20;
constexpr uint32_t SHARED_PROBES = 8;
constexpr uint32_t DEVICE_PROBES = 128; // after which the table is as good as full

struct TotalArguments {
    GpuTotals totals;
    uint32_t shared_slots; // a power of two
};

struct Counters {
    uint32_t shared_used;
    uint32_t device_used; // by this block, since it last said so
};

// Shared memory adds only 32 bits at a time without a loop.
struct SharedTable {
    uint64_t *keys;
    uint32_t *counts;
    uint32_t *low_bytes;
    uint32_t *high_bytes;
    uint32_t slots;
    Counters *counters;
};

struct Sum {
    uint64_t key;
    uint64_t bytes;
    uint32_t count;
};

// The last ancestor that a lane found at the depth it looked for.
struct Ancestor {
    uint32_t id;
    uint32_t end;
    uint32_t depth;
};

__device__ uint32_t hash_of(uint64_t key) {
    return uint32_t(key * 0x9e3779b97f4a7c15U >> 32);
}

__device__ bool has_overflowed(const GpuTotals &totals) {
    return *static_cast<volatile uint32_t *>(&totals.progress->overflowed);
}

__device__ __noinline__ void add_to_device(const GpuTotals &totals, Counters *counters, Sum sum) {
    uint32_t at = __umulhi(hash_of(sum.key), totals.slot_count);
    for (uint32_t probe = 0; probe < DEVICE_PROBES; probe++) {
        GpuGroupSlot *slot = totals.slots + at;
        uint64_t found = atomicCAS(atomic_u64(&slot->key), 0, sum.key);
        if (found == 0)
            atomicAdd(&counters->device_used, 1);
        if (found == 0 || found == sum.key) {
            atomicAdd(atomic_u64(&slot->count), sum.count);
            atomicAdd(atomic_u64(&slot->bytes), sum.bytes);
            return;
        }
        if (probe % 8 == 7 && has_overflowed(totals))
            return;
        at = at + 1 < totals.slot_count ? at + 1 : 0;
    }
    totals.progress->overflowed = 1;
}

// The slot that has the key, or has just been given it. NO_ID if none is near.
__device__ uint32_t find_shared_slot(const SharedTable &table, uint64_t key) {
    uint32_t at = __umulhi(hash_of(key), table.slots);
#pragma unroll 1
    for (uint32_t probe = 1; probe <= SHARED_PROBES; at = (at + probe++) & (table.slots - 1)) {
        uint64_t found = *static_cast<volatile uint64_t *>(table.keys + at);
        if (found == 0 && (found = atomicCAS(atomic_u64(table.keys + at), 0, key)) == 0)
            atomicAdd(&table.counters->shared_used, 1);
        if (found == 0 || found == key)
            return at;
    }
    return NO_ID;
}

// For the whole warp; a lane with nothing to add has a count of 0. Lanes leave the probing at different times, and
// without the barriers they would stay apart for all that follows.
__device__ void add_to_shared(const GpuTotals &totals, const SharedTable &table, Sum sum) {
    if (!__any_sync(ALL_LANES, sum.count))
        return;
    const uint32_t at = sum.count ? find_shared_slot(table, sum.key) : NO_ID;
    __syncwarp();
    if (at != NO_ID) {
        atomicAdd(table.counts + at, sum.count);
        uint32_t high = uint32_t((atomicAdd(table.low_bytes + at, uint32_t(sum.bytes)) + sum.bytes) >> 32);
        if (high)
            atomicAdd(table.high_bytes + at, high);
    } else if (sum.count) {
        add_to_device(totals, table.counters, sum);
    }
    __syncwarp();
}

__device__ void clear_slot(const SharedTable &table, uint32_t at) {
    table.keys[at] = 0;
    table.counts[at] = table.low_bytes[at] = table.high_bytes[at] = 0;
}

// For the whole block, between two barriers.
__device__ void empty_shared(const GpuTotals &totals, const SharedTable &table) {
    for (uint32_t at = threadIdx.x; at < table.slots; at += TOTAL_THREADS) {
        if (table.keys[at] == 0)
            continue;
        add_to_device(totals, table.counters,
                      {table.keys[at], uint64_t(table.high_bytes[at]) << 32 | table.low_bytes[at], table.counts[at]});
        clear_slot(table, at);
    }
}

__device__ uint32_t find_ancestor(const GpuSnapshot &snapshot, uint32_t entry, uint32_t depth, Ancestor &last) {
    if (entry < last.end && depth == last.depth)
        return last.id;
    uint32_t id = snapshot.entry_parents[entry];
    while (id != NO_ID && snapshot.folders[id].depth > depth)
        id = snapshot.folders[id].parent;
    if (id != NO_ID && snapshot.folders[id].depth == depth)
        last = {id, snapshot.folders[id].end, depth};
    return id;
}

// One key of each of a run's entries that has a bit in `counted`.
__device__ void read_keys(const GpuTotals &totals, const GroupAxis &axis, uint32_t first, uint32_t counted,
                          uint32_t types, Ancestor &ancestor, int64_t (&keys)[RUN]) {
    const GpuSnapshot &snapshot = totals.snapshot;
    if (axis.kind == AXIS_VALUE || axis.kind == AXIS_CLASS)
        column_run(snapshot, Column(axis.column), first, keys);
    if (axis.kind == AXIS_FOLDER && first + RUN <= ancestor.end && axis.depth == ancestor.depth) {
#pragma unroll
        for (uint32_t i = 0; i < RUN; i++)
            keys[i] = ancestor.id;
        return;
    }
#pragma unroll
    for (uint32_t i = 0; i < RUN && axis.kind != AXIS_VALUE && axis.kind != AXIS_CLASS; i++) {
        uint32_t entry = counted >> i & 1 ? first + i : first + lowest_bit(counted);
        if (axis.kind == AXIS_TYPE)
            keys[i] = types >> 8 * i & ENTRY_TYPE_MASK;
        else if (axis.kind == AXIS_EXTENSION)
            keys[i] = column_at(snapshot, COLUMN_EXTENSION, snapshot.entry_names[entry]);
        else if (axis.kind == AXIS_FOLDER && axis.depth >= MAX_DEPTH)
            keys[i] = snapshot.entry_parents[entry];
        else if (axis.kind == AXIS_FOLDER)
            keys[i] = counted >> i & 1 ? find_ancestor(snapshot, entry, axis.depth, ancestor) : 0;
    }
    if (axis.kind != AXIS_CLASS)
        return;
    // group_class() for the whole run at once.
    const int64_t *bounds = totals.bounds + axis.bounds.first;
    uint32_t reached[RUN] = {};
    for (uint32_t left = axis.bounds.end - axis.bounds.first; left; left /= 2) {
#pragma unroll
        for (uint32_t i = 0; i < RUN; i++)
            reached[i] += __ldg(bounds + reached[i] + (left - 1) / 2) <= keys[i] ? left - left / 2 : 0;
    }
#pragma unroll
    for (uint32_t i = 0; i < RUN; i++)
        keys[i] = keys[i] == VALUE_UNKNOWN ? VALUE_UNKNOWN : reached[i];
}

// The packed keys and the bytes of a run's entries. Gives those of the `counted` that the groups do count.
__device__ uint32_t read_entries(const GpuTotals &totals, uint32_t first, uint32_t counted, Ancestor &ancestor,
                                 uint64_t (&keys)[RUN], int64_t (&values)[RUN]) {
    uint32_t types = 0;
    column_run(totals.snapshot, COLUMN_FLAGS, first, values);
#pragma unroll
    for (uint32_t i = 0; i < RUN; i++) {
        counted &= ~(uint32_t(!group_counts(&totals.shape, uint32_t(values[i]))) << i);
        types |= uint32_t(values[i] & ENTRY_TYPE_MASK) << 8 * i;
    }
    if (!counted)
        return 0;
#pragma unroll 1
    for (uint32_t axis = 0; axis < totals.shape.axis_count; axis++) {
        read_keys(totals, totals.shape.axes[axis], first, counted, types, ancestor, values);
#pragma unroll
        for (uint32_t i = 0; i < RUN; i++)
            keys[i] |= gpu_group_pack(&totals.packing[axis], values[i]);
    }
    column_run(totals.snapshot, group_bytes_column(&totals.shape), first, values);
    return counted;
}

// For the whole warp.
__device__ void add_run(const GpuTotals &totals, const SharedTable &table, uint32_t first, uint32_t hits,
                        Ancestor &ancestor, Sum &sum) {
    uint64_t keys[RUN] = {GPU_GROUP_USED, GPU_GROUP_USED, GPU_GROUP_USED, GPU_GROUP_USED};
    int64_t bytes[RUN] = {};
    const uint32_t counted = hits ? read_entries(totals, first, hits, ancestor, keys, bytes) : 0;
#pragma unroll
    for (uint32_t i = 0; i < RUN; i++) {
        const bool counts = counted >> i & 1;
        const bool is_new = counts && keys[i] != sum.key;
        add_to_shared(totals, table, {sum.key, sum.bytes, is_new ? sum.count : 0});
        if (is_new)
            sum = {keys[i], 0, 0};
        sum.count += counts;
        sum.bytes += counts && bytes[i] != VALUE_UNKNOWN ? uint64_t(bytes[i]) : 0;
    }
}

__device__ void add_tile(const GpuTotals &totals, const SharedTable &table, uint32_t tile, Ancestor &ancestor) {
    uint32_t word = __ldg(totals.hits + tile * WARP + lane_id());
    Sum sum = {};
#pragma unroll 1
    for (uint32_t place = lane_id() * RUN; place < GPU_TILE; place += WARP * RUN) {
        uint32_t hits = __shfl_sync(ALL_LANES, word, place / 32) >> place % 32 & ((1 << RUN) - 1);
        if (__any_sync(ALL_LANES, hits))
            add_run(totals, table, tile * GPU_TILE + place, hits, ancestor, sum);
    }
    add_to_shared(totals, table, sum);
}

// For one thread of a block. The table overflows before it is so full that probing gets slow.
__device__ void report_use(const GpuTotals &totals, Counters &counters) {
    uint32_t added = counters.device_used;
    counters.device_used = 0;
    if (added && atomicAdd(&totals.progress->used, added) + added > totals.slot_count / 4 * 3)
        totals.progress->overflowed = 1;
}

__global__ void __launch_bounds__(TOTAL_THREADS) total_kernel(ARGUMENTS TotalArguments arguments) {
    extern __shared__ uint64_t memory[];
    __shared__ Counters counters;
    __shared__ uint32_t round;
    __shared__ bool is_filling;
    const GpuTotals &totals = arguments.totals;
    const uint32_t slots = arguments.shared_slots;
    uint32_t *numbers = reinterpret_cast<uint32_t *>(memory + slots);
    const SharedTable table = {memory, numbers, numbers + slots, numbers + 2 * slots, slots, &counters};
    const uint32_t tiles = gpu_tiles(totals.snapshot.entries);
    for (uint32_t at = threadIdx.x; at < slots; at += TOTAL_THREADS)
        clear_slot(table, at);
    if (threadIdx.x == 0)
        counters = {};
    Ancestor ancestor = {}; // rounds ascend, so no later entry lies before it
    for (bool done = false; !done;) {
        __syncthreads();
        if (threadIdx.x == 0) {
            report_use(totals, counters);
            round = has_overflowed(totals) ? NO_ID : atomicAdd(&totals.progress->rounds, 1);
            is_filling = counters.shared_used > slots / 8 * 5;
            counters.shared_used = is_filling ? 0 : counters.shared_used;
        }
        __syncthreads();
        done = round >= groups_of(tiles, GPU_GROUP_ROUND);
        if (round != NO_ID && (done || is_filling)) {
            empty_shared(totals, table);
            __syncthreads();
        }
        uint32_t tile = round * GPU_GROUP_ROUND + threadIdx.x / WARP;
        if (!done && tile < tiles)
            add_tile(totals, table, tile, ancestor);
    }
    if (threadIdx.x == 0)
        report_use(totals, counters);
}

// Higher for a group that comes earlier, or equal. Keys settle the usual mass of ties, that of unknown sizes.
__device__ uint64_t score_of(const GpuTotals &totals, const GpuGroupSlot &slot) {
    uint64_t measure = totals.shape.order == GROUP_BY_COUNT ? slot.count : slot.bytes;
    return measure ? GPU_GROUP_USED | min_u64(measure, ~GPU_GROUP_USED) : ~slot.key;
}

__global__ void __launch_bounds__(BLOCK_THREADS) mark_kernel(ARGUMENTS GpuPickGroups pick) {
    uint64_t best = 0;
#pragma unroll 4
    for (uint32_t at = thread_id(); at < pick.totals.slot_count; at += thread_count()) {
        const GpuGroupSlot slot = pick.totals.slots[at];
        best = max_u64(best, slot.key ? score_of(pick.totals, slot) : 0);
    }
    if (best)
        atomicMax(atomic_u64(pick.marks + thread_id() % pick.mark_count), best);
}

__global__ void __launch_bounds__(BLOCK_THREADS) pick_kernel(ARGUMENTS GpuPickGroups pick) {
#pragma unroll 4
    for (uint32_t at = thread_id(); at < pick.totals.slot_count; at += thread_count()) {
        const GpuGroupSlot slot = pick.totals.slots[at];
        if (slot.key && score_of(pick.totals, slot) >= pick.least_score)
            pick.picked[atomicAdd(&pick.totals.progress->picked, 1)] = slot;
    }
}

// As many as the card lets one block have.
uint32_t allow_shared_slots(GpuStream *stream) {
    int device = 0;
    int most = 0;
    if (stream->error == cudaSuccess && (stream->error = cudaGetDevice(&device)) == cudaSuccess)
        stream->error = cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    uint32_t slots = MOST_SHARED_SLOTS;
    while (slots > 1 && slots * SHARED_SLOT_SIZE >= uint32_t(most))
        slots /= 2;
    if (stream->error == cudaSuccess)
        stream->error =
            cudaFuncSetAttribute(total_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, slots * SHARED_SLOT_SIZE);
    return slots;
}

} // namespace

void groups_total(GpuStream *stream, const GpuTotals *totals) {
    TotalArguments arguments = {*totals, allow_shared_slots(stream)};
    uint64_t rounds = groups_of(gpu_tiles(totals->snapshot.entries), GPU_GROUP_ROUND);
    launch_grid(stream, total_kernel, arguments, min_u64(rounds, stream->processors), TOTAL_THREADS,
                arguments.shared_slots * SHARED_SLOT_SIZE);
}

void groups_pick(GpuStream *stream, const GpuPickGroups *pick) {
    launch(stream, pick->marks ? mark_kernel : pick_kernel, *pick, groups_of(pick->totals.slot_count, WARP));
}
