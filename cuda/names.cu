// Name leaves. A warp takes a block of 64 names at a time, and a lane takes a name, so a block's outcome is two ballots
// and needs no atomics. Before that, two filters may drop the block: its signature, and for text a scan of its bytes
// as they lie, which runs at the speed of memory.
//
// A matcher is made by all threads of a block at once. It has may_hold(), the warp's filter for a block's ASCII names,
// and decide(), one lane's outcome for a name.
#include "cuda/kernels.cuh"
#include "cuda/snapshot.cuh"
#include "pattern/shift_and.h"

namespace {

struct NoBlockFilter {
    __device__ bool may_hold(const char *, uint32_t, bool) const {
        return true;
    }
};

// Compares the text's first four bytes, without bit 5, at every place, and the whole text only where those fit.
class TextMatcher {
    static constexpr uint32_t NO_CASE = 0xdfdfdfdf;

    const GpuNameMatch &match;
    uint32_t scale = 1; // shifts out the bytes past a short text
    uint32_t probe = 0;

    // Zero where the text may start at byte `at` of `low`. The scan is bound by the unit for logic and shifts, and a
    // multiply-add runs beside that.
    __device__ uint32_t difference(uint32_t low, uint32_t high, uint32_t at) const {
        return __funnelshift_r(low & NO_CASE, high & NO_CASE, 8 * at) * scale + probe;
    }

    __device__ uint32_t least_difference(uint32_t least, uint32_t low, uint32_t high) const {
        least = __vimin3_u32(least, difference(low, high, 0), difference(low, high, 1));
        return __vimin3_u32(least, difference(low, high, 2), difference(low, high, 3));
    }

    // A lane's share of up to LOADS * WARP chunks, with all its loads in flight together.
    template <uint32_t LOADS> __device__ uint32_t scan(uint32_t least, const uint4 *chunks, uint32_t count) const {
        uint4 chunk[LOADS];
        uint32_t after[LOADS];
#pragma unroll
        for (uint32_t i = 0; i < LOADS; i++) {
            const uint4 *place = chunks + (i + 1 < LOADS ? i * WARP + lane_id() : min(i * WARP + lane_id(), count - 1));
            chunk[i] = __ldg(place);
            after[i] = __ldg(&place[1].x);
        }
#pragma unroll
        for (uint32_t i = 0; i < LOADS; i++) {
            least = least_difference(least, chunk[i].x, chunk[i].y);
            least = least_difference(least, chunk[i].y, chunk[i].z);
            least = least_difference(least, chunk[i].z, chunk[i].w);
            least = least_difference(least, chunk[i].w, after[i]);
        }
        return least;
    }

    __device__ bool starts_at(const char *bytes) const {
        const uint8_t *text = static_cast<const uint8_t *>(match.pattern);
        for (uint32_t i = 0; i < match.pattern_size; i++)
            if (ascii_fold(uint8_t(__ldg(bytes + i))) != __ldg(text + i))
                return false;
        return true;
    }

  public:
    __device__ explicit TextMatcher(const GpuNameMatch &of) : match(of) {
        for (uint32_t i = 0; i < 4; i++) {
            if (i < match.pattern_size)
                probe |= uint32_t(static_cast<const uint8_t *>(match.pattern)[i]) << 8 * i;
            else
                scale <<= 8;
        }
        probe = -((probe & NO_CASE) * scale);
    }

    // Where blocks keep having hits, the scan would only be paid on top of the names.
    __device__ bool may_hold(const char *bytes, uint32_t size, bool last_had_hits) const {
        if (last_had_hits)
            return true;
        uint32_t skew = uint32_t(reinterpret_cast<uintptr_t>(bytes) % sizeof(uint4));
        const uint4 *chunks = reinterpret_cast<const uint4 *>(bytes - skew);
        uint32_t least = UINT32_MAX;
        // Four loads a lane are 2 KiB, which covers most blocks.
        for (int count = int(skew + size + 15) / 16; count > 0; count -= 4 * WARP, chunks += 4 * WARP) {
            if (count > int(2 * WARP))
                least = count > int(3 * WARP) ? scan<4>(least, chunks, count) : scan<3>(least, chunks, count);
            else
                least = count > int(WARP) ? scan<2>(least, chunks, count) : scan<1>(least, chunks, count);
        }
        return __any_sync(ALL_LANES, least == 0);
    }

    __device__ DfaOutcome decide(uint32_t name) const {
        Bytes key = name_subject(match.snapshot, name, true);
        int last = int(key.size) - int(match.pattern_size);
        int at = -int(reinterpret_cast<uintptr_t>(key.data) % 4);
        const uint32_t *word = reinterpret_cast<const uint32_t *>(key.data + at);
        for (uint32_t low = __ldg(word); at <= last; at += 4) {
            uint32_t high = __ldg(++word);
            uint32_t found = 0;
#pragma unroll
            for (uint32_t i = 0; i < 4; i++)
                found |= difference(low, high, i) == 0 ? 1U << i : 0;
            for (; found; found &= found - 1) {
                int start = at + int(lowest_bit(found));
                if (start >= 0 && start <= last && starts_at(key.data + start))
                    return DFA_YES;
            }
            low = high;
        }
        return DFA_NO;
    }
};

// The slow way, through the cache, for the few names that a matcher for ASCII cannot decide.
__device__ __noinline__ DfaOutcome decide_slowly(const GpuNameMatch &match, uint32_t name) {
    Bytes text = name_subject(match.snapshot, name, match.reads_keys);
    if (match.is_fuzzy) {
        const FuzzyWord *word = static_cast<const FuzzyWord *>(match.pattern);
        return fuzzy_edits(word, text.data, text.size) <= word->limit ? DFA_YES : DFA_NO;
    }
    const Dfa *dfa = static_cast<const Dfa *>(match.pattern);
    return dfa_outcome(dfa, dfa_read(dfa, dfa->start, text));
}

// The bytes after a name's NUL may be any, and must stay within a table's row.
__device__ uint2 next_ascii(WordReader &reader) {
    uint2 bytes = reader.next();
    return make_uint2(bytes.x & 0x7f7f7f7f, bytes.y & 0x7f7f7f7f);
}

// An AsciiTable in shared memory.
class NameTable {
    const GpuSnapshot &snapshot;
    uint32_t start;
    uint32_t results;

  public:
    static constexpr uint32_t ROW = ASCII_TABLE_INPUTS + 4; // so that one letter lies in another bank for each state

    __device__ explicit NameTable(const GpuNameMatch &match) : snapshot(match.snapshot) {
        constexpr uint32_t ROW_WORDS = ASCII_TABLE_INPUTS / 4;
        const AsciiTable *table = static_cast<const AsciiTable *>(match.table);
        const uint32_t *words = reinterpret_cast<const uint32_t *>(ascii_table_next(table));
        for (uint32_t i = threadIdx.x; i < match.table_states * ROW_WORDS; i += BLOCK_THREADS)
            reinterpret_cast<uint32_t *>(shared_memory)[i + i / ROW_WORDS] = __ldg(words + i);
        start = table->start;
        results = table->results;
        __syncthreads();
    }

    __device__ uint32_t read(uint32_t name) const {
        const NameBlock &block = snapshot.name_blocks[name / NAME_BLOCK];
        if (block.keyed >> name % NAME_BLOCK & 1)
            return ASCII_UNKNOWN;
        Bytes text = stored_name(snapshot, block, name);
        WordReader reader(text.data);
        uint32_t state = start;
        for (uint32_t at = 0; at <= text.size && state >= results; at += 8) {
            uint2 bytes = next_ascii(reader);
#pragma unroll
            for (uint32_t i = 0; i < 8; i++)
                state = reinterpret_cast<const uint8_t *>(shared_memory)[state * ROW + byte_of(bytes, i)];
        }
        return state < results ? state : uint32_t(ASCII_UNKNOWN);
    }
};

class TableMatcher : public NoBlockFilter {
    const GpuNameMatch &match;
    const NameTable table;

  public:
    __device__ explicit TableMatcher(const GpuNameMatch &of) : match(of), table(of) {}

    __device__ DfaOutcome decide(uint32_t name) const {
        uint32_t result = table.read(name);
        return result == ASCII_UNKNOWN ? decide_slowly(match, name) : DfaOutcome(result);
    }
};

// For a path leaf: says yes to a name whose result is not the common one, and stores that.
class PathTableMatcher : public NoBlockFilter {
    const GpuNameMatch &match;
    const NameTable table;

  public:
    __device__ explicit PathTableMatcher(const GpuNameMatch &of) : match(of), table(of) {}

    __device__ DfaOutcome decide(uint32_t name) const {
        uint32_t result = table.read(name);
        if (result == ASCII_COMMON)
            return DFA_NO;
        match.results[name] = uint8_t(result);
        return DFA_YES;
    }
};

// shift_and_matches() in words of either width, and without the steps that only optional characters need.
template <class Word, bool SKIPS> class ShiftMatcher : public NoBlockFilter {
    const GpuNameMatch &match;
    Word initial, loops, optional, before_optional, last_optional, finals;

    __device__ static Word *masks() {
        return reinterpret_cast<Word *>(shared_memory);
    }

  public:
    __device__ explicit ShiftMatcher(const GpuNameMatch &of) : match(of) {
        const ShiftAnd *nfa = static_cast<const ShiftAnd *>(match.table);
        if (threadIdx.x < COUNT_OF(nfa->masks))
            masks()[threadIdx.x] = Word(nfa->masks[threadIdx.x]);
        initial = Word(nfa->initial);
        loops = Word(nfa->loops);
        optional = Word(nfa->optional);
        before_optional = Word(nfa->before_optional);
        last_optional = Word(nfa->last_optional);
        finals = Word(nfa->finals);
        __syncthreads();
    }

    __device__ DfaOutcome decide(uint32_t name) const {
        const NameBlock &block = match.snapshot.name_blocks[name / NAME_BLOCK];
        if (block.keyed >> name % NAME_BLOCK & 1)
            return decide_slowly(match, name);
        Bytes text = stored_name(match.snapshot, block, name);
        WordReader reader(text.data);
        Word state = initial;
        Word seen = state;
        for (uint32_t at = 0; at <= text.size && state; at += 8) {
            uint2 bytes = next_ascii(reader);
#pragma unroll
            for (uint32_t i = 0; i < 8; i++) {
                state = (state << 1 | (state & loops)) & masks()[byte_of(bytes, i)];
                if (SKIPS)
                    state = SHIFT_AND_SKIP(state, optional, before_optional, last_optional);
                seen |= state;
            }
        }
        return seen & finals ? DFA_YES : DFA_NO;
    }
};

class FuzzyMatcher : public NoBlockFilter {
    const GpuNameMatch &match;

  public:
    __device__ explicit FuzzyMatcher(const GpuNameMatch &of) : match(of) {
        for (uint32_t i = threadIdx.x; i < sizeof(FuzzyWord) / sizeof(uint64_t); i += BLOCK_THREADS)
            shared_memory[i] = static_cast<const uint64_t *>(match.pattern)[i];
        __syncthreads();
    }

    __device__ DfaOutcome decide(uint32_t name) const {
        const FuzzyWord *word = reinterpret_cast<const FuzzyWord *>(shared_memory);
        Bytes key = name_subject(match.snapshot, name, true);
        return fuzzy_edits(word, key.data, key.size) <= word->limit ? DFA_YES : DFA_NO;
    }
};

class ExtensionMatcher : public NoBlockFilter {
    const GpuNameMatch &match;

  public:
    __device__ explicit ExtensionMatcher(const GpuNameMatch &of) : match(of) {}

    __device__ DfaOutcome decide(uint32_t name) const {
        int64_t rank = column_at(match.snapshot, COLUMN_EXTENSION, name);
        const uint32_t *ranks = static_cast<const uint32_t *>(match.pattern);
        uint32_t left = match.pattern_size;
        for (; left > 1; left -= left / 2)
            ranks += ranks[left / 2] <= rank ? left / 2 : 0;
        return left && *ranks == rank ? DFA_YES : DFA_NO;
    }
};

__device__ bool signature_passes(const GpuNameMatch &match, uint32_t block) {
    const uint64_t *column = match.snapshot.signatures + block / 64;
    bool clause = false;
    bool literal = true;
    for (uint32_t i = 0; i < match.row_count; i++) {
        uint32_t row = match.rows[i];
        if (literal && !clause)
            literal = column[row % GPU_ROW_ENDS_LITERAL * match.snapshot.signature_row_words] >> block % 64 & 1;
        if (row & GPU_ROW_ENDS_LITERAL) {
            clause |= literal;
            literal = true;
        }
        if (row & GPU_ROW_ENDS_CLAUSE) {
            if (!clause)
                return false;
            clause = false;
        }
    }
    return true;
}

// What a lane knows of the block that it looks after.
struct BlockPlace {
    uint64_t offset;
    uint32_t size;
    bool has_keys;
};

struct BlockOutcome {
    uint2 yes;
    uint2 maybe;
};

// The ASCII names are left out unless `with_ascii`.
template <class Matcher>
__device__ BlockOutcome decide_block(const GpuNameMatch &match, const Matcher &matcher, uint32_t block,
                                     bool with_ascii) {
    uint64_t wanted = with_ascii ? UINT64_MAX : match.snapshot.name_blocks[block].keyed;
    BlockOutcome outcome = {};
#pragma unroll 1
    for (uint32_t place = lane_id(); place < NAME_BLOCK; place += WARP) {
        uint32_t name = block * NAME_BLOCK + place;
        DfaOutcome mine = name < match.snapshot.names && wanted >> place & 1 ? matcher.decide(name) : DFA_NO;
        outcome.yes = make_uint2(outcome.yes.y, __ballot_sync(ALL_LANES, mine == DFA_YES));
        outcome.maybe = make_uint2(outcome.maybe.y, __ballot_sync(ALL_LANES, mine == DFA_MAYBE));
    }
    return outcome;
}

// Names are sorted, so blocks with work come in runs. A warp's blocks lie far apart, which spreads those runs.
// Asking for only four blocks on a multiprocessor leaves registers for all of a scan's loads; ptxas would stagger them.
template <class Matcher>
__global__ void __launch_bounds__(BLOCK_THREADS, 4) names_kernel(ARGUMENTS GpuNameMatch match) {
    const Matcher matcher(match);
    const GpuSnapshot &snapshot = match.snapshot;
    const uint32_t blocks = gpu_tiles(snapshot.names) * (GPU_TILE / NAME_BLOCK);
    uint32_t maybe_count = 0;
    bool had_hits = false;
    for (uint32_t first = warp_id(); first < blocks; first += warp_count() * WARP) {
        uint32_t own = first + lane_id() * warp_count();
        BlockPlace place = {};
        bool live = own < groups_of(snapshot.names, NAME_BLOCK) && signature_passes(match, own);
        if (live) {
            const NameBlock *block = snapshot.name_blocks + own;
            place = {block->offset, uint32_t(block[1].offset - block->offset), block->keyed != 0};
            live = place.has_keys || !match.skips_ascii;
        }
        uint32_t with_keys = __ballot_sync(ALL_LANES, place.has_keys);
        BlockOutcome kept = {};
        for (uint32_t pending = __ballot_sync(ALL_LANES, live); pending; pending &= pending - 1) {
            uint32_t owner = lowest_bit(pending);
            const char *bytes = snapshot.name_bytes + __shfl_sync(ALL_LANES, place.offset, owner);
            uint32_t size = __shfl_sync(ALL_LANES, place.size, owner);
            bool with_ascii = !match.skips_ascii && matcher.may_hold(bytes, size, had_hits);
            if (!with_ascii && !(with_keys >> owner & 1))
                continue;
            BlockOutcome outcome = decide_block(match, matcher, first + owner * warp_count(), with_ascii);
            had_hits = outcome.yes.x | outcome.yes.y;
            if (lane_id() == owner)
                kept = outcome;
        }
        if (own < blocks)
            reinterpret_cast<uint2 *>(match.outcomes.yes)[own] = kept.yes;
        if (own < blocks && match.outcomes.maybe)
            reinterpret_cast<uint2 *>(match.outcomes.maybe)[own] = kept.maybe;
        maybe_count += __popc(kept.maybe.x) + __popc(kept.maybe.y);
    }
    if (match.outcomes.maybe_count)
        warp_add(match.outcomes.maybe_count, maybe_count);
}

} // namespace

void names_match(GpuStream *stream, const GpuNameMatch *match) {
    uint64_t blocks = groups_of(match->snapshot.names, NAME_BLOCK);
    size_t table_size = match->table_states * NameTable::ROW;
    switch (match->method) {
    case GPU_BY_TEXT:
        return launch(stream, names_kernel<TextMatcher>, *match, blocks);
    case GPU_BY_EXTENSION:
        return launch(stream, names_kernel<ExtensionMatcher>, *match, blocks);
    case GPU_BY_EDITS:
        return launch(stream, names_kernel<FuzzyMatcher>, *match, blocks, sizeof(FuzzyWord));
    case GPU_BY_TABLE:
        return launch(stream, names_kernel<TableMatcher>, *match, blocks, table_size);
    case GPU_BY_PATH_TABLE:
        return launch(stream, names_kernel<PathTableMatcher>, *match, blocks, table_size);
    case GPU_BY_SHIFT_32:
        return launch(stream, names_kernel<ShiftMatcher<uint32_t, false>>, *match, blocks, sizeof(ShiftAnd));
    case GPU_BY_SHIFT_64:
        return launch(stream, names_kernel<ShiftMatcher<uint64_t, false>>, *match, blocks, sizeof(ShiftAnd));
    case GPU_BY_SHIFT_AND_SKIP_32:
        return launch(stream, names_kernel<ShiftMatcher<uint32_t, true>>, *match, blocks, sizeof(ShiftAnd));
    case GPU_BY_SHIFT_AND_SKIP_64:
        return launch(stream, names_kernel<ShiftMatcher<uint64_t, true>>, *match, blocks, sizeof(ShiftAnd));
    }
}
