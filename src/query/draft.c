#include "query/draft.h"

#include <stdlib.h>

// The operands of an AND or OR form a list. One of the same operator is merged into it, so the program's stack grows
// only with the nesting of the query.
typedef struct NodeRecord {
    uint32_t step; // a kept leaf, or an operator with OPERATOR added
    uint32_t cost;
    DraftNode first; // NODE_FALSE ends a list
    DraftNode next;
} NodeRecord;

typedef struct KeptLeaf {
    DraftLeaf leaf;
    uint32_t term;
    uint32_t place; // in the plan, or NO_ID
} KeptLeaf;

enum { OPERATOR = 1 << 30, FIRST_NODE = 2, SPAN_ALIGNMENT = 8 };

// All empty spans share the zeros that follow the Plan itself.
enum { EMPTY_SPAN_OFFSET = sizeof(Plan) };
_Static_assert(EMPTY_SPAN_OFFSET % SPAN_ALIGNMENT == 0, "spans are aligned");

// Only the order matters.
static const uint8_t leaf_costs[LEAF_KIND_COUNT] = {
    [LEAF_OFFLINE] = 0,    [LEAF_BENEATH] = 0,      [LEAF_CHILD] = 1,     [LEAF_LISTED] = 1,      [LEAF_RANGE] = 2,
    [LEAF_BITS_EQUAL] = 2, [LEAF_BITS_UNEQUAL] = 2, [LEAF_EXTENSION] = 3, [LEAF_TEXT] = 4,        [LEAF_NAME_DFA] = 5,
    [LEAF_FUZZY] = 6,      [LEAF_PATH_TEXT] = 7,    [LEAF_PATH_DFA] = 8,  [LEAF_STORED_TEXT] = 9, [LEAF_CONTENT] = 10,
};

static Text copy_text(Draft *draft, Text text) {
    const char *copy = text.size ? arena_copy(&draft->arena, text) : "";
    draft->failed |= !copy;
    return copy ? (Text){copy, text.size} : (Text){"", 0};
}

static bool same_column_test(const DraftLeaf *a, const DraftLeaf *b) {
    return a->kind == b->kind && a->kind >= LEAF_RANGE && a->kind <= LEAF_BITS_UNEQUAL && a->column == b->column &&
           a->low == b->low && a->high == b->high && text_equal(a->text, b->text);
}

uint32_t draft_keep(Draft *draft, const DraftLeaf *leaf) {
    for (uint32_t i = 0; i < draft->leaf_count; i++)
        if (same_column_test(leaf, &draft->leaves[i].leaf))
            return i;
    draft->failed |= !ARRAY_RESERVE(draft->leaves, draft->leaf_capacity, draft->leaf_count + 1);
    if (draft->failed)
        return 0;
    KeptLeaf *kept = &draft->leaves[draft->leaf_count];
    *kept = (KeptLeaf){*leaf, draft->term, NO_ID};
    kept->leaf.text = copy_text(draft, leaf->text);
    kept->leaf.automaton = leaf->lends_automaton ? leaf->automaton : copy_text(draft, leaf->automaton);
    kept->leaf.required = copy_text(draft, leaf->required);
    draft->leaf_bytes += leaf->text.size + leaf->automaton.size + leaf->required.size;
    if (leaf->kind == LEAF_FUZZY && !draft->ranked) {
        draft->ranked = true;
        draft->rank_leaf = (uint32_t)draft->leaf_count;
    }
    return (uint32_t)draft->leaf_count++;
}

static NodeRecord *node_at(const Draft *draft, DraftNode node) {
    return &draft->nodes[node - FIRST_NODE];
}

static DraftNode add_node(Draft *draft, NodeRecord node) {
    draft->failed |= !ARRAY_RESERVE(draft->nodes, draft->node_capacity, draft->node_count + 1);
    if (draft->failed)
        return NODE_FALSE;
    draft->nodes[draft->node_count] = node;
    return (DraftNode)(draft->node_count++ + FIRST_NODE);
}

DraftNode draft_use(Draft *draft, uint32_t leaf) {
    if (draft->failed)
        return NODE_FALSE;
    return add_node(draft, (NodeRecord){.step = leaf, .cost = leaf_costs[draft->leaves[leaf].leaf.kind]});
}

DraftNode draft_leaf(Draft *draft, const DraftLeaf *leaf) {
    return draft_use(draft, draft_keep(draft, leaf));
}

DraftNode draft_range(Draft *draft, Column column, int64_t low, int64_t high) {
    if (low > high)
        return NODE_FALSE;
    return draft_leaf(draft, &(DraftLeaf){.kind = LEAF_RANGE, .column = column, .low = low, .high = high});
}

DraftNode draft_bits(Draft *draft, Column column, int64_t mask, int64_t bits, bool equal) {
    LeafKind kind = equal ? LEAF_BITS_EQUAL : LEAF_BITS_UNEQUAL;
    return draft_leaf(draft, &(DraftLeaf){.kind = kind, .column = column, .low = bits, .high = mask});
}

DraftNode draft_not(Draft *draft, DraftNode operand) {
    if (operand < FIRST_NODE)
        return operand == NODE_TRUE ? NODE_FALSE : NODE_TRUE;
    const NodeRecord *node = node_at(draft, operand);
    if (node->step == OPERATOR + STEP_NOT)
        return node->first;
    return add_node(draft, (NodeRecord){.step = OPERATOR + STEP_NOT, .cost = node->cost, .first = operand});
}

static DraftNode join(Draft *draft, uint32_t step, DraftNode a, DraftNode b, DraftNode neutral) {
    if (a < FIRST_NODE)
        return a == neutral ? b : a;
    if (b < FIRST_NODE)
        return b == neutral ? a : b;
    uint32_t cost = (uint32_t)max_u64(node_at(draft, a)->cost, node_at(draft, b)->cost);
    DraftNode joined = add_node(draft, (NodeRecord){.step = step, .cost = cost});
    if (draft->failed)
        return NODE_FALSE;
    DraftNode lists[2] = {a, b};
    for (size_t i = 0; i < 2; i++)
        if (node_at(draft, lists[i])->step == step)
            lists[i] = node_at(draft, lists[i])->first;
    for (DraftNode *link = &node_at(draft, joined)->first; lists[0] || lists[1];) {
        size_t side = !lists[0] || (lists[1] && node_at(draft, lists[1])->cost < node_at(draft, lists[0])->cost);
        *link = lists[side];
        link = &node_at(draft, lists[side])->next;
        lists[side] = *link;
    }
    return joined;
}

DraftNode draft_and(Draft *draft, DraftNode a, DraftNode b) {
    return join(draft, OPERATOR + STEP_AND, a, b, NODE_TRUE);
}

DraftNode draft_or(Draft *draft, DraftNode a, DraftNode b) {
    return join(draft, OPERATOR + STEP_OR, a, b, NODE_FALSE);
}

typedef struct {
    Draft *draft;
    Buffer block;
    Buffer leaves;
    Buffer program;
    uint32_t leaf_count;
    uint32_t deepest;
} PlanLayout;

static PlanSpan add_span(PlanLayout *layout, Text bytes) {
    if (!bytes.size)
        return (PlanSpan){EMPTY_SPAN_OFFSET, 0};
    PlanSpan span = {(uint32_t)layout->block.size, (uint32_t)bytes.size};
    buffer_reserve(&layout->block, bytes.size + bytes.size / 8); // or what follows a long list would move it
    buffer_append_text(&layout->block, bytes);
    buffer_append_zeros(&layout->block, SPAN_ALIGNMENT - bytes.size % SPAN_ALIGNMENT);
    return span;
}

static uint32_t place_leaf(PlanLayout *layout, uint32_t index) {
    KeptLeaf *kept = &layout->draft->leaves[index];
    if (kept->place != NO_ID)
        return kept->place;
    const DraftLeaf *leaf = &kept->leaf;
    PlanLeaf placed = {.kind = (uint8_t)leaf->kind,
                       .subject = (uint8_t)leaf->subject,
                       .column = (uint8_t)leaf->column,
                       .flags = (uint8_t)leaf->flags,
                       .term = kept->term,
                       .low = leaf->low,
                       .high = leaf->high};
    placed.text = add_span(layout, leaf->text);
    placed.automaton = add_span(layout, leaf->automaton);
    placed.required = add_span(layout, leaf->required);
    placed.pattern = leaf->unsettled ? placed.text : add_span(layout, (Text){"", 0});
    buffer_append(&layout->leaves, &placed, sizeof placed);
    return kept->place = layout->leaf_count++;
}

static void add_step(PlanLayout *layout, uint32_t step) {
    uint16_t narrow = (uint16_t)step;
    buffer_append(&layout->program, &narrow, sizeof narrow);
}

// `depth` values are on the stack before the node's own.
static void add_steps(PlanLayout *layout, DraftNode node, uint32_t depth) {
    layout->deepest = (uint32_t)max_u64(layout->deepest, depth + 1);
    if (node < FIRST_NODE) {
        add_step(layout, node == NODE_TRUE ? STEP_TRUE : STEP_FALSE);
        return;
    }
    const NodeRecord *own = node_at(layout->draft, node);
    if (own->step < OPERATOR) {
        add_step(layout, place_leaf(layout, own->step));
        return;
    }
    add_steps(layout, own->first, depth);
    if (own->step == OPERATOR + STEP_NOT)
        add_step(layout, STEP_NOT);
    for (DraftNode operand = own->first; (operand = node_at(layout->draft, operand)->next);) {
        add_steps(layout, operand, depth + 1);
        add_step(layout, own->step - OPERATOR);
    }
}

static SortOrder default_order(bool ranked) {
    return ranked ? (SortOrder){2, {{SORT_RANK}, {SORT_PATH}}} : (SortOrder){1, {{SORT_PATH}}};
}

Status draft_finish(Draft *draft, DraftNode root, const SortOrder *order, Plan **plan, Error *error) {
    if (draft->failed)
        return error_no_memory(error);
    PlanLayout layout = {.draft = draft};
    Plan head = {.order = order ? *order : default_order(draft->ranked), .rank_leaf = NO_ID};
    buffer_append_zeros(&layout.block, EMPTY_SPAN_OFFSET + SPAN_ALIGNMENT);
    add_steps(&layout, root, 0);
    if (draft->ranked)
        head.rank_leaf = place_leaf(&layout, draft->rank_leaf);
    head.leaves = add_span(&layout, buffer_text(&layout.leaves));
    head.program = add_span(&layout, buffer_text(&layout.program));
    head.best = add_span(&layout, draft->best);
    head.size = (uint32_t)layout.block.size;

    Status status = STATUS_OK;
    if (layout.block.failed || layout.leaves.failed || layout.program.failed) {
        status = error_no_memory(error);
    } else if (layout.leaf_count > PLAN_MAX_LEAVES || layout.deepest > PLAN_MAX_STACK) {
        status = error_set(error, STATUS_BAD_INPUT, "the query needs more than %d tests, or %d at once; shorten it",
                           PLAN_MAX_LEAVES, PLAN_MAX_STACK);
    } else {
        memcpy(layout.block.data, &head, sizeof head);
        *plan = (Plan *)(void *)layout.block.data;
        layout.block = (Buffer){0};
    }
    buffer_free(&layout.block);
    buffer_free(&layout.leaves);
    buffer_free(&layout.program);
    return status;
}

void draft_free(Draft *draft) {
    arena_free(&draft->arena);
    free(draft->nodes);
    free(draft->leaves);
    *draft = (Draft){0};
}
