// The trie and the snapshot's tree are walked together. Looking each path up would take a binary search in every folder
// on its way, each step a few cache misses. So where the trie wants many of a folder's children, the folder's names are
// looked up in the trie instead: first those of its subfolders, which lie close together and are what lists mostly
// name, and then the others. Only what is left after that is searched for.
#include "engine/listed.h"

#include <stdlib.h>

#include "index-format/path.h"

enum { NAMES_PER_SEARCH = 24 }; // that can be looked up in the time of one binary search

// A node whose children are to be found among those of a folder.
typedef struct {
    uint32_t node;
    uint32_t folder;
} ListedStep;

typedef struct {
    const Snapshot *snapshot;
    const PathTrie *trie;
    ListedVisitor *visit;
    void *context;
    bool *found;       // by node
    ListedStep *steps; // still to take; there is room for one for each node
    size_t step_count;
    Buffer key;
} ListedWalk;

// Whether the entry is the first with the node's path. `folder` is the entry's own, or NO_ID.
static bool take(ListedWalk *walk, uint32_t node, IdRange entries, uint32_t folder) {
    if (!node || walk->found[node])
        return false;
    walk->found[node] = true;
    if (path_trie_nodes(walk->trie)[node].is_listed)
        walk->visit(walk->context, node, entries);
    else if (folder != NO_ID)
        walk->steps[walk->step_count++] = (ListedStep){node, folder};
    return true;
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
        for (uint32_t i = 0; i < count; i++)
            taken += take(walk, path_trie_child(walk->trie, step.node, names[i]), (IdRange){rows[i].entry, rows[i].end},
                          ids[i]);
    }
    return taken;
}

// Looks at up to `most` of the siblings that fill `entries`. Gives how many of the node's children are left to find.
static uint32_t take_siblings(ListedWalk *walk, uint32_t node, IdRange entries, uint32_t wanted, uint64_t most) {
    const Snapshot *snapshot = walk->snapshot;
    for (; wanted && most && entries.first < entries.end; most--) {
        Text name = name_text(snapshot, entry_name(snapshot, entries.first));
        wanted -= take_entry(walk, path_trie_child(walk->trie, node, name), entries.first);
        entries.first = entry_end(snapshot, entries.first);
    }
    return entries.first < entries.end ? wanted : 0;
}

static void take_step(ListedWalk *walk, ListedStep step) {
    const TrieNode *nodes = path_trie_nodes(walk->trie);
    Folder row = folder_get(walk->snapshot, step.folder);
    uint32_t wanted = nodes[step.node].child_count;
    wanted -= take_subfolders(walk, step, wanted);
    if (!take_siblings(walk, step.node, (IdRange){row.entry + 1, row.end}, wanted, (uint64_t)wanted * NAMES_PER_SEARCH))
        return;
    for (uint32_t child = nodes[step.node].first_child; child; child = nodes[child].next_sibling) {
        if (walk->found[child])
            continue;
        uint32_t entry =
            path_find_child(walk->snapshot, row.entry, text_keyed(path_trie_name(walk->trie, child), &walk->key));
        if (entry != NO_ID)
            take_entry(walk, child, entry);
    }
}

// `node` stands for the folder above the top entries.
static Status walk_down(ListedWalk *walk, uint32_t node, const Cancel *cancel, Error *error) {
    const Snapshot *snapshot = walk->snapshot;
    if (!snapshot->root || strcmp(snapshot->root, "/") != 0)
        take_siblings(walk, node, (IdRange){0, snapshot->header.entries}, UINT32_MAX, UINT64_MAX);
    else if (entry_folder(snapshot, 0) != NO_ID)
        take_step(walk, (ListedStep){node, entry_folder(snapshot, 0)});
    while (walk->step_count) {
        TRY(cancel_status(cancel, error));
        take_step(walk, walk->steps[--walk->step_count]);
    }
    return buffer_status(&walk->key, error);
}

Status listed_find(const Snapshot *snapshot, const PathTrie *trie, ListedVisitor *visit, void *context,
                   const Cancel *cancel, Error *error) {
    uint32_t node = 0;
    if (!snapshot->header.entries || !path_trie_follow(trie, text_of(snapshot->prefix), &node))
        return STATUS_OK;
    if (path_trie_nodes(trie)[node].is_listed) {
        visit(context, node, (IdRange){0, snapshot->header.entries});
        return STATUS_OK;
    }
    ListedWalk walk = {snapshot,
                       trie,
                       visit,
                       context,
                       calloc(trie->node_count, sizeof(bool)),
                       malloc(trie->node_count * sizeof(ListedStep))};
    Status status = walk.found && walk.steps ? walk_down(&walk, node, cancel, error) : error_no_memory(error);
    free(walk.found);
    free(walk.steps);
    buffer_free(&walk.key);
    return status;
}
