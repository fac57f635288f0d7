// A snapshot's columns come to the card when a query first reads them, each in an allocation of its own. A Hits holds
// those that it has used, and has a view with only them, so its kernels never see a column come or go. The others stay
// until something does not fit. A query whose columns find no room goes to the CPU.
#include "engine/gpu/private.h"

GpuColumn gpu_columns_place(const Snapshot *snapshot, Column column, GpuPart *parts, const void *memory, size_t *size) {
    parts[0].section = column_blocks_section(column);
    parts[1].section = column_codes_section(column);
    GpuColumn view = {.codes_size = snapshot_section_size(snapshot, parts[1].section)};
    view.blocks = gpu_resident_place(snapshot, &parts[0], memory, size);
    view.codes = gpu_resident_place(snapshot, &parts[1], memory, size);
    return view;
}

static Status upload(const GpuHits *hits, Column column, GpuLoadedColumn *loaded, Error *error) {
    const Snapshot *snapshot = hits->job.snapshot;
    GpuPart parts[2];
    size_t size = 0;
    gpu_columns_place(snapshot, column, parts, NULL, &size);
    TRY(gpu_memory_for_snapshot(hits->gpu, size, 0, &loaded->block, error));
    size = 0;
    loaded->view = gpu_columns_place(snapshot, column, parts, loaded->block.memory, &size);
    TRY(gpu_transfer(hits->gpu, snapshot, parts, COUNT_OF(parts), loaded->block, error));
    GpuCheck check = {{.entries = hits->view.entries}, .only_columns = true};
    check.snapshot.columns[column] = loaded->view;
    return gpu_resident_check(hits->gpu, snapshot, check, loaded->block, error);
}

// With `arrived`, that becomes the column first. False if the column is not on the card.
static bool take(GpuHits *hits, Column column, const GpuLoadedColumn *arrived) {
    GpuLoadedColumn *loaded = &hits->resident->columns[column];
    pthread_mutex_lock(&hits->gpu->accounts_lock);
    if (arrived)
        *loaded = *arrived;
    bool is_there = loaded->block.memory != NULL;
    loaded->users += is_there;
    hits->view.columns[column] = loaded->view;
    pthread_mutex_unlock(&hits->gpu->accounts_lock);
    return is_there;
}

static Status load(GpuHits *hits, Column column, Error *error) {
    GpuLoadedColumn arrived = {0};
    Status status = upload(hits, column, &arrived, error);
    if (status == STATUS_OK)
        take(hits, column, &arrived);
    else
        gpu_memory_release(hits->gpu, &arrived.block);
    return status;
}

Status gpu_columns_hold(GpuHits *hits, uint32_t columns, Error *error) {
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        if (!(columns >> column & 1) || hits->view.columns[column].blocks ||
            !column_is_present(hits->job.snapshot, column) || take(hits, column, NULL))
            continue;
        TRY(cancel_status(hits->job.cancel, error));
        pthread_mutex_lock(&hits->gpu->loading);
        Status status = take(hits, column, NULL) ? STATUS_OK : load(hits, column, error);
        pthread_mutex_unlock(&hits->gpu->loading);
        TRY(status);
    }
    return STATUS_OK;
}

void gpu_columns_let_go(GpuHits *hits) {
    pthread_mutex_lock(&hits->gpu->accounts_lock);
    for (Column column = 0; column < COLUMN_COUNT; column++)
        if (hits->view.columns[column].blocks && !hits->resident->view.columns[column].blocks)
            hits->resident->columns[column].users--;
    pthread_mutex_unlock(&hits->gpu->accounts_lock);
}

// With the `accounts_lock`.
static GpuBlock detach_unused(GpuEngine *gpu) {
    for (GpuResident *resident = gpu->residents; resident; resident = resident->next) {
        for (GpuLoadedColumn *loaded = resident->columns; loaded < resident->columns + COLUMN_COUNT; loaded++) {
            GpuBlock block = loaded->block;
            if (block.memory && !loaded->users) {
                *loaded = (GpuLoadedColumn){0};
                return block;
            }
        }
    }
    return (GpuBlock){0};
}

void gpu_columns_trim(GpuEngine *gpu) {
    for (;;) {
        pthread_mutex_lock(&gpu->accounts_lock);
        GpuBlock unused = detach_unused(gpu);
        pthread_mutex_unlock(&gpu->accounts_lock);
        if (!unused.memory)
            return;
        gpu_memory_release(gpu, &unused);
    }
}
