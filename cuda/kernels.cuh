// The functions behind GpuKernels, where their contracts are.
#pragma once

#include "cuda/warp.cuh"

void check_snapshot(GpuStream *stream, const GpuCheck *check);
void check_read(GpuStream *stream, const GpuRead *read);
void names_match(GpuStream *stream, const GpuNameMatch *match);
void paths_match(GpuStream *stream, const GpuPathMatch *match);
void filter_entries(GpuStream *stream, const GpuFilter *filter);
void bits_rank(GpuStream *stream, const GpuRanked *ranked);
void bits_list(GpuStream *stream, const GpuList *list);
void bits_set(GpuStream *stream, const GpuSetBits *set);
void bits_join(GpuStream *stream, const GpuJoinBits *join);
void bits_count(GpuStream *stream, const GpuCountBits *count);
void order_select(GpuStream *stream, const GpuSelect *select);
void order_make_keys(GpuStream *stream, const GpuMakeKeys *make);
void order_before(GpuStream *stream, const GpuBefore *before);
size_t sort_work_size(GpuStream *stream, uint32_t count);
void sort_pairs(GpuStream *stream, const GpuSort *sort);
void groups_total(GpuStream *stream, const GpuTotals *totals);
void groups_pick(GpuStream *stream, const GpuPickGroups *pick);
void text_scan(GpuStream *stream, const GpuTextScan *scan);
void text_link(GpuStream *stream, const GpuTextLinks *links);
