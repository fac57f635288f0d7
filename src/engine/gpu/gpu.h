// The GPU engine: the host's side of the CUDA module, which is opened on demand.
#pragma once

#include "engine/engine.h"

typedef enum { TRANSFER_PINNED, TRANSFER_UNIFIED } GpuTransfer;

typedef struct {
    GpuTransfer transfer;
    uint64_t memory_limit; // the most device memory to take, scratch included; 0 for what is free
} GpuOptions;

// STATUS_UNAVAILABLE says why not: no module, no driver, a driver too old, or no card. The pool outlives the engine.
Status gpu_engine_open(const GpuOptions *options, Pool *pool, Engine **engine, Error *error);

// Checks a snapshot and makes it resident, unless it is. Snapshots are told apart by their ids. Only resident ones can
// be run, and runs on others go on meanwhile. STATUS_UNAVAILABLE if it does not fit.
Status gpu_engine_load(Engine *engine, const Snapshot *snapshot, Error *error);

bool gpu_engine_holds(Engine *engine, const Snapshot *snapshot);

// Frees the resident snapshots but these, each once its Hits are released.
void gpu_engine_keep_only(Engine *engine, const Snapshot *const *snapshots, size_t count);

// Makes a snapshot's stored text resident, unpacked. STATUS_UNAVAILABLE if not all of it fits. What does fit stays, and
// a run leaves the rest to the host.
Status gpu_engine_load_text(Engine *engine, const struct StoredText *texts, Error *error);

// Whether at least half of it is resident, so that a run is worthwhile.
bool gpu_engine_holds_text(Engine *engine, const struct StoredText *texts);

// Frees the resident text but these, any of which may be NULL.
void gpu_engine_keep_only_text(Engine *engine, struct StoredText *const *texts, size_t count);

typedef struct {
    char name[256];
    uint64_t memory_total;
    uint64_t memory_free;
    uint64_t memory_used; // by this engine, scratch included
    uint64_t memory_peak;
} GpuInfo;

void gpu_engine_info(Engine *engine, GpuInfo *info);

// STATUS_UNAVAILABLE if CUDA has an error that lasts as long as the process, as after a suspend. From any thread.
Status gpu_engine_check(Engine *engine, Error *error);
