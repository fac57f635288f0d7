// Puts the nodes in path order: groups them by parent, sorts each group by rank, and walks the result depth first.
// Only that walk runs on one thread, and it touches no record.
#include <stdlib.h>

#include "builder/builder_parts.h"

enum { SMALL_GROUP = 24, RADIX_GROUP = 256, RADIX_BITS = 8 };

typedef struct {
    Ordering *ordering;
    size_t top; // stands for NO_ID as a parent
    bool failed;
} SiblingGrouping;

// The length of the run of nodes from `first` on that share a parent. Sources add siblings together, so handling runs
// saves most of the atomic operations.
static uint32_t sibling_run(const NodeChunk *chunk, uint32_t first) {
    uint32_t end = first + 1;
    while (end < chunk->count && chunk->nodes[end].parent == chunk->nodes[first].parent)
        end++;
    return end - first;
}

static uint32_t *group_of(const SiblingGrouping *grouping, const BuilderNode *node) {
    return &grouping->ordering->first_child[node->parent == NO_ID ? grouping->top : node->parent];
}

static void clear_counts(void *context, size_t index, unsigned worker) {
    (void)worker;
    const SiblingGrouping *grouping = context;
    size_t first = index * CHUNK_NODES;
    memset(grouping->ordering->first_child + first, 0,
           min_u64(CHUNK_NODES, grouping->top + 2 - first) * sizeof(uint32_t));
}

static void count_children(void *context, size_t index, unsigned worker) {
    (void)worker;
    const SiblingGrouping *grouping = context;
    const NodeChunk *chunk = grouping->ordering->builder->chunks[index];
    for (uint32_t i = 0, run; i < chunk->count; i += run) {
        run = sibling_run(chunk, i);
        __atomic_fetch_add(group_of(grouping, &chunk->nodes[i]), run, __ATOMIC_RELAXED);
    }
}

// Fills each group from its end, which leaves `first_child` at its start.
static void place_children(void *context, size_t index, unsigned worker) {
    (void)worker;
    const SiblingGrouping *grouping = context;
    const Ordering *ordering = grouping->ordering;
    const NodeChunk *chunk = ordering->builder->chunks[index];
    for (uint32_t i = 0, run; i < chunk->count; i += run) {
        run = sibling_run(chunk, i);
        uint32_t place = __atomic_sub_fetch(group_of(grouping, &chunk->nodes[i]), run, __ATOMIC_RELAXED);
        for (size_t k = 0, node = index * CHUNK_NODES + i; k < run; k++, node++)
            ordering->children[place + k] = (uint64_t)ordering->ranks[node] << 32 | node;
    }
}

static void insertion_sort(uint64_t *values, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t value = values[i];
        size_t at = i;
        for (; at > 0 && value < values[at - 1]; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

// For groups below RADIX_GROUP, whose worst case is harmless.
static void quicksort(uint64_t *values, size_t count) {
    while (count > SMALL_GROUP) {
        uint64_t pivot = values[count / 2];
        values[count / 2] = values[count - 1];
        size_t below = 0;
        for (size_t i = 0; i + 1 < count; i++) {
            uint64_t value = values[i];
            values[i] = values[below];
            values[below] = value;
            below += value < pivot;
        }
        values[count - 1] = values[below];
        values[below] = pivot;
        quicksort(values, below);
        values += below + 1;
        count -= below + 1;
    }
    insertion_sort(values, count);
}

static bool radix_sort(uint64_t *values, size_t count, uint32_t rank_limit) {
    uint64_t *spare = malloc(count * sizeof *spare);
    if (!spare)
        return false;
    uint64_t *from = values;
    uint64_t *to = spare;
    for (unsigned shift = 32; shift < 64 && rank_limit >> (shift - 32); shift += RADIX_BITS) {
        uint32_t starts[(1 << RADIX_BITS) + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(from[i] >> shift) + 1]++;
        for (size_t digit = 1; digit < COUNT_OF(starts); digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(uint8_t)(from[i] >> shift)]++] = from[i];
        to = from;
        from = from == values ? spare : values;
    }
    if (from != values)
        memcpy(values, from, count * sizeof *values);
    free(spare);
    return true;
}

static void sort_groups(void *context, size_t index, unsigned worker) {
    (void)worker;
    SiblingGrouping *grouping = context;
    const Ordering *ordering = grouping->ordering;
    size_t end = min_u64((index + 1) * CHUNK_NODES, grouping->top + 1);
    for (size_t parent = index * CHUNK_NODES; parent < end; parent++) {
        uint64_t *group = ordering->children + ordering->first_child[parent];
        size_t count = ordering->first_child[parent + 1] - ordering->first_child[parent];
        if (count < RADIX_GROUP)
            quicksort(group, count);
        else if (!radix_sort(group, count, ordering->name_count))
            __atomic_store_n(&grouping->failed, true, __ATOMIC_RELAXED);
        for (size_t i = 1; i < count; i++)
            if (group[i - 1] >> 32 == group[i] >> 32)
                group[i - 1] = CHILD_DROPPED;
    }
}

// Also counts the branches, of which the walk may drop some.
static Status group_children(Ordering *ordering, size_t *branches, Error *error) {
    SiblingGrouping grouping = {ordering, builder_id_limit(ordering->builder)};
    size_t parts = groups_of(grouping.top + 2, CHUNK_NODES);
    ordering->first_child = builder_array(grouping.top + 2, sizeof *ordering->first_child);
    ordering->children = builder_array(ordering->node_count, sizeof *ordering->children);
    if (!ordering->first_child || !ordering->children)
        return error_no_memory(error);
    pool_run(ordering->pool, parts, clear_counts, &grouping);
    pool_run(ordering->pool, ordering->builder->chunk_count, count_children, &grouping);
    uint32_t end = 0;
    size_t parents = 0;
    for (size_t parent = 0; parent < grouping.top + 2; parent++) {
        parents += ordering->first_child[parent] != 0;
        end += ordering->first_child[parent];
        ordering->first_child[parent] = end;
    }
    *branches = parents;
    pool_run(ordering->pool, ordering->builder->chunk_count, place_children, &grouping);
    pool_run(ordering->pool, parts, sort_groups, &grouping);
    return grouping.failed ? error_no_memory(error) : STATUS_OK;
}

// A branch that the walk is inside.
typedef struct {
    uint32_t next; // in `children`
    uint32_t end;
    uint32_t branch;
    uint32_t inherited;
} TreeLevel;

static uint32_t passed_on(uint32_t flags, bool is_root) {
    uint32_t inherited = flags & (ENTRY_MEMBER | ENTRY_WINDOWS | (is_root ? 0 : ENTRY_HIDDEN));
    return (flags & ENTRY_TYPE_MASK) == TYPE_DIR ? inherited : inherited | ENTRY_MEMBER;
}

static void walk(Ordering *ordering, TreeLevel *levels) {
    const uint32_t *first_child = ordering->first_child;
    size_t top = builder_id_limit(ordering->builder);
    TreeLevel *level = levels;
    *level = (TreeLevel){first_child[top], first_child[top + 1], NO_ID, 0};
    uint32_t entry = 0;
    while (level > levels || level->next < level->end) {
        if (level->next == level->end) {
            level--;
            continue;
        }
        uint64_t child = ordering->children[level->next++];
        if (child == CHILD_DROPPED)
            continue;
        uint32_t id = (uint32_t)child;
        BuilderNode *node = builder_node(ordering->builder, id);
        uint32_t flags = node->flags | level->inherited;
        ordering->entry_nodes[entry] = id;
        ordering->entry_names[entry] = (uint32_t)(child >> 32);
        ordering->depths[entry] = node->depth;
        if ((flags & (NODE_LINKED | ENTRY_MEMBER)) == NODE_LINKED)
            ordering->linked[ordering->linked_count++] = id;
        if (first_child[id] < first_child[id + 1]) {
            ordering->branches[ordering->branch_count] = (Branch){entry, id, level->branch};
            uint32_t inherited = passed_on(flags, ordering->rooted && level == levels);
            *++level = (TreeLevel){first_child[id], first_child[id + 1], (uint32_t)ordering->branch_count++, inherited};
        } else if ((flags & (ENTRY_TYPE_MASK | ENTRY_UNREADABLE | ENTRY_SKIPPED | BUILDER_OCCUPIED)) == TYPE_DIR) {
            flags |= ENTRY_EMPTY;
        }
        if (flags != node->flags)
            node->flags = flags;
        entry++;
    }
    ordering->entry_count = entry;
}

// After a duplicate was dropped, names beneath it may have no entry left.
static Status drop_unused_names(Ordering *ordering, Error *error) {
    uint32_t *renamed = calloc(ordering->name_count, sizeof *renamed);
    if (!renamed)
        return error_no_memory(error);
    for (uint32_t entry = 0; entry < ordering->entry_count; entry++)
        renamed[ordering->entry_names[entry]] = 1;
    uint32_t kept = 0;
    for (uint32_t name = 0; name < ordering->name_count; name++) {
        if (renamed[name]) {
            ordering->names[kept] = ordering->names[name];
            renamed[name] = kept++;
        }
    }
    ordering->name_count = kept;
    for (uint32_t entry = 0; entry < ordering->entry_count; entry++)
        ordering->entry_names[entry] = renamed[ordering->entry_names[entry]];
    free(renamed);
    return STATUS_OK;
}

Status ordering_arrange(Ordering *ordering, Error *error) {
    size_t branches = 0;
    TRY(group_children(ordering, &branches, error));
    if (cancel_requested(ordering->cancel))
        return error_cancelled(error);
    // The ranks are in `children` now, and their pages are already mapped.
    ordering->entry_names = ordering->ranks;
    ordering->ranks = NULL;
    ordering->entry_nodes = builder_array(ordering->node_count, sizeof *ordering->entry_nodes);
    ordering->depths = builder_array(ordering->node_count, sizeof *ordering->depths);
    ordering->branches = builder_array(branches, sizeof *ordering->branches);
    ordering->linked = malloc((ordering->node_count + 1) * sizeof *ordering->linked);
    TreeLevel *levels = malloc((min_u64(branches, MAX_DEPTH) + 1) * sizeof *levels);
    bool ready = ordering->entry_nodes && ordering->depths && ordering->branches && ordering->linked && levels;
    if (ready)
        walk(ordering, levels);
    free(levels);
    if (!ready)
        return error_no_memory(error);
    return ordering->entry_count < ordering->node_count ? drop_unused_names(ordering, error) : STATUS_OK;
}
