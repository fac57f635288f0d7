// Hard links, folders' totals, and the facts as the writer gets them.
#include <stdlib.h>

#include "builder/builder_parts.h"

enum { BRANCHES_A_TASK = 256, LINKS_A_TASK = 4096, PREFETCH_DISTANCE = 8 };

// What tells one file from another.
typedef struct {
    int64_t value[6];
} Identity;

typedef struct {
    Ordering *ordering;
    uint32_t *hashes; // beside `linked`
    size_t shard_count;
    bool failed;
} LinkCount;

static Identity identity_of(const Ordering *ordering, size_t link) {
    int64_t values[FACT_COUNT + 1];
    node_values(builder_node(ordering->builder, ordering->linked[link]), FACT_COUNT + 1, values);
    if (values[FACT_COUNT])
        return (Identity){{values[COLUMN_INODE], values[FACT_COUNT]}};
    return (Identity){{values[COLUMN_INODE], 0, values[COLUMN_SIZE], values[COLUMN_MODIFIED], values[COLUMN_CHANGED],
                       values[COLUMN_CREATED]}};
}

static void hash_links(void *context, size_t task, unsigned worker) {
    (void)worker;
    const LinkCount *search = context;
    size_t end = min_u64((task + 1) * LINKS_A_TASK, search->ordering->linked_count);
    for (size_t link = task * LINKS_A_TASK; link < end; link++) {
        Identity identity = identity_of(search->ordering, link);
        uint64_t hash = 0;
        for (size_t i = 0; i < COUNT_OF(identity.value); i++)
            hash = (hash ^ hash >> 32 ^ (uint64_t)identity.value[i]) * 0x9e3779b97f4a7c15;
        search->hashes[link] = (uint32_t)(hash >> 32);
    }
}

static bool same_file(const LinkCount *search, size_t a, size_t b) {
    if (search->hashes[a] != search->hashes[b])
        return false;
    Identity first = identity_of(search->ordering, a);
    Identity second = identity_of(search->ordering, b);
    return memcmp(&first, &second, sizeof first) == 0;
}

static size_t shard_of(const LinkCount *search, size_t link) {
    return (size_t)((uint64_t)search->hashes[link] * search->shard_count >> 32);
}

// All links to one file fall in one shard, which meets them in path order. Backup trees consist of little else.
static void find_repeats(void *context, size_t shard, unsigned worker) {
    (void)worker;
    LinkCount *search = context;
    const Ordering *ordering = search->ordering;
    size_t count = 0;
    for (size_t link = 0; link < ordering->linked_count; link++)
        count += shard_of(search, link) == shard;
    size_t size = 2;
    while (size < 2 * count)
        size *= 2;
    uint32_t *slots = calloc(size, sizeof *slots); // a link + 1
    if (!slots) {
        __atomic_store_n(&search->failed, true, __ATOMIC_RELAXED);
        return;
    }
    for (uint32_t link = 0; link < ordering->linked_count; link++) {
        if (shard_of(search, link) != shard)
            continue;
        size_t at = search->hashes[link] & (size - 1);
        while (slots[at] && !same_file(search, slots[at] - 1, link))
            at = (at + 1) & (size - 1);
        if (slots[at])
            builder_node(ordering->builder, ordering->linked[link])->flags |= ENTRY_REPEAT;
        else
            slots[at] = link + 1;
    }
    free(slots);
}

static Status mark_repeats(Ordering *ordering, Error *error) {
    size_t tasks = groups_of(ordering->linked_count, LINKS_A_TASK);
    LinkCount search = {ordering, builder_array(ordering->linked_count, sizeof(uint32_t)),
                        min_u64(tasks, pool_width(ordering->pool))};
    if (!search.hashes)
        return error_no_memory(error);
    pool_run(ordering->pool, tasks, hash_links, &search);
    pool_run(ordering->pool, search.shard_count, find_repeats, &search);
    free(search.hashes);
    return search.failed ? error_no_memory(error) : STATUS_OK;
}

// A sum that passes over unknown values, and stops at the largest one.
static void add_to_total(int64_t *total, int64_t value) {
    if (value < 0)
        return;
    if (*total == VALUE_UNKNOWN)
        *total = value;
    else if (__builtin_add_overflow(*total, value, total))
        *total = INT64_MAX;
}

// What an entry adds to a total, without what is beneath it.
static void add_node(int64_t total[2], const BuilderNode *node) {
    bool is_folder = (node->flags & ENTRY_TYPE_MASK) == TYPE_DIR;
    if (node->flags & (ENTRY_MEMBER | ENTRY_REPEAT | (is_folder ? ENTRY_UNREADABLE | ENTRY_SKIPPED : 0)))
        return;
    int64_t values[COLUMN_ALLOCATED + 1];
    node_values(node, COLUMN_ALLOCATED + 1, values);
    for (int i = 0; i < 2; i++) {
        int64_t value = values[COLUMN_SIZE + i];
        add_to_total(&total[i], is_folder && value != VALUE_UNKNOWN ? 0 : value);
    }
}

static void add_children(void *context, size_t task, unsigned worker) {
    (void)worker;
    const Ordering *ordering = context;
    size_t end = min_u64((task + 1) * BRANCHES_A_TASK, ordering->branch_count);
    for (size_t index = task * BRANCHES_A_TASK; index < end; index++) {
        Branch *branch = &ordering->branches[index];
        int64_t total[2] = {VALUE_UNKNOWN, VALUE_UNKNOWN};
        const BuilderNode *node = builder_node(ordering->builder, branch->node);
        add_node(total, node);
        bool holds_members = (node->flags & (ENTRY_TYPE_MASK | ENTRY_MEMBER)) != TYPE_DIR;
        size_t children_end = holds_members ? 0 : ordering->first_child[branch->node + 1];
        for (size_t i = ordering->first_child[branch->node]; i < children_end; i++)
            if (ordering->children[i] != CHILD_DROPPED)
                add_node(total, builder_node(ordering->builder, (uint32_t)ordering->children[i]));
        memcpy(branch->total, total, sizeof total);
    }
}

Status ordering_add_up(Ordering *ordering, Error *error) {
    TRY(mark_repeats(ordering, error));
    pool_run(ordering->pool, groups_of(ordering->branch_count, BRANCHES_A_TASK), add_children, ordering);
    for (size_t index = ordering->branch_count; index-- > 0;) {
        const Branch *branch = &ordering->branches[index];
        if (branch->parent == NO_ID ||
            (builder_node(ordering->builder, branch->node)->flags & ENTRY_TYPE_MASK) != TYPE_DIR)
            continue;
        for (int i = 0; i < 2; i++)
            add_to_total(&ordering->branches[branch->parent].total[i], branch->total[i]);
    }
    return STATUS_OK;
}

// The first branch that is not before `entry`.
static size_t branch_from(const Ordering *ordering, uint32_t entry) {
    size_t low = 0;
    for (size_t high = ordering->branch_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ordering->branches[middle].entry < entry)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void ordering_read_facts(void *context, uint32_t first, uint32_t count, EntryFacts *facts) {
    const Ordering *ordering = context;
    const Builder *builder = ordering->builder;
    const uint32_t *nodes = ordering->entry_nodes + first;
    size_t branch = branch_from(ordering, first);
    for (uint32_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(builder_node(builder, nodes[i + PREFETCH_DISTANCE])->record + RECORD_HEAD);
        const BuilderNode *node = builder_node(builder, nodes[i]);
        int64_t *values = facts[i].value;
        node_values(node, FACT_COUNT, values);
        values[COLUMN_FLAGS] &= ~(int64_t)(NODE_LINKED | BUILDER_OCCUPIED);
        int64_t total[2] = {VALUE_UNKNOWN, VALUE_UNKNOWN};
        if (branch < ordering->branch_count && ordering->branches[branch].entry == first + i)
            memcpy(total, ordering->branches[branch++].total, sizeof total);
        if ((node->flags & ENTRY_TYPE_MASK) == TYPE_DIR && builder->mode == BUILDER_DERIVE) {
            add_node(total, node);
            values[COLUMN_SIZE] = total[0];
            values[COLUMN_ALLOCATED] = total[1];
        }
    }
}
