// The snapshots on the card. Each is one allocation, which holds its names, its tree and its essential columns, as the
// file has them. The other columns follow when they are needed (columns.c).
#include <stdlib.h>

#include "engine/gpu/private.h"
#include "index-format/signature.h"

typedef struct {
    const Snapshot *snapshot;
    char *memory; // NULL to find the size only
    size_t size;
    GpuPart parts[SECTION_COUNT];
    size_t part_count;
} ResidentLayout;

const void *gpu_resident_place(const Snapshot *snapshot, GpuPart *part, const void *memory, size_t *size) {
    part->offset = gpu_place(size, snapshot_section_size(snapshot, part->section) + SECTION_PADDING);
    return memory ? gpu_at(memory, part->offset) : NULL;
}

static const void *place(ResidentLayout *layout, Section section) {
    GpuPart *part = &layout->parts[layout->part_count++];
    part->section = section;
    return gpu_resident_place(layout->snapshot, part, layout->memory, &layout->size);
}

static GpuSnapshot lay_out(ResidentLayout *layout) {
    const Snapshot *snapshot = layout->snapshot;
    GpuSnapshot view = {
        .entries = snapshot->header.entries,
        .names = snapshot->header.names,
        .keys = snapshot->header.keys,
        .folder_count = snapshot->header.folders,
        .name_bytes_size = snapshot_section_size(snapshot, SECTION_NAME_BYTES),
        .key_bytes_size = snapshot_section_size(snapshot, SECTION_KEY_BYTES),
        .signature_row_words = signature_row_words(snapshot->header.names),
    };
    view.name_bytes = place(layout, SECTION_NAME_BYTES);
    view.name_offsets = place(layout, SECTION_NAME_OFFSETS);
    view.name_blocks = place(layout, SECTION_NAME_BLOCKS);
    view.key_bytes = place(layout, SECTION_KEY_BYTES);
    view.key_offsets = place(layout, SECTION_KEY_OFFSETS);
    view.signatures = place(layout, SECTION_SIGNATURES);
    view.entry_names = place(layout, SECTION_ENTRY_NAMES);
    view.entry_parents = place(layout, SECTION_ENTRY_PARENTS);
    view.folders = place(layout, SECTION_FOLDERS);
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        if (!(column_table[column].traits & COLUMN_IS_ESSENTIAL))
            continue;
        view.columns[column] =
            gpu_columns_place(snapshot, column, layout->parts + layout->part_count, layout->memory, &layout->size);
        layout->part_count += 2;
    }
    return view;
}

size_t gpu_resident_size(const Snapshot *snapshot) {
    ResidentLayout layout = {.snapshot = snapshot};
    lay_out(&layout);
    return layout.size;
}

// A few bitmaps and one selection. A query that needs more than there is goes to the CPU.
size_t gpu_resident_reserve(const Snapshot *snapshot) {
    return (size_t)snapshot->header.entries + (512 << 10);
}

static void find_ranges(const Snapshot *snapshot, ValueRange *ranges) {
    ranges[SORT_PATH].maximum = (int64_t)snapshot->header.entries - 1;
    ranges[SORT_NAME].maximum = (int64_t)snapshot->header.names - 1;
    ranges[SORT_EXTENSION].maximum = (int64_t)snapshot->header.extensions - 1;
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        if (!(column_table[column].traits & COLUMN_IS_ON_GPU) || column == COLUMN_EXTENSION)
            continue;
        ValueRange range = column_range(snapshot, column, (IdRange){0, snapshot->header.entries});
        ranges[SORT_COLUMNS + column] = range.minimum <= range.maximum ? range : (ValueRange){0};
    }
}

// The kernel's flag lies in the last section's padding, on whose contents no result depends.
Status gpu_resident_check(GpuEngine *gpu, const Snapshot *snapshot, GpuCheck check, GpuBlock block, Error *error) {
    uint32_t damaged = 0;
    check.damaged = gpu_at(block.memory, block.size - sizeof damaged);
    gpu->runtime->fill(gpu->load_stream, check.damaged, 0, sizeof damaged);
    gpu->kernels->check(gpu->load_stream, &check);
    gpu->runtime->download(gpu->load_stream, &damaged, check.damaged, sizeof damaged);
    TRY(gpu_finish(gpu, gpu->load_stream, error));
    if (damaged)
        snapshot_mark_damaged(snapshot);
    return snapshot_status(snapshot, error);
}

static Status make_resident(GpuEngine *gpu, const Snapshot *snapshot, GpuResident *resident, Error *error) {
    TRY(gpu_memory_for_snapshot(gpu, gpu_resident_size(snapshot), gpu_resident_reserve(snapshot), &resident->block,
                                error));
    ResidentLayout layout = {.snapshot = snapshot, .memory = resident->block.memory};
    resident->id = snapshot->header.id;
    resident->view = lay_out(&layout);
    TRY(gpu_transfer(gpu, snapshot, layout.parts, layout.part_count, resident->block, error));
    find_ranges(snapshot, resident->ranges);
    return gpu_resident_check(gpu, snapshot, (GpuCheck){resident->view}, resident->block, error);
}

static Status load(GpuEngine *gpu, const Snapshot *snapshot, Error *error) {
    for (size_t i = 0; i < min_u64(gpu->failed_count, COUNT_OF(gpu->failed)); i++) {
        if (memcmp(&gpu->failed[i], &snapshot->header.id, sizeof *gpu->failed) == 0)
            return (*error = gpu->failure).status;
    }
    GpuResident *resident = calloc(1, sizeof *resident);
    if (!resident)
        return error_no_memory(error);
    resident->references = 1;
    Status status = make_resident(gpu, snapshot, resident, error);
    if (status == STATUS_UNAVAILABLE && resident->block.memory) { // else it lacked room, which may come
        gpu->failed[gpu->failed_count++ % COUNT_OF(gpu->failed)] = snapshot->header.id;
        gpu->failure = *error;
    }
    if (status != STATUS_OK) {
        gpu_resident_drop(gpu, resident);
        return status;
    }
    pthread_mutex_lock(&gpu->accounts_lock);
    resident->next = gpu->residents;
    gpu->residents = resident;
    gpu->resident_entries += resident->view.entries;
    pthread_mutex_unlock(&gpu->accounts_lock);
    return STATUS_OK;
}

Status gpu_engine_load(Engine *engine, const Snapshot *snapshot, Error *error) {
    GpuEngine *gpu = (GpuEngine *)engine;
    pthread_mutex_lock(&gpu->loading);
    Status status = gpu_engine_holds(engine, snapshot) ? STATUS_OK : load(gpu, snapshot, error);
    pthread_mutex_unlock(&gpu->loading);
    return status;
}

static bool is_of(const GpuResident *resident, const Snapshot *snapshot) {
    return memcmp(&resident->id, &snapshot->header.id, sizeof resident->id) == 0;
}

GpuResident *gpu_resident_find(GpuEngine *gpu, const Snapshot *snapshot) {
    pthread_mutex_lock(&gpu->accounts_lock);
    GpuResident *resident = gpu->residents;
    while (resident && !is_of(resident, snapshot))
        resident = resident->next;
    if (resident)
        resident->references++;
    pthread_mutex_unlock(&gpu->accounts_lock);
    return resident;
}

void gpu_resident_drop(GpuEngine *gpu, GpuResident *resident) {
    if (!resident)
        return;
    pthread_mutex_lock(&gpu->accounts_lock);
    bool was_last = --resident->references == 0;
    pthread_mutex_unlock(&gpu->accounts_lock);
    if (was_last) {
        for (Column column = 0; column < COLUMN_COUNT; column++)
            gpu_memory_release(gpu, &resident->columns[column].block);
        gpu_memory_release(gpu, &resident->block);
        free(resident);
    }
}

bool gpu_engine_holds(Engine *engine, const Snapshot *snapshot) {
    GpuEngine *gpu = (GpuEngine *)engine;
    GpuResident *resident = gpu_resident_find(gpu, snapshot);
    bool found = resident != NULL;
    gpu_resident_drop(gpu, resident);
    return found;
}

static bool is_among(const GpuResident *resident, const Snapshot *const *snapshots, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (is_of(resident, snapshots[i]))
            return true;
    return false;
}

void gpu_engine_keep_only(Engine *engine, const Snapshot *const *snapshots, size_t count) {
    GpuEngine *gpu = (GpuEngine *)engine;
    GpuResident *leaving = NULL;
    pthread_mutex_lock(&gpu->accounts_lock);
    for (GpuResident **link = &gpu->residents; *link;) {
        GpuResident *resident = *link;
        if (is_among(resident, snapshots, count)) {
            link = &resident->next;
            continue;
        }
        *link = resident->next;
        resident->next = leaving;
        leaving = resident;
        gpu->resident_entries -= resident->view.entries;
    }
    pthread_mutex_unlock(&gpu->accounts_lock);
    while (leaving) {
        GpuResident *next = leaving->next;
        gpu_resident_drop(gpu, leaving);
        leaving = next;
    }
}
