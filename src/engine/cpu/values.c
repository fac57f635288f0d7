#include "engine/cpu/values.h"

#include "engine/cpu/column_filter.h"
#include "pattern/fuzzy.h"

enum {
    SHORTEST_RUN = 16,    // of ids in one block, from which on all its codes are checked at once
    SCATTERED_BATCH = 64, // a few times the cache misses that a core can have under way
};

// All codes are asked for before any is read, so that the cache misses overlap.
static void read_scattered(const Snapshot *snapshot, Column column, const uint32_t *ids, uint32_t count,
                           int64_t *values) {
    ColumnSlice slices[SCATTERED_BATCH];
    for (uint32_t i = 0; i < count; i++) {
        const ColumnSlice *slice = &slices[i];
        slices[i] = column_slice_for(snapshot, column, ids[i]);
        uint32_t place = ids[i] % COLUMN_BLOCK;
        uint32_t at = slice->block.index_bits ? column_index_byte(&slice->block, place) : place * slice->block.width;
        __builtin_prefetch((const char *)slice->codes + at);
    }
    for (uint32_t i = 0; i < count; i++)
        values[i] = column_slice_value(&slices[i], ids[i] % COLUMN_BLOCK);
}

void values_read_column(const Snapshot *snapshot, Column column, const uint32_t *ids, uint32_t count, int64_t *values) {
    for (uint32_t at = 0, size = 0; at < count; at += size) {
        size = 1;
        while (at + size < count && (ids[at + size] ^ ids[at]) < COLUMN_BLOCK)
            size++;
        if (size >= SHORTEST_RUN) {
            column_slice_read(column_slice(snapshot, column, ids[at] / COLUMN_BLOCK), ids + at, 0, size, values + at);
        } else {
            size = (uint32_t)min_u64(SCATTERED_BATCH, count - at);
            read_scattered(snapshot, column, ids + at, size, values + at);
        }
    }
}

void values_read_ids(const Snapshot *snapshot, Section section, const uint32_t *entries, uint32_t count,
                     uint32_t *ids) {
    for (uint32_t i = 0; i < count; i++)
        ids[i] = snapshot_u32(snapshot, section, entries[i]);
}

void values_read_extensions(const Snapshot *snapshot, const uint32_t *entries, uint32_t count, int64_t *values) {
    uint32_t names[COLUMN_BLOCK] = {0};
    values_read_ids(snapshot, SECTION_ENTRY_NAMES, entries, count, names);
    values_read_column(snapshot, COLUMN_EXTENSION, names, count, values);
}

static void read_sort_extensions(const Snapshot *snapshot, const uint32_t *entries, uint32_t count, int64_t *values) {
    int64_t flags[COLUMN_BLOCK];
    values_read_column(snapshot, COLUMN_FLAGS, entries, count, flags);
    values_read_extensions(snapshot, entries, count, values);
    for (uint32_t i = 0; i < count; i++)
        values[i] = (flags[i] & ENTRY_TYPE_MASK) == TYPE_DIR ? 0 : values[i];
}

void values_read_best_facts(const Workers *workers, const uint32_t *entries, uint32_t count, int64_t *values) {
    const BestOrder *order = plan_best_order(workers->job.plan);
    int64_t flags[COLUMN_BLOCK];
    int64_t depths[COLUMN_BLOCK];
    values_read_column(workers->snapshot, COLUMN_FLAGS, entries, count, flags);
    values_read_column(workers->snapshot, COLUMN_DEPTH, entries, count, depths);
    values_read_column(workers->snapshot, COLUMN_MODIFIED, entries, count, values);
    for (uint32_t i = 0; i < count; i++)
        values[i] = best_of_facts(order, (uint32_t)flags[i], depths[i], values[i]);
}

uint32_t values_misfit(const Workers *workers, uint32_t entry) {
    const Plan *plan = workers->job.plan;
    if (!best_reads_names(plan))
        return FIT_WHOLE;
    uint32_t name = entry_name(workers->snapshot, entry);
    if (workers->misfits && name < workers->snapshot->header.names)
        return workers->misfits[name];
    return best_misfit_of_name(workers->snapshot, plan, name);
}

void values_read_field(const Workers *workers, SortField field, const uint32_t *entries, uint32_t count,
                       int64_t *values) {
    if (field_is_column(field)) {
        values_read_column(workers->snapshot, order_column(field), entries, count, values);
    } else if (field == SORT_EXTENSION) {
        read_sort_extensions(workers->snapshot, entries, count, values);
    } else if (field == SORT_BEST) {
        values_read_best_facts(workers, entries, count, values);
        for (uint32_t i = 0; i < count; i++)
            values[i] += best_of_name(best_visit_of(workers->visits, entries[i]), values_misfit(workers, entries[i]));
    } else if (field == SORT_NAME) {
        for (uint32_t i = 0; i < count; i++)
            values[i] = entry_name(workers->snapshot, entries[i]);
    } else {
        for (uint32_t i = 0; i < count; i++)
            values[i] = binding_sort_value(workers->snapshot, workers->job.plan, field, entries[i]);
    }
}

int64_t values_highest(const Workers *workers, SortField field) {
    const SnapshotHeader *header = &workers->snapshot->header;
    const Plan *plan = workers->job.plan;
    if (field == SORT_BEST)
        return BEST_HIGHEST;
    if (field != SORT_RANK)
        return field == SORT_NAME ? header->names : (field == SORT_EXTENSION ? header->extensions : header->entries);
    if (plan->rank_leaf == NO_ID)
        return order_rank(0, UINT32_MAX);
    const FuzzyWord *word = plan_at(plan, plan_leaf(plan, plan->rank_leaf)->automaton);
    return order_rank(word->limit + 1, UINT32_MAX);
}
