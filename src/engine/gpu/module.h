// The table that the CUDA module exports: memory, copies, and one function for each step that runs on the device. The
// module decides nothing; src/engine/gpu/ does. Both sides compile this header.
//
// Work is queued on a stream. The first error sticks to the stream, which skips what follows, until finish() gives it.
// A `const char *` result is NULL for success, else a static text. Pointers in arguments are the device's.
#pragma once

#include "engine/best.h"
#include "engine/gpu/text_layout.h"
#include "engine/job.h"
#include "engine/order.h"
#include "pattern/ascii_table.h"
#include "pattern/dfa.h"
#include "pattern/fuzzy.h"

#define GPU_MODULE_FILE "warpfind-cuda.so"
#define GPU_MODULE_ENTRY "warpfind_gpu_module"

enum {
    GPU_MODULE_VERSION = 7, // rises with any change to this header, or to a struct that it uses
    GPU_TILE = 1024,        // the bits that a warp holds, a word a lane; every bitmap is a whole number of tiles
    GPU_MARKS = 8192,       // the keys from which a selection picks its limits
    GPU_MAX_ROWS = 128,     // the signature rows that one name leaf may test
};

SHARED_INLINE uint32_t gpu_tiles(uint32_t bits) {
    return (uint32_t)groups_of(bits, GPU_TILE);
}

SHARED_INLINE size_t gpu_bitmap_size(uint32_t bits) {
    return (size_t)gpu_tiles(bits) * (GPU_TILE / 8);
}

// A strip is 32 words of a bitmap, GPU_MARKS bits apart. So a lane sees only ids that are equal modulo GPU_MARKS.
SHARED_INLINE uint32_t gpu_strips(uint32_t bits) {
    return (uint32_t)groups_of(bits, GPU_MARKS * 32) * (GPU_MARKS / 32);
}

typedef struct {
    const ColumnBlock *blocks; // NULL if the column is not resident
    const char *codes;
    uint64_t codes_size;
} GpuColumn;

// The resident sections, each followed by SECTION_PADDING readable bytes.
typedef struct {
    uint32_t entries;
    uint32_t names;
    uint32_t keys;
    uint32_t folder_count;
    uint64_t name_bytes_size;
    uint64_t key_bytes_size;
    uint64_t signature_row_words;
    const char *name_bytes;
    const uint32_t *name_offsets;
    const NameBlock *name_blocks;
    const char *key_bytes;
    const uint64_t *key_offsets;
    const uint64_t *signatures;
    const uint32_t *entry_names;
    const uint32_t *entry_parents;
    const Folder *folders;
    GpuColumn columns[COLUMN_COUNT];
} GpuSnapshot;

typedef struct {
    GpuSnapshot snapshot;
    uint32_t *damaged; // set to 1 if an id or an offset could take another kernel out of bounds
    bool only_columns;
} GpuCheck;

// Where an automaton's answers go: a bit for each name or entry.
typedef struct {
    uint32_t *yes;
    uint32_t *maybe;       // NULL if the automaton never says so
    uint32_t *maybe_count; // starts at 0; may be NULL
} GpuOutcomes;

// Flags on a signature row. A block is read if each clause has a literal all of whose rows have the block's bit.
enum { GPU_ROW_ENDS_LITERAL = 1 << 14, GPU_ROW_ENDS_CLAUSE = 1 << 15 };

// How a pass decides a name.
typedef enum {
    GPU_BY_TEXT,       // comparing bytes
    GPU_BY_EXTENSION,  // the rank of its extension
    GPU_BY_EDITS,      // edit distance
    GPU_BY_TABLE,      // an AsciiTable
    GPU_BY_PATH_TABLE, // an AsciiTable for paths, which gives a result where the others give an outcome
    GPU_BY_SHIFT_32,   // a ShiftAnd, in words of that width, and without or with optional characters
    GPU_BY_SHIFT_64,
    GPU_BY_SHIFT_AND_SKIP_32,
    GPU_BY_SHIFT_AND_SKIP_64,
} GpuNameMethod;

typedef struct {
    GpuSnapshot snapshot;
    GpuNameMethod method;
    bool reads_keys;
    bool skips_ascii; // no ASCII name matches
    bool is_fuzzy;
    const void *pattern;   // the text, the extensions' ranks, the FuzzyWord, or else the Dfa
    uint32_t pattern_size; // the text's bytes, or the ranks
    const void *table;     // the AsciiTable or the ShiftAnd, which decide ASCII names faster
    uint32_t table_states;
    uint8_t *results; // of a table for paths: one for each name whose outcome is yes
    uint32_t row_count;
    uint16_t rows[GPU_MAX_ROWS];
    GpuOutcomes outcomes;
} GpuNameMatch;

typedef struct {
    GpuSnapshot snapshot;
    const Dfa *dfa;
    bool reads_keys;
    uint32_t top_state;
    const AsciiTable *table;
    const uint32_t *uncommon; // a bit for each name whose result is not ASCII_COMMON
    const uint8_t *results;   // of those names
    uint16_t *folder_codes;   // one for each folder, and one more
    uint32_t *ticket;         // starts at 0
    GpuOutcomes outcomes;     // of each entry
} GpuPathMatch;

// What the filter needs besides the PlanLeaf.
typedef struct {
    uint32_t *bits;  // of a name leaf or a path leaf
    uint64_t listed; // where the bitmap of a LEAF_LISTED lies, counted from the plan
    IdRange range;
    uint32_t folder;
    uint32_t maybe_count;
    uint32_t ticket;
} GpuLeaf;

enum { GPU_SUMMARY_BITS = 1 << 18, GPU_SUMMARY_LEAST_SHIFT = 7 };

// A bit for each run of 1 << shift names, set if a leaf's bitmap has any of them.
typedef struct {
    uint32_t leaf; // NO_ID for none
    uint32_t shift;
    uint32_t words;
    uint32_t *bits;
} GpuSummary;

typedef struct {
    GpuSnapshot snapshot;
    const Plan *plan;
    const uint16_t *steps; // in place of the plan's own
    uint32_t step_count;
    const GpuLeaf *leaves;
    GpuSummary summary; // which the filter makes
    const IdRange *hidden;
    uint32_t hidden_count;
    uint32_t *hits;
    uint32_t *count; // starts at 0
} GpuFilter;

// A bitmap whose set bits are reached by rank.
typedef struct {
    const uint32_t *bits;
    uint32_t tiles;
    uint32_t *starts; // the set bits before each tile, and in all
} GpuRanked;

typedef struct {
    GpuRanked ranked;
    IdRange ranks;
    bool backwards; // the last of them comes first
    uint32_t *ids;
} GpuList;

typedef struct {
    const uint32_t *ids;
    uint32_t count;
    uint32_t *bits;
} GpuSetBits;

typedef struct {
    uint32_t *target;
    const uint32_t *source;
    uint32_t words;
    bool negate_target;
    bool negate_source;
    bool is_and; // else or
} GpuJoinBits;

typedef struct {
    const uint32_t *bits;
    IdRange ids;
    uint32_t *count; // starts at 0
} GpuCountBits;

// A sort key in as few bits as the snapshot needs: its order_encode() less `base`, and at most `cap`.
typedef struct {
    uint64_t base;
    uint64_t cap;
    SortKey key;
    int shift; // to the left; to the right if negative
} GpuKeyPart;

// What SORT_RANK and SORT_BEST need of a job. Each is NULL where the job has none.
typedef struct {
    const FuzzyWord *typo_word;
    const BestOrder *best;
    const BoundVisits *visits;
} GpuRanking;

// 64 bits out of all of an entry's sort keys, written one after another.
typedef struct {
    GpuSnapshot snapshot;
    GpuRanking ranking;
    uint32_t count;
    GpuKeyPart parts[PLAN_MAX_SORT_KEYS];
} GpuKey;

typedef struct {
    uint32_t below;  // the hits whose key is under the first limit; not counted for a selection from an end
    uint32_t within; // those from one limit to the other, whether or not they found room
} GpuSelected;

// What a selection works in.
typedef struct {
    uint64_t marks[GPU_MARKS];
    uint64_t limits[2];
    GpuSelected found;
} GpuSelection;

typedef struct {
    GpuKey key;
    uint64_t flip;    // all ones to select from the last end, else 0
    GpuRanked ranked; // the hits; `starts` only for a sample
    uint32_t hit_count;
    // For a selection from an end, the least key of each strip; each mark is then the least key of one class of ids.
    // NULL to make the marks a sample.
    uint64_t *strip_least;
    uint32_t limit_ranks[2]; // among the marks; NO_ID for no limit
    GpuSelection *selection;
    uint32_t *ids; // the hits within the limits, in no order
    uint32_t capacity;
} GpuSelect;

// A stable sort of `ids` by the low `bits` of `keys`, which it destroys.
typedef struct {
    uint32_t *ids;
    uint64_t *keys;
    uint32_t count;
    int bits;
    uint32_t *spare_ids;
    uint64_t *spare_keys;
    void *work;
    size_t work_size;
} GpuSort;

typedef struct {
    GpuKey key;
    const uint32_t *ids;
    uint32_t count;
    uint64_t *keys;
} GpuMakeKeys;

typedef struct {
    GpuSnapshot snapshot;
    GpuRanking ranking;
    SortOrder order;
    Bound bound;
    const uint32_t *hits;   // a bitmap to count in, or
    const uint32_t *sorted; // ids to search
    uint32_t sorted_count;
    uint32_t *before; // starts at 0
} GpuBefore;

enum { GPU_GROUP_ROUND = 32 }; // the tiles that a block of threads adds up at a time

// The top bit of a group's packed keys, so that 0 marks a free slot.
#define GPU_GROUP_USED (UINT64_C(1) << 63)

// One key's place among a group's packed keys, whose order is that of the keys.
typedef struct {
    int64_t minimum;
    uint64_t span; // from there to the highest value, for which any higher one stands too
    uint32_t shift;
} GpuGroupPacking;

SHARED_INLINE uint64_t gpu_group_pack(const GpuGroupPacking *packing, int64_t key) {
    uint64_t code = 1 + min_u64((uint64_t)key - (uint64_t)packing->minimum, packing->span);
    return key == VALUE_UNKNOWN ? 0 : code << packing->shift;
}

typedef struct {
    uint64_t key;
    uint64_t count;
    uint64_t bytes;
} GpuGroupSlot;

typedef struct {
    uint32_t rounds; // handed out so far
    uint32_t used;   // of the slots
    uint32_t overflowed;
    uint32_t picked;
} GpuGroupProgress;

// Totals in a hash table. The slots and the progress start as zeros.
typedef struct {
    GpuSnapshot snapshot;
    const uint32_t *hits;
    GroupShape shape;
    const int64_t *bounds;
    GpuGroupPacking packing[GROUP_MAX_KEYS];
    GpuGroupSlot *slots;
    uint32_t slot_count;
    GpuGroupProgress *progress;
} GpuTotals;

// Raises each mark, from 0, to the best score in its share of the table. Without marks, lists the groups that reach a
// score, in no order.
typedef struct {
    GpuTotals totals;
    uint64_t *marks;
    uint32_t mark_count;
    uint64_t least_score;
    GpuGroupSlot *picked;
} GpuPickGroups;

typedef struct {
    const void *data; // aligned to 16 bytes
    uint64_t size;
    uint32_t *digest;
} GpuRead;

typedef struct GpuStream GpuStream;

typedef struct {
    void (*check)(GpuStream *stream, const GpuCheck *check);
    void (*match_names)(GpuStream *stream, const GpuNameMatch *match);
    // After match_names() with GPU_BY_PATH_TABLE.
    void (*match_paths)(GpuStream *stream, const GpuPathMatch *match);
    void (*filter)(GpuStream *stream, const GpuFilter *filter);
    void (*rank_bits)(GpuStream *stream, const GpuRanked *ranked);
    void (*list_bits)(GpuStream *stream, const GpuList *list);
    void (*set_bits)(GpuStream *stream, const GpuSetBits *set);
    void (*join_bits)(GpuStream *stream, const GpuJoinBits *join);
    void (*count_bits)(GpuStream *stream, const GpuCountBits *count);
    void (*select)(GpuStream *stream, const GpuSelect *select);
    void (*make_keys)(GpuStream *stream, const GpuMakeKeys *make);
    size_t (*sort_work_size)(GpuStream *stream, uint32_t count);
    void (*sort)(GpuStream *stream, const GpuSort *sort);
    void (*before)(GpuStream *stream, const GpuBefore *before);
    void (*total)(GpuStream *stream, const GpuTotals *totals);
    void (*pick_groups)(GpuStream *stream, const GpuPickGroups *pick);
    void (*scan_text)(GpuStream *stream, const GpuTextScan *scan);
    void (*link_text)(GpuStream *stream, const GpuTextLinks *links);
    // Only reads memory: the ceiling that benchmarks hold the other kernels against.
    void (*read)(GpuStream *stream, const GpuRead *read);
} GpuKernels;

typedef struct {
    char name[256];
    uint64_t memory_total;
    bool shares_managed_memory; // concurrentManagedAccess, without which it cannot be prefetched
} GpuCard;

typedef enum { GPU_MEMORY_DEVICE, GPU_MEMORY_MANAGED, GPU_MEMORY_PINNED } GpuMemoryKind;

typedef struct {
    // Creates no context. On failure it writes why to `reason`.
    bool (*find_card)(GpuCard *card, char *reason, size_t reason_size);
    const char *(*open_stream)(GpuStream **stream);
    void (*close_stream)(GpuStream *stream);
    // Waits for the stream, and takes its error.
    const char *(*finish)(GpuStream *stream);
    // 0 if the driver does not say.
    uint64_t (*memory_free)(void);
    const char *(*allocate)(GpuMemoryKind kind, size_t size, void **memory);
    void (*release)(GpuMemoryKind kind, void *memory);
    // Pins read-only pages of the host, where the driver can.
    bool (*pin)(const void *pages, size_t size);
    void (*unpin)(const void *pages);
    void (*fill)(GpuStream *stream, void *device, int byte, size_t size);
    // The host's bytes are in use until finish().
    void (*upload)(GpuStream *stream, void *device, const void *host, size_t size);
    void (*download)(GpuStream *stream, void *host, const void *device, size_t size);
    // Advises managed memory as read-mostly, and moves it to the card.
    void (*prefetch)(GpuStream *stream, const void *managed, size_t size);
} GpuRuntime;

typedef struct {
    uint32_t version; // these two keep their place in every version
    const char *release;
    const GpuRuntime *runtime;
    const GpuKernels *kernels;
} GpuModule;

typedef const GpuModule *GpuModuleEntry(void);
