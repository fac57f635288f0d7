// The trie and the snapshot's tree are walked together. Looking each path up would take a binary search in every folder
// on its way, each step a few cache misses. So where the trie wants many of a folder's children, the folder's names are
// looked up in the trie instead: first those of its subfolders, which lie close together and are what lists mostly
// name, and then the others. Only what is left after that is searched for. The folders of one depth are spread over the
// cores.
#include "engine/listed.h"

#include <stdlib.h>

#include "base/huge_array.h"
#include "index-format/path.h"

enum {
    NAMES_PER_SEARCH = 24, // that can be looked up in the time of one binary search
    FEW_CHILDREN = 4,      // are compared with a name sooner than its hash is looked up
    MOST_STEPS_A_TASK = 64,
    LEAST_TASKS = 256, // near the top there are few steps, and long ones
    BATCH = 64,        // subfolders whose cache misses overlap
};

// A node whose children are to be found among those of a folder.
typedef struct {
    uint32_t node;
    uint32_t folder;
} ListedStep;

// Each node is found by one step, so threads never write to the same place.
typedef struct {
    const Snapshot *snapshot;
    const PathTrie *trie;
    IdRange *found;    // by node; empty until it is
    ListedStep *queue; // with room for a step for each node
    size_t queued;
    const ListedStep *steps; // the queue's part for one depth
    size_t step_count;
    size_t steps_a_task;
    Pool *pool;
    const Cancel *cancel;
} ListedWalk;

typedef struct {
    uint32_t id;
    uint32_t name;
    IdRange entries;
    uint32_t *wanted; // how many children its step has yet to find
} Subfolder;

// What a task collects, to deal with many at once.
typedef struct {
    ListedWalk *walk;
    size_t subfolder_count;
    size_t later_count;
    Subfolder subfolders[BATCH];
    TrieLookup lookups[BATCH];
    ListedStep later[BATCH]; // steps for the next depth
} ListedTask;

static void queue_steps(ListedTask *task) {
    size_t place = __atomic_fetch_add(&task->walk->queued, task->later_count, __ATOMIC_RELAXED);
    memcpy(task->walk->queue + place, task->later, task->later_count * sizeof *task->later);
    task->later_count = 0;
}

// Whether the entry is the first with the node's path. `folder` is the entry's own, or NO_ID.
static bool take(ListedTask *task, uint32_t node, IdRange entries, uint32_t folder) {
    ListedWalk *walk = task->walk;
    if (!node || walk->found[node].end)
        return false;
    walk->found[node] = entries;
    if (folder != NO_ID && !path_trie_nodes(walk->trie)[node].is_listed)
        task->later[task->later_count++] = (ListedStep){node, folder};
    if (task->later_count == BATCH)
        queue_steps(task);
    return true;
}

static uint32_t find_child(const PathTrie *trie, uint32_t parent, Text name) {
    const TrieNode *nodes = path_trie_nodes(trie);
    if (nodes[parent].child_count > FEW_CHILDREN)
        return path_trie_child(trie, parent, name);
    uint32_t child = nodes[parent].first_child;
    while (child && (nodes[child].name_size != name.size || !text_equal(path_trie_name(trie, child), name)))
        child = nodes[child].next_sibling;
    return child;
}

static bool take_entry(ListedTask *task, uint32_t node, uint32_t entry) {
    const Snapshot *snapshot = task->walk->snapshot;
    return node && take(task, node, (IdRange){entry, entry_end(snapshot, entry)}, entry_folder(snapshot, entry));
}

// The first folder after `folder` that starts at `end` or later, by galloping.
static uint32_t folder_after(const Snapshot *snapshot, uint32_t folder, uint32_t end) {
    uint64_t low = folder + UINT64_C(1);
    uint64_t high = low;
    for (uint64_t step = 1; high < snapshot->header.folders && folder_get(snapshot, (uint32_t)high).entry < end;
         step *= 2) {
        low = high + 1;
        high += step;
    }
    for (high = min_u64(high, snapshot->header.folders); low < high;) {
        uint64_t middle = (low + high) / 2;
        if (folder_get(snapshot, (uint32_t)middle).entry < end)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

static void take_subfolders(ListedTask *task) {
    const ListedWalk *walk = task->walk;
    for (size_t i = 0; i < task->subfolder_count; i++) {
        task->lookups[i].name = name_text(walk->snapshot, task->subfolders[i].name);
        __builtin_prefetch(task->lookups[i].name.data);
    }
    path_trie_children(walk->trie, task->lookups, task->subfolder_count);
    for (size_t i = 0; i < task->subfolder_count; i++)
        __builtin_prefetch(&walk->found[task->lookups[i].child]);
    for (size_t i = 0; i < task->subfolder_count; i++) {
        const Subfolder *subfolder = &task->subfolders[i];
        *subfolder->wanted -= take(task, task->lookups[i].child, subfolder->entries, subfolder->id);
    }
    task->subfolder_count = 0;
}

static void collect_subfolders(ListedTask *task, ListedStep step, uint32_t *wanted) {
    const Snapshot *snapshot = task->walk->snapshot;
    uint32_t id = step.folder + 1;
    for (uint64_t most = (uint64_t)*wanted * NAMES_PER_SEARCH; most && *wanted && id < snapshot->header.folders;
         most--) {
        Folder row = folder_get(snapshot, id);
        if (row.parent != step.folder)
            return;
        name_prefetch(snapshot, row.name);
        task->lookups[task->subfolder_count].parent = step.node;
        task->subfolders[task->subfolder_count++] = (Subfolder){id, row.name, {row.entry, row.end}, wanted};
        if (task->subfolder_count == BATCH)
            take_subfolders(task);
        id = folder_after(snapshot, id, row.end);
    }
}

// Looks at up to `most` of the siblings that fill `entries`. Gives how many of the node's children are left to find.
static uint32_t take_siblings(ListedTask *task, uint32_t node, IdRange entries, uint32_t wanted, uint64_t most) {
    const Snapshot *snapshot = task->walk->snapshot;
    for (; wanted && most && entries.first < entries.end; most--) {
        Text name = name_text(snapshot, entry_name(snapshot, entries.first));
        wanted -= take_entry(task, find_child(task->walk->trie, node, name), entries.first);
        entries.first = entry_end(snapshot, entries.first);
    }
    return entries.first < entries.end ? wanted : 0;
}

// Finds the `wanted` children that the subfolders have left.
static void take_rest(ListedTask *task, ListedStep step, uint32_t wanted, Buffer *key) {
    const ListedWalk *walk = task->walk;
    const TrieNode *nodes = path_trie_nodes(walk->trie);
    Folder row = folder_get(walk->snapshot, step.folder);
    if (!take_siblings(task, step.node, (IdRange){row.entry + 1, row.end}, wanted, (uint64_t)wanted * NAMES_PER_SEARCH))
        return;
    for (uint32_t child = nodes[step.node].first_child; child; child = nodes[child].next_sibling) {
        if (walk->found[child].end)
            continue;
        uint32_t entry = path_find_child(walk->snapshot, row.entry, text_keyed(path_trie_name(walk->trie, child), key));
        if (entry != NO_ID)
            take_entry(task, child, entry);
    }
}

static Status take_steps(void *context, size_t index, unsigned worker, Error *error) {
    (void)worker;
    ListedWalk *walk = context;
    const ListedStep *steps = walk->steps + index * walk->steps_a_task;
    size_t count = min_u64(walk->steps_a_task, walk->step_count - index * walk->steps_a_task);
    uint32_t wanted[MOST_STEPS_A_TASK];
    for (size_t i = 0; i < count; i++) {
        const char *rows = (const char *)SNAPSHOT_ITEMS(walk->snapshot, SECTION_FOLDERS, Folder, steps[i].folder, 1);
        __builtin_prefetch(rows + sizeof(Folder));
        __builtin_prefetch(rows + 4 * sizeof(Folder));
        wanted[i] = path_trie_nodes(walk->trie)[steps[i].node].child_count;
    }
    ListedTask task = {walk};
    for (size_t i = 0; i < count; i++)
        collect_subfolders(&task, steps[i], &wanted[i]);
    take_subfolders(&task);
    Buffer key = {0};
    for (size_t i = 0; i < count; i++)
        if (wanted[i])
            take_rest(&task, steps[i], wanted[i], &key);
    queue_steps(&task);
    Status status = buffer_status(&key, error);
    buffer_free(&key);
    return status;
}

// `top` stands for the folder above the top entries.
static Status walk_down(ListedWalk *walk, uint32_t top, Error *error) {
    const Snapshot *snapshot = walk->snapshot;
    if (!snapshot->root || strcmp(snapshot->root, "/") != 0) {
        ListedTask task = {walk};
        take_siblings(&task, top, (IdRange){0, snapshot->header.entries}, UINT32_MAX, UINT64_MAX);
        queue_steps(&task);
    } else if (entry_folder(snapshot, 0) != NO_ID) {
        walk->queue[walk->queued++] = (ListedStep){top, entry_folder(snapshot, 0)};
    }
    for (size_t done = 0; done < walk->queued; done += walk->step_count) {
        walk->steps = walk->queue + done;
        walk->step_count = walk->queued - done;
        walk->steps_a_task = min_u64(MOST_STEPS_A_TASK, groups_of(walk->step_count, LEAST_TASKS));
        PoolJob job = {groups_of(walk->step_count, walk->steps_a_task), take_steps, walk, walk->cancel};
        TRY(pool_try(walk->pool, &job, error));
    }
    return STATUS_OK;
}

static void repeat_visits(const ListedFinds *listed, uint32_t serial, ListedVisitor *visit, void *context) {
    const ListedFind *finds = (const ListedFind *)(const void *)listed->finds.data;
    for (size_t i = 0; i < listed->finds.size / sizeof *finds; i++)
        if (finds[i].serial == serial)
            visit(context, finds[i].node, finds[i].entries);
}

Status listed_find(const EngineJob *job, const PlanLeaf *leaf, Pool *pool, ListedVisitor *visit, void *context,
                   Error *error) {
    const PathTrie *trie = plan_at(job->plan, leaf->automaton);
    if (job->listed) {
        repeat_visits(job->listed, trie->serial, visit, context);
        return STATUS_OK;
    }
    const Snapshot *snapshot = job->snapshot;
    uint32_t top = 0;
    if (!snapshot->header.entries || !path_trie_follow(trie, text_of(snapshot->prefix), &top))
        return STATUS_OK;
    if (path_trie_nodes(trie)[top].is_listed) {
        visit(context, top, (IdRange){0, snapshot->header.entries});
        return STATUS_OK;
    }
    ListedWalk walk = {snapshot,
                       trie,
                       huge_array(trie->node_count, sizeof(IdRange)),
                       huge_array(trie->node_count, sizeof(ListedStep)),
                       .pool = pool,
                       .cancel = job->cancel};
    if (walk.found)
        memset(walk.found, 0, trie->node_count * sizeof(IdRange));
    Status status = walk.found && walk.queue ? walk_down(&walk, top, error) : error_no_memory(error);
    for (uint32_t node = 0; walk.found && status == STATUS_OK && node < trie->node_count; node++)
        if (walk.found[node].end && path_trie_nodes(trie)[node].is_listed)
            visit(context, node, walk.found[node]);
    free(walk.found);
    free(walk.queue);
    return status;
}
