// Path leaves. Each folder gets the automaton's state after its path, and each entry goes on from its parent's.
//
// Reading an entry's name means a random access to the dictionary. But an automaton can be in only a few states after a
// slash, so the dictionary has been read in order from all of those at once (see pattern/ascii_table.h). A folder or an
// entry then looks up its name's result: a bit says that it is the common one, and a byte gives any other.
#include "cuda/kernels.cuh"
#include "cuda/snapshot.cuh"

namespace {

// No state has this code. It also stays in the extra place, which stands for the parent of top entries.
constexpr uint16_t NO_CODE = 0xffff;

__device__ bool is_table_start(uint32_t code) {
    return code - DFA_SETTLED_STATES < ASCII_TABLE_STARTS;
}

__device__ uint32_t result_of(const GpuPathMatch &match, uint32_t name) {
    return bit_at(match.uncommon, name) ? __ldg(match.results + name) : uint32_t(ASCII_COMMON);
}

// The slow way: the automaton's state after an entry's name.
__device__ __noinline__ uint32_t read_name(const GpuPathMatch &match, uint32_t entry, uint32_t name, uint32_t code) {
    uint32_t state = match.top_state;
    if (code != NO_CODE)
        state = ascii_table_state(match.table, code);
    else if (column_at(match.snapshot, COLUMN_FLAGS, entry) & ENTRY_WINDOWS)
        state = match.dfa->start;
    return dfa_read(match.dfa, state, name_subject(match.snapshot, name, match.reads_keys));
}

__device__ uint32_t enter_folder(const GpuPathMatch &match, const Folder &folder, uint32_t result, uint32_t code) {
    if (code < DFA_SETTLED_STATES)
        return code;
    if (is_table_start(code) && result != ASCII_UNKNOWN)
        return __ldg(&match.table->cells[result][code - DFA_SETTLED_STATES]) >> 2;
    bool is_slash = folder.parent == NO_ID && !name_subject(match.snapshot, folder.name, false).size;
    uint32_t state = read_name(match, folder.entry, folder.name, code);
    return ascii_table_code(match.table, is_slash ? state : dfa_step(match.dfa, state, '/'));
}

// One launch for a tree of any depth: a folder waits for its parent's state. A parent has the smaller id, and blocks
// take their folders in the order in which they start, so whatever is waited for is already running.
__global__ void __launch_bounds__(BLOCK_THREADS) folders_kernel(ARGUMENTS GpuPathMatch match) {
    __shared__ uint32_t ticket;
    if (threadIdx.x == 0)
        ticket = atomicAdd(match.ticket, 1);
    __syncthreads();
    const GpuSnapshot &snapshot = match.snapshot;
    volatile uint16_t *codes = match.folder_codes;
    uint32_t index = ticket * BLOCK_THREADS + threadIdx.x;
    bool waiting = index < snapshot.folder_count;
    const Folder folder = snapshot.folders[waiting ? index : 0];
    const uint32_t result = result_of(match, folder.name);
    while (__any_sync(ALL_LANES, waiting)) {
        if (!waiting)
            continue;
        uint32_t code = folder.parent == NO_ID ? uint16_t(NO_CODE) : codes[folder.parent];
        if (code == NO_CODE && folder.parent != NO_ID)
            continue;
        codes[index] = uint16_t(enter_folder(match, folder, result, code));
        waiting = false;
    }
}

__global__ void __launch_bounds__(BLOCK_THREADS) entries_kernel(ARGUMENTS GpuPathMatch match) {
    constexpr uint32_t BATCH = 8; // words whose dependent loads are in flight together
    const GpuSnapshot &snapshot = match.snapshot;
    uint32_t maybe_count = 0;
    for (uint32_t tile = warp_id(); tile < gpu_tiles(snapshot.entries); tile += warp_count()) {
        uint32_t yes = 0;
        uint32_t maybe = 0;
#pragma unroll 1
        for (uint32_t first = 0; first < WARP; first += BATCH) {
            auto entry = [&](uint32_t i) {
                return min(tile * GPU_TILE + (first + i) * 32 + lane_id(), snapshot.entries - 1);
            };
            uint32_t names[BATCH], codes[BATCH], results[BATCH];
#pragma unroll
            for (uint32_t i = 0; i < BATCH; i++) {
                names[i] = __ldg(snapshot.entry_names + entry(i));
                codes[i] = __ldg(snapshot.entry_parents + entry(i));
            }
#pragma unroll
            for (uint32_t i = 0; i < BATCH; i++)
                codes[i] = __ldg(match.folder_codes + min(codes[i], snapshot.folder_count));
#pragma unroll
            for (uint32_t i = 0; i < BATCH; i++)
                results[i] = is_table_start(codes[i]) && bit_at(match.uncommon, names[i]);
#pragma unroll
            for (uint32_t i = 0; i < BATCH; i++)
                results[i] = results[i] ? __ldg(match.results + names[i]) : uint32_t(ASCII_COMMON);
#pragma unroll
            for (uint32_t i = 0; i < BATCH; i++) {
                uint32_t outcome = codes[i];
                if (is_table_start(codes[i]) && results[i] != ASCII_UNKNOWN)
                    outcome = __ldg(&match.table->cells[results[i]][codes[i] - DFA_SETTLED_STATES]) & 3;
                else if (codes[i] >= DFA_SETTLED_STATES)
                    outcome = dfa_outcome(match.dfa, read_name(match, entry(i), names[i], codes[i]));
                uint32_t yes_word = __ballot_sync(ALL_LANES, outcome == DFA_YES);
                uint32_t maybe_word = __ballot_sync(ALL_LANES, outcome == DFA_MAYBE);
                yes = lane_id() == first + i ? yes_word : yes;
                maybe = lane_id() == first + i ? maybe_word : maybe;
            }
        }
        uint32_t word = tile * WARP + lane_id();
        uint32_t real = range_word({0, snapshot.entries}, word * 32);
        match.outcomes.yes[word] = yes & real;
        if (match.outcomes.maybe)
            match.outcomes.maybe[word] = maybe & real;
        maybe_count += __popc(maybe & real);
    }
    if (match.outcomes.maybe_count)
        warp_add(match.outcomes.maybe_count, maybe_count);
}

} // namespace

void paths_match(GpuStream *stream, const GpuPathMatch *match) {
    uint64_t folders = match->snapshot.folder_count;
    gpu_runtime.fill(stream, match->folder_codes, NO_CODE & 0xff, (folders + 1) * sizeof(uint16_t));
    launch_grid(stream, folders_kernel, *match, groups_of(folders, BLOCK_THREADS));
    launch(stream, entries_kernel, *match, gpu_tiles(match->snapshot.entries));
}
