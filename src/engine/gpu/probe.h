// Whether the GPU could be used, without bringing it up.
#pragma once

#include "engine/gpu/gpu.h"

typedef struct {
    char name[256]; // empty if there is no card
    uint64_t memory_total;
    uint64_t memory_needed; // by the snapshots, with the least scratch that they can run in
} GpuProbe;

// Asks the driver for the card. It creates no context and reads only the snapshots' headers. STATUS_UNAVAILABLE says
// in one line why the GPU is not in use: no module, no driver, a driver too old, no card, or too little memory for the
// snapshots, of which there may be none. `probe` is filled as far as it is known, also on failure.
Status gpu_probe(const GpuOptions *options, const Snapshot *const *snapshots, size_t count, GpuProbe *probe,
                 Error *error);
