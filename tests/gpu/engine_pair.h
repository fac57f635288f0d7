// One job on the GPU engine and on the CPU engine, whose answers must be the same.
#pragma once

#include "engine/gpu/gpu.h"

typedef struct {
    Pool *pool;
    Engine *gpu;
    Engine *cpu;
} Engines;

// Exits with TEST_SKIPPED, saying why, where there is no GPU.
Engines engines_open(GpuOptions options);
void engines_close(Engines *engines);

typedef struct {
    const char *query;
    const char *order;
    Plan *plan;
    EngineJob job;
    Hits *gpu;
    Hits *cpu;
} EnginePair;

// Compares the counts. `job` needs no plan, and `order` may be NULL.
void engine_pair_open(EnginePair *pair, const Engines *engines, EngineJob job, const char *query, const char *order);
void engine_pair_close(EnginePair *pair);

// The page is cut off at the last hit.
void engine_pair_check_page(const EnginePair *pair, uint32_t offset, uint32_t count);

// With the bound of an entry, which need not be a hit, and with bounds beside it.
void engine_pair_check_before(const EnginePair *pair, uint32_t entry);

void engine_pair_check_groups(const EnginePair *pair, uint64_t seed);

// Opens, compares all hits, and closes.
void engine_pair_check_all(const Engines *engines, EngineJob job, const char *query, const char *order);
