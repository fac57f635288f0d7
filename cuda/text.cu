// An automaton over all stored text, with no prefilter. A thread starts its slice in the automaton's entry state. At
// the slice's end it goes on beside the state that the next thread has there, until the two agree, so no match is lost
// at an edge, however long. That takes a few bytes, or the rest of a line. A run that has not agreed after half a
// slice, as with `a.*b` in a long line, is left to a second kernel, in which a whole block follows it.
//
// The speed is that of the lookups in shared memory. A small automaton takes one for each byte, and a larger one two.
// One that does not fit there is read through the L1 cache. That of a phrase is large only because of accents, so ASCII
// chunks still take the fast way.
#include "cuda/kernels.cuh"

namespace {

constexpr uint32_t TEXT_THREADS = 512;          // four blocks with the largest table fill a multiprocessor
constexpr uint32_t TEXT_TABLE_SIZE = 46 * 1024; // with a long run's states, what every card gives a block unasked
constexpr uint32_t OVERRUN_CHUNKS = 128;        // after which a run counts as long
constexpr uint32_t PIECE_CHUNKS = 8;            // of a long run, for each thread in a round
constexpr uint32_t MOST_ROUNDS = 512;           // after which a run is left to the host

extern __shared__ uint32_t text_table[];

// A byte for each state and byte. Rows are one word longer than they need be, so that they start in different banks.
struct ByteTable {
    static constexpr uint32_t ROW = 260;

    static size_t size(const GpuTextScan &scan) {
        return scan.states * ROW;
    }
    __device__ explicit ByteTable(const GpuTextScan &scan) {
        uint8_t *cells = reinterpret_cast<uint8_t *>(text_table);
        for (uint32_t i = threadIdx.x; i < scan.states * 256; i += blockDim.x)
            cells[i / 256 * ROW + i % 256] = uint8_t(dfa_step(scan.dfa, i / 256, uint8_t(i)));
    }
    __device__ uint32_t encode(uint32_t state) const {
        return state;
    }
    __device__ uint32_t step(uint32_t state, uint32_t byte) const {
        return reinterpret_cast<const uint8_t *>(text_table)[state * ROW + byte];
    }
};

// The classes of the bytes, then the rows. A state is the offset of its row, which has an odd number of words.
struct ClassTable {
    uint32_t row;

    __host__ __device__ static uint32_t row_size(const GpuTextScan &scan) {
        return ((scan.classes + 1) / 2 | 1) * 4;
    }
    static size_t size(const GpuTextScan &scan) {
        return 256 + size_t(scan.states) * row_size(scan);
    }
    __device__ explicit ClassTable(const GpuTextScan &scan) : row(row_size(scan)) {
        uint8_t *bytes = reinterpret_cast<uint8_t *>(text_table);
        if (threadIdx.x < 256)
            bytes[threadIdx.x] = scan.dfa->class_of[threadIdx.x];
        for (uint32_t i = threadIdx.x; i < scan.states * scan.classes; i += blockDim.x)
            reinterpret_cast<uint16_t *>(bytes + encode(i / scan.classes))[i % scan.classes] =
                uint16_t(encode(dfa_table(scan.dfa)[i]));
    }
    __device__ uint32_t encode(uint32_t state) const {
        return 256 + state * row;
    }
    __device__ uint32_t step(uint32_t state, uint32_t byte) const {
        const uint8_t *bytes = reinterpret_cast<const uint8_t *>(text_table);
        return reinterpret_cast<const uint16_t *>(bytes + state)[bytes[byte]];
    }
};

// Only the classes are in shared memory, and then the ASCII half of the rows of the first `ascii_states` states.
struct CachedTable {
    static constexpr uint32_t ROW = 132;
    const uint16_t *cells;
    uint32_t classes;
    uint32_t ascii_states;

    static size_t size(const GpuTextScan &scan) {
        return 256 + scan.ascii_states * ROW;
    }
    __device__ explicit CachedTable(const GpuTextScan &scan)
        : cells(dfa_table(scan.dfa)), classes(scan.classes), ascii_states(scan.ascii_states) {
        uint8_t *bytes = reinterpret_cast<uint8_t *>(text_table);
        if (threadIdx.x < 256)
            bytes[threadIdx.x] = scan.dfa->class_of[threadIdx.x];
        for (uint32_t i = threadIdx.x; i < ascii_states * 128; i += blockDim.x)
            bytes[256 + i / 128 * ROW + i % 128] = uint8_t(dfa_step(scan.dfa, i / 128, uint8_t(i % 128)));
    }
    __device__ uint32_t encode(uint32_t state) const {
        return state;
    }
    __device__ uint32_t step(uint32_t state, uint32_t byte) const {
        return __ldg(cells + (state * classes + reinterpret_cast<const uint8_t *>(text_table)[byte]));
    }
};

struct AsciiRows {
    __device__ uint32_t step(uint32_t state, uint32_t byte) const {
        return reinterpret_cast<const uint8_t *>(text_table)[256 + state * CachedTable::ROW + byte];
    }
};

template <class Table> __device__ uint32_t run_bytes(const Table &table, uint32_t state, uint4 chunk) {
    const uint32_t words[4] = {chunk.x, chunk.y, chunk.z, chunk.w};
#pragma unroll
    for (uint32_t i = 0; i < GPU_TEXT_CHUNK; i++)
        state = table.step(state, __byte_perm(words[i / 4], 0, 0x4440 + i % 4));
    return state;
}

template <class Table> __device__ uint32_t run_chunk(const Table &table, uint32_t state, uint4 chunk) {
    return run_bytes(table, state, chunk);
}

__device__ uint32_t run_chunk(const CachedTable &table, uint32_t state, uint4 chunk) {
    bool is_ascii = state < table.ascii_states && !((chunk.x | chunk.y | chunk.z | chunk.w) & 0x80808080);
    return is_ascii ? run_bytes(AsciiRows(), state, chunk) : run_bytes(table, state, chunk);
}

// Each text starts a chunk, and has a NUL after it.
__device__ bool ends_text(uint4 chunk) {
    return chunk.w < 1U << 24;
}

template <class Table>
__device__ void report(const GpuTextScan &scan, const GpuTextSegment &segment, const Table &table, uint32_t state,
                       uint32_t text) {
    if (state >= table.encode(DFA_SETTLED_STATES) || text >= segment.text_count)
        return;
    text += segment.first_text;
    if (state == table.encode(DFA_YES)) {
        atomicOr(scan.yes + text / 32, 1U << text % 32);
    } else {
        atomicOr(scan.maybe + text / 32, 1U << text % 32);
        *scan.any_maybe = 1;
    }
}

__device__ const uint4 *chunks_of(const GpuTextSegment &segment, uint32_t first) {
    return static_cast<const uint4 *>(segment.chunks) + gpu_text_place(first);
}

__device__ uint16_t &slice_end(const GpuTextScan &scan, const GpuTextSegment &segment, uint32_t slice) {
    return scan.slice_ends[size_t(segment.first_stripe) * GPU_STRIPE_SLICES + slice];
}

struct RunPair {
    uint32_t state;
    uint32_t other;
    bool ended; // the text has
};

// Runs two states through `count` chunks of one slice, or to the text's end, or until `stops` says so.
template <class Table, class Stops>
__device__ RunPair run_pair(const GpuTextSegment &segment, const Table &table, uint32_t first, uint32_t count,
                            uint32_t state, uint32_t other, Stops stops) {
    RunPair pair = {state, other, first >= segment.stripes * GPU_STRIPE_CHUNKS};
    if (pair.ended || stops(pair))
        return pair;
    const uint4 *chunks = chunks_of(segment, first);
    uint4 next = __ldg(chunks);
    for (uint32_t at = 1; at <= count && !pair.ended && !stops(pair); at++) {
        const uint4 chunk = next;
        if (at < count)
            next = __ldg(chunks + at * GPU_STRIPE_SLICES);
        pair = {run_chunk(table, pair.state, chunk), run_chunk(table, pair.other, chunk), ends_text(chunk)};
    }
    return pair;
}

// Whether a run need go no further, given the state that its slice's own thread has in the same place.
template <class Table> __device__ bool is_over(const Table &table, RunPair pair) {
    return pair.ended || pair.state == pair.other || min(pair.state, pair.other) < table.encode(DFA_SETTLED_STATES);
}

// Follows a run that has reached the start of another thread's slice.
template <class Table>
__device__ void overrun(const GpuTextScan &scan, const GpuTextSegment &segment, const Table &table, uint32_t slice,
                        uint32_t state, uint32_t text) {
    const uint32_t first = slice * GPU_SLICE_CHUNKS;
    RunPair pair = run_pair(segment, table, first, OVERRUN_CHUNKS, state, table.encode(scan.entry),
                            [&](RunPair now) { return is_over(table, now); });
    if (is_over(table, pair)) {
        report(scan, segment, table, pair.state, text);
        return;
    }
    const uint32_t place = atomicAdd(scan.long_run_count, 1);
    if (place < scan.long_run_capacity)
        scan.long_runs[place] = {uint32_t(&segment - scan.segments), first + OVERRUN_CHUNKS, text, pair.state};
    else
        report(scan, segment, table, table.encode(DFA_MAYBE), text);
}

// Each thread guesses that the run enters its piece in the state that it has now. It then checks whether the state that
// the thread before has reached leads to the same end. Up to the first thread where it does not, the ends are true.
template <class Table> __device__ void follow_long_run(const GpuTextScan &scan, const Table &table, GpuLongRun run) {
    __shared__ uint16_t ends[TEXT_THREADS];
    __shared__ uint32_t last_true; // the thread's number, then a bit that says whether the run is over, then its state
    const GpuTextSegment &segment = scan.segments[run.segment];
    bool over = false;
    for (uint32_t round = 0; round < MOST_ROUNDS && !over; round++) {
        const uint32_t first = run.chunk + threadIdx.x * PIECE_CHUNKS;
        RunPair end =
            run_pair(segment, table, first, PIECE_CHUNKS, run.state, run.state, [](RunPair) { return false; });
        // The state of the slice's own thread is known only at the slice's end.
        const bool ends_slice = !end.ended && (first + PIECE_CHUNKS) % GPU_SLICE_CHUNKS == 0;
        end.other = ends_slice ? slice_end(scan, segment, first / GPU_SLICE_CHUNKS) : UINT32_MAX;
        ends[threadIdx.x] = uint16_t(end.state);
        if (threadIdx.x == 0)
            last_true = UINT32_MAX;
        __syncthreads();
        const RunPair check =
            run_pair(segment, table, first, PIECE_CHUNKS, threadIdx.x ? ends[threadIdx.x - 1] : run.state, run.state,
                     [](RunPair now) { return now.state == now.other; });
        const bool misguessed = check.state != check.other;
        if (misguessed)
            end.state = check.state;
        if (is_over(table, end) || misguessed || threadIdx.x == TEXT_THREADS - 1)
            atomicMin(&last_true, threadIdx.x << 17 | uint32_t(is_over(table, end)) << 16 | end.state);
        __syncthreads();
        run.chunk += ((last_true >> 17) + 1) * PIECE_CHUNKS;
        over = last_true >> 16 & 1;
        run.state = last_true & 0xffff;
        __syncthreads();
    }
    if (threadIdx.x == 0)
        report(scan, segment, table, over ? run.state : table.encode(DFA_MAYBE), run.text);
}

template <class Table>
__device__ void scan_slice(const GpuTextScan &scan, const GpuTextSegment &segment, const Table &table, uint32_t slice) {
    const uint32_t start = table.encode(scan.dfa->start);
    const uint32_t entry = table.encode(scan.entry);
    const uint4 *chunks = chunks_of(segment, slice * GPU_SLICE_CHUNKS);
    uint32_t text = segment.slice_texts[slice];
    uint32_t state = slice ? entry : start;
    uint4 next = __ldcs(chunks);
#pragma unroll 2
    for (uint32_t at = 0; at < GPU_SLICE_CHUNKS; at++) {
        const uint4 chunk = next;
        if (at + 1 < GPU_SLICE_CHUNKS)
            next = __ldcs(chunks + (at + 1) * GPU_STRIPE_SLICES);
        state = run_chunk(table, state, chunk);
        if (ends_text(chunk)) {
            report(scan, segment, table, state, text++);
            state = start;
        }
    }
    slice_end(scan, segment, slice) = uint16_t(state);
    overrun(scan, segment, table, slice + 1, state, text);
}

__device__ const GpuTextSegment &segment_of_stripe(const GpuTextScan &scan, uint32_t stripe) {
    uint32_t low = 0;
    for (uint32_t high = scan.segment_count - 1; low < high;) {
        uint32_t middle = (low + high + 1) / 2;
        if (scan.segments[middle].first_stripe <= stripe)
            low = middle;
        else
            high = middle - 1;
    }
    return scan.segments[low];
}

// Neighbouring stripes go to different blocks, so that a small text still reaches every multiprocessor.
template <class Table> __global__ void __launch_bounds__(TEXT_THREADS) scan_kernel(ARGUMENTS GpuTextScan scan) {
    const Table table(scan);
    __syncthreads();
    for (uint32_t stripe = threadIdx.x / WARP * gridDim.x + blockIdx.x; stripe < scan.stripes; stripe += warp_count()) {
        const GpuTextSegment &segment = segment_of_stripe(scan, stripe);
        scan_slice(scan, segment, table, (stripe - segment.first_stripe) * GPU_STRIPE_SLICES + lane_id());
        __syncwarp();
    }
}

template <class Table> __global__ void __launch_bounds__(TEXT_THREADS) long_run_kernel(ARGUMENTS GpuTextScan scan) {
    const uint32_t count = min(*scan.long_run_count, scan.long_run_capacity);
    if (blockIdx.x >= count)
        return;
    const Table table(scan);
    __syncthreads();
    for (uint32_t i = blockIdx.x; i < count; i += gridDim.x)
        follow_long_run(scan, table, scan.long_runs[i]);
}

template <class Table> void launch_scan(GpuStream *stream, const GpuTextScan &scan) {
    int resident = 0;
    if (stream->error == cudaSuccess)
        stream->error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, scan_kernel<Table>, TEXT_THREADS,
                                                                      Table::size(scan));
    uint64_t blocks = min_u64(scan.stripes, max_u64(resident, 1) * stream->processors);
    launch_grid(stream, scan_kernel<Table>, scan, blocks, TEXT_THREADS, Table::size(scan));
    launch_grid(stream, long_run_kernel<Table>, scan, blocks, TEXT_THREADS, Table::size(scan));
}

__global__ void __launch_bounds__(BLOCK_THREADS) link_kernel(ARGUMENTS GpuTextLinks links) {
    for (uint32_t i = thread_id(); i < links.count; i += thread_count()) {
        const uint4 link = __ldg(reinterpret_cast<const uint4 *>(links.links) + i);
        uint32_t text = link.y;
        for (uint32_t half = 0; half < 2; half++) {
            uint32_t found = 0;
            for (uint32_t left = half ? link.w : link.z; left; left &= left - 1)
                if (link.y == links.unread ? links.takes_unread : bit_at(links.texts, text++))
                    found |= left & -left;
            if (found)
                atomicOr(links.entries + 2 * link.x + half, found);
        }
    }
}

} // namespace

void text_scan(GpuStream *stream, const GpuTextScan *scan) {
    if (ByteTable::size(*scan) <= TEXT_TABLE_SIZE)
        launch_scan<ByteTable>(stream, *scan);
    else if (!scan->ascii_states && ClassTable::size(*scan) <= TEXT_TABLE_SIZE)
        launch_scan<ClassTable>(stream, *scan);
    else
        launch_scan<CachedTable>(stream, *scan);
}

void text_link(GpuStream *stream, const GpuTextLinks *links) {
    launch(stream, link_kernel, *links, groups_of(links->count, WARP));
}
