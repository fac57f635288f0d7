// Each folder has a small hash table of its own. Lists keep a folder's entries together, sorted or not, so the table in
// use stays in the cache, where one table for the whole tree would miss on every path.
//
// When the builder spills, the tree starts again from nothing, and the builder later joins the entries of one path.
#include "builder/path_tree.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "builder/builder_parts.h"
#include "index-format/entry.h"

enum { SLOT_USED = 1, SLOT_BRANCH = 2, SLOT_FLAG_BITS = 2, FIRST_SLOTS = 4, BRANCH_COST = 80 };

typedef struct {
    uint32_t tag; // the name's hash, above the SLOT_* bits
    uint32_t id;  // a node, or with SLOT_BRANCH, an index into `branches`
} Slot;

// An entry that has children.
typedef struct {
    Slot *slots;
    uint32_t mask; // one less than their number
    uint32_t count;
    uint32_t node;
} PathBranch;

// A folder of the last path.
typedef struct {
    size_t end; // just past the slash after its name
    uint32_t branch;
} PathStep;

struct PathTree {
    BuilderInput *input;
    Builder *builder;
    uint32_t count;
    uint32_t most;
    bool keeps_components;
    PathBranch *branches; // the first is where paths start
    size_t branch_count;
    size_t branch_capacity;
    Buffer last; // the last path, up to the end of its last step
    PathStep *steps;
    size_t step_count;
    size_t step_capacity;
};

static bool add_branch(PathTree *tree, uint32_t node) {
    if (!ARRAY_RESERVE(tree->branches, tree->branch_capacity, tree->branch_count + 1))
        return false;
    Slot *slots = calloc(FIRST_SLOTS, sizeof *slots);
    if (slots)
        tree->branches[tree->branch_count++] = (PathBranch){slots, FIRST_SLOTS - 1, 0, node};
    return slots;
}

Status path_tree_create(BuilderInput *input, uint32_t parent, PathTree **tree, Error *error) {
    *tree = calloc(1, sizeof **tree);
    if (!*tree || !add_branch(*tree, parent)) {
        path_tree_destroy(*tree);
        *tree = NULL;
        return error_no_memory(error);
    }
    (*tree)->input = input;
    (*tree)->most = UINT32_MAX;
    (*tree)->builder = builder_of_input(input);
    return STATUS_OK;
}

static void free_branches(PathTree *tree) {
    while (tree->branch_count)
        free(tree->branches[--tree->branch_count].slots);
    free(tree->branches);
    tree->branches = NULL;
    tree->branch_capacity = tree->step_count = 0;
}

void path_tree_destroy(PathTree *tree) {
    if (!tree)
        return;
    free_branches(tree);
    free(tree->steps);
    buffer_free(&tree->last);
    free(tree);
}

void path_tree_limit(PathTree *tree, uint32_t most) {
    tree->most = most;
}

void path_tree_keep_components(PathTree *tree) {
    tree->keeps_components = true;
}

uint32_t path_tree_count(const PathTree *tree) {
    return tree->count;
}

static uint32_t slot_node(const PathTree *tree, const Slot *slot) {
    return slot->tag & SLOT_BRANCH ? tree->branches[slot->id].node : slot->id;
}

static bool grow_branch(PathBranch *branch) {
    uint32_t mask = 2 * branch->mask + 1;
    Slot *slots = calloc((size_t)mask + 1, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i <= branch->mask; i++) {
        if (!branch->slots[i].tag)
            continue;
        uint32_t at = branch->slots[i].tag >> SLOT_FLAG_BITS & mask;
        while (slots[at].tag)
            at = (at + 1) & mask;
        slots[at] = branch->slots[i];
    }
    free(branch->slots);
    branch->slots = slots;
    branch->mask = mask;
    return true;
}

// Finds a branch's child, or adds it with `facts`.
static Status find_child(PathTree *tree, uint32_t parent, Text name, const EntryFacts *facts, Slot **slot, bool *added,
                         Error *error) {
    PathBranch *branch = &tree->branches[parent];
    if (branch->count > branch->mask - branch->mask / 4 - 1 && !grow_branch(branch))
        return error_no_memory(error);
    uint32_t tag = (uint32_t)XXH3_64bits(name.data, name.size) << SLOT_FLAG_BITS | SLOT_USED;
    uint32_t at = tag >> SLOT_FLAG_BITS & branch->mask;
    while (branch->slots[at].tag &&
           ((branch->slots[at].tag & ~(uint32_t)SLOT_BRANCH) != tag ||
            !text_equal(builder_name(tree->builder, slot_node(tree, &branch->slots[at])), name)))
        at = (at + 1) & branch->mask;
    *slot = &branch->slots[at];
    *added = !(*slot)->tag;
    if (*added) {
        if (tree->count == tree->most && tree->most != UINT32_MAX)
            return error_set(error, STATUS_BAD_INPUT, "there are more than the limit of %u entries", tree->most);
        TRY(builder_add(tree->input, branch->node, name, facts, &(*slot)->id, error));
        (*slot)->tag = tag;
        branch->count++;
        tree->count++;
    }
    return STATUS_OK;
}

// Steps from a branch into its child `name`, on the way to an entry with `flags`.
static Status enter(PathTree *tree, uint32_t *branch, Text name, uint32_t flags, Error *error) {
    EntryFacts facts = facts_unknown(TYPE_DIR);
    facts.value[COLUMN_FLAGS] |= BUILDER_IMPLIED | (flags & (ENTRY_WINDOWS | ENTRY_SLASHES));
    Slot *slot = NULL;
    bool added = false;
    TRY(find_child(tree, *branch, name, &facts, &slot, &added, error));
    if (!(slot->tag & SLOT_BRANCH)) {
        uint32_t given = builder_flags(tree->builder, slot->id);
        if ((given & ENTRY_TYPE_MASK) != TYPE_DIR) {
            facts = builder_facts(tree->builder, slot->id);
            facts.value[COLUMN_FLAGS] = builder_flags_with_children(given, flags & ENTRY_MEMBER);
            TRY(builder_set_facts(tree->input, slot->id, &facts, error));
        }
        if (!add_branch(tree, slot->id))
            return error_no_memory(error);
        builder_charge(tree->input, BRANCH_COST);
        *slot = (Slot){slot->tag | SLOT_BRANCH, (uint32_t)tree->branch_count - 1};
    }
    *branch = slot->id;
    return STATUS_OK;
}

static bool holds_members(const PathTree *tree, const PathBranch *branch) {
    for (size_t i = 0; i <= branch->mask; i++)
        if (branch->slots[i].tag)
            return builder_flags(tree->builder, slot_node(tree, &branch->slots[i])) & ENTRY_MEMBER;
    return false;
}

static bool says_nothing(const EntryFacts *facts) {
    EntryFacts bare = facts_unknown(TYPE_FILE);
    bare.value[COLUMN_FLAGS] |= facts->value[COLUMN_FLAGS] & (ENTRY_WINDOWS | ENTRY_SLASHES);
    return memcmp(facts, &bare, sizeof bare) == 0;
}

static Status add_leaf(PathTree *tree, uint32_t branch, Text name, const EntryFacts *facts, uint32_t *node,
                       Error *error) {
    Slot *slot = NULL;
    bool added = false;
    TRY(find_child(tree, branch, name, facts, &slot, &added, error));
    *node = slot_node(tree, slot);
    bool is_bare = says_nothing(facts);
    if (added && is_bare)
        builder_add_flags(tree->builder, *node, BUILDER_IMPLIED);
    if (added || is_bare)
        return STATUS_OK;
    EntryFacts latest = *facts;
    if (slot->tag & SLOT_BRANCH)
        latest.value[COLUMN_FLAGS] = builder_flags_with_children((uint32_t)facts->value[COLUMN_FLAGS],
                                                                 holds_members(tree, &tree->branches[slot->id]));
    return builder_set_facts(tree->input, *node, &latest, error);
}

static bool is_dropped(Text name) {
    return name.size == 0 || (name.size <= 2 && name.data[0] == '.' && name.data[name.size - 1] == '.');
}

// Cuts `path` down to its folders, with their closing slash, and returns the last component that counts, or NULL.
static Text split_name(const PathTree *tree, Text *path) {
    path->size -= tree->keeps_components && path->size > 1 && path->data[path->size - 1] == '/';
    while (path->size) {
        const char *slash = memrchr(path->data, '/', path->size);
        size_t start = slash ? (size_t)(slash - path->data) + 1 : 0;
        Text name = {path->data + start, path->size - start};
        path->size = start;
        if (tree->keeps_components || !is_dropped(name))
            return name;
        path->size -= start > 0;
    }
    return (Text){0};
}

// Drops the steps that `folders` does not start with.
static void keep_shared_steps(PathTree *tree, Text folders) {
    size_t limit = min_u64(folders.size, tree->last.size);
    size_t shared = 0;
    while (shared + 8 <= limit && memcmp(folders.data + shared, tree->last.data + shared, 8) == 0)
        shared += 8;
    while (shared < limit && folders.data[shared] == tree->last.data[shared])
        shared++;
    while (tree->step_count && tree->steps[tree->step_count - 1].end > shared)
        tree->step_count--;
    tree->last.size = tree->step_count ? tree->steps[tree->step_count - 1].end : 0;
}

Status path_tree_add(PathTree *tree, Text path, const EntryFacts *facts, uint32_t *node, Error *error) {
    uint32_t unwanted;
    node = node ? node : &unwanted;
    *node = NO_ID;
    Text name = split_name(tree, &path);
    if (!name.data)
        return STATUS_OK;
    if (tree->branches[0].node == NO_ID && builder_is_full(tree->builder)) {
        free_branches(tree);
        if (!add_branch(tree, NO_ID))
            return error_no_memory(error);
        TRY(builder_spill(tree->builder, NULL, 0, error));
    }
    keep_shared_steps(tree, path);
    uint32_t branch = tree->step_count ? tree->steps[tree->step_count - 1].branch : 0;
    for (size_t at = tree->last.size; at < path.size;) {
        const char *slash = memchr(path.data + at, '/', path.size - at);
        Text folder = {path.data + at, (size_t)(slash - path.data) - at};
        at += folder.size + 1;
        if (!tree->keeps_components && is_dropped(folder))
            continue;
        TRY(enter(tree, &branch, folder, (uint32_t)facts->value[COLUMN_FLAGS], error));
        buffer_append(&tree->last, path.data + tree->last.size, at - tree->last.size);
        if (tree->last.failed || !ARRAY_RESERVE(tree->steps, tree->step_capacity, tree->step_count + 1))
            return error_no_memory(error);
        tree->steps[tree->step_count++] = (PathStep){at, branch};
    }
    return add_leaf(tree, branch, name, facts, node, error);
}
