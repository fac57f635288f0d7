// Stored text on the card: each segment, unpacked and interleaved, and each catalog's links. Both are known by their
// ids. A run uses them only under the `working` lock, and they are freed only under it, so they need no references.
#include <stdlib.h>

#include "engine/gpu/text.h"
#include "index-format/text/stored_text.h"

enum {
    UNPACKED_TOGETHER = 64, // blocks
    // Text leaves this much room for the columns, the hits and the sorting of queries.
    RESERVE_AN_ENTRY = 32,
    LEAST_RESERVE = 1 << 20,
    TEXT_A_RESERVED_BYTE = 512, // a scan's scratch takes half of that
};

// One segment on its way to the card.
typedef struct {
    const Segment *segment;
    char *image; // the stripes, then the slices' texts
    uint32_t *slice_texts;
} TextUpload;

const GpuTextPart *gpu_text_find(GpuEngine *gpu, uint64_t id) {
    pthread_mutex_lock(&gpu->accounts_lock);
    const GpuTextPart *part = gpu->text_parts;
    while (part && part->id != id)
        part = part->next;
    pthread_mutex_unlock(&gpu->accounts_lock);
    return part;
}

static Status unpack_blocks(void *context, size_t task, unsigned worker, Error *error) {
    (void)worker;
    const TextUpload *upload = context;
    const Segment *segment = upload->segment;
    SegmentCursor cursor = {0};
    Status status = STATUS_OK;
    uint32_t end = (uint32_t)min_u64((task + 1) * UNPACKED_TOGETHER, segment->header.block_count);
    for (uint32_t block = (uint32_t)task * UNPACKED_TOGETHER; status == STATUS_OK && block < end; block++) {
        Text bytes;
        if ((status = segment_read_block(segment, block, &cursor, &bytes, error)) == STATUS_OK)
            memcpy(upload->image + cursor.span.start.position, bytes.data, bytes.size);
    }
    segment_cursor_free(&cursor);
    return status;
}

// Also counts the texts that end in each slice.
static Status interleave_stripe(void *context, size_t stripe, unsigned worker, Error *error) {
    (void)worker;
    (void)error;
    const TextUpload *upload = context;
    char plain[GPU_STRIPE_SIZE];
    char *place = upload->image + stripe * GPU_STRIPE_SIZE;
    uint32_t *ends = upload->slice_texts + stripe * GPU_STRIPE_SLICES;
    size_t size = min_u64(GPU_STRIPE_SIZE, upload->segment->header.size - stripe * GPU_STRIPE_SIZE);
    memcpy(plain, place, size);
    memset(plain + size, 0, GPU_STRIPE_SIZE - size);
    memset(ends, 0, GPU_STRIPE_SLICES * sizeof *ends);
    for (uint32_t chunk = 0; chunk < GPU_STRIPE_CHUNKS; chunk++) {
        memcpy(place + gpu_text_place(chunk) * GPU_TEXT_CHUNK, plain + chunk * GPU_TEXT_CHUNK, GPU_TEXT_CHUNK);
        ends[chunk / GPU_SLICE_CHUNKS] += !plain[(chunk + 1) * GPU_TEXT_CHUNK - 1];
    }
    return STATUS_OK;
}

static size_t image_size(const Segment *segment) {
    return groups_of(segment->header.size, GPU_STRIPE_SIZE) * (GPU_STRIPE_SIZE + GPU_STRIPE_SLICES * sizeof(uint32_t));
}

static Status make_image(GpuEngine *gpu, const Segment *segment, Buffer *image, Error *error) {
    size_t stripes = groups_of(segment->header.size, GPU_STRIPE_SIZE);
    size_t slices = stripes * GPU_STRIPE_SLICES;
    size_t size = image_size(segment);
    image->size = 0;
    if (!buffer_reserve(image, size))
        return error_no_memory(error);
    image->size = size;
    TextUpload upload = {segment, image->data, gpu_at(image->data, stripes * GPU_STRIPE_SIZE)};
    TRY(pool_try(gpu->pool,
                 &(PoolJob){groups_of(segment->header.block_count, UNPACKED_TOGETHER), unpack_blocks, &upload}, error));
    TRY(pool_try(gpu->pool, &(PoolJob){stripes, interleave_stripe, &upload}, error));
    for (uint32_t slice = 0, before = 0; slice < slices; slice++) {
        uint32_t ends = upload.slice_texts[slice];
        upload.slice_texts[slice] = before;
        before += ends;
    }
    return STATUS_OK;
}

// `source` is the segment whose image goes there, or NULL for `bytes` as they are.
static Status load_part(GpuEngine *gpu, uint64_t id, const Segment *source, Text bytes, Buffer *image, Error *error) {
    if (gpu_text_find(gpu, id))
        return STATUS_OK;
    GpuTextPart *part = calloc(1, sizeof *part);
    if (!part)
        return error_no_memory(error);
    pthread_mutex_lock(&gpu->accounts_lock);
    size_t reserve = LEAST_RESERVE + gpu->resident_entries * RESERVE_AN_ENTRY;
    for (const GpuTextPart *other = gpu->text_parts; other; other = other->next)
        reserve += other->block.size / TEXT_A_RESERVED_BYTE;
    pthread_mutex_unlock(&gpu->accounts_lock);
    Status status =
        gpu_memory_for_text(gpu, source ? image_size(source) : bytes.size + 1, reserve, &part->block, error);
    if (status == STATUS_OK && source) {
        status = make_image(gpu, source, image, error);
        bytes = buffer_text(image);
    }
    if (status == STATUS_OK && bytes.size) {
        gpu->runtime->upload(gpu->load_stream, part->block.memory, bytes.data, bytes.size);
        status = gpu_finish(gpu, gpu->load_stream, error);
    }
    if (status != STATUS_OK) {
        gpu_memory_release(gpu, &part->block);
        free(part);
        return status;
    }
    pthread_mutex_lock(&gpu->accounts_lock);
    *part = (GpuTextPart){gpu->text_parts, id, part->block};
    gpu->text_parts = part;
    pthread_mutex_unlock(&gpu->accounts_lock);
    return STATUS_OK;
}

Status gpu_engine_load_text(Engine *engine, const StoredText *texts, Error *error) {
    GpuEngine *gpu = (GpuEngine *)engine;
    Buffer image = {0};
    pthread_mutex_lock(&gpu->loading);
    Text links = {(const char *)texts->links, texts->link_count * sizeof(TextLink)};
    Status status = load_part(gpu, texts->id, NULL, links, &image, error);
    for (uint32_t i = 0; status == STATUS_OK && i < texts->segment_count; i++)
        status = load_part(gpu, texts->segments[i]->header.start.id, texts->segments[i], (Text){0}, &image, error);
    pthread_mutex_unlock(&gpu->loading);
    buffer_free(&image);
    return status;
}

bool gpu_engine_holds_text(Engine *engine, const StoredText *texts) {
    GpuEngine *gpu = (GpuEngine *)engine;
    int64_t balance = 0;
    for (uint32_t i = 0; i < texts->segment_count; i++) {
        const SegmentHeader *header = &texts->segments[i]->header;
        balance += gpu_text_find(gpu, header->start.id) ? (int64_t)header->size : -(int64_t)header->size;
    }
    return balance >= 0 && gpu_text_find(gpu, texts->id);
}

static bool is_among(uint64_t id, StoredText *const *all, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (all[i] && all[i]->id == id)
            return true;
        for (uint32_t segment = 0; all[i] && segment < all[i]->segment_count; segment++)
            if (all[i]->segments[segment]->header.start.id == id)
                return true;
    }
    return false;
}

// Takes the first part that none of `kept` needs off the list, and frees it.
static bool free_first(GpuEngine *gpu, StoredText *const *kept, size_t count) {
    pthread_mutex_lock(&gpu->accounts_lock);
    GpuTextPart **link = &gpu->text_parts;
    while (*link && is_among((*link)->id, kept, count))
        link = &(*link)->next;
    GpuTextPart *part = *link;
    if (part)
        *link = part->next;
    pthread_mutex_unlock(&gpu->accounts_lock);
    if (!part)
        return false;
    gpu_memory_release(gpu, &part->block);
    free(part);
    return true;
}

bool gpu_text_evict(GpuEngine *gpu) {
    return free_first(gpu, NULL, 0);
}

void gpu_engine_keep_only_text(Engine *engine, StoredText *const *texts, size_t count) {
    GpuEngine *gpu = (GpuEngine *)engine;
    pthread_mutex_lock(&gpu->working);
    while (free_first(gpu, texts, count))
        continue;
    pthread_mutex_unlock(&gpu->working);
}
