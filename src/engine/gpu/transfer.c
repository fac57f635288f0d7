// How a snapshot's sections reach the card.
//
// `pinned` sends them through a ring of two pinned buffers, one being filled while the other is sent. That is faster
// than pinning the mapping itself, piece by piece, which WARPFIND_GPU_STAGING=0 asks for and which takes no cores for
// copying. Where the driver refuses that, the ring takes over. `unified` fills managed memory, and then moves all of it
// before any kernel runs.
#include <stdlib.h>
#include <unistd.h>

#include "engine/gpu/private.h"

enum {
    LEAST_PINNED = 64 << 10,  // less goes faster through the driver's own buffer
    PINNED_PIECE = 256 << 20, // bounds the memory that is locked, and how long the driver keeps queries waiting
    RING_SLOT = 16 << 20,     // 0.3 ms of PCIe 5, well above the cost of waking the pool
    COPY_CHUNK = 512 << 10,
};

typedef struct {
    GpuEngine *gpu;
    bool may_pin;
    const void *pinned; // the piece that is being sent
    char *ring;
    size_t slot_size;
    unsigned next_slot;
} Transfer;

typedef struct {
    char *to;
    const char *from;
    size_t size;
} Copy;

static void copy_chunk(void *context, size_t chunk, unsigned worker) {
    (void)worker;
    const Copy *copy = context;
    size_t at = chunk * COPY_CHUNK;
    memcpy(copy->to + at, copy->from + at, min_u64(COPY_CHUNK, copy->size - at));
}

static void copy_on_pool(Pool *pool, Copy copy) {
    pool_run(pool, groups_of(copy.size, COPY_CHUNK), copy_chunk, &copy);
}

static void unpin(Transfer *transfer) {
    if (transfer->pinned)
        transfer->gpu->runtime->unpin(transfer->pinned);
    transfer->pinned = NULL;
}

// Waits for the piece before, and starts sending this one.
static Status send_piece(Transfer *transfer, Copy piece, Error *error) {
    GpuEngine *gpu = transfer->gpu;
    Status status = gpu_finish(gpu, gpu->load_stream, error);
    unpin(transfer);
    if (status == STATUS_OK)
        gpu->runtime->upload(gpu->load_stream, piece.to, piece.from, piece.size);
    return status;
}

static Status send_through_ring(Transfer *transfer, Copy copy, Error *error) {
    GpuEngine *gpu = transfer->gpu;
    if (!transfer->ring) {
        void *ring = NULL;
        const char *failure = gpu->runtime->allocate(GPU_MEMORY_PINNED, 2 * transfer->slot_size, &ring);
        if (failure)
            return error_set(error, STATUS_UNAVAILABLE, "the GPU's driver pins no memory: %s", failure);
        transfer->ring = ring;
    }
    for (size_t at = 0; at < copy.size; at += transfer->slot_size) {
        char *slot = transfer->ring + transfer->next_slot * transfer->slot_size;
        size_t size = min_u64(transfer->slot_size, copy.size - at);
        transfer->next_slot ^= 1;
        copy_on_pool(gpu->pool, (Copy){slot, copy.from + at, size});
        TRY(send_piece(transfer, (Copy){copy.to + at, slot, size}, error));
    }
    return STATUS_OK;
}

static Status send_pages(Transfer *transfer, Copy copy, Error *error) {
    for (size_t at = 0; at < copy.size; at += PINNED_PIECE) {
        Copy piece = {copy.to + at, copy.from + at, min_u64(PINNED_PIECE, copy.size - at)};
        transfer->may_pin = transfer->may_pin && transfer->gpu->runtime->pin(piece.from, piece.size);
        Status status =
            transfer->may_pin ? send_piece(transfer, piece, error) : send_through_ring(transfer, piece, error);
        if (transfer->may_pin)
            transfer->pinned = piece.from;
        TRY(status);
    }
    return STATUS_OK;
}

// Sections may share a page, which cannot be pinned twice. So a section's ragged ends are sent as they are.
static Status send_section(Transfer *transfer, Copy copy, Error *error) {
    GpuEngine *gpu = transfer->gpu;
    size_t page = (size_t)getpagesize();
    size_t head = min_u64(copy.size, -(uintptr_t)copy.from % page);
    size_t body = (copy.size - head) / page * page;
    if (body < LEAST_PINNED) {
        head = copy.size;
        body = 0;
    }
    size_t tail = head + body;
    gpu->runtime->upload(gpu->load_stream, copy.to, copy.from, head);
    gpu->runtime->upload(gpu->load_stream, copy.to + tail, copy.from + tail, copy.size - tail);
    return send_pages(transfer, (Copy){copy.to + head, copy.from + head, body}, error);
}

static bool wants_pinning_in_place(void) {
    const char *value = getenv("WARPFIND_GPU_STAGING");
    return value && strcmp(value, "0") == 0;
}

Status gpu_transfer(GpuEngine *gpu, const Snapshot *snapshot, const GpuPart *parts, size_t count, GpuBlock block,
                    Error *error) {
    bool unified = gpu->options.transfer == TRANSFER_UNIFIED;
    Transfer transfer = {.gpu = gpu, .may_pin = wants_pinning_in_place(), .slot_size = min_u64(RING_SLOT, block.size)};
    Status status = STATUS_OK;
    for (size_t i = 0; i < count && status == STATUS_OK; i++) {
        Copy copy = {gpu_at(block.memory, parts[i].offset), snapshot_section(snapshot, parts[i].section, gpu->pool),
                     snapshot_section_size(snapshot, parts[i].section)};
        if (!copy.from)
            status = snapshot_status(snapshot, error);
        else if (unified)
            copy_on_pool(gpu->pool, copy);
        else
            status = send_section(&transfer, copy, error);
    }
    if (status == STATUS_OK && unified)
        gpu->runtime->prefetch(gpu->load_stream, block.memory, block.size);
    if (status == STATUS_OK)
        status = gpu_finish(gpu, gpu->load_stream, error);
    else
        gpu->runtime->finish(gpu->load_stream);
    unpin(&transfer);
    if (transfer.ring)
        gpu->runtime->release(GPU_MEMORY_PINNED, transfer.ring);
    return status == STATUS_OK ? snapshot_status(snapshot, error) : status;
}
