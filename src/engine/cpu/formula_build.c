// From the postfix program to a tree, and the order in which its nodes are tried.
#include <stdlib.h>

#include "engine/cpu/formula.h"
#include "engine/listed.h"

enum {
    MAX_HEIGHT = 512, // bounds the recursion; a query's limits keep far below it
    NARROW_SHARE = 8, // a node that leaves less than this part of the entries goes before any that is cheaper
};

static FormulaNode *add_node(Formula *formula, NodeKind kind) {
    FormulaNode *node = &formula->nodes[formula->count++];
    *node = (FormulaNode){.kind = kind, .weight = UINT32_MAX};
    return node;
}

static void adopt(FormulaNode *parent, FormulaNode *child) {
    child->parent = parent;
    child->next = parent->child;
    parent->child = child;
    parent->height = (uint32_t)max_u64(parent->height, child->height + 1);
}

// Runs of one operator become one node.
static FormulaNode *join(Formula *formula, NodeKind kind, FormulaNode *left, FormulaNode *right) {
    bool of_names = left->of_names && right->of_names;
    FormulaNode *node = left;
    if (left->kind != kind || left->negated) {
        node = add_node(formula, kind);
        adopt(node, left);
    }
    if (right->kind != kind || right->negated) {
        adopt(node, right);
    } else {
        for (FormulaNode *child = right->child, *next = NULL; child; child = next) {
            next = child->next;
            adopt(node, child);
        }
    }
    node->of_names = of_names;
    return node;
}

static void add_listed(void *context, uint32_t node, IdRange entries) {
    (void)node;
    IdSet *set = context;
    if (entries.first < entries.end && entries.end <= set->limit)
        idset_add_range(set, entries);
}

static Status find_listed(FormulaNode *node, const Workers *workers, const PlanLeaf *leaf, Error *error) {
    TRY(idset_make(&node->entries, workers->snapshot->header.entries, error));
    TRY(listed_find(&workers->job, leaf, workers->pool, add_listed, &node->entries, error));
    node->exact = true;
    node->weight = idset_count(&node->entries);
    return STATUS_OK;
}

static Status add_leaf(Formula *formula, const Workers *workers, uint32_t index, FormulaNode **made, Error *error) {
    const PlanLeaf *leaf = plan_leaf(workers->job.plan, index);
    FormulaNode *node = *made = add_node(formula, NODE_LEAF);
    node->leaf = index;
    node->of_names = leaf_is_name(leaf);
    if (leaf_is_name(leaf))
        return name_filter_open(workers, index, &node->name_filter, error);
    if (leaf_is_path(leaf))
        return path_filter_open(&node->path_filter, workers, index, error);
    if (leaf->kind == LEAF_LISTED)
        return find_listed(node, workers, leaf, error);
    if (leaf->kind == LEAF_CONTENT)
        return error_set(error, STATUS_BAD_INPUT, "a content: term cannot be decided from a snapshot");
    return STATUS_OK;
}

// The negation moves outside, where it applies to a set that is usually small.
static FormulaNode *wrap_names(Formula *formula, FormulaNode *names) {
    FormulaNode *node = add_node(formula, NODE_NAMES);
    node->negated = names->negated;
    names->negated = false;
    adopt(node, names);
    return node;
}

// Gathers the children that are decided by names alone, so that each name is matched once and looked up once.
static void group_names(Formula *formula, FormulaNode *node) {
    FormulaNode *names = NULL;
    FormulaNode *children = node->child;
    node->child = NULL;
    for (FormulaNode *child = children, *next = NULL; child; child = next) {
        next = child->next;
        if (child->of_names) {
            names = names ? join(formula, node->kind, names, child) : child;
        } else {
            group_names(formula, child);
            adopt(node, child);
        }
    }
    if (names)
        adopt(node, wrap_names(formula, names));
}

Status formula_build(Formula *formula, const Workers *workers, Error *error) {
    const Plan *plan = workers->job.plan;
    // A node for each step, and at most two more for each operator's names, or one for the root's.
    *formula = (Formula){.nodes = malloc(((size_t)plan_step_count(plan) * 2 + 1) * sizeof(FormulaNode))};
    if (!formula->nodes)
        return error_no_memory(error);
    FormulaNode *stack[PLAN_MAX_STACK];
    size_t depth = 0;
    for (uint32_t i = 0; i < plan_step_count(plan); i++) {
        uint16_t step = plan_steps(plan)[i];
        if (step == STEP_NOT && depth >= 1) {
            stack[depth - 1]->negated ^= true;
        } else if ((step == STEP_AND || step == STEP_OR) && depth >= 2) {
            depth--;
            stack[depth - 1] = join(formula, step == STEP_AND ? NODE_ALL : NODE_ANY, stack[depth - 1], stack[depth]);
        } else if ((step == STEP_TRUE || step == STEP_FALSE) && depth < PLAN_MAX_STACK) {
            stack[depth++] = add_node(formula, step == STEP_TRUE ? NODE_ALL : NODE_ANY);
        } else if (step < plan_leaf_count(plan) && depth < PLAN_MAX_STACK) {
            TRY(add_leaf(formula, workers, step, &stack[depth++], error));
        } else {
            depth = 0;
            break;
        }
    }
    if (depth != 1 || stack[0]->height > MAX_HEIGHT)
        return error_set(error, STATUS_BAD_INPUT, "the query's plan is malformed or nested too deeply");
    formula->root = stack[0]->of_names ? wrap_names(formula, stack[0]) : stack[0];
    if (formula->root->kind != NODE_NAMES)
        group_names(formula, formula->root);
    return STATUS_OK;
}

void formula_free(Formula *formula) {
    for (uint32_t i = 0; i < formula->count; i++) {
        name_filter_close(formula->nodes[i].name_filter);
        path_filter_close(&formula->nodes[i].path_filter);
        idset_free(&formula->nodes[i].names);
        idset_free(&formula->nodes[i].entries);
    }
    free(formula->nodes);
}

// The cost of testing an entry, roughly in nanoseconds.
enum { COST_SET = 0, COST_COLUMN = 1, COST_NAME_BIT = 2, COST_PATH_NAMES = 6, COST_PATH = 50, COST_EVALUATE = 100 };

static void measure_leaf(FormulaNode *node, const Workers *workers) {
    const PlanLeaf *leaf = plan_leaf(workers->job.plan, node->leaf);
    if (leaf_is_name(leaf)) {
        node->cost = name_filter_cost(node->name_filter);
    } else if (leaf_is_path(leaf)) {
        node->cost = node->exact ? COST_SET : (node->path_filter.names.present ? COST_PATH_NAMES : COST_PATH);
    } else if (leaf_is_column(leaf)) {
        node->cost = COST_COLUMN;
    } else if (leaf->kind == LEAF_STORED_TEXT || leaf->kind == LEAF_LISTED) {
        node->cost = COST_SET;
    } else {
        IdRange range = workers->bindings[node->leaf].range;
        node->most = range.end - range.first;
        node->cost = leaf->kind == LEAF_CHILD ? COST_COLUMN : COST_SET;
    }
}

static uint64_t turn_of(const FormulaNode *node, uint32_t entries) {
    bool narrow = node->parent->kind == NODE_ALL && node->most < entries / NARROW_SHARE;
    return narrow ? node->most : entries + node->cost;
}

static void sort_children(FormulaNode *node, uint32_t entries) {
    FormulaNode *children = node->child;
    node->child = NULL;
    for (FormulaNode *child = children, *next = NULL; child; child = next) {
        next = child->next;
        FormulaNode **place = &node->child;
        while (*place && turn_of(*place, entries) <= turn_of(child, entries))
            place = &(*place)->next;
        child->next = *place;
        *place = child;
    }
}

void formula_arrange(FormulaNode *node, const Workers *workers) {
    uint32_t entries = workers->snapshot->header.entries;
    uint64_t sum = 0;
    node->most = entries;
    node->cost = 0;
    for (FormulaNode *child = node->child; child; child = child->next) {
        formula_arrange(child, workers);
        node->most = (uint32_t)min_u64(node->most, child->most);
        node->cost += child->cost;
        sum += child->most;
    }
    sort_children(node, entries);
    if (node->kind == NODE_ANY)
        node->most = (uint32_t)min_u64(sum, entries);
    else if (node->kind == NODE_LEAF)
        measure_leaf(node, workers);
    else if (node->kind == NODE_NAMES)
        node->cost = node->entries.present ? COST_SET : (node->names.present ? COST_NAME_BIT : COST_EVALUATE);
    node->most = node->negated ? entries : (uint32_t)min_u64(node->most, node->weight);
}
