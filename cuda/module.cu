#include "cuda/kernels.cuh"

namespace {

const GpuKernels kernels = {
    .check = check_snapshot,
    .match_names = names_match,
    .match_paths = paths_match,
    .filter = filter_entries,
    .rank_bits = bits_rank,
    .list_bits = bits_list,
    .set_bits = bits_set,
    .join_bits = bits_join,
    .count_bits = bits_count,
    .select = order_select,
    .make_keys = order_make_keys,
    .sort_work_size = sort_work_size,
    .sort = sort_pairs,
    .before = order_before,
    .total = groups_total,
    .pick_groups = groups_pick,
    .scan_text = text_scan,
    .link_text = text_link,
    .read = check_read,
};

const GpuModule module_table = {GPU_MODULE_VERSION, WARPFIND_VERSION, &gpu_runtime, &kernels};

} // namespace

extern "C" __attribute__((visibility("default"))) const GpuModule *warpfind_gpu_module() {
    return &module_table;
}
