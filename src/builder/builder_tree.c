// Puts the nodes in path order: groups them by parent, sorts each group by rank, and walks the result depth first.
// Only that walk, and the copying of the nodes in its order, run on one thread.
#include <stdlib.h>

#include "base/short_sort.h"
#include "builder/builder_parts.h"

enum { RADIX_GROUP = 256, RADIX_BITS = 8, PREFETCH_DISTANCE = 16 };

typedef struct {
    Ordering *ordering;
    size_t top;            // stands for NO_ID as a parent
    uint32_t *first_child; // by node, then for the top, then the end: where the children start in `children`
    uint64_t *children;    // rank << 32 | node, by rank for each parent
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
    return &grouping->first_child[node->parent == NO_ID ? grouping->top : node->parent];
}

static void clear_counts(void *context, size_t index, unsigned worker) {
    (void)worker;
    const SiblingGrouping *grouping = context;
    size_t first = index * CHUNK_NODES;
    memset(grouping->first_child + first, 0, min_u64(CHUNK_NODES, grouping->top + 2 - first) * sizeof(uint32_t));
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
            grouping->children[place + k] = (uint64_t)ordering->ranks[node] << 32 | node;
    }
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

static bool sort_group(const Ordering *ordering, uint64_t *group, size_t count) {
    if (count >= RADIX_GROUP)
        return radix_sort(group, count, ordering->name_count);
    short_sort(group, count);
    return true;
}

static size_t child_count(const SiblingGrouping *grouping, size_t parent) {
    return grouping->first_child[parent + 1] - grouping->first_child[parent];
}

static void sort_groups(void *context, size_t index, unsigned worker) {
    (void)worker;
    SiblingGrouping *grouping = context;
    size_t end = min_u64((index + 1) * CHUNK_NODES, grouping->top + 1);
    for (size_t parent = index * CHUNK_NODES; parent < end; parent++) {
        uint64_t *group = grouping->children + grouping->first_child[parent];
        if (!sort_group(grouping->ordering, group, child_count(grouping, parent)))
            __atomic_store_n(&grouping->failed, true, __ATOMIC_RELAXED);
    }
}

static bool group_children(SiblingGrouping *grouping) {
    const Ordering *ordering = grouping->ordering;
    size_t parts = groups_of(grouping->top + 2, CHUNK_NODES);
    grouping->first_child = huge_array(grouping->top + 2, sizeof *grouping->first_child);
    grouping->children = huge_array(ordering->node_count, sizeof *grouping->children);
    if (!grouping->first_child || !grouping->children)
        return false;
    pool_run(ordering->pool, parts, clear_counts, grouping);
    pool_run(ordering->pool, ordering->builder->chunk_count, count_children, grouping);
    for (size_t parent = 1; parent < grouping->top + 2; parent++)
        grouping->first_child[parent] += grouping->first_child[parent - 1];
    pool_run(ordering->pool, ordering->builder->chunk_count, place_children, grouping);
    pool_run(ordering->pool, parts, sort_groups, grouping);
    return !grouping->failed;
}

// The children of an entry that the walk is inside.
typedef struct {
    uint64_t *next;
    uint64_t *end;
    uint64_t *joined; // to free(), where they are those of several nodes
} TreeLevel;

static TreeLevel level_of(const SiblingGrouping *grouping, size_t parent) {
    return (TreeLevel){grouping->children + grouping->first_child[parent],
                       grouping->children + grouping->first_child[parent + 1]};
}

// The children of all the nodes that make one entry.
static TreeLevel join_children(SiblingGrouping *grouping, const uint64_t *nodes, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += child_count(grouping, (uint32_t)nodes[i]);
    uint64_t *joined = huge_array(total, sizeof *joined);
    for (size_t i = 0, at = 0; joined && i < count; i++) {
        size_t size = child_count(grouping, (uint32_t)nodes[i]);
        memcpy(joined + at, level_of(grouping, (uint32_t)nodes[i]).next, size * sizeof *joined);
        at += size;
    }
    if (joined && sort_group(grouping->ordering, joined, total))
        return (TreeLevel){joined, joined + total, joined};
    grouping->failed = true;
    return (TreeLevel){.joined = joined};
}

static int compare_words(const void *a, const void *b) {
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

// Lists the nodes in path order, as `children` has them. Those of one path stand together, oldest first. `levels` has
// room for one more than the deepest entry's depth.
static void walk(SiblingGrouping *grouping, TreeLevel *levels, uint64_t *order) {
    size_t depth = 0;
    levels[depth++] = level_of(grouping, grouping->top);
    while (depth) {
        TreeLevel *level = &levels[depth - 1];
        if (level->next == level->end) {
            free(level->joined);
            depth--;
            continue;
        }
        size_t count = 0;
        do
            order[count++] = *level->next++;
        while (level->next < level->end && *level->next >> 32 == *order >> 32);
        if (count > 1)
            qsort(order, count, sizeof *order, compare_words);
        TreeLevel children = count > 1 ? join_children(grouping, order, count) : level_of(grouping, (uint32_t)*order);
        order += count;
        if (children.next != children.end)
            levels[depth++] = children;
        else if (children.joined)
            free(children.joined);
    }
}

static int compare_grafts(const void *a, const void *b) {
    return compare_u64(((const Graft *)a)->node, ((const Graft *)b)->node);
}

// Writes the entry that the first of the `left` nodes of an order make, and returns how many those are.
static size_t write_entry(Ordering *ordering, const uint64_t *nodes, size_t left, Spool *entries) {
    const Builder *builder = ordering->builder;
    const BuilderNode *node = builder_node(builder, (uint32_t)nodes[0]);
    RunEntry head = {node->flags, node_depth(node)};
    size_t count = 1;
    while (count < left && nodes[count] >> 32 == nodes[0] >> 32 &&
           node_depth(builder_node(builder, (uint32_t)nodes[count])) == head.depth)
        count++;
    if (count == 1) {
        spool_append(entries, &head, sizeof head);
        spool_append(entries, node_packed(node), packed_size(node_packed(node)));
    } else {
        Combination combination = {0};
        for (size_t i = 0; i < count; i++) {
            node = builder_node(builder, (uint32_t)nodes[i]);
            combination_add(&combination, node->flags, node_packed(node));
        }
        head.flags = combination_write(&combination, head.depth, entries);
    }
    if (node->flags & NODE_GRAFTED &&
        (count == left || node_depth(builder_node(builder, (uint32_t)nodes[count])) <= head.depth)) {
        Graft wanted = {(uint32_t)nodes[count - 1]};
        Graft *graft = bsearch(&wanted, builder->grafts, builder->graft_count, sizeof *graft, compare_grafts);
        graft->entry = ordering->entry_count;
    }
    ordering->has_links |= (head.flags & NODE_LINKED) != 0;
    // The ranks are in the order now, so their array is free.
    ordering->ranks[ordering->entry_count++] = (uint32_t)(nodes[0] >> 32);
    return count;
}

// Nodes lie in the order in which they came, so each one and then its record is asked for well ahead.
static void write_entries(Ordering *ordering, const uint64_t *order, Spool *entries) {
    const Builder *builder = ordering->builder;
    size_t count = ordering->node_count;
    for (size_t at = 0; at < count; at += write_entry(ordering, order + at, count - at, entries)) {
        if (count - at <= 2 * PREFETCH_DISTANCE)
            continue;
        __builtin_prefetch(builder_node(builder, (uint32_t)order[at + 2 * PREFETCH_DISTANCE]));
        const char *record = builder_node(builder, (uint32_t)order[at + PREFETCH_DISTANCE])->record;
        __builtin_prefetch(record);
        __builtin_prefetch(record + CACHE_LINE);
    }
}

Status ordering_write_entries(Ordering *ordering, Spool *entries, Error *error) {
    Builder *builder = ordering->builder;
    SiblingGrouping grouping = {ordering, builder_id_limit(builder)};
    if (builder->graft_count)
        qsort(builder->grafts, builder->graft_count, sizeof *builder->grafts, compare_grafts);
    TreeLevel *levels = malloc((min_u64(ordering->node_count, MAX_DEPTH) + 1) * sizeof *levels);
    uint64_t *order = huge_array(ordering->node_count, sizeof *order);
    bool ready = levels && order && group_children(&grouping);
    if (ready)
        walk(&grouping, levels, order);
    free(levels);
    free(grouping.first_child);
    free(grouping.children);
    ready = ready && !grouping.failed;
    if (ready)
        write_entries(ordering, order, entries);
    free(order);
    return ready ? STATUS_OK : error_no_memory(error);
}
