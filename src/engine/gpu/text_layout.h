// Stored text on the card, and the arguments of its kernels. Both sides compile this header.
//
// A segment's stream lies unpacked, in slices of which a thread scans one. The 32 slices of a warp are interleaved in
// chunks of 16 bytes, so that its loads coalesce. Together they are a stripe.
#pragma once

#include "pattern/dfa.h"

enum {
    GPU_TEXT_CHUNK = 16,
    GPU_SLICE_CHUNKS = 256, // long enough that finishing a line in the next slice costs a few percent
    GPU_STRIPE_SLICES = 32,
    GPU_STRIPE_CHUNKS = GPU_SLICE_CHUNKS * GPU_STRIPE_SLICES,
    GPU_STRIPE_SIZE = GPU_STRIPE_CHUNKS * GPU_TEXT_CHUNK,
};

// Where the stream's `chunk`th chunk lies.
SHARED_INLINE uint32_t gpu_text_place(uint32_t chunk) {
    uint32_t within = chunk % GPU_STRIPE_CHUNKS;
    return chunk - within + within % GPU_SLICE_CHUNKS * GPU_STRIPE_SLICES + within / GPU_SLICE_CHUNKS;
}

typedef struct {
    const void *chunks;          // whole stripes, filled up with NULs
    const uint32_t *slice_texts; // for each slice, the segment's text that it starts in
    uint32_t first_stripe;       // among those of all segments of the scan
    uint32_t stripes;
    uint32_t first_text; // in the bitmaps
    uint32_t text_count;
} GpuTextSegment;

// A run of the automaton that one thread would take too long to finish.
typedef struct {
    uint32_t segment;
    uint32_t chunk; // at whose start it stands
    uint32_t text;
    uint32_t state;
} GpuLongRun;

typedef struct {
    const GpuTextSegment *segments;
    uint32_t segment_count;
    uint32_t stripes;
    const Dfa *dfa; // see pattern/text_automaton.h
    uint32_t states;
    uint32_t classes;
    uint32_t entry;
    uint32_t ascii_states; // ASCII never leads out of the first so many, which are at most 256; or 0
    // A bit for each text, and whether any is in `maybe`. All start as zeros. A text may be in both.
    uint32_t *yes;
    uint32_t *maybe;
    uint32_t *any_maybe;
    // Scratch. The count starts as zero.
    uint16_t *slice_ends; // the state in which each slice's own thread leaves it
    GpuLongRun *long_runs;
    uint32_t *long_run_count;
    uint32_t long_run_capacity;
} GpuTextScan;

typedef struct {
    const uint32_t *links; // four words each: a TextLink
    uint32_t count;
    uint32_t unread; // what stands for the text of an unread file
    bool takes_unread;
    const uint32_t *texts; // a bit for each
    uint32_t *entries;     // likewise; starts as zeros
} GpuTextLinks;
