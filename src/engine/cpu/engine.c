// The CPU engine's table, and the choice of how a page is found. The parts, in the order in which a job meets them:
//
//   formula    the plan's program as a tree, whose leaves are a name_filter, a path_filter or a column_filter
//   prepare    matches the names (needle, dfa_stream), and finds their entries (name_set) and literal paths (path_text)
//   text_filter  the entries of text leaves, from the stored text
//   matches    the one pass over entries, and the count
//   selection  a page near either end; sorting has any other page, and grouping the totals
//
// Sets are an idset, threads come from the workers, and the kernels have the vector code.
#include <stdlib.h>

#include "engine/cpu/cpu.h"
#include "engine/cpu/grouping.h"
#include "engine/cpu/readahead.h"
#include "engine/cpu/selection.h"
#include "engine/cpu/sorting.h"

enum {
    SELECT_MOST = 1 << 14, // from one end; a shortlist of more leaves the caches
    SELECT_SHARE = 8,      // selecting more than this part of the matches takes longer than sorting all
};

typedef struct {
    Engine engine;
    Pool *pool;
    const Kernels *kernels;
} CpuEngine;

// The matches at one end of the order, from that end on.
typedef struct {
    uint32_t *entries;
    uint32_t count;
} End;

typedef struct {
    Hits hits;
    Matches matches;
    End ends[2]; // the first, the last
    uint32_t *sorted;
} CpuHits;

static void cpu_release(Hits *hits) {
    CpuHits *own = (CpuHits *)hits;
    if (!own)
        return;
    matches_free(&own->matches);
    free(own->ends[0].entries);
    free(own->ends[1].entries);
    free(own->sorted);
    free(own);
}

static Status cpu_run(Engine *engine, const EngineJob *job, Hits **hits, Error *error) {
    const CpuEngine *cpu = (const CpuEngine *)engine;
    *hits = NULL;
    CpuHits *own = calloc(1, sizeof *own);
    if (!own)
        return error_no_memory(error);
    Status status = matches_find(&own->matches, job, cpu->kernels, cpu->pool, error);
    own->hits = (Hits){engine, own->matches.count, false};
    if (status == STATUS_OK)
        *hits = &own->hits;
    else
        cpu_release(&own->hits);
    return status;
}

static void reverse(uint32_t *entries, uint32_t count) {
    for (uint32_t i = 0; i < count / 2; i++) {
        uint32_t entry = entries[i];
        entries[i] = entries[count - 1 - i];
        entries[count - 1 - i] = entry;
    }
}

static Status page_by_path(Matches *matches, bool descending, uint32_t offset, uint32_t count, uint32_t *entries,
                           Error *error) {
    TRY(matches_read(matches, descending ? matches->count - offset - count : offset, count, entries, error));
    if (descending)
        reverse(entries, count);
    return STATUS_OK;
}

// Makes an end hold `needed` matches. It grows fourfold, so that paging on from it selects only a few times.
static Status select_end(CpuHits *own, bool last, uint32_t needed, uint32_t most, Error *error) {
    End *end = &own->ends[last];
    if (needed <= end->count)
        return STATUS_OK;
    uint32_t count = (uint32_t)min_u64(max_u64(needed, (uint64_t)end->count * 4), most);
    uint32_t *entries = malloc(count * sizeof *entries);
    Status status = entries ? selection_select(&own->matches, last, count, entries, error) : error_no_memory(error);
    free(status == STATUS_OK ? end->entries : entries);
    if (status == STATUS_OK)
        *end = (End){entries, count};
    return status;
}

static Status check_cancel(const CpuHits *own, Error *error) {
    return cancel_status(own->matches.workers.job.cancel, error);
}

static Status find_page(Hits *hits, uint32_t offset, uint32_t count, uint32_t *entries, Error *error) {
    CpuHits *own = (CpuHits *)hits;
    SortKey first = own->matches.workers.job.plan->order.keys[0];
    if (offset > hits->count || count > hits->count - offset)
        return error_set(error, STATUS_BAD_INPUT, "a page lies beyond the matches");
    TRY(check_cancel(own, error));
    if (!count)
        return STATUS_OK;
    if (first.field == SORT_PATH)
        return page_by_path(&own->matches, first.descending, offset, count, entries, error);
    bool last = hits->count - offset < offset + count;
    uint32_t needed = last ? hits->count - offset : offset + count;
    uint32_t most = (uint32_t)min_u64(SELECT_MOST, hits->count / SELECT_SHARE);
    if (!own->sorted && needed <= most) {
        TRY(select_end(own, last, needed, most, error));
        memcpy(entries, own->ends[last].entries + (needed - count), count * sizeof *entries);
        if (last)
            reverse(entries, count);
        return STATUS_OK;
    }
    if (!own->sorted)
        TRY(sorting_sort(&own->matches, &own->sorted, error));
    memcpy(entries, own->sorted + offset, count * sizeof *entries);
    return STATUS_OK;
}

static Status cpu_page(Hits *hits, uint32_t offset, uint32_t count, uint32_t *entries, Error *error) {
    TRY(find_page(hits, offset, count, entries, error));
    readahead_paths(((CpuHits *)hits)->matches.workers.snapshot, entries, count);
    return STATUS_OK;
}

static Status cpu_before(Hits *hits, const Bound *bound, uint32_t *count, Error *error) {
    CpuHits *own = (CpuHits *)hits;
    TRY(check_cancel(own, error));
    return sorting_count_before(&own->matches, own->sorted, bound, count, error);
}

static Status cpu_group(Hits *hits, const GroupRequest *request, Group **groups, size_t *count, Error *error) {
    return grouping_total(&((CpuHits *)hits)->matches, request, groups, count, error);
}

static void cpu_close(Engine *engine) {
    free(engine);
}

Status cpu_engine_open(Pool *pool, Engine **engine, Error *error) {
    static const EngineTable table = {cpu_run, cpu_page, cpu_before, cpu_group, cpu_release, cpu_close};
    SimdLevel level = SIMD_SCALAR;
    *engine = NULL;
    TRY(simd_choose(&level, error));
    CpuEngine *cpu = malloc(sizeof *cpu);
    if (!cpu)
        return error_no_memory(error);
    *cpu = (CpuEngine){{&table}, pool, kernels_of(level)};
    *engine = &cpu->engine;
    return STATUS_OK;
}
