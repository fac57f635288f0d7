// What the files of the GPU engine share. Tests and benchmarks include it too.
//
// Three locks, taken in this order: `loading`, for one upload at a time on a stream of its own; `working`, for one call
// at a time on the query stream and the scratch; `accounts_lock`, briefly, for the residents, their columns and the
// memory accounts. Every call waits for its stream before it unlocks, so the device never uses memory that is free.
#pragma once

#include "engine/binding.h"
#include "engine/gpu/gpu.h"
#include "engine/gpu/program.h"
#include "index-format/column.h"

typedef struct {
    void *memory;
    size_t size;
} GpuBlock;

typedef struct {
    Section section;
    size_t offset; // in a block
} GpuPart;

// Each area grows as needed and is shared by all snapshots. Its contents last until the call ends or it is asked again.
typedef enum { SCRATCH_MAIN, SCRATCH_STARTS, SCRATCH_IDS, SCRATCH_SORT, SCRATCH_VISITS, SCRATCH_COUNT } GpuScratch;

// A column that came to the card when a query first read it. It stays until its room is needed.
typedef struct {
    GpuBlock block;
    GpuColumn view;
    size_t users; // the Hits that hold it
} GpuLoadedColumn;

typedef struct GpuResident {
    struct GpuResident *next;
    SnapshotId id;
    size_t references; // one for the list, and one for each Hits
    GpuBlock block;
    GpuSnapshot view; // with the essential columns only
    GpuLoadedColumn columns[COLUMN_COUNT];
    ValueRange ranges[SORT_FIELD_COUNT]; // all but SORT_RANK and SORT_BEST, which depend on the plan
} GpuResident;

enum { GPU_SPARE_BLOCKS = 64 }; // for the hits and the order of 32 snapshots

typedef struct {
    Engine engine;
    const GpuRuntime *runtime;
    const GpuKernels *kernels;
    GpuOptions options;
    GpuCard card;
    Pool *pool;

    pthread_mutex_t loading;
    GpuStream *load_stream;
    SnapshotId failed[16]; // the last snapshots whose upload failed, which are not sent again
    size_t failed_count;
    Error failure; // of the last of them

    pthread_mutex_t working;
    GpuStream *stream;
    GpuBlock scratch[SCRATCH_COUNT];
    unsigned scratch_in_use; // a bit for each

    pthread_mutex_t accounts_lock;
    GpuResident *residents;
    struct GpuTextPart *text_parts; // the latest first
    uint64_t resident_entries;
    uint64_t memory_used;
    uint64_t memory_peak;
    GpuBlock spares[GPU_SPARE_BLOCKS]; // what Hits gave back, oldest first
    size_t spare_count;
} GpuEngine;

typedef struct {
    Hits hits;
    GpuEngine *gpu;
    EngineJob job;
    GpuResident *resident;
    GpuSnapshot view; // the resident's, with the columns that it holds
    GpuBlock block;   // holds the next two
    const Plan *plan; // on the device
    uint32_t *bits;
    GpuBlock order; // the ids of the ranks in `sorted`
    IdRange sorted;
    unsigned samples;     // how many selections away from the ends there have been
    uint32_t last_before; // the latest answer that took a count through all hits
    GpuRanking ranking;   // for the present call
    bool has_bound_visits;
    BoundVisits visits;
} GpuHits;

// Lays out parts of one allocation: call it for each part with a zero `*size` at first. Returns the part's offset.
static inline size_t gpu_place(size_t *size, size_t part_size) {
    size_t offset = *size;
    *size += round_up(part_size, SECTION_ALIGNMENT);
    return offset;
}

static inline void *gpu_at(const void *base, size_t offset) {
    return (char *)base + offset;
}

// gpu.c

// gpu_engine_open() with a module that is already open.
Status gpu_engine_open_module(const GpuModule *module, const GpuOptions *options, Pool *pool, Engine **engine,
                              Error *error);

// Adds columns to the hits' view, a bit for each, and takes the `working` lock. Call gpu_end() whatever the result.
Status gpu_begin(GpuHits *hits, uint32_t columns, Error *error);

// Waits for the stream and unlocks. Returns `status`, or else the stream's.
Status gpu_end(GpuEngine *gpu, Status status, Error *error);

// Waits for a stream. Any error is STATUS_UNAVAILABLE.
Status gpu_finish(const GpuEngine *gpu, GpuStream *stream, Error *error);

// Downloads on the query stream, and waits.
Status gpu_fetch(GpuEngine *gpu, void *host, const void *device, size_t size, Error *error);

// memory.c. All count against the engine's limit, and fail with STATUS_UNAVAILABLE.

// The error for `needed` bytes where only `room` are to be had.
Status gpu_memory_refuse(uint64_t needed, uint64_t room, Error *error);

// Memory for stored text, if `reserve` more bytes would fit as well. It makes no room, and is never managed.
Status gpu_memory_for_text(GpuEngine *gpu, size_t size, size_t reserve, GpuBlock *block, Error *error);

// The same for a snapshot. Takes the `working` lock if it has to make room, for which text gives way too.
Status gpu_memory_for_snapshot(GpuEngine *gpu, size_t size, size_t reserve, GpuBlock *block, Error *error);
void gpu_memory_release(GpuEngine *gpu, GpuBlock *block);

// A block for one Hits, mostly one that an earlier one gave back. With the `working` lock; giving back needs none.
Status gpu_memory_borrow(GpuEngine *gpu, size_t size, GpuBlock *block, Error *error);
void gpu_memory_give_back(GpuEngine *gpu, GpuBlock *block);

// With the `working` lock.
Status gpu_memory_scratch(GpuEngine *gpu, GpuScratch area, size_t size, void **memory, Error *error);

// Frees the spare blocks, and the scratch and the columns that are not in use. With the `working` lock.
void gpu_memory_trim(GpuEngine *gpu);

// resident.c

// The device memory that a snapshot takes before a query reads a column, and the least scratch that a query on it
// needs.
size_t gpu_resident_size(const Snapshot *snapshot);
size_t gpu_resident_reserve(const Snapshot *snapshot);

// A counted reference, or NULL. Dropping takes NULL.
GpuResident *gpu_resident_find(GpuEngine *gpu, const Snapshot *snapshot);
void gpu_resident_drop(GpuEngine *gpu, GpuResident *resident);

// Lays a section out in a block of `*size` bytes so far. `memory` may be NULL to find the size only.
const void *gpu_resident_place(const Snapshot *snapshot, GpuPart *part, const void *memory, size_t *size);

// Tests the ids and offsets in a block that has just arrived. With the `loading` lock.
Status gpu_resident_check(GpuEngine *gpu, const Snapshot *snapshot, GpuCheck check, GpuBlock block, Error *error);

// columns.c

// Where a column's two sections lie in a block. `parts` has room for them.
GpuColumn gpu_columns_place(const Snapshot *snapshot, Column column, GpuPart *parts, const void *memory, size_t *size);

// Holds the columns, a bit for each, and loads those that are not on the card. Without any lock.
Status gpu_columns_hold(GpuHits *hits, uint32_t columns, Error *error);
void gpu_columns_let_go(GpuHits *hits);

// Frees the columns that no Hits hold.
void gpu_columns_trim(GpuEngine *gpu);

// transfer.c

// Checks the sections' pages and brings them into `block`, as the engine's options say. With the `loading` lock.
Status gpu_transfer(GpuEngine *gpu, const Snapshot *snapshot, const GpuPart *parts, size_t count, GpuBlock block,
                    Error *error);

// match.c

Status gpu_run(Engine *engine, const EngineJob *job, Hits **hits, Error *error);
void gpu_release(Hits *hits);

// recheck.c

// The names or entries that a pass left open. Zero-initialise it, and free the ids.
typedef struct {
    uint32_t *ids;
    uint32_t count;
} GpuRecheck;

// Brings them to the host, once their count is set. With the `working` lock.
Status gpu_recheck_fetch(GpuEngine *gpu, const uint32_t *maybe, uint32_t bit_count, GpuRecheck *recheck, Error *error);

// Keeps those that match. Without the lock.
Status gpu_recheck_decide(const GpuHits *hits, const GpuProgram *program, uint32_t pass, GpuRecheck *recheck,
                          Error *error);

// Sets their bits in `yes`. With the lock.
Status gpu_recheck_send(GpuEngine *gpu, const GpuRecheck *recheck, uint32_t *yes, Error *error);

// order.c

Status gpu_page(Hits *hits, uint32_t offset, uint32_t count, uint32_t *entries, Error *error);
Status gpu_before(Hits *hits, const Bound *bound, uint32_t *count, Error *error);

// list.c. These queue work on the query stream.

// Makes a bitmap's set bits reachable by rank, in SCRATCH_STARTS.
Status gpu_rank_bits(GpuEngine *gpu, const uint32_t *bits, uint32_t bit_count, GpuRanked *ranked, Error *error);

// Lists the set bits of some ranks. If `*ids` is NULL, it is set to SCRATCH_IDS.
Status gpu_list_bits(GpuEngine *gpu, const uint32_t *bits, uint32_t bit_count, IdRange ranks, bool backwards,
                     uint32_t **ids, Error *error);

// Sets up a sort of `ids` in SCRATCH_SORT. The caller fills its keys and sets its bits.
Status gpu_prepare_sort(GpuEngine *gpu, uint32_t *ids, uint32_t count, GpuSort *sort, Error *error);

// group.c

Status gpu_group(Hits *hits, const GroupRequest *request, Group **groups, size_t *count, Error *error);
