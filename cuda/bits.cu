// From bitmaps to lists of ids, and back.
#include "cuda/kernels.cuh"

namespace {

constexpr uint32_t SCAN_THREADS = 1024;
constexpr uint32_t SCAN_ITEMS = 8; // for each thread and round: 127M bits take 16 rounds

// Leaves each tile's count in the place after its own.
__global__ void count_tiles_kernel(ARGUMENTS GpuRanked ranked) {
    if (thread_id() == 0)
        ranked.starts[0] = 0;
    for (uint32_t tile = warp_id(); tile < ranked.tiles; tile += warp_count()) {
        uint32_t count = warp_sum(__popc(ranked.bits[tile * WARP + lane_id()]));
        if (lane_id() == 0)
            ranked.starts[tile + 1] = count;
    }
}

// One block turns the counts into running sums. There is a count for 1,024 bits, so more blocks would gain little.
__global__ void __launch_bounds__(SCAN_THREADS) scan_kernel(ARGUMENTS GpuRanked ranked) {
    __shared__ uint32_t warp_totals[SCAN_THREADS / WARP];
    uint32_t *counts = ranked.starts + 1;
    uint32_t carried = 0;
    for (uint32_t round = 0; round < ranked.tiles; round += SCAN_THREADS * SCAN_ITEMS) {
        uint32_t first = round + warp_id() * WARP * SCAN_ITEMS + lane_id();
        uint32_t sums[SCAN_ITEMS];
#pragma unroll
        for (uint32_t i = 0; i < SCAN_ITEMS; i++)
            sums[i] = first + i * WARP < ranked.tiles ? counts[first + i * WARP] : 0;
        uint32_t total = 0;
#pragma unroll
        for (uint32_t i = 0; i < SCAN_ITEMS; i++) {
            sums[i] = total + warp_running_sum(sums[i]);
            total = __shfl_sync(ALL_LANES, sums[i], WARP - 1);
        }
        if (lane_id() == 0)
            warp_totals[warp_id()] = total;
        __syncthreads();
        uint32_t before = carried + warp_sum(lane_id() < warp_id() ? warp_totals[lane_id()] : 0);
        carried += warp_sum(warp_totals[lane_id()]);
        __syncthreads();
#pragma unroll
        for (uint32_t i = 0; i < SCAN_ITEMS; i++)
            if (first + i * WARP < ranked.tiles)
                counts[first + i * WARP] = before + sums[i];
    }
}

__global__ void list_kernel(ARGUMENTS GpuList list) {
    const GpuRanked &ranked = list.ranked;
    for (uint32_t tile = warp_id(); tile < ranked.tiles; tile += warp_count()) {
        uint32_t before = ranked.starts[tile];
        if (before >= list.ranks.end || ranked.starts[tile + 1] <= list.ranks.first)
            continue;
        uint32_t held = ranked.bits[tile * WARP + lane_id()];
        for (uint32_t pending = __ballot_sync(ALL_LANES, held != 0); pending; pending &= pending - 1) {
            uint32_t word = __shfl_sync(ALL_LANES, held, lowest_bit(pending));
            uint32_t rank = before + __popc(word & ~(ALL_LANES << lane_id()));
            if (word >> lane_id() & 1 && rank >= list.ranks.first && rank < list.ranks.end)
                list.ids[list.backwards ? list.ranks.end - 1 - rank : rank - list.ranks.first] =
                    tile * GPU_TILE + lowest_bit(pending) * 32 + lane_id();
            before += __popc(word);
        }
    }
}

__global__ void set_kernel(ARGUMENTS GpuSetBits set) {
    for (uint32_t i = thread_id(); i < set.count; i += thread_count())
        atomicOr(set.bits + set.ids[i] / 32, 1U << set.ids[i] % 32);
}

__global__ void join_kernel(ARGUMENTS GpuJoinBits join) {
    for (uint32_t word = thread_id(); word < join.words; word += thread_count()) {
        uint32_t target = join.negate_target ? ~join.target[word] : join.target[word];
        uint32_t source = join.negate_source ? ~join.source[word] : join.source[word];
        join.target[word] = join.is_and ? target & source : target | source;
    }
}

__global__ void count_range_kernel(ARGUMENTS GpuCountBits count) {
    uint32_t own = 0;
    for (uint32_t word = count.ids.first / 32 + thread_id(); word * 32 < count.ids.end; word += thread_count())
        own += __popc(count.bits[word] & range_word(count.ids, word * 32));
    warp_add(count.count, own);
}

} // namespace

void bits_rank(GpuStream *stream, const GpuRanked *ranked) {
    launch(stream, count_tiles_kernel, *ranked, ranked->tiles);
    launch_grid(stream, scan_kernel, *ranked, 1, SCAN_THREADS);
}

void bits_list(GpuStream *stream, const GpuList *list) {
    launch(stream, list_kernel, *list, list->ranked.tiles);
}

void bits_set(GpuStream *stream, const GpuSetBits *set) {
    launch(stream, set_kernel, *set, groups_of(set->count, WARP));
}

void bits_join(GpuStream *stream, const GpuJoinBits *join) {
    launch(stream, join_kernel, *join, join->words / WARP);
}

void bits_count(GpuStream *stream, const GpuCountBits *count) {
    launch(stream, count_range_kernel, *count, gpu_tiles(count->ids.end - count->ids.first));
}
