// Groups: totals in a table on the device, of which only the wanted ones come back.
#include <stdlib.h>

#include "engine/gpu/private.h"

enum {
    LEAST_HASHED = 1 << 10,
    MOST_HASHED = 1 << 20, // users; a snapshot with more is left to the CPU
    HOST_SORTED = 512,     // qsort() is done with so few before a sort on the device has started
};

// The keys, and a slot each for the unknown key and for NO_ID.
static uint32_t slot_count(const GpuHits *hits, const GroupRequest *request) {
    const SnapshotHeader *header = &hits->job.snapshot->header;
    switch (request->field) {
    case GROUP_EXTENSION:
        return header->extensions + 2;
    case GROUP_TYPE:
        return ENTRY_TYPE_MASK + 1 + 2;
    case GROUP_YEAR:
        return request->year_count + 1 + 2;
    case GROUP_FOLDER:
        return header->folders + 2;
    default: {
        uint32_t hashed = LEAST_HASHED;
        while (hashed < MOST_HASHED && hashed / 2 < hits->hits.count)
            hashed *= 2;
        return hashed + 1;
    }
    }
}

static Status add_up(GpuHits *hits, const GroupRequest *request, GpuTotals *totals, Error *error) {
    GpuEngine *gpu = hits->gpu;
    uint32_t slots = slot_count(hits, request);
    uint32_t year_count = request->field == GROUP_YEAR ? request->year_count : 0;
    size_t size = 0;
    size_t hashed_keys = gpu_place(&size, request->field == GROUP_USER ? slots * sizeof(uint64_t) : 0);
    size_t counts = gpu_place(&size, slots * sizeof(uint32_t));
    size_t bytes = gpu_place(&size, slots * sizeof(uint64_t));
    size_t used = gpu_place(&size, gpu_bitmap_size(slots));
    size_t used_count = gpu_place(&size, 2 * sizeof(uint32_t));
    size_t years = gpu_place(&size, year_count * sizeof(int64_t));
    void *scratch = NULL;
    TRY(gpu_memory_scratch(gpu, SCRATCH_MAIN, size, &scratch, error));
    *totals = (GpuTotals){
        .snapshot = hits->resident->view,
        .hits = hits->bits,
        .field = request->field,
        .year_starts = gpu_at(scratch, years),
        .year_count = year_count,
        .slots = slots,
        .hashed_keys = gpu_at(scratch, hashed_keys),
        .counts = gpu_at(scratch, counts),
        .bytes = gpu_at(scratch, bytes),
        .used = gpu_at(scratch, used),
        .used_count = gpu_at(scratch, used_count),
    };
    gpu->runtime->fill(gpu->stream, scratch, 0, years);
    gpu->runtime->upload(gpu->stream, gpu_at(scratch, years), request->year_starts, year_count * sizeof(int64_t));
    gpu->kernels->total(gpu->stream, totals);
    return STATUS_OK;
}

// The slots ascend by key, and the sort is stable.
static Status sort_slots(GpuEngine *gpu, const GpuTotals *totals, uint32_t *slots, uint32_t count, Error *error) {
    GpuSort sort;
    TRY(gpu_prepare_sort(gpu, slots, count, &sort, error));
    sort.bits = 64;
    gpu->kernels->read_totals(gpu->stream, &(GpuReadTotals){*totals, slots, count, .keys = sort.keys});
    gpu->kernels->sort(gpu->stream, &sort);
    return STATUS_OK;
}

static Status find_groups(GpuHits *hits, const GroupRequest *request, Group **groups, size_t *count, Error *error) {
    GpuEngine *gpu = hits->gpu;
    GpuTotals totals;
    uint32_t used[2] = {0};
    TRY(add_up(hits, request, &totals, error));
    TRY(gpu_fetch(gpu, used, totals.used_count, sizeof used, error));
    if (used[1])
        return error_set(error, STATUS_UNAVAILABLE, "there are too many users to group them on the GPU");
    if (used[0] == 0)
        return STATUS_OK;
    uint32_t *slots = NULL;
    TRY(gpu_list_bits(gpu, totals.used, totals.slots, (IdRange){0, used[0]}, false, &slots, error));
    bool sorts_here = used[0] <= HOST_SORTED || request->field == GROUP_USER;
    if (!sorts_here)
        TRY(sort_slots(gpu, &totals, slots, used[0], error));
    uint32_t fetched = sorts_here ? used[0] : (uint32_t)min_u64(used[0], request->limit);
    void *read = NULL;
    TRY(gpu_memory_scratch(gpu, SCRATCH_SORT, fetched * sizeof(Group), &read, error));
    gpu->kernels->read_totals(gpu->stream, &(GpuReadTotals){totals, slots, fetched, .groups = read});
    *groups = malloc(fetched * sizeof(Group));
    if (!*groups)
        return error_no_memory(error);
    TRY(gpu_fetch(gpu, *groups, read, fetched * sizeof(Group), error));
    if (sorts_here)
        qsort(*groups, fetched, sizeof(Group), group_compare);
    *count = min_u64(fetched, request->limit);
    return STATUS_OK;
}

Status gpu_group(Hits *hits, const GroupRequest *request, Group **groups, size_t *count, Error *error) {
    GpuHits *own = (GpuHits *)hits;
    *groups = NULL;
    *count = 0;
    Status status = gpu_begin(own, error);
    if (status == STATUS_OK && hits->count && request->limit)
        status = find_groups(own, request, groups, count, error);
    status = gpu_end(own->gpu, status, error);
    if (status != STATUS_OK) {
        free(*groups);
        *groups = NULL;
        *count = 0;
    }
    return status;
}
