// Grafts: members that go from an earlier snapshot to the writer without becoming nodes. They are in path order there,
// and their names in name order, so nothing is sorted again. The nodes are put in order as if there were no grafts.
// Then the two dictionaries are merged, and each graft's range is spliced in behind its archive's entry.
// That takes arrays as long as both snapshots, so a build that spills adds the members as nodes instead.
//
// The donor's mapping may turn to zeros at any time. So no step trusts an id because an earlier one checked it.
#include <stdlib.h>

#include "base/name_order.h"
#include "builder/builder_parts.h"
#include "builder/rebuild.h"
#include "index-format/entry.h"

enum {
    TASK_NAMES = 4096,
    TASK_ENTRIES = 16384,
    MEMBER_COST = 120, // about what it takes as a node, which it may yet become
};

static void check_names(void *context, size_t task, unsigned worker) {
    (void)worker;
    const Snapshot *donor = context;
    uint32_t first = (uint32_t)(task * TASK_NAMES);
    uint32_t end = (uint32_t)min_u64(first + TASK_NAMES, donor->header.names);
    KeyedName before = name_keyed(donor, first ? first - 1 : 0);
    for (uint32_t id = first; id < end; id++) {
        KeyedName name = name_keyed(donor, id);
        if (strnlen(name.name.data, name.name.size + 1) != name.name.size ||
            (id && text_compare_neighbours(before, name) >= 0))
            snapshot_mark_damaged(donor);
        before = name;
    }
}

bool builder_set_donor(Builder *builder, const Snapshot *donor, Pool *pool) {
    if (builder->donor || !snapshot_is_native(donor))
        return builder->donor == donor;
    Error ignored;
    pool_run(pool, groups_of(donor->header.names, TASK_NAMES), check_names, (void *)donor);
    if (snapshot_status(donor, &ignored) == STATUS_OK)
        builder->donor = snapshot_retain(donor);
    return builder->donor != NULL;
}

// The part of a range that lies in the column block of its start.
static uint32_t count_in_block(uint32_t first, uint32_t end) {
    return (uint32_t)min_u64(end - first, COLUMN_BLOCK - first % COLUMN_BLOCK);
}

// Whether a range holds members in path order that hang from an entry at depth `top`. It reads every page that grafting
// will. `last` has room for a name at each level beneath `top`.
static bool members_are_sound(const Snapshot *donor, IdRange range, int64_t top, uint32_t *last) {
    int64_t before = top;
    for (uint32_t first = range.first, count; first < range.end; first += count) {
        count = count_in_block(first, range.end);
        int64_t all_flags[COLUMN_BLOCK];
        int64_t depths[COLUMN_BLOCK];
        for (Column column = 0; column < FACT_COUNT; column++)
            column_check(donor, column, first);
        column_read(donor, COLUMN_FLAGS, first, count, all_flags);
        column_read(donor, COLUMN_DEPTH, first, count, depths);
        const uint32_t *names = entry_names(donor, first, count);
        if (!names)
            return false;
        for (uint32_t i = 0; i < count; i++) {
            int64_t depth = depths[i];
            int64_t flags = all_flags[i];
            if (depth <= top || depth > before + 1 || depth > MAX_DEPTH || names[i] >= donor->header.names ||
                (depth <= before && names[i] <= last[depth - top - 1]) || !(flags & ENTRY_MEMBER) ||
                (flags & ENTRY_TYPE_MASK) >= TYPE_COUNT)
                return false;
            last[depth - top - 1] = names[i];
            before = depth;
        }
    }
    return true;
}

Status builder_graft(BuilderInput *input, uint32_t node, uint32_t entry, bool *grafted, Error *error) {
    Builder *builder = builder_of_input(input);
    const Snapshot *donor = builder->donor;
    Graft graft = {node, NO_ID, {entry + 1, entry_end(donor, entry)}};
    int64_t depth = node_depth(builder_node(builder, node));
    uint32_t *last = huge_array(min_u64(graft.members.end - graft.members.first, MAX_DEPTH), sizeof *last);
    if (!last)
        return error_no_memory(error);
    Error ignored;
    *grafted = column_value(donor, COLUMN_DEPTH, entry) == depth &&
               members_are_sound(donor, graft.members, depth, last) && snapshot_status(donor, &ignored) == STATUS_OK;
    free(last);
    if (!*grafted || graft.members.first == graft.members.end)
        return STATUS_OK;
    if (donor->header.names * sizeof(uint32_t) > scratch_quarter(&builder->scratch) / 2)
        return rebuild_children(input, node, donor, entry, error);
    builder_charge(input, (size_t)(graft.members.end - graft.members.first) * MEMBER_COST);
    builder_add_flags(builder, node, NODE_GRAFTED);
    pthread_mutex_lock(&builder->lock);
    bool reserved = ARRAY_RESERVE(builder->grafts, builder->graft_capacity, builder->graft_count + 1);
    if (reserved)
        builder->grafts[builder->graft_count++] = graft;
    pthread_mutex_unlock(&builder->lock);
    return reserved ? STATUS_OK : error_no_memory(error);
}

Status grafts_expand(Builder *builder, Error *error) {
    if (!builder->own_input && !(builder->own_input = builder_input(builder)))
        return error_no_memory(error);
    for (; builder->graft_count; builder->graft_count--) {
        const Graft *graft = &builder->grafts[builder->graft_count - 1];
        builder_node(builder, graft->node)->flags &= ~(uint32_t)NODE_GRAFTED;
        TRY(rebuild_children(builder->own_input, graft->node, builder->donor, graft->members.first - 1, error));
    }
    return STATUS_OK;
}

// A run of the new snapshot's entries that has one source.
typedef struct {
    uint32_t entry;  // its first
    uint32_t source; // the same among the donor's entries, or among the builder's own
    bool grafted;
} GraftPiece;

typedef struct {
    const Ordering *ordering;
    const Snapshot *donor;
    const SnapshotDraft *own;
    SnapshotDraft draft;
    GraftPiece *pieces; // ascending, and then one that marks the end
    size_t piece_count;
    uint32_t *donor_ids; // by name of the donor: 1 if a graft uses it, and once merged, its new id
    uint32_t *own_ids;   // by own name: its place among the donor's, with PLACE_TAKEN, and once merged, its new id
    uint32_t *entry_names;
    uint16_t *depths;
    bool failed;
} Splice;

#define PLACE_TAKEN (UINT32_C(1) << 31) // the donor has the very same name there

static int compare_graft_entries(const void *a, const void *b) {
    return compare_u64(((const Graft *)a)->entry, ((const Graft *)b)->entry);
}

// A graft whose node gave way to a sibling of the same name gets no piece.
static Status cut_pieces(Splice *splice, Error *error) {
    const Ordering *ordering = splice->ordering;
    Builder *builder = ordering->builder;
    splice->pieces = huge_array(2 * builder->graft_count + 2, sizeof *splice->pieces);
    if (!splice->pieces)
        return error_no_memory(error);
    qsort(builder->grafts, builder->graft_count, sizeof *builder->grafts, compare_graft_entries);
    uint64_t added = 0;
    splice->pieces[splice->piece_count++] = (GraftPiece){0};
    for (size_t i = 0; i < builder->graft_count && builder->grafts[i].entry != NO_ID; i++) {
        const Graft *graft = &builder->grafts[i];
        uint32_t next = graft->entry + 1;
        splice->pieces[splice->piece_count++] = (GraftPiece){(uint32_t)(next + added), graft->members.first, true};
        added += graft->members.end - graft->members.first;
        splice->pieces[splice->piece_count++] = (GraftPiece){(uint32_t)(next + added), next};
    }
    if (ordering->entry_count + added > MAX_ENTRIES)
        return builder_too_many_entries(error);
    splice->draft.entry_count = (uint32_t)(ordering->entry_count + added);
    splice->pieces[splice->piece_count] = (GraftPiece){splice->draft.entry_count};
    return STATUS_OK;
}

// Steps through a range of the new entries, in runs that have one source and, in the donor, one column block.
typedef struct {
    const GraftPiece *piece;
    uint32_t end;
    uint32_t entry; // the rest describe the run
    uint32_t source;
    uint32_t count;
} Runs;

static Runs runs_start(const Splice *splice, uint32_t first, uint32_t end) {
    size_t low = 0;
    for (size_t high = splice->piece_count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(splice->pieces[middle].entry <= first ? &low : &high) = middle;
    }
    return (Runs){splice->pieces + low, end, first};
}

static Runs runs_of_task(const Splice *splice, size_t task) {
    return runs_start(splice, (uint32_t)(task * TASK_ENTRIES),
                      (uint32_t)min_u64((task + 1) * TASK_ENTRIES, splice->draft.entry_count));
}

static bool runs_next(Runs *runs) {
    runs->entry += runs->count;
    if (runs->entry == runs->end)
        return false;
    while (runs->piece[1].entry <= runs->entry)
        runs->piece++;
    runs->source = runs->piece->source + (runs->entry - runs->piece->entry);
    runs->count = (uint32_t)min_u64(runs->piece[1].entry, runs->end) - runs->entry;
    if (runs->piece->grafted)
        runs->count = count_in_block(runs->source, runs->source + runs->count);
    return true;
}

static uint32_t *donor_id_of(const Splice *splice, uint32_t entry) {
    return &splice->donor_ids[min_u64(entry_name(splice->donor, entry), splice->donor->header.names)];
}

static void mark_names(void *context, size_t task, unsigned worker) {
    (void)worker;
    const Splice *splice = context;
    for (Runs runs = runs_of_task(splice, task); runs_next(&runs);)
        for (uint32_t i = 0; runs.piece->grafted && i < runs.count; i++)
            __atomic_store_n(donor_id_of(splice, runs.source + i), 1, __ATOMIC_RELAXED);
}

// The first of the donor's names from `low` on that is not before `name`. It is usually near, so the steps double
// until they pass it.
static uint32_t find_place(const Snapshot *donor, KeyedName name, uint32_t low) {
    uint32_t high = donor->header.names;
    for (uint64_t reach = 0; low < high; reach = min_u64(2 * reach + 1, high)) {
        uint32_t probe = low + (uint32_t)min_u64(reach, (high - low) / 2);
        int order = text_compare_neighbours(name_keyed(donor, probe), name);
        if (order == 0)
            return probe | PLACE_TAKEN;
        if (order < 0)
            low = probe + 1;
        else
            high = probe;
    }
    return low;
}

static void place_names(void *context, size_t task, unsigned worker) {
    (void)worker;
    Splice *splice = context;
    const char *const *names = splice->ordering->names;
    size_t end = min_u64((task + 1) * TASK_NAMES, splice->own->name_count);
    Buffer key = {0};
    uint32_t next = 0;
    for (size_t id = task * TASK_NAMES; id < end; id++) {
        __builtin_prefetch(names[min_u64(id + 8, end - 1)]);
        Text name = text_of(names[id]);
        bool is_next = next < splice->donor->header.names && text_equal(name, name_text(splice->donor, next));
        uint32_t place = is_next ? next | PLACE_TAKEN : find_place(splice->donor, text_keyed(name, &key), next);
        splice->own_ids[id] = place;
        next = place & PLACE_TAKEN ? place - PLACE_TAKEN + 1 : place;
    }
    if (key.failed)
        __atomic_store_n(&splice->failed, true, __ATOMIC_RELAXED);
    buffer_free(&key);
}

// The NUL is not the donor's, which may be damaged.
static void append_name(Splice *splice, Text name) {
    spool_append(&splice->draft.names, name.data, strnlen(name.data, name.size));
    spool_append(&splice->draft.names, "", 1);
}

static void merge_names(Splice *splice) {
    uint32_t count = 0;
    uint32_t next = 0; // of the donor's
    for (uint32_t id = 0; id <= splice->own->name_count; id++) {
        bool is_end = id == splice->own->name_count;
        uint32_t place = is_end ? splice->donor->header.names : splice->own_ids[id];
        for (; next < (place & ~PLACE_TAKEN); next++) {
            if (splice->donor_ids[next]) {
                splice->donor_ids[next] = count++;
                append_name(splice, name_text(splice->donor, next));
            }
        }
        if (is_end)
            break;
        if (place == (next | PLACE_TAKEN))
            splice->donor_ids[next++] = count;
        splice->own_ids[id] = count++;
        append_name(splice, text_of(splice->ordering->names[id]));
    }
    splice->draft.name_count = count;
}

static void copy_entries(void *context, size_t task, unsigned worker) {
    (void)worker;
    const Splice *splice = context;
    for (Runs runs = runs_of_task(splice, task); runs_next(&runs);) {
        uint32_t *names = splice->entry_names + runs.entry;
        uint16_t *depths = splice->depths + runs.entry;
        if (runs.piece->grafted) {
            int64_t stored[COLUMN_BLOCK];
            column_read(splice->donor, COLUMN_DEPTH, runs.source, runs.count, stored);
            for (uint32_t i = 0; i < runs.count; i++) {
                names[i] = *donor_id_of(splice, runs.source + i);
                depths[i] = (uint16_t)stored[i];
            }
        } else {
            for (uint32_t i = 0; i < runs.count; i++)
                names[i] = splice->own_ids[splice->ordering->ranks[runs.source + i]];
            spool_read(&splice->own->depths, runs.source * sizeof *depths, depths, runs.count * sizeof *depths);
        }
    }
}

static void read_facts(void *context, uint32_t first, uint32_t count, EntryFacts *facts) {
    const Splice *splice = context;
    for (Runs runs = runs_start(splice, first, first + count); runs_next(&runs); facts += runs.count) {
        if (runs.piece->grafted)
            entry_read_facts(splice->donor, runs.source, runs.count, facts);
        else
            splice->own->read_facts(splice->own->context, runs.source, runs.count, facts);
    }
}

static Status make_draft(Splice *splice, Error *error) {
    TRY(cut_pieces(splice, error));
    SnapshotDraft *draft = &splice->draft;
    size_t own_names = splice->own->name_count;
    size_t donor_names = splice->donor->header.names;
    splice->donor_ids = calloc(donor_names + 1, sizeof *splice->donor_ids);
    splice->own_ids = huge_array(own_names, sizeof *splice->own_ids);
    splice->entry_names = huge_array(draft->entry_count, sizeof *splice->entry_names);
    splice->depths = huge_array(draft->entry_count, sizeof *splice->depths);
    if (!splice->donor_ids || !splice->own_ids || !splice->entry_names || !splice->depths)
        return error_no_memory(error);
    draft->entry_names = spool_of_memory(draft->scratch, splice->entry_names, draft->entry_count * sizeof(uint32_t));
    draft->depths = spool_of_memory(draft->scratch, splice->depths, draft->entry_count * sizeof(uint16_t));
    Pool *pool = splice->ordering->pool;
    size_t entry_tasks = groups_of(draft->entry_count, TASK_ENTRIES);
    pool_run(pool, entry_tasks, mark_names, splice);
    pool_run(pool, groups_of(own_names, TASK_NAMES), place_names, splice);
    if (splice->failed)
        return error_no_memory(error);
    merge_names(splice);
    pool_run(pool, entry_tasks, copy_entries, splice);
    return snapshot_status(splice->donor, error);
}

Status ordering_write_grafted(const Ordering *ordering, const SnapshotLabel *label, const SnapshotDraft *own,
                              const SnapshotOutput *output, uint32_t *entries, Error *error) {
    Splice splice = {ordering,
                     ordering->builder->donor,
                     own,
                     {own->scratch, .names = {own->scratch}, .read_facts = read_facts, .context = &splice}};
    Status status = make_draft(&splice, error);
    free(splice.donor_ids);
    free(splice.own_ids);
    if (status == STATUS_OK)
        status = writer_write(label, &splice.draft, output, error);
    *entries = splice.draft.entry_count;
    free(splice.pieces);
    spool_free(&splice.draft.names);
    free(splice.entry_names);
    free(splice.depths);
    return status == STATUS_OK ? snapshot_status(splice.donor, error) : status;
}
