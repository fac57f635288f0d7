// Pages and bounds. In path order the hits' bitmap is the order. For any other, a Hits keeps one run of ranks sorted:
// all of them, or the few that a selection (see cuda/order.cu) found around a page.
//
// An entry's sort keys, each in as few bits as the snapshot needs, make one long number. Selection looks at its first
// 64 bits, and sorting goes through it 64 bits at a time from the last.
#include "engine/best_value.h"
#include "engine/gpu/private.h"

enum {
    SORT_ALL_HITS = 4096,      // so few are sorted sooner than they are selected from
    END_RANKS = GPU_MARKS / 2, // the furthest from an end that the least marks give a tight limit
    SAMPLE_MARGIN = 4 * 46,    // marks on either side of a page: four standard deviations, at the median
    SELECTED_SHARE = 16,       // a selection has room for one hit in so many, which the margins fill to 72%
    MOST_SAMPLES = 4,          // a sort of everything costs about as much as this many selections
};

typedef struct {
    GpuKeyPart parts[PLAN_MAX_SORT_KEYS]; // each shifted to its place in the whole
    int widths[PLAN_MAX_SORT_KEYS];
    uint32_t count;
    int bits;
} LongKey;

static const FuzzyWord *rank_word(const GpuHits *hits, const Plan *within) {
    const Plan *plan = hits->job.plan;
    return plan->rank_leaf == NO_ID ? NULL : plan_at(within, plan_leaf(plan, plan->rank_leaf)->automaton);
}

static Status prepare_ranking(GpuHits *hits, Error *error) {
    const Plan *plan = hits->job.plan;
    hits->ranking = (GpuRanking){rank_word(hits, hits->plan)};
    if (!order_has(&plan->order, SORT_BEST))
        return STATUS_OK;
    if (!hits->has_bound_visits)
        TRY(best_bind_visits(hits->job.snapshot, plan, &hits->visits, error));
    hits->has_bound_visits = true;
    hits->ranking.best = plan_at(hits->plan, plan->best);
    if (!hits->visits.count)
        return STATUS_OK;
    void *visits = NULL;
    TRY(gpu_memory_scratch(hits->gpu, SCRATCH_VISITS, sizeof hits->visits, &visits, error));
    hits->gpu->runtime->upload(hits->gpu->stream, visits, &hits->visits, sizeof hits->visits);
    hits->ranking.visits = visits;
    return STATUS_OK;
}

static GpuKeyPart key_part(const GpuHits *hits, SortKey key) {
    ValueRange range = hits->resident->ranges[key.field];
    if (key.field == SORT_RANK) {
        const FuzzyWord *word = rank_word(hits, hits->job.plan);
        range.maximum = order_rank(word ? word->limit + 1 : 0, UINT32_MAX);
    } else if (key.field == SORT_BEST) {
        range.maximum = BEST_HIGHEST;
    }
    return (GpuKeyPart){
        .base = order_encode(key.descending ? range.maximum : range.minimum, key.descending),
        .cap = (uint64_t)range.maximum - (uint64_t)range.minimum + range.has_unknown,
        .key = key,
    };
}

static LongKey long_key(const GpuHits *hits) {
    const SortOrder *order = &hits->job.plan->order;
    LongKey key = {.count = order->count};
    for (uint32_t i = order->count; i-- > 0;) {
        key.parts[i] = key_part(hits, order->keys[i]);
        key.parts[i].shift = key.bits;
        key.widths[i] = key.parts[i].cap ? 64 - __builtin_clzll(key.parts[i].cap) : 0;
        key.bits += key.widths[i];
    }
    return key;
}

// The 64 bits from bit `low` up.
static GpuKey key_slice(const GpuHits *hits, const LongKey *key, int low) {
    GpuKey slice = {.snapshot = hits->view, .ranking = hits->ranking};
    for (uint32_t i = 0; i < key->count; i++) {
        GpuKeyPart part = key->parts[i];
        part.shift -= low;
        if (key->widths[i] > 0 && part.shift < 64 && part.shift + key->widths[i] > 0)
            slice.parts[slice.count++] = part;
    }
    return slice;
}

// Sorts the ids of `ranks` in the Hits' block, which are already in order by the key's bits under `low`.
static Status sort_ranks(GpuHits *hits, const LongKey *key, int low, IdRange ranks, Error *error) {
    GpuEngine *gpu = hits->gpu;
    GpuSort sort;
    TRY(gpu_prepare_sort(gpu, hits->order.memory, ranks.end - ranks.first, &sort, error));
    for (; low < key->bits && sort.count > 1; low += 64) {
        sort.bits = key->bits - low < 64 ? key->bits - low : 64;
        gpu->kernels->make_keys(gpu->stream,
                                &(GpuMakeKeys){key_slice(hits, key, low), sort.ids, sort.count, sort.keys});
        gpu->kernels->sort(gpu->stream, &sort);
    }
    hits->sorted = ranks;
    return STATUS_OK;
}

static Status reserve_order(GpuHits *hits, uint32_t count, Error *error) {
    hits->sorted = (IdRange){0};
    if (hits->order.size >= count * sizeof(uint32_t))
        return STATUS_OK;
    gpu_memory_give_back(hits->gpu, &hits->order);
    return gpu_memory_borrow(hits->gpu, count * sizeof(uint32_t), &hits->order, error);
}

// The list starts in path order and the sort is stable, so the last key needs no pass.
static Status sort_all(GpuHits *hits, const LongKey *key, Error *error) {
    IdRange all = {0, hits->hits.count};
    uint32_t last = key->count - 1;
    TRY(reserve_order(hits, all.end, error));
    uint32_t *ids = hits->order.memory;
    TRY(gpu_list_bits(hits->gpu, hits->bits, hits->view.entries, all, key->parts[last].key.descending, &ids, error));
    return sort_ranks(hits, key, key->widths[last], all, error);
}

static bool covers(IdRange outer, IdRange inner) {
    return outer.first <= inner.first && inner.end <= outer.end;
}

static Status aim_at_sample(GpuHits *hits, IdRange page, GpuSelect *select, Error *error) {
    uint32_t first = (uint32_t)((uint64_t)page.first * GPU_MARKS / select->hit_count);
    uint32_t last = (uint32_t)((uint64_t)page.end * GPU_MARKS / select->hit_count) + SAMPLE_MARGIN;
    select->limit_ranks[0] = first >= SAMPLE_MARGIN ? first - SAMPLE_MARGIN : NO_ID;
    select->limit_ranks[1] = last < GPU_MARKS ? last : NO_ID;
    hits->samples++;
    return gpu_rank_bits(hits->gpu, hits->bits, hits->view.entries, &select->ranked, error);
}

// Sorts a few ranks around the page. It sorts none where the limits miss the page, or too many hits tie at them.
static Status sort_selection(GpuHits *hits, const LongKey *key, IdRange page, Error *error) {
    GpuEngine *gpu = hits->gpu;
    const uint32_t total = hits->hits.count;
    GpuSelect select = {
        .key = key_slice(hits, key, key->bits > 64 ? key->bits - 64 : 0),
        .ranked.bits = hits->bits,
        .hit_count = total,
        .capacity = (uint32_t)min_u64(total, total / SELECTED_SHARE + 2 * GPU_MARKS),
    };
    size_t strips_size = gpu_strips(hits->view.entries) * sizeof(uint64_t);
    void *scratch = NULL;
    TRY(gpu_memory_scratch(gpu, SCRATCH_MAIN, sizeof(GpuSelection) + strips_size, &scratch, error));
    TRY(reserve_order(hits, select.capacity, error));
    select.selection = scratch;
    select.ids = hits->order.memory;
    uint32_t depth = (uint32_t)min_u64(page.end, total - page.first);
    if (depth <= END_RANKS) {
        select.flip = depth == page.end ? 0 : UINT64_MAX;
        select.strip_least = gpu_at(scratch, sizeof(GpuSelection));
        select.limit_ranks[0] = NO_ID;
        // Twice as far as is asked for, which is likely to be asked for next.
        select.limit_ranks[1] = (uint32_t)min_u64(2 * depth, END_RANKS) - 1;
    } else {
        TRY(aim_at_sample(hits, page, &select, error));
    }
    gpu->kernels->select(gpu->stream, &select);
    GpuSelected found = {0};
    TRY(gpu_fetch(gpu, &found, &select.selection->found, sizeof found, error));
    uint32_t first = select.flip ? total - found.within : found.below;
    IdRange ranks = {first, first + found.within};
    return found.within <= select.capacity && covers(ranks, page) ? sort_ranks(hits, key, 0, ranks, error) : STATUS_OK;
}

static bool is_worth_selecting(const GpuHits *hits, IdRange page) {
    uint32_t total = hits->hits.count;
    if (total <= SORT_ALL_HITS)
        return false;
    if (page.end <= END_RANKS || total - page.first <= END_RANKS)
        return true;
    return hits->samples < MOST_SAMPLES && page.end - page.first <= total / (4 * SELECTED_SHARE);
}

// A failure may leave the ids half sorted.
static Status end_call(GpuHits *hits, Status status, Error *error) {
    status = gpu_end(hits->gpu, status, error);
    if (status != STATUS_OK)
        hits->sorted = (IdRange){0};
    return status;
}

static Status find_page(GpuHits *hits, IdRange page, uint32_t **ids, Error *error) {
    const SortOrder *order = &hits->job.plan->order;
    if (order->count == 1) {
        bool backwards = order->keys[0].descending;
        IdRange ranks = backwards ? (IdRange){hits->hits.count - page.end, hits->hits.count - page.first} : page;
        return gpu_list_bits(hits->gpu, hits->bits, hits->view.entries, ranks, backwards, ids, error);
    }
    TRY(prepare_ranking(hits, error));
    LongKey key = long_key(hits);
    if (!covers(hits->sorted, page) && is_worth_selecting(hits, page))
        TRY(sort_selection(hits, &key, page, error));
    if (!covers(hits->sorted, page))
        TRY(sort_all(hits, &key, error));
    *ids = (uint32_t *)hits->order.memory + (page.first - hits->sorted.first);
    return STATUS_OK;
}

// The columns that the order reads, a bit for each.
static uint32_t order_columns(const GpuHits *hits) {
    uint32_t columns = 0;
    for (Column column = 0; hits->hits.count && column < COLUMN_COUNT; column++)
        columns |= (uint32_t)order_reads_column(&hits->job.plan->order, column) << column;
    return columns;
}

Status gpu_page(Hits *hits, uint32_t offset, uint32_t count, uint32_t *entries, Error *error) {
    GpuHits *own = (GpuHits *)hits;
    GpuEngine *gpu = own->gpu;
    if (offset > hits->count || count > hits->count - offset)
        return error_set(error, STATUS_BAD_INPUT, "the page lies past the last match");
    uint32_t *ids = NULL;
    Status status = gpu_begin(own, order_columns(own), error);
    if (status == STATUS_OK && count)
        status = find_page(own, (IdRange){offset, offset + count}, &ids, error);
    if (status == STATUS_OK)
        gpu->runtime->download(gpu->stream, entries, ids, count * sizeof *entries);
    return end_call(own, status, error);
}

static Status fetch_before(GpuEngine *gpu, const GpuBefore *before, uint32_t *count, Error *error) {
    gpu->runtime->fill(gpu->stream, before->before, 0, sizeof *count);
    gpu->kernels->before(gpu->stream, before);
    return gpu_fetch(gpu, count, before->before, sizeof *count, error);
}

// A search for a page over several snapshots closes in on it with bound after bound. Once two counts lie within a
// sample's margin, one selection there answers the rest, and the page too.
static Status follow_bounds(GpuHits *hits, uint32_t rank, Error *error) {
    uint32_t total = hits->hits.count;
    uint32_t distance = rank > hits->last_before ? rank - hits->last_before : hits->last_before - rank;
    bool closes_in = hits->last_before != 0 && distance <= (uint64_t)total * SAMPLE_MARGIN / GPU_MARKS;
    IdRange page = {rank, rank + 1};
    hits->last_before = rank;
    if (!closes_in || rank == total || !is_worth_selecting(hits, page))
        return STATUS_OK;
    LongKey key = long_key(hits);
    return sort_selection(hits, &key, page, error);
}

// In path order, the ids before a bound are a range that starts or ends the snapshot.
static Status count_before_in_path_order(GpuHits *hits, uint64_t bound, uint32_t *scratch, uint32_t *count,
                                         Error *error) {
    GpuEngine *gpu = hits->gpu;
    bool descending = hits->job.plan->order.keys[0].descending;
    uint32_t entries = hits->view.entries;
    uint64_t first_key = order_encode(descending ? entries - 1 : 0, descending);
    uint32_t size = bound > first_key ? (uint32_t)min_u64(bound - first_key, entries) : 0;
    IdRange ids = descending ? (IdRange){entries - size, entries} : (IdRange){0, size};
    gpu->runtime->fill(gpu->stream, scratch, 0, sizeof *count);
    gpu->kernels->count_bits(gpu->stream, &(GpuCountBits){hits->bits, ids, scratch});
    return gpu_fetch(gpu, count, scratch, sizeof *count, error);
}

// Searches the sorted ranks, and counts through all hits only if the bound lies outside them.
static Status count_before(GpuHits *hits, const Bound *bound, uint32_t *count, Error *error) {
    void *scratch = NULL;
    TRY(gpu_memory_scratch(hits->gpu, SCRATCH_MAIN, sizeof *count, &scratch, error));
    if (hits->job.plan->order.count == 1)
        return count_before_in_path_order(hits, bound->keys[0], scratch, count, error);
    TRY(prepare_ranking(hits, error));
    GpuBefore before = {
        .snapshot = hits->view,
        .ranking = hits->ranking,
        .order = hits->job.plan->order,
        .bound = *bound,
        .hits = hits->bits,
        .sorted = hits->order.memory,
        .sorted_count = hits->sorted.end - hits->sorted.first,
        .before = scratch,
    };
    if (before.sorted_count) {
        TRY(fetch_before(hits->gpu, &before, count, error));
        *count += hits->sorted.first;
        if ((*count > hits->sorted.first || *count == 0) && (*count < hits->sorted.end || *count == hits->hits.count))
            return STATUS_OK;
    }
    before.sorted = NULL;
    TRY(fetch_before(hits->gpu, &before, count, error));
    return follow_bounds(hits, *count, error);
}

Status gpu_before(Hits *hits, const Bound *bound, uint32_t *count, Error *error) {
    GpuHits *own = (GpuHits *)hits;
    *count = 0;
    Status status = gpu_begin(own, order_columns(own), error);
    if (status == STATUS_OK && hits->count)
        status = count_before(own, bound, count, error);
    return end_call(own, status, error);
}
