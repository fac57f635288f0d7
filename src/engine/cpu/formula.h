// A plan's program as a tree, which filters tiles. Each child of a node sees only the ids that it can still decide.
#pragma once

#include "engine/cpu/name_filter.h"
#include "engine/cpu/path_filter.h"

typedef enum {
    NODE_ALL, // of its children; true without any
    NODE_ANY, // false without any
    NODE_LEAF,
    NODE_NAMES, // the entries whose name its one child takes; all name leaves lie beneath such a node
} NodeKind;

typedef struct FormulaNode {
    NodeKind kind;
    bool negated;
    bool of_names; // it filters names, not entries
    bool exact;    // `entries` holds nothing but what matches
    uint32_t leaf;
    uint32_t height;
    uint32_t most; // entries that can match, at most
    uint64_t cost; // of filtering, relative to its siblings
    struct FormulaNode *parent;
    struct FormulaNode *child;
    struct FormulaNode *next;
    NameFilter *name_filter;
    PathFilter path_filter;
    // What has been found ahead of the pass over entries, before `negated`. Either may be unmade.
    IdSet names; // NODE_NAMES; without it, each entry's name is evaluated by itself
    IdSet entries;
    uint32_t weight; // the number of entries of `names`; UINT32_MAX if it is not known
} FormulaNode;

typedef struct {
    FormulaNode *nodes;
    uint32_t count;
    FormulaNode *root;
} Formula;

// formula_free() takes it even after a failure.
Status formula_build(Formula *formula, const Workers *workers, Error *error);
void formula_free(Formula *formula);

// Works out each node's `most` and `cost` from what has been found so far, and puts children in the cheapest order.
void formula_arrange(FormulaNode *node, const Workers *workers);

// For each tile, the words in which a node may match. To free(). NULL without memory.
uint64_t *formula_reach(const FormulaNode *node, const Workers *workers, uint32_t tiles);

// Starts reading what a pass over a node's reach will need.
void formula_read_ahead(const FormulaNode *node, const Workers *workers, const uint64_t *reach, uint32_t tiles);

// Drops what does not match.
void formula_filter(const FormulaNode *node, Worker *worker, Tile *tile);
