// Nodes are prepared from the cheapest on. Each result may bound the entries that the others will see, and a node that
// will see few is left to test them one by one: `libssl re:[0-9]{4}` runs no automaton over the dictionary.
#include "engine/cpu/prepare.h"

#include <stdlib.h>

#include "engine/cpu/name_set.h"
#include "engine/cpu/path_text.h"

enum {
    ENTRY_NANOSECONDS = 200, // for testing an entry by itself, with the reads that miss every cache
    HEAVY_NAME_SHARE = 8,    // a set with more than this part of the names is not light, without weighing it
};

typedef struct {
    FormulaNode *node;
    uint64_t nanoseconds;
    uint64_t *reach; // NODE_NAMES: the blocks that the signatures leave
    uint32_t blocks; // their number
} Chore;

static int compare_chores(const void *a, const void *b) {
    return compare_u64(((const Chore *)a)->nanoseconds, ((const Chore *)b)->nanoseconds);
}

static Status list_chores(Formula *formula, const Workers *workers, Chore *chores, size_t *count, Error *error) {
    uint32_t names = workers->snapshot->header.names;
    for (FormulaNode *node = formula->nodes; node < formula->nodes + formula->count; node++) {
        Chore chore = {node, UINT64_MAX, NULL, 0};
        if (node->kind == NODE_NAMES) {
            uint32_t tiles = (uint32_t)groups_of(names, TILE_IDS);
            chore.reach = formula_reach(node->child, workers, tiles);
            if (!chore.reach)
                return error_no_memory(error);
            chore.blocks = (uint32_t)min_u64(bits_count_words(chore.reach, tiles), groups_of(names, NAME_BLOCK));
            chore.nanoseconds = chore.blocks * node->child->cost;
        } else if (node->path_filter.leaf && node->path_filter.leaf->kind == LEAF_PATH_TEXT) {
            TRY(path_text_cost(&node->path_filter, &chore.nanoseconds, error));
        }
        if (chore.nanoseconds != UINT64_MAX)
            chores[(*count)++] = chore;
    }
    qsort(chores, *count, sizeof *chores, compare_chores);
    return STATUS_OK;
}

static Status prepare_name_filters(const FormulaNode *node, uint32_t blocks, Error *error) {
    for (const FormulaNode *child = node->child; child; child = child->next)
        TRY(prepare_name_filters(child, blocks, error));
    return node->name_filter ? name_filter_prepare(node->name_filter, blocks, error) : STATUS_OK;
}

static void match_tile(void *context, Worker *worker, uint32_t index) {
    const Chore *chore = context;
    if (!chore->reach[index])
        return;
    Tile tile;
    tile_fill(&tile, index, chore->reach[index], chore->node->names.limit);
    formula_filter(chore->node->child, worker, &tile);
    idset_store(&chore->node->names, &tile);
}

static Status match_names(Chore *chore, Workers *workers, Error *error) {
    FormulaNode *node = chore->node;
    TRY(prepare_name_filters(node->child, chore->blocks, error));
    TRY(idset_make(&node->names, workers->snapshot->header.names, error));
    formula_read_ahead(node->child, workers, chore->reach, node->names.tiles);
    return workers_sweep(workers, node->names.tiles, chore->nanoseconds, match_tile, chore, error);
}

static Status prepare_names(Chore *chore, Workers *workers, uint32_t seen, Error *error) {
    FormulaNode *node = chore->node;
    TRY(match_names(chore, workers, error));
    if (node->parent && idset_count(&node->names) > min_u64(node->names.limit / HEAVY_NAME_SHARE, seen))
        return STATUS_OK;
    TRY(name_set_weigh(workers, &node->names, &node->weight, error));
    if (!node->parent || node->weight > seen || !name_set_is_light(workers, node->weight))
        return STATUS_OK;
    node->exact = true;
    return name_set_expand(workers, &node->names, node->weight, &node->entries, error);
}

// How many entries the node can be asked about, at most.
static uint32_t entries_seen(const FormulaNode *node, const Workers *workers) {
    uint32_t seen = workers->snapshot->header.entries;
    for (const FormulaNode *above = node->parent; above; above = above->parent)
        if (above->kind == NODE_ALL)
            seen = (uint32_t)min_u64(seen, above->child->most);
    return seen;
}

static Status do_chore(Chore *chore, Workers *workers, Error *error) {
    FormulaNode *node = chore->node;
    uint32_t seen = entries_seen(node, workers);
    if (node->parent && (uint64_t)seen * ENTRY_NANOSECONDS < chore->nanoseconds)
        return STATUS_OK;
    if (node->kind == NODE_NAMES)
        return prepare_names(chore, workers, seen, error);
    TRY(path_text_find(&node->path_filter, workers, seen, &node->entries, &node->exact, error));
    if (node->entries.present)
        node->weight = idset_count(&node->entries);
    return STATUS_OK;
}

Status prepare_formula(Formula *formula, Workers *workers, Error *error) {
    Chore *chores = malloc(formula->count * sizeof *chores);
    if (!chores)
        return error_no_memory(error);
    size_t count = 0;
    formula_arrange(formula->root, workers);
    Status status = list_chores(formula, workers, chores, &count, error);
    for (size_t i = 0; i < count && status == STATUS_OK; i++) {
        status = do_chore(&chores[i], workers, error);
        formula_arrange(formula->root, workers);
    }
    for (size_t i = 0; i < count; i++)
        free(chores[i].reach);
    free(chores);
    return status;
}
