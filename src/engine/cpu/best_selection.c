// A value has a part from the name and a part from three columns. Each step reads the part that lies in a row, and
// fetches the other only for what can still beat the limit.
#include "engine/cpu/best_selection.h"

#include "engine/best_value.h"
#include "engine/cpu/column_filter.h"
#include "engine/cpu/values.h"

// The highest value that can still be among the best. From the other end, nothing is ruled out.
static int64_t highest_wanted(const Shortlist *list) {
    int64_t low = 0;
    int64_t high = 0;
    return shortlist_value_range(list, &low, &high) ? high : INT64_MAX;
}

static void offer(Shortlist *list, int64_t value, uint32_t entry) {
    if (best_visit_of(list->workers->visits, entry) == BEST_UNVISITED)
        shortlist_offer(list, shortlist_encode(list, 0, value), entry);
}

void best_offer_visited(const Matches *matches, Shortlist *list) {
    const Workers *workers = list->workers;
    for (uint32_t i = 0; i < workers->visits->count; i++) {
        uint32_t entry = workers->visits->entries[i];
        int64_t value = 0;
        if (matches->names && !idset_has(matches->names, entry_name(workers->snapshot, entry)))
            continue;
        if (!matches_have(matches, entry))
            continue;
        values_read_field(workers, SORT_BEST, &entry, 1, &value);
        shortlist_offer(list, shortlist_encode(list, 0, value), entry);
    }
}

int64_t best_least_of_block(const Workers *workers, bool by_name, uint32_t index) {
    const Snapshot *snapshot = workers->snapshot;
    const BestOrder *order = plan_best_order(workers->job.plan);
    if (by_name) {
        IdRange names = {index * COLUMN_BLOCK, (uint32_t)min_u64((index + 1) * COLUMN_BLOCK, snapshot->header.names)};
        return best_of_name(BEST_UNVISITED, best_least_misfit(snapshot, workers->job.plan, names));
    }
    int64_t depth = column_block(snapshot, COLUMN_DEPTH, index)->minimum;
    int64_t modified = column_block(snapshot, COLUMN_MODIFIED, index)->maximum;
    bool is_clutter = depth > 1 && column_block(snapshot, COLUMN_FLAGS, index)->minimum >= ENTRY_CLUTTER;
    return best_of_name(BEST_UNVISITED, FIT_WHOLE) + best_of_facts(order, is_clutter ? ENTRY_CLUTTER : 0, depth,
                                                                   modified < order->latest ? modified : order->latest);
}

// Entries of several names, whose columns are read together so that the cache misses overlap.
typedef struct {
    uint32_t entries[COLUMN_BLOCK];
    int64_t values[COLUMN_BLOCK]; // the names' parts
    uint32_t count;
} Gathered;

// The depth alone rules out most, and is the smallest column.
static void offer_gathered(Shortlist *list, Gathered *gathered) {
    const BestOrder *order = plan_best_order(list->workers->job.plan);
    int64_t read[COLUMN_BLOCK];
    int64_t highest = highest_wanted(list);
    uint32_t kept = 0;
    values_read_column(list->workers->snapshot, COLUMN_DEPTH, gathered->entries, gathered->count, read);
    for (uint32_t i = 0; i < gathered->count; i++) {
        gathered->entries[kept] = gathered->entries[i];
        gathered->values[kept] = gathered->values[i];
        kept += gathered->values[i] + best_of_facts(order, 0, read[i], order->latest) <= highest;
    }
    values_read_best_facts(list->workers, gathered->entries, kept, read);
    for (uint32_t i = 0; i < kept; i++)
        offer(list, gathered->values[i] + read[i], gathered->entries[i]);
    gathered->count = 0;
}

void best_offer_names(const Matches *matches, Shortlist *list, const uint32_t *names, uint32_t count) {
    const Snapshot *snapshot = list->workers->snapshot;
    Gathered gathered;
    gathered.count = 0;
    int64_t highest = highest_wanted(list);
    for (const uint32_t *name = names; name < names + count; name++) {
        int64_t value = best_of_name(BEST_UNVISITED, best_misfit_of_name(snapshot, list->workers->job.plan, *name));
        uint32_t entry_count = 0;
        const uint32_t *entries = value <= highest ? shortlist_entries_of_name(list, *name, &entry_count) : NULL;
        for (uint32_t i = 0; i < entry_count; i++) {
            gathered.entries[gathered.count] = entries[i];
            gathered.values[gathered.count] = value;
            gathered.count += matches_have(matches, entries[i]);
            if (gathered.count == COLUMN_BLOCK)
                offer_gathered(list, &gathered);
        }
    }
    offer_gathered(list, &gathered);
}

// Only a limit with a perfect name and no clutter says something about one column.
void best_keep_within_limit(const Shortlist *list, uint32_t index, uint64_t *words) {
    const Workers *workers = list->workers;
    const BestOrder *order = plan_best_order(workers->job.plan);
    int64_t place = highest_wanted(list) - best_of_name(BEST_UNVISITED, FIT_WHOLE);
    if (place < 0 || place >> (BEST_AGE_BITS + BEST_DEPTH_BITS))
        return;
    int64_t age = place >> BEST_DEPTH_BITS;
    if (order->by_recency && age < (INT64_C(1) << BEST_AGE_BITS) - 1) {
        ColumnSlice times = column_slice(workers->snapshot, COLUMN_MODIFIED, index);
        column_keep_range(workers->kernels, &times, order->latest - age, order->latest, words);
    } else if (!order->by_recency && place >> BEST_AGE_BITS < (1 << BEST_DEPTH_BITS) - 1) {
        ColumnSlice depths = column_slice(workers->snapshot, COLUMN_DEPTH, index);
        column_keep_range(workers->kernels, &depths, 0, place >> BEST_AGE_BITS, words);
    }
}

void best_offer_entries(Shortlist *list, const uint32_t *entries, uint32_t count) {
    const Workers *workers = list->workers;
    int64_t values[COLUMN_BLOCK];
    int64_t highest = highest_wanted(list);
    values_read_best_facts(workers, entries, count, values);
    for (uint32_t i = 0; i < count; i++)
        if (values[i] + best_of_name(BEST_UNVISITED, FIT_WHOLE) <= highest)
            offer(list, values[i] + best_of_name(BEST_UNVISITED, values_misfit(workers, entries[i])), entries[i]);
}
