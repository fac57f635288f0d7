// The trie and the snapshot's tree are walked together. Looking each path up would take a binary search in every folder
// on its way, each step a few cache misses. So where the trie wants many of a folder's children, the folder's names are
// looked up in the trie instead: first those of its subfolders, which lie close together and are what lists mostly
// name, and then the others. Only what is left after that is searched for. The folders of one depth are spread over the
// cores.
#include "engine/listed.h"

#include <stdlib.h>

#include "index-format/path.h"

enum {
    NAMES_PER_SEARCH = 24, // that can be looked up in the time of one binary search
    FEW_CHILDREN = 4,      // are compared with a name sooner than its hash is looked up
    MOST_STEPS_A_TASK = 64,
    LEAST_TASKS = 256, // near the top there are few steps, and long ones
    STEPS_AHEAD = 4,   // for which cache misses are started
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
    uint32_t *folders; // by node: its own, or NO_ID
    ListedStep *steps; // of one depth
    size_t step_count;
    size_t steps_a_task;
    Pool *pool;
    const Cancel *cancel;
} ListedWalk;

// Whether the entry is the first with the node's path. `folder` is the entry's own, or NO_ID.
static bool take(ListedWalk *walk, uint32_t node, IdRange entries, uint32_t folder) {
    if (!node || walk->found[node].end)
        return false;
    walk->found[node] = entries;
    walk->folders[node] = folder;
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

static bool take_entry(ListedWalk *walk, uint32_t node, uint32_t entry) {
    const Snapshot *snapshot = walk->snapshot;
    return node && take(walk, node, (IdRange){entry, entry_end(snapshot, entry)}, entry_folder(snapshot, entry));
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

// Gives how many children it has found. The names of a batch are fetched together, so that their cache misses overlap.
static uint32_t take_subfolders(ListedWalk *walk, ListedStep step, uint32_t wanted) {
    enum { BATCH = 16 };
    const Snapshot *snapshot = walk->snapshot;
    uint32_t taken = 0;
    uint32_t next = step.folder + 1;
    uint32_t count = BATCH;
    for (uint64_t seen = 0; count == BATCH && taken < wanted && seen < (uint64_t)wanted * NAMES_PER_SEARCH;
         seen += BATCH) {
        uint32_t ids[BATCH];
        Folder rows[BATCH];
        Text names[BATCH];
        for (count = 0; count < BATCH && next < snapshot->header.folders &&
                        (rows[count] = folder_get(snapshot, next)).parent == step.folder;
             count++) {
            name_prefetch(snapshot, rows[count].name);
            ids[count] = next;
            next = folder_after(snapshot, next, rows[count].end);
        }
        for (uint32_t i = 0; i < count; i++) {
            names[i] = name_text(snapshot, rows[i].name);
            __builtin_prefetch(names[i].data);
        }
        for (uint32_t i = 0; wanted > FEW_CHILDREN && i < count; i++)
            path_trie_prefetch(walk->trie, step.node, names[i]);
        for (uint32_t i = 0; i < count && taken < wanted; i++)
            taken +=
                take(walk, find_child(walk->trie, step.node, names[i]), (IdRange){rows[i].entry, rows[i].end}, ids[i]);
    }
    return taken;
}

// Looks at up to `most` of the siblings that fill `entries`. Gives how many of the node's children are left to find.
static uint32_t take_siblings(ListedWalk *walk, uint32_t node, IdRange entries, uint32_t wanted, uint64_t most) {
    const Snapshot *snapshot = walk->snapshot;
    for (; wanted && most && entries.first < entries.end; most--) {
        Text name = name_text(snapshot, entry_name(snapshot, entries.first));
        wanted -= take_entry(walk, find_child(walk->trie, node, name), entries.first);
        entries.first = entry_end(snapshot, entries.first);
    }
    return entries.first < entries.end ? wanted : 0;
}

static void take_step(ListedWalk *walk, ListedStep step, Buffer *key) {
    const TrieNode *nodes = path_trie_nodes(walk->trie);
    Folder row = folder_get(walk->snapshot, step.folder);
    uint32_t wanted = nodes[step.node].child_count;
    wanted -= take_subfolders(walk, step, wanted);
    if (!take_siblings(walk, step.node, (IdRange){row.entry + 1, row.end}, wanted, (uint64_t)wanted * NAMES_PER_SEARCH))
        return;
    for (uint32_t child = nodes[step.node].first_child; child; child = nodes[child].next_sibling) {
        if (walk->found[child].end)
            continue;
        uint32_t entry = path_find_child(walk->snapshot, row.entry, text_keyed(path_trie_name(walk->trie, child), key));
        if (entry != NO_ID)
            take_entry(walk, child, entry);
    }
}

static Status take_steps(void *context, size_t task, unsigned worker, Error *error) {
    (void)worker;
    ListedWalk *walk = context;
    const TrieNode *nodes = path_trie_nodes(walk->trie);
    const ListedStep *end = walk->steps + min_u64((task + 1) * walk->steps_a_task, walk->step_count);
    Buffer key = {0};
    for (const ListedStep *step = walk->steps + task * walk->steps_a_task; step < end; step++) {
        if (end - step > STEPS_AHEAD) {
            __builtin_prefetch(SNAPSHOT_ITEMS(walk->snapshot, SECTION_FOLDERS, Folder, step[STEPS_AHEAD].folder, 1));
            __builtin_prefetch(&nodes[step[STEPS_AHEAD].node]);
            __builtin_prefetch(&nodes[nodes[step[STEPS_AHEAD / 2].node].first_child]);
        }
        take_step(walk, *step, &key);
    }
    Status status = buffer_status(&key, error);
    buffer_free(&key);
    return status;
}

// Appends a step for each child of a node that has been found, and leads further.
static void add_steps(const ListedWalk *walk, uint32_t node, ListedStep **end) {
    const TrieNode *nodes = path_trie_nodes(walk->trie);
    for (uint32_t child = nodes[node].first_child; child; child = nodes[child].next_sibling)
        if (!nodes[child].is_listed && walk->found[child].end && walk->folders[child] != NO_ID)
            *(*end)++ = (ListedStep){child, walk->folders[child]};
}

// `top` stands for the folder above the top entries. `queue` has room for a step for each node.
static Status walk_down(ListedWalk *walk, uint32_t top, ListedStep *queue, Error *error) {
    const Snapshot *snapshot = walk->snapshot;
    ListedStep *end = queue;
    if (!snapshot->root || strcmp(snapshot->root, "/") != 0) {
        take_siblings(walk, top, (IdRange){0, snapshot->header.entries}, UINT32_MAX, UINT64_MAX);
        add_steps(walk, top, &end);
    } else if (entry_folder(snapshot, 0) != NO_ID) {
        *end++ = (ListedStep){top, entry_folder(snapshot, 0)};
    }
    for (walk->steps = queue; walk->steps < end; walk->steps += walk->step_count) {
        walk->step_count = (size_t)(end - walk->steps);
        walk->steps_a_task = min_u64(MOST_STEPS_A_TASK, groups_of(walk->step_count, LEAST_TASKS));
        PoolJob job = {groups_of(walk->step_count, walk->steps_a_task), take_steps, walk, walk->cancel};
        TRY(pool_try(walk->pool, &job, error));
        for (size_t i = 0; i < walk->step_count; i++)
            add_steps(walk, walk->steps[i].node, &end);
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
                       calloc(trie->node_count, sizeof(IdRange)),
                       malloc(trie->node_count * sizeof(uint32_t)),
                       .pool = pool,
                       .cancel = job->cancel};
    ListedStep *queue = malloc(trie->node_count * sizeof *queue);
    Status status = walk.found && walk.folders && queue ? walk_down(&walk, top, queue, error) : error_no_memory(error);
    for (uint32_t node = 0; walk.found && status == STATUS_OK && node < trie->node_count; node++)
        if (walk.found[node].end && path_trie_nodes(trie)[node].is_listed)
            visit(context, node, walk.found[node]);
    free(walk.found);
    free(walk.folders);
    free(queue);
    return status;
}
