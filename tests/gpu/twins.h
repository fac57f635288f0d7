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
} Twins;

// Compares the counts. `job` needs no plan, and `order` may be NULL.
void twins_open(Twins *twins, const Engines *engines, EngineJob job, const char *query, const char *order);
void twins_close(Twins *twins);

// The page is cut off at the last hit.
void twins_check_page(const Twins *twins, uint32_t offset, uint32_t count);

// With the bound of an entry, which need not be a hit, and with bounds beside it.
void twins_check_before(const Twins *twins, uint32_t entry);

void twins_check_groups(const Twins *twins, GroupField field, uint32_t limit);

// Opens, compares all hits, and closes.
void twins_check_all(const Engines *engines, EngineJob job, const char *query, const char *order);
