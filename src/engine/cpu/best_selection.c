// A value has a part from the name and a part from three columns, and the name's counts for more. Good fits are rare,
// and are best found among the names, most of which their place in name order rules out. But of a fit that thousands
// share only the shallowest matter, and the column of depths finds those without a look at the other names. So a sample
// of the matches says at which misfit the search changes from names to entries.
#include "engine/cpu/best_selection.h"

#include <stdlib.h>

#include "engine/best_value.h"
#include "engine/cpu/column_filter.h"
#include "engine/cpu/values.h"

enum {
    FEW_MATCHES = 4096, // so many are read sooner than they are ruled out
    SAMPLED_BLOCKS = 128,
    SAMPLES_A_BLOCK = 8,
    COMMON_BLOCKS = 6,   // of those; neighbours are alike, so a fit that is common in one block may be rare
    NAMES_PER_MATCH = 8, // names can be read in a row in the time that one match's is fetched
    NAME_NANOSECONDS = 30,
};

// The lowest misfit among a few matches of a block, plus BEST_ALL_BY_NAME for clutter. NO_ID if there is no match.
static uint32_t sample_block(const Matches *matches, uint32_t block) {
    uint64_t words[BLOCK_WORDS];
    const uint64_t *bits = words;
    if (matches_are_listed(matches)) {
        bits = idset_block(&matches->entries, block);
    } else {
        block_fill(words, block, matches->workers.snapshot->header.entries);
        matches_filter(matches, block, words);
    }
    uint32_t entries[COLUMN_BLOCK];
    uint32_t count = bits ? bits_list(bits, BLOCK_WORDS, block * COLUMN_BLOCK, entries) : 0;
    uint32_t step = (uint32_t)groups_of(count, SAMPLES_A_BLOCK);
    uint64_t level = NO_ID;
    for (uint32_t i = 0; i < count; i += step) {
        int64_t value = 0;
        values_read_best_facts(&matches->workers, &entries[i], 1, &value);
        level = min_u64(level, (uint64_t)(value >> BEST_CLUTTER_SHIFT) * BEST_ALL_BY_NAME +
                                   values_misfit(&matches->workers, entries[i]));
    }
    return (uint32_t)level;
}

uint32_t best_choose_split(const Matches *matches, const Shortlist *list) {
    const SnapshotHeader *header = &matches->workers.snapshot->header;
    bool is_few = matches->count <= max_u64(FEW_MATCHES, list->capacity * UINT64_C(16));
    if (is_few && matches->names && !matches_are_listed(matches))
        return BEST_ALL_BY_NAME;
    bool has_cheap_names = matches->names || matches->count > header->names / NAMES_PER_MATCH;
    if (is_few || !has_cheap_names || !best_reads_names(matches->workers.job.plan) || shortlist_descends(list, 0))
        return 0;
    uint32_t blocks = (uint32_t)groups_of(header->entries, COLUMN_BLOCK);
    uint32_t step = (uint32_t)groups_of(blocks, SAMPLED_BLOCKS);
    uint32_t levels[SAMPLED_BLOCKS];
    uint32_t count = 0;
    for (uint32_t block = step / 2; block < blocks; block += step)
        levels[count++] = sample_block(matches, block);
    qsort(levels, count, sizeof *levels, id_compare);
    uint32_t common = count < COMMON_BLOCKS ? NO_ID : levels[COMMON_BLOCKS - 1];
    return common == NO_ID ? BEST_ALL_BY_NAME : common % BEST_ALL_BY_NAME;
}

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

int64_t best_least_of_names(const Workers *workers, uint32_t split, uint32_t index) {
    uint32_t first = index * COLUMN_BLOCK;
    IdRange names = {first, (uint32_t)min_u64(first + COLUMN_BLOCK, workers->snapshot->header.names)};
    uint32_t misfit = best_least_misfit(workers->snapshot, workers->job.plan, names);
    return misfit < split ? best_of_name(BEST_UNVISITED, misfit) : -1;
}

int64_t best_least_of_entries(const Workers *workers, uint32_t split, uint32_t index) {
    const Snapshot *snapshot = workers->snapshot;
    const BestOrder *order = plan_best_order(workers->job.plan);
    int64_t depth = column_block(snapshot, COLUMN_DEPTH, index)->minimum;
    int64_t modified = column_block(snapshot, COLUMN_MODIFIED, index)->maximum;
    bool is_clutter = depth > 1 && column_block(snapshot, COLUMN_FLAGS, index)->minimum >= ENTRY_CLUTTER;
    return best_of_name(BEST_UNVISITED, split) + best_of_facts(order, is_clutter ? ENTRY_CLUTTER : 0, depth,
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

void best_offer_names(const Matches *matches, Shortlist *list, uint32_t split, const uint32_t *names, uint32_t count) {
    const Snapshot *snapshot = list->workers->snapshot;
    Gathered gathered;
    gathered.count = 0;
    int64_t highest =
        (int64_t)min_u64((uint64_t)highest_wanted(list), (uint64_t)best_of_name(BEST_UNVISITED, split - 1));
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

// Only a limit with the lowest misfit of the pass and no clutter says something about one column.
void best_keep_within_limit(const Shortlist *list, uint32_t split, uint32_t index, uint64_t *words) {
    const Workers *workers = list->workers;
    const BestOrder *order = plan_best_order(workers->job.plan);
    int64_t place = highest_wanted(list) - best_of_name(BEST_UNVISITED, split);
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

void best_offer_entries(Shortlist *list, uint32_t split, const uint32_t *entries, uint32_t count) {
    const Workers *workers = list->workers;
    int64_t values[COLUMN_BLOCK];
    int64_t highest = highest_wanted(list);
    values_read_best_facts(workers, entries, count, values);
    for (uint32_t i = 0; i < count; i++) {
        if (values[i] + best_of_name(BEST_UNVISITED, split) > highest)
            continue;
        uint32_t misfit = values_misfit(workers, entries[i]);
        if (misfit >= split)
            offer(list, values[i] + best_of_name(BEST_UNVISITED, misfit), entries[i]);
    }
}

typedef struct {
    const IdSet *names; // NULL for all
    uint16_t *misfits;
} MisfitPass;

static void find_misfits(void *context, Worker *worker, uint32_t index) {
    const MisfitPass *pass = context;
    const Workers *workers = worker->workers;
    uint64_t all[BLOCK_WORDS];
    block_fill(all, index, workers->snapshot->header.names);
    const uint64_t *words = pass->names ? idset_block(pass->names, index) : all;
    uint32_t names[COLUMN_BLOCK];
    uint32_t count = words ? bits_list(words, BLOCK_WORDS, index * COLUMN_BLOCK, names) : 0;
    for (uint32_t i = 0; i < count; i++)
        pass->misfits[names[i]] = (uint16_t)best_misfit_of_name(workers->snapshot, workers->job.plan, names[i]);
}

Status best_prepare_misfits(Matches *matches, Error *error) {
    Workers *workers = &matches->workers;
    uint32_t names = workers->snapshot->header.names;
    if (!workers->visits || workers->misfits || !best_reads_names(workers->job.plan) ||
        matches->count < names / NAMES_PER_MATCH / (matches->names ? NAMES_PER_MATCH : 1))
        return STATUS_OK;
    MisfitPass pass = {matches->names, calloc(names + 1, sizeof *pass.misfits)};
    if (!pass.misfits)
        return error_no_memory(error);
    Status status = workers_sweep(workers, (uint32_t)groups_of(names, COLUMN_BLOCK),
                                  min_u64(names, matches->count) * NAME_NANOSECONDS, find_misfits, &pass, error);
    if (status == STATUS_OK)
        workers->misfits = pass.misfits;
    else
        free(pass.misfits);
    return status;
}
