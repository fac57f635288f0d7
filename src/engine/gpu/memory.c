// Device memory. Allocating and freeing it takes longer than a query, so scratch only grows, and what a Hits gives back
// is kept for the next. Both are freed when something else would not fit.
#include "base/format.h"
#include "engine/gpu/text.h"

enum {
    LEAST_BLOCK = 64 << 10,
    SPARE_FLOOR = 16 << 20,   // spare blocks may always hold this much,
    SPARE_BYTES_AN_ENTRY = 5, // and besides the hits and the order of one query over everything
    SPARE_SLACK = 4,          // a spare block serves sizes down to this fraction of its own
};

Status gpu_memory_refuse(uint64_t needed, uint64_t room, Error *error) {
    return error_set(error, STATUS_UNAVAILABLE, "too little GPU memory: %s is needed, and %s may be used",
                     format_size((int64_t)needed).text, format_size((int64_t)room).text);
}

// Up to an eighth more, so that sizes that creep up do not each cost an allocation.
static size_t with_headroom(size_t size) {
    return size <= LEAST_BLOCK ? LEAST_BLOCK : round_up(size, (size_t)1 << (60 - __builtin_clzll(size)));
}

// Enters `size` in the accounts, if `reserve` more would be within the limit too.
static Status book(GpuEngine *gpu, size_t size, size_t reserve, Error *error) {
    uint64_t limit = gpu->options.memory_limit;
    pthread_mutex_lock(&gpu->accounts_lock);
    uint64_t needed = gpu->memory_used + size + reserve;
    bool fits = !limit || needed <= limit;
    if (fits)
        gpu->memory_used += size;
    pthread_mutex_unlock(&gpu->accounts_lock);
    return fits ? STATUS_OK : gpu_memory_refuse(needed, limit, error);
}

static Status allocate(GpuEngine *gpu, GpuMemoryKind kind, size_t size, size_t reserve, GpuBlock *block, Error *error) {
    // The driver would grant more managed memory than the card has, and then thrash or hang.
    if (kind == GPU_MEMORY_MANAGED || reserve) {
        uint64_t room = gpu->runtime->memory_free();
        if (size + reserve > room)
            return gpu_memory_refuse(size + reserve, room, error);
    }
    TRY(book(gpu, size, reserve, error));
    void *memory = NULL;
    const char *failure = gpu->runtime->allocate(kind, size, &memory);
    pthread_mutex_lock(&gpu->accounts_lock);
    gpu->memory_used -= failure ? size : 0;
    gpu->memory_peak = max_u64(gpu->memory_peak, gpu->memory_used);
    pthread_mutex_unlock(&gpu->accounts_lock);
    if (failure)
        return error_set(error, STATUS_UNAVAILABLE, "the GPU did not grant %s of memory: %s",
                         format_size((int64_t)size).text, failure);
    *block = (GpuBlock){memory, size};
    return STATUS_OK;
}

void gpu_memory_release(GpuEngine *gpu, GpuBlock *block) {
    if (!block->memory)
        return;
    gpu->runtime->release(GPU_MEMORY_DEVICE, block->memory);
    pthread_mutex_lock(&gpu->accounts_lock);
    gpu->memory_used -= block->size;
    pthread_mutex_unlock(&gpu->accounts_lock);
    *block = (GpuBlock){0};
}

// With the `accounts_lock` lock.
static GpuBlock remove_spare(GpuEngine *gpu, size_t index) {
    GpuBlock block = gpu->spares[index];
    gpu->spare_count--;
    memmove(&gpu->spares[index], &gpu->spares[index + 1], (gpu->spare_count - index) * sizeof block);
    return block;
}

// Frees the oldest spare blocks until they hold at most `most` bytes.
static void shed_spares(GpuEngine *gpu, uint64_t most) {
    for (;;) {
        pthread_mutex_lock(&gpu->accounts_lock);
        uint64_t held = 0;
        for (size_t i = 0; i < gpu->spare_count; i++)
            held += gpu->spares[i].size;
        GpuBlock oldest = held > most ? remove_spare(gpu, 0) : (GpuBlock){0};
        pthread_mutex_unlock(&gpu->accounts_lock);
        if (!oldest.memory)
            return;
        gpu_memory_release(gpu, &oldest);
    }
}

void gpu_memory_trim(GpuEngine *gpu) {
    shed_spares(gpu, 0);
    gpu_columns_trim(gpu);
    for (GpuScratch area = 0; area < SCRATCH_COUNT; area++)
        if (!(gpu->scratch_in_use >> area & 1))
            gpu_memory_release(gpu, &gpu->scratch[area]);
}

Status gpu_memory_for_text(GpuEngine *gpu, size_t size, size_t reserve, GpuBlock *block, Error *error) {
    return allocate(gpu, GPU_MEMORY_DEVICE, size, reserve, block, error);
}

Status gpu_memory_for_snapshot(GpuEngine *gpu, size_t size, size_t reserve, GpuBlock *block, Error *error) {
    GpuMemoryKind kind = gpu->options.transfer == TRANSFER_UNIFIED ? GPU_MEMORY_MANAGED : GPU_MEMORY_DEVICE;
    if (allocate(gpu, kind, size, reserve, block, error) == STATUS_OK)
        return STATUS_OK;
    pthread_mutex_lock(&gpu->working);
    gpu_memory_trim(gpu);
    Status status = allocate(gpu, kind, size, reserve, block, error);
    while (status != STATUS_OK && gpu_text_evict(gpu))
        status = allocate(gpu, kind, size, reserve, block, error);
    pthread_mutex_unlock(&gpu->working);
    return status;
}

static Status allocate_for_query(GpuEngine *gpu, size_t size, GpuBlock *block, Error *error) {
    if (allocate(gpu, GPU_MEMORY_DEVICE, with_headroom(size), 0, block, error) == STATUS_OK)
        return STATUS_OK;
    gpu_memory_trim(gpu);
    return allocate(gpu, GPU_MEMORY_DEVICE, max_u64(size, 1), 0, block, error);
}

Status gpu_memory_borrow(GpuEngine *gpu, size_t size, GpuBlock *block, Error *error) {
    size_t best = GPU_SPARE_BLOCKS;
    size_t best_size = max_u64(size, LEAST_BLOCK) * SPARE_SLACK;
    pthread_mutex_lock(&gpu->accounts_lock);
    for (size_t i = 0; i < gpu->spare_count; i++) {
        if (gpu->spares[i].size >= size && gpu->spares[i].size <= best_size) {
            best = i;
            best_size = gpu->spares[i].size;
        }
    }
    *block = best < GPU_SPARE_BLOCKS ? remove_spare(gpu, best) : (GpuBlock){0};
    pthread_mutex_unlock(&gpu->accounts_lock);
    return block->memory ? STATUS_OK : allocate_for_query(gpu, size, block, error);
}

void gpu_memory_give_back(GpuEngine *gpu, GpuBlock *block) {
    if (!block->memory)
        return;
    pthread_mutex_lock(&gpu->accounts_lock);
    GpuBlock oldest = gpu->spare_count == GPU_SPARE_BLOCKS ? remove_spare(gpu, 0) : (GpuBlock){0};
    gpu->spares[gpu->spare_count++] = *block;
    uint64_t most = SPARE_FLOOR + gpu->resident_entries * SPARE_BYTES_AN_ENTRY;
    pthread_mutex_unlock(&gpu->accounts_lock);
    *block = (GpuBlock){0};
    gpu_memory_release(gpu, &oldest);
    shed_spares(gpu, most);
}

Status gpu_memory_scratch(GpuEngine *gpu, GpuScratch area, size_t size, void **memory, Error *error) {
    GpuBlock *block = &gpu->scratch[area];
    if (!block->memory || block->size < size) {
        if (gpu->scratch_in_use >> area & 1)
            TRY(gpu_finish(gpu, gpu->stream, error));
        gpu_memory_release(gpu, block);
        TRY(allocate_for_query(gpu, size, block, error));
    }
    gpu->scratch_in_use |= 1U << area;
    *memory = block->memory;
    return STATUS_OK;
}
