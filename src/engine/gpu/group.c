// Groups: totals in a hash table on the device (see cuda/groups.cu), of which only the wanted ones come back.
//
// Nothing says beforehand how many groups there are. So the first table is small, and if it overflows, how far the
// pass got says how large the next must be.
//
// The first few of many groups are found as in cuda/order.cu: a mark is the best score in one share of the table, the
// k best marks belong to k groups, and so the k-th is a sure limit.
#include <stdlib.h>

#include "engine/gpu/private.h"
#include "engine/group_list.h"

enum {
    LEAST_SLOTS = 1 << 10,
    FIRST_SLOTS = 1 << 18,    // clearing and reading so few takes no longer than a launch
    HITS_PER_FIRST_SLOT = 64, // with many hits, more slots cost far less than a second pass
    FETCHED_WHOLE = 1024,     // groups; marks would cost more than they save
    MARKS_PER_GROUP = 4,
};

static ValueRange range_of_axis(const GpuHits *hits, const GroupAxis *axis) {
    const SnapshotHeader *header = &hits->job.snapshot->header;
    switch (axis->kind) {
    case AXIS_VALUE:
        return hits->resident->ranges[SORT_COLUMNS + axis->column];
    case AXIS_CLASS:
        return (ValueRange){0, axis->bounds.end - axis->bounds.first};
    case AXIS_TYPE:
        return (ValueRange){0, ENTRY_TYPE_MASK};
    case AXIS_EXTENSION:
        return (ValueRange){0, header->extensions};
    default:
        return (ValueRange){0, header->folders}; // which stands for NO_ID
    }
}

// Gives each key its bits, the first the highest. `*most` is a bound on the number of groups.
static Status plan_packing(const GpuHits *hits, GpuTotals *totals, uint64_t *most, Error *error) {
    uint32_t shift = 0;
    *most = 1;
    for (uint32_t i = totals->shape.axis_count; i-- > 0;) {
        ValueRange range = range_of_axis(hits, &totals->shape.axes[i]);
        uint64_t span = min_u64((uint64_t)range.maximum - (uint64_t)range.minimum, INT64_MAX);
        totals->packing[i] = (GpuGroupPacking){range.minimum, span, shift};
        shift += 64 - (uint32_t)__builtin_clzll(span + 1);
        if (shift >= 64)
            return error_set(error, STATUS_UNAVAILABLE, "the keys of these groups are too wide for the GPU");
        *most = min_u64(*most * (span + 2), hits->hits.count);
    }
    return STATUS_OK;
}

static Group unpack_group(const GpuTotals *totals, const GpuGroupSlot *slot) {
    Group group = {.count = slot->count, .bytes = slot->bytes};
    for (uint32_t i = 0; i < totals->shape.axis_count; i++) {
        const GpuGroupPacking *packing = &totals->packing[i];
        uint64_t code = slot->key >> packing->shift & UINT64_MAX >> __builtin_clzll(packing->span + 1);
        if (totals->shape.axes[i].kind == AXIS_FOLDER && code > packing->span)
            group.keys[i] = NO_ID;
        else
            group.keys[i] = code ? (int64_t)((uint64_t)packing->minimum + code - 1) : VALUE_UNKNOWN;
    }
    return group;
}

static Status add_up(GpuEngine *gpu, const int64_t *bounds, GpuTotals *totals, GpuGroupProgress *progress,
                     Error *error) {
    size_t size = 0;
    size_t bounds_size = totals->shape.bound_count * sizeof *bounds;
    size_t slots_at = gpu_place(&size, totals->slot_count * sizeof(GpuGroupSlot));
    size_t progress_at = gpu_place(&size, sizeof *progress);
    size_t bounds_at = gpu_place(&size, bounds_size);
    void *scratch = NULL;
    TRY(gpu_memory_scratch(gpu, SCRATCH_MAIN, size, &scratch, error));
    totals->slots = gpu_at(scratch, slots_at);
    totals->progress = gpu_at(scratch, progress_at);
    totals->bounds = gpu_at(scratch, bounds_at);
    gpu->runtime->fill(gpu->stream, scratch, 0, bounds_at);
    gpu->runtime->upload(gpu->stream, gpu_at(scratch, bounds_at), bounds, bounds_size);
    gpu->kernels->total(gpu->stream, totals);
    return gpu_fetch(gpu, progress, totals->progress, sizeof *progress, error);
}

// The slots to try after an overflow: enough if the rest of the entries bring groups as fast as the first did.
static uint64_t next_slot_count(const GpuTotals *totals, const GpuGroupProgress *progress) {
    uint64_t rounds = groups_of(gpu_tiles(totals->snapshot.entries), GPU_GROUP_ROUND);
    uint64_t groups = progress->used * rounds / min_u64(max_u64(progress->rounds, 1), rounds);
    return max_u64(groups * 2, totals->slot_count * UINT64_C(4));
}

static Status fill_table(GpuHits *hits, const GroupRequest *request, GpuTotals *totals, uint32_t *used, Error *error) {
    *totals = (GpuTotals){.snapshot = hits->view, .hits = hits->bits, .shape = request->shape};
    uint64_t most = 0;
    TRY(plan_packing(hits, totals, &most, error));
    uint64_t most_slots = min_u64(most * 3 + LEAST_SLOTS, INT32_MAX);
    for (uint64_t slots = max_u64(FIRST_SLOTS, hits->hits.count / HITS_PER_FIRST_SLOT);
         totals->slot_count < most_slots;) {
        GpuGroupProgress progress = {0};
        totals->slot_count = (uint32_t)min_u64(slots, most_slots);
        TRY(add_up(hits->gpu, request->bounds, totals, &progress, error));
        *used = progress.used;
        if (!progress.overflowed)
            return STATUS_OK;
        slots = next_slot_count(totals, &progress);
    }
    return error_set(error, STATUS_UNAVAILABLE, "there are too many groups for the GPU");
}

static int compare_scores(const void *a, const void *b) {
    return compare_u64(*(const uint64_t *)b, *(const uint64_t *)a);
}

// A score that the wanted groups all reach, and few others.
static Status find_least_score(GpuEngine *gpu, const GpuTotals *totals, uint64_t *score, Error *error) {
    GpuPickGroups pick = {*totals, .mark_count = totals->shape.limit * MARKS_PER_GROUP};
    size_t size = pick.mark_count * sizeof *pick.marks;
    void *scratch = NULL;
    TRY(gpu_memory_scratch(gpu, SCRATCH_IDS, size, &scratch, error));
    pick.marks = scratch;
    gpu->runtime->fill(gpu->stream, pick.marks, 0, size);
    gpu->kernels->pick_groups(gpu->stream, &pick);
    uint64_t *marks = malloc(size);
    Status status = marks ? gpu_fetch(gpu, marks, pick.marks, size, error) : error_no_memory(error);
    if (status == STATUS_OK) {
        qsort(marks, pick.mark_count, sizeof *marks, compare_scores);
        *score = marks[totals->shape.limit - 1];
    }
    free(marks);
    return status;
}

static Status fetch_groups(GpuEngine *gpu, const GpuPickGroups *pick, uint32_t count, GroupList *list, Error *error) {
    GpuGroupSlot *slots = malloc((count + (size_t)1) * sizeof *slots);
    Status status = slots ? gpu_fetch(gpu, slots, pick->picked, count * sizeof *slots, error) : error_no_memory(error);
    for (uint32_t i = 0; status == STATUS_OK && i < count; i++) {
        Group group = unpack_group(&pick->totals, &slots[i]);
        if (!group_list_add(list, &group))
            status = error_no_memory(error);
    }
    free(slots);
    return status;
}

static Status find_groups(GpuHits *hits, const GroupRequest *request, GroupList *list, Error *error) {
    GpuEngine *gpu = hits->gpu;
    GpuPickGroups pick = {0};
    uint32_t count = 0;
    TRY(fill_table(hits, request, &pick.totals, &count, error));
    if (count == 0)
        return STATUS_OK;
    if (count > FETCHED_WHOLE && request->shape.limit < count / MARKS_PER_GROUP)
        TRY(find_least_score(gpu, &pick.totals, &pick.least_score, error));
    void *picked = NULL;
    TRY(gpu_memory_scratch(gpu, SCRATCH_SORT, count * sizeof(GpuGroupSlot), &picked, error));
    pick.picked = picked;
    gpu->kernels->pick_groups(gpu->stream, &pick);
    if (pick.least_score)
        TRY(gpu_fetch(gpu, &count, &pick.totals.progress->picked, sizeof count, error));
    return fetch_groups(gpu, &pick, count, list, error);
}

// The columns that the totals read, a bit for each.
static uint32_t shape_columns(const GroupShape *shape) {
    uint32_t columns = 1U << group_bytes_column(shape);
    for (const GroupAxis *axis = shape->axes; axis < shape->axes + shape->axis_count; axis++)
        columns |= 1U << axis->column;
    return columns;
}

Status gpu_group(Hits *hits, const GroupRequest *request, Group **groups, size_t *count, Error *error) {
    GpuHits *own = (GpuHits *)hits;
    GroupList list = {&request->shape};
    *groups = NULL;
    *count = 0;
    Status status = gpu_begin(own, shape_columns(&request->shape), error);
    if (status == STATUS_OK && hits->count && request->shape.limit)
        status = find_groups(own, request, &list, error);
    status = gpu_end(own->gpu, status, error);
    if (status != STATUS_OK) {
        free(list.groups);
        return status;
    }
    group_list_trim(&list);
    *groups = list.groups;
    *count = list.count;
    return STATUS_OK;
}
