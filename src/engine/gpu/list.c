// Lists of ids on the device: out of bitmaps, and into sorts.
#include "engine/gpu/private.h"

Status gpu_rank_bits(GpuEngine *gpu, const uint32_t *bits, uint32_t bit_count, GpuRanked *ranked, Error *error) {
    void *starts = NULL;
    TRY(gpu_memory_scratch(gpu, SCRATCH_STARTS, (gpu_tiles(bit_count) + 1) * sizeof(uint32_t), &starts, error));
    *ranked = (GpuRanked){bits, gpu_tiles(bit_count), starts};
    gpu->kernels->rank_bits(gpu->stream, ranked);
    return STATUS_OK;
}

Status gpu_list_bits(GpuEngine *gpu, const uint32_t *bits, uint32_t bit_count, IdRange ranks, bool backwards,
                     uint32_t **ids, Error *error) {
    void *memory = *ids;
    if (!memory)
        TRY(gpu_memory_scratch(gpu, SCRATCH_IDS, (ranks.end - ranks.first) * sizeof(uint32_t), &memory, error));
    GpuList list = {.ranks = ranks, .backwards = backwards, .ids = memory};
    TRY(gpu_rank_bits(gpu, bits, bit_count, &list.ranked, error));
    gpu->kernels->list_bits(gpu->stream, &list);
    *ids = list.ids;
    return STATUS_OK;
}

Status gpu_prepare_sort(GpuEngine *gpu, uint32_t *ids, uint32_t count, GpuSort *sort, Error *error) {
    size_t work_size = gpu->kernels->sort_work_size(gpu->stream, count);
    size_t size = 0;
    size_t keys = gpu_place(&size, count * sizeof(uint64_t));
    size_t spare_keys = gpu_place(&size, count * sizeof(uint64_t));
    size_t spare_ids = gpu_place(&size, count * sizeof(uint32_t));
    size_t work = gpu_place(&size, work_size);
    void *memory = NULL;
    TRY(gpu_memory_scratch(gpu, SCRATCH_SORT, size, &memory, error));
    *sort = (GpuSort){
        .ids = ids,
        .keys = gpu_at(memory, keys),
        .count = count,
        .spare_ids = gpu_at(memory, spare_ids),
        .spare_keys = gpu_at(memory, spare_keys),
        .work = gpu_at(memory, work),
        .work_size = work_size,
    };
    return STATUS_OK;
}
