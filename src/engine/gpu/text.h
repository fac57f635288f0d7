// Stored text in the GPU engine. Internal to src/engine/gpu/.
#pragma once

#include "engine/gpu/private.h"

// A segment's stream, or a catalog's links.
typedef struct GpuTextPart {
    struct GpuTextPart *next;
    uint64_t id;
    GpuBlock block;
} GpuTextPart;

// NULL if it is not on the card. The part lasts while the `working` lock is held.
const GpuTextPart *gpu_text_find(GpuEngine *gpu, uint64_t id);

// Frees the part that was loaded last. False if there is none. With the `working` lock.
bool gpu_text_evict(GpuEngine *gpu);

// Borrows a block, to give back after a failure too, and fills it with a bit for each entry that a LEAF_STORED_TEXT
// matches. Without any lock.
Status gpu_text_match(GpuHits *hits, const PlanLeaf *leaf, GpuBlock *entries, Error *error);
