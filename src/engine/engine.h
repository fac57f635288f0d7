// The interface of the CPU engine, the GPU engine and the server's client. All give identical results, ties included.
//
// Any number of threads may use one engine, and any number of Hits may be alive, each used by one thread at a time. An
// engine that cannot answer returns STATUS_UNAVAILABLE, from any call, and the caller starts again on the CPU engine.
// Callers check snapshot_status() before they show a result.
#pragma once

#include "engine/job.h"
#include "engine/order.h"
#include "index-format/snapshot.h"

typedef struct Engine Engine;

// The matches of one job. Each engine's own struct starts with this.
typedef struct {
    Engine *engine;
    uint32_t count;
    bool on_gpu;
} Hits;

typedef struct {
    // Matches and counts. Work that only a page needs waits until one is asked for.
    Status (*run)(Engine *engine, const EngineJob *job, Hits **hits, Error *error);
    // The entry ids at `offset` in the plan's order; offset + count is at most hits->count. A page near either end
    // needs no full sort, and reading all pages in turn sorts at most once.
    Status (*page)(Hits *hits, uint32_t offset, uint32_t count, uint32_t *entries, Error *error);
    // The number of hits that come strictly before `bound`.
    Status (*before)(Hits *hits, const Bound *bound, uint32_t *count, Error *error);
    // The first groups, up to the request's limit, in no order. `*groups` is to free().
    Status (*group)(Hits *hits, const GroupRequest *request, Group **groups, size_t *count, Error *error);
    void (*release)(Hits *hits);
    // After all its Hits are released.
    void (*close)(Engine *engine);
} EngineTable;

// Each engine's own struct starts with this.
struct Engine {
    const EngineTable *table;
};

// For qsort(): ascending uint32_t.
static inline int id_compare(const void *a, const void *b) {
    return compare_u64(*(const uint32_t *)a, *(const uint32_t *)b);
}
