// A plan in the making: a tree of AND, OR and NOT over leaves. Constants fold as it grows, and operands stand cheapest
// first. After a failed allocation it ignores what it is given, and draft_finish() says so.
#pragma once

#include "base/arena.h"
#include "query/plan.h"

// A part of the tree. Each but the constants may be used as an operand once.
typedef uint32_t DraftNode;
enum { NODE_FALSE, NODE_TRUE };

// A PlanLeaf with its spans as borrowed bytes.
typedef struct {
    LeafKind kind;
    LeafSubject subject;
    Column column;
    unsigned flags;
    Text text;
    Text automaton;
    Text required;
    bool unsettled; // the automaton may say DFA_MAYBE, and `text` is the pattern
    int64_t low;
    int64_t high;
    bool lends_automaton; // it outlives the draft, and is not copied
} DraftLeaf;

// Zero-initialise it.
typedef struct {
    Arena arena;
    struct NodeRecord *nodes;
    size_t node_count;
    size_t node_capacity;
    struct KeptLeaf *leaves;
    size_t leaf_count;
    size_t leaf_capacity;
    uint32_t term; // what new leaves get as theirs
    bool ranked;   // `rank_leaf` is set
    uint32_t rank_leaf;
    Text best;         // what becomes the plan's
    size_t leaf_bytes; // of all their spans
    bool failed;
} Draft;

// Copies a leaf and gives its index, which an equal column leaf shares.
uint32_t draft_keep(Draft *draft, const DraftLeaf *leaf);

// A node for a kept leaf.
DraftNode draft_use(Draft *draft, uint32_t leaf);

// Both at once.
DraftNode draft_leaf(Draft *draft, const DraftLeaf *leaf);

DraftNode draft_range(Draft *draft, Column column, int64_t low, int64_t high);

// Whether the column's bits under `mask` equal `bits`, or with `equal` false, differ from them.
DraftNode draft_bits(Draft *draft, Column column, int64_t mask, int64_t bits, bool equal);

DraftNode draft_not(Draft *draft, DraftNode operand);
DraftNode draft_and(Draft *draft, DraftNode a, DraftNode b);
DraftNode draft_or(Draft *draft, DraftNode a, DraftNode b);

// Lays out the plan of `root`, with only the leaves that it needs. A NULL order is the default one. To free().
Status draft_finish(Draft *draft, DraftNode root, const SortOrder *order, Plan **plan, Error *error);

void draft_free(Draft *draft);
