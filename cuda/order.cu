// Sort keys, selection, and the place of a bound.
//
// A selection narrows the hits to a few that hold the wanted ranks, by the first 64 bits of their keys. It takes
// GPU_MARKS keys as marks, picks two of them by rank as limits, and lists the hits between those.
//  - From an end, a mark is the least key among the ids of one remainder. The k least marks belong to k hits, so the
//    k-th is a sure limit, and as neighbours have different remainders it is a tight one even where the best cluster.
//    The second pass skips every strip whose least key is past it.
//  - Elsewhere the marks are a sample, and the host sees whether the limits caught the page.
// Unlike a radix select, neither minds how the keys are spread, and sizes are spread very unevenly.
#include "cuda/kernels.cuh"
#include "cuda/snapshot.cuh"

namespace {

__device__ __noinline__ int64_t rank_value(const GpuSnapshot &snapshot, const FuzzyWord *word, uint32_t name) {
    Bytes key = name_subject(snapshot, name, true);
    bool is_ascii = !(snapshot.name_blocks[name / NAME_BLOCK].keyed >> name % NAME_BLOCK & 1);
    return order_rank(word ? fuzzy_edits(word, key.data, key.size) : 0,
                      is_ascii ? key.size : utf8_length(key.data, key.size));
}

__device__ __noinline__ int64_t best_value(const GpuSnapshot &snapshot, const GpuRanking &ranking, uint32_t entry) {
    uint32_t misfit = FIT_WHOLE;
    if (ranking.best->word_count || ranking.typo_word) {
        Bytes key = name_subject(snapshot, snapshot.entry_names[entry], true);
        misfit = best_misfit(ranking.best, ranking.typo_word, key.data, key.size);
    }
    return best_of_name(ranking.visits ? best_visit_of(ranking.visits, entry) : uint32_t(BEST_UNVISITED), misfit) +
           best_of_facts(ranking.best, uint32_t(column_at(snapshot, COLUMN_FLAGS, entry)),
                         column_at(snapshot, COLUMN_DEPTH, entry), column_at(snapshot, COLUMN_MODIFIED, entry));
}

__device__ uint64_t encoded_value(const GpuSnapshot &snapshot, const GpuRanking &ranking, SortKey key, uint32_t entry) {
    int64_t value = entry;
    if (key.field == SORT_NAME) {
        value = snapshot.entry_names[entry];
    } else if (key.field == SORT_EXTENSION) {
        value = column_at(snapshot, COLUMN_EXTENSION, snapshot.entry_names[entry]);
        value = (column_at(snapshot, COLUMN_FLAGS, entry) & ENTRY_TYPE_MASK) == TYPE_DIR ? 0 : value;
    } else if (key.field == SORT_RANK) {
        value = rank_value(snapshot, ranking.typo_word, snapshot.entry_names[entry]);
    } else if (key.field == SORT_BEST) {
        value = best_value(snapshot, ranking, entry);
    } else if (key.field != SORT_PATH) {
        value = column_at(snapshot, order_column(SortField(key.field)), entry);
    }
    return order_encode(value, key.descending);
}

__device__ uint64_t key_of(const GpuKey &key, uint32_t entry) {
    uint64_t bits = 0;
#pragma unroll 1
    for (uint32_t i = 0; i < key.count; i++) {
        const GpuKeyPart &part = key.parts[i];
        uint64_t value = min_u64(encoded_value(key.snapshot, key.ranking, part.key, entry) - part.base, part.cap);
        bits |= part.shift < 0 ? value >> -part.shift : value << part.shift;
    }
    return bits;
}

__global__ void __launch_bounds__(BLOCK_THREADS) keys_kernel(ARGUMENTS GpuMakeKeys make) {
    for (uint32_t i = thread_id(); i < make.count; i += thread_count())
        make.keys[i] = key_of(make.key, make.ids[i]);
}

__global__ void __launch_bounds__(BLOCK_THREADS) least_kernel(ARGUMENTS GpuSelect select) {
    const uint32_t entries = select.key.snapshot.entries;
    for (uint32_t strip = warp_id(); strip < gpu_strips(entries); strip += warp_count()) {
        uint64_t least = UINT64_MAX;
        StripWalk walk(select.ranked.bits, entries, strip);
        while (walk.next())
            if (walk.is_set)
                least = min_u64(least, key_of(select.key, walk.id) ^ select.flip);
        if (least != UINT64_MAX)
            atomicMin(atomic_u64(select.selection->marks + walk.id % GPU_MARKS), least);
        for (uint32_t distance = 1; distance < WARP; distance *= 2)
            least = min_u64(least, __shfl_xor_sync(ALL_LANES, least, distance));
        if (lane_id() == 0)
            select.strip_least[strip] = least;
    }
}

// One hit from each of GPU_MARKS equal shares, at a place that follows no period of the tree.
__global__ void __launch_bounds__(BLOCK_THREADS) sample_kernel(ARGUMENTS GpuSelect select) {
    for (uint32_t mark = thread_id(); mark < GPU_MARKS; mark += thread_count()) {
        uint32_t hash = (mark + 1) * 0x9e3779b9U;
        hash = (hash ^ hash >> 16) * 0x85ebca6bU;
        uint64_t place = uint64_t(mark) * select.hit_count + __umulhi(hash, select.hit_count);
        select.selection->marks[mark] = key_of(select.key, ranked_id(select.ranked, uint32_t(place / GPU_MARKS)));
    }
}

// A warp for each mark counts the marks before it, which is quicker than any sort of so few.
__global__ void __launch_bounds__(BLOCK_THREADS) limits_kernel(ARGUMENTS GpuSelect select) {
    constexpr uint32_t ROUND = 512; // marks between looks at whether the rank is already too high
    const uint64_t *marks = select.selection->marks;
    const uint32_t highest = select.limit_ranks[select.limit_ranks[1] != NO_ID];
    if (thread_id() == 0 && select.limit_ranks[1] == NO_ID)
        select.selection->limits[1] = UINT64_MAX;
    for (uint32_t mark = warp_id(); mark < GPU_MARKS; mark += warp_count()) {
        const uint64_t own = __ldg(marks + mark);
        uint32_t rank = 0;
        for (uint32_t first = 0; first < GPU_MARKS && rank <= highest; first += ROUND) {
            uint32_t before = 0;
#pragma unroll
            for (uint32_t i = 0; i < ROUND; i += WARP) {
                uint32_t index = first + i + lane_id();
                uint64_t other = __ldg(marks + index);
                before += other < own || (other == own && index < mark);
            }
            rank += warp_sum(before);
        }
        if (lane_id() < 2 && rank == select.limit_ranks[lane_id()])
            select.selection->limits[lane_id()] = own;
    }
}

// Appends each lane's ids at the steps in `word`, with one atomic for the warp.
__device__ void append_ids(const GpuSelect &select, const StripWalk &walk, uint32_t word) {
    uint32_t end = warp_running_sum(uint32_t(__popc(word)));
    uint32_t start = lane_id() == WARP - 1 && end ? atomicAdd(&select.selection->found.within, end) : 0;
    uint32_t at = __shfl_sync(ALL_LANES, start, WARP - 1) + end - __popc(word);
    for (; word && at < select.capacity; word &= word - 1)
        select.ids[at++] = walk.id_at(lowest_bit(word));
}

__global__ void __launch_bounds__(BLOCK_THREADS) narrow_kernel(ARGUMENTS GpuSelect select) {
    const uint32_t entries = select.key.snapshot.entries;
    const uint64_t low = select.selection->limits[0];
    const uint64_t high = select.selection->limits[1];
    uint32_t below = 0;
    for (uint32_t strip = warp_id(); strip < gpu_strips(entries); strip += warp_count()) {
        if (select.strip_least && select.strip_least[strip] > high)
            continue;
        uint32_t kept = 0;
        StripWalk walk(select.ranked.bits, entries, strip);
        while (walk.next()) {
            uint64_t key = walk.is_set ? key_of(select.key, walk.id) ^ select.flip : 0;
            below += walk.is_set && key < low;
            kept |= uint32_t(walk.is_set && key >= low && key <= high) << walk.step;
        }
        append_ids(select, walk, kept);
    }
    warp_add(&select.selection->found.below, below);
}

__device__ bool is_before(const GpuBefore &before, uint32_t entry) {
#pragma unroll 1
    for (uint32_t i = 0; i < before.order.count; i++) {
        uint64_t value = encoded_value(before.snapshot, before.ranking, before.order.keys[i], entry);
        if (value != before.bound.keys[i])
            return value < before.bound.keys[i];
    }
    return false;
}

__global__ void __launch_bounds__(BLOCK_THREADS) count_before_kernel(ARGUMENTS GpuBefore before) {
    uint32_t count = 0;
    for (uint32_t strip = warp_id(); strip < gpu_strips(before.snapshot.entries); strip += warp_count())
        for (StripWalk walk(before.hits, before.snapshot.entries, strip); walk.next();)
            count += walk.is_set && is_before(before, walk.id);
    warp_add(before.before, count);
}

// One warp, which cuts the range in 33 at each step.
__global__ void search_kernel(ARGUMENTS GpuBefore before) {
    uint32_t low = 0;
    for (uint32_t high = before.sorted_count; low < high;) {
        uint32_t probe = low + uint32_t(uint64_t(high - low) * (lane_id() + 1) / (WARP + 1));
        uint32_t passed = __popc(__ballot_sync(ALL_LANES, is_before(before, before.sorted[probe])));
        uint32_t last_passed = __shfl_sync(ALL_LANES, probe, (passed + WARP - 1) % WARP);
        uint32_t first_failed = __shfl_sync(ALL_LANES, probe, passed % WARP);
        low = passed > 0 ? last_passed + 1 : low;
        high = passed < WARP ? first_failed : high;
    }
    if (lane_id() == 0)
        *before.before = low;
}

} // namespace

void order_make_keys(GpuStream *stream, const GpuMakeKeys *make) {
    launch(stream, keys_kernel, *make, groups_of(make->count, WARP));
}

void order_select(GpuStream *stream, const GpuSelect *select) {
    uint32_t strips = gpu_strips(select->key.snapshot.entries);
    gpu_runtime.fill(stream, select->selection->limits, 0, sizeof(GpuSelection) - offsetof(GpuSelection, limits));
    if (select->strip_least) {
        gpu_runtime.fill(stream, select->selection->marks, 0xff, sizeof select->selection->marks);
        launch(stream, least_kernel, *select, strips);
    } else {
        launch(stream, sample_kernel, *select, GPU_MARKS / WARP);
    }
    launch(stream, limits_kernel, *select, GPU_MARKS);
    launch(stream, narrow_kernel, *select, strips);
}

void order_before(GpuStream *stream, const GpuBefore *before) {
    if (before->sorted)
        launch_grid(stream, search_kernel, *before, 1, WARP);
    else
        launch(stream, count_before_kernel, *before, gpu_strips(before->snapshot.entries));
}
