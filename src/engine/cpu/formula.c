#include "engine/cpu/formula.h"

#include <stdlib.h>

#include "engine/cpu/column_filter.h"
#include "engine/cpu/name_set.h"
#include "engine/cpu/readahead.h"

static uint64_t reach_of(const FormulaNode *node, const Workers *workers, uint32_t tile) {
    if (node->negated)
        return UINT64_MAX;
    if (node->entries.present)
        return node->entries.present[tile];
    uint64_t reach = node->kind == NODE_ANY ? 0 : UINT64_MAX;
    if (node->kind == NODE_ANY) {
        for (const FormulaNode *child = node->child; child && reach != UINT64_MAX; child = child->next)
            reach |= reach_of(child, workers, tile);
    } else if (node->kind == NODE_ALL) {
        for (const FormulaNode *child = node->child; child && reach; child = child->next)
            reach &= reach_of(child, workers, tile);
    } else if (node->name_filter) {
        reach = name_filter_reach(node->name_filter, tile);
    } else if (node->kind == NODE_LEAF && plan_leaf(workers->job.plan, node->leaf)->kind >= LEAF_BENEATH) {
        reach = tile_reach(tile, workers->bindings[node->leaf].range);
    }
    return reach;
}

// A bit for each section that filtering reads in order.
static uint64_t sections_read(const FormulaNode *node, const Plan *plan) {
    if (node->exact)
        return 0;
    if (node->kind == NODE_NAMES)
        return UINT64_C(1) << SECTION_ENTRY_NAMES;
    uint64_t sections = 0;
    for (const FormulaNode *child = node->child; child; child = child->next)
        sections |= sections_read(child, plan);
    if (node->kind != NODE_LEAF)
        return sections;
    const PlanLeaf *leaf = plan_leaf(plan, node->leaf);
    if (leaf_is_column(leaf) || leaf->kind == LEAF_EXTENSION)
        return UINT64_C(1) << column_codes_section(leaf_is_column(leaf) ? leaf->column : COLUMN_EXTENSION);
    if (leaf_is_name(leaf))
        return UINT64_C(1) << SECTION_NAME_BYTES | (uint64_t)(leaf->kind != LEAF_TEXT) << SECTION_NAME_OFFSETS;
    return (uint64_t)(leaf_is_path(leaf) || leaf->kind == LEAF_CHILD) << SECTION_ENTRY_PARENTS |
           (uint64_t)leaf_is_path(leaf) << SECTION_ENTRY_NAMES;
}

uint64_t *formula_reach(const FormulaNode *node, const Workers *workers, uint32_t tiles) {
    uint64_t *reach = malloc(((size_t)tiles + 1) * sizeof *reach);
    for (uint32_t tile = 0; reach && tile < tiles; tile++)
        reach[tile] = reach_of(node, workers, tile);
    return reach;
}

void formula_read_ahead(const FormulaNode *node, const Workers *workers, const uint64_t *reach, uint32_t tiles) {
    _Static_assert(SECTION_COUNT <= 64, "a set of sections is a word");
    EACH_BIT (section, sections_read(node, workers->job.plan))
        readahead_words(workers->snapshot, (Section)section, reach, tiles);
}

static bool takes_name(const FormulaNode *node, Worker *worker, uint32_t name) {
    if (node->kind == NODE_LEAF)
        return worker_evaluate_name(worker, node->leaf, name) != node->negated;
    bool decisive = node->kind == NODE_ANY;
    for (const FormulaNode *child = node->child; child; child = child->next)
        if (takes_name(child, worker, name) == decisive)
            return decisive != node->negated;
    return decisive == node->negated;
}

static void filter_by_name(const FormulaNode *node, Worker *worker, Tile *tile) {
    if (node->names.present) {
        name_set_filter(worker->workers, &node->names, tile);
        return;
    }
    EACH_BIT (word, tile->present)
        EACH_BIT (bit, tile->words[word])
            if (!takes_name(node->child, worker, entry_name(worker->workers->snapshot, tile_id(tile, word, bit))))
                tile_drop(tile, word, bit);
}

static void filter_by_parent(const Workers *workers, uint32_t folder, Tile *tile) {
    CodeTest test = column_code_test(folder, folder);
    for (uint32_t block = 0; block < TILE_BLOCKS; block++) {
        uint32_t index = tile->first / COLUMN_BLOCK + block;
        const uint32_t *parents =
            tile_has_block(tile, block) ? column_ids_read(workers->snapshot, SECTION_ENTRY_PARENTS, index) : NULL;
        if (parents)
            workers->kernels->keep_codes(parents, sizeof *parents, &test, tile->words + block * BLOCK_WORDS);
    }
    tile_refresh(tile);
}

static void filter_leaf(const FormulaNode *node, Worker *worker, Tile *tile) {
    const PlanLeaf *leaf = plan_leaf(worker->workers->job.plan, node->leaf);
    if (leaf_is_name(leaf)) {
        name_filter_apply(node->name_filter, worker, tile);
    } else if (leaf_is_path(leaf)) {
        path_filter_apply(&node->path_filter, worker, tile);
    } else if (leaf_is_column(leaf)) {
        column_filter_apply(worker->workers, leaf, tile);
    } else {
        const LeafBinding *binding = &worker->workers->bindings[node->leaf];
        tile_drop_range(tile, (IdRange){0, binding->range.first});
        tile_drop_range(tile, (IdRange){binding->range.end, UINT32_MAX});
        if (leaf->kind == LEAF_CHILD)
            filter_by_parent(worker->workers, binding->folder, tile);
    }
}

static void filter_any(const FormulaNode *node, Worker *worker, Tile *tile) {
    Tile undecided = *tile;
    for (const FormulaNode *child = node->child; child && undecided.present; child = child->next) {
        Tile taken = undecided;
        formula_filter(child, worker, &taken);
        tile_subtract(&undecided, &taken);
    }
    tile_subtract(tile, &undecided);
}

static void filter_positive(const FormulaNode *node, Worker *worker, Tile *tile) {
    if (node->entries.present)
        idset_filter(&node->entries, tile);
    if (node->exact || !tile->present)
        return;
    if (node->kind == NODE_ALL) {
        for (const FormulaNode *child = node->child; child && tile->present; child = child->next)
            formula_filter(child, worker, tile);
    } else if (node->kind == NODE_ANY) {
        filter_any(node, worker, tile);
    } else if (node->kind == NODE_NAMES) {
        filter_by_name(node, worker, tile);
    } else {
        filter_leaf(node, worker, tile);
    }
}

void formula_filter(const FormulaNode *node, Worker *worker, Tile *tile) {
    if (node->negated) {
        Tile taken = *tile;
        filter_positive(node, worker, &taken);
        tile_subtract(tile, &taken);
    } else {
        filter_positive(node, worker, tile);
    }
}
