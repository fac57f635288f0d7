// Checks a plan from another process, so that no engine reads or loops out of bounds on it.
#include "pattern/dfa.h"
#include "pattern/fuzzy.h"
#include "query/best_draft.h"
#include "query/fields.h"
#include "query/path_trie.h"
#include "query/query.h"

static bool span_is_valid(const Plan *plan, PlanSpan span, size_t item_size) {
    uint64_t end = (uint64_t)span.offset + span.size;
    return span.offset % 8 == 0 && span.offset >= sizeof *plan && span.size % item_size == 0 && end < plan->size &&
           ((const char *)plan)[end] == 0;
}

static bool dfa_is_valid(const Plan *plan, const PlanLeaf *leaf) {
    const Dfa *dfa = plan_at(plan, leaf->automaton);
    if (leaf->automaton.size < sizeof *dfa || leaf->automaton.size != dfa_size(dfa->states, dfa->classes) ||
        dfa->states < DFA_SETTLED_STATES || dfa->start >= dfa->states || dfa->classes > 256)
        return false;
    for (size_t byte = 0; byte < 256; byte++)
        if (dfa->class_of[byte] >= dfa->classes)
            return false;
    bool can_settle = leaf->pattern.size && leaf->kind != LEAF_PATH_TEXT;
    if (dfa->start == DFA_MAYBE && !can_settle)
        return false;
    for (uint32_t state = 0; state < dfa->states; state++) {
        bool settled = state < DFA_SETTLED_STATES;
        uint32_t outcome = dfa_outcome(dfa, state);
        if (settled ? outcome != state : outcome > (can_settle ? DFA_MAYBE : DFA_YES))
            return false;
        for (uint32_t column = 0; column < dfa->classes; column++) {
            uint32_t next = dfa_table(dfa)[state * dfa->classes + column];
            if (settled ? next != state : next >= dfa->states || (next == DFA_MAYBE && !can_settle))
                return false;
        }
    }
    return true;
}

static bool fuzzy_is_valid(const Plan *plan, const PlanLeaf *leaf) {
    const FuzzyWord *word = plan_at(plan, leaf->automaton);
    return leaf->automaton.size == sizeof *word && word->length >= 1 && word->length <= FUZZY_MAX_LENGTH &&
           word->limit <= FUZZY_MAX_EDITS && word->limit < word->length && word->other_count <= FUZZY_MAX_LENGTH;
}

static bool literals_are_valid(const Plan *plan, const PlanLeaf *leaf) {
    const RequiredLiteral *literals = plan_at(plan, leaf->required);
    size_t count = leaf->required.size / sizeof *literals;
    for (size_t i = 0; i < count; i++) {
        unsigned earlier = i ? literals[i - 1].clause : 0;
        bool in_order = literals[i].clause == earlier || (i && literals[i].clause == earlier + 1);
        if (!in_order || !literals[i].size || literals[i].size > REQUIRED_LITERAL_SIZE)
            return false;
    }
    return count <= REQUIRED_MAX_LITERALS;
}

static bool leaf_is_valid(const Plan *plan, const PlanLeaf *leaf) {
    bool is_text = leaf_reads_text(leaf) || (leaf->kind == LEAF_STORED_TEXT && leaf->subject == SUBJECT_TEXT);
    if (!span_is_valid(plan, leaf->text, 1) || !span_is_valid(plan, leaf->automaton, 1) ||
        !span_is_valid(plan, leaf->required, sizeof(RequiredLiteral)) || !span_is_valid(plan, leaf->pattern, 1) ||
        !literals_are_valid(plan, leaf) || leaf->column > COLUMN_DEPTH ||
        (leaf->subject > (leaf_is_name(leaf) ? SUBJECT_NON_ASCII : SUBJECT_STORED) && !leaf_is_link(leaf) &&
         !leaf_is_status(leaf) && !is_text))
        return false;
    const char *text = plan_at(plan, leaf->text);
    bool has_plain_text = leaf->text.size && !memchr(text, 0, leaf->text.size);
    if (is_text)
        return has_plain_text && dfa_is_valid(plan, leaf) && leaf->low >= 0 &&
               leaf->low < ((const Dfa *)plan_at(plan, leaf->automaton))->states;
    switch (leaf->kind) {
    case LEAF_TEXT:
    case LEAF_BENEATH:
    case LEAF_CHILD:
    case LEAF_CONTENT:
        return has_plain_text;
    case LEAF_PATH_TEXT:
        return has_plain_text && dfa_is_valid(plan, leaf);
    case LEAF_NAME_DFA:
    case LEAF_PATH_DFA:
        return dfa_is_valid(plan, leaf);
    case LEAF_STORED_TEXT:
        return false;
    case LEAF_LISTED:
        return path_trie_is_valid(plan_at(plan, leaf->automaton), leaf->automaton.size);
    case LEAF_FUZZY:
        return fuzzy_is_valid(plan, leaf);
    case LEAF_EXTENSION:
        return leaf->text.size && text[leaf->text.size - 1] == 0;
    default:
        return leaf->kind < LEAF_KIND_COUNT;
    }
}

static bool program_is_valid(const Plan *plan) {
    uint32_t depth = 0;
    for (uint32_t i = 0; i < plan_step_count(plan); i++) {
        uint16_t step = plan_steps(plan)[i];
        uint32_t operands = step == STEP_AND || step == STEP_OR ? 2 : step == STEP_NOT;
        if (depth < operands || (step < STEP_TRUE && step >= plan_leaf_count(plan)))
            return false;
        depth = depth - operands + 1;
        if (depth > PLAN_MAX_STACK)
            return false;
    }
    return depth == 1;
}

static bool order_is_valid(const Plan *plan) {
    const SortOrder *order = &plan->order;
    if (!order->count || order->count > PLAN_MAX_SORT_KEYS || order->keys[order->count - 1].field != SORT_PATH)
        return false;
    uint32_t seen = 0;
    for (uint32_t i = 0; i < order->count; i++) {
        SortKey key = order->keys[i];
        if (!query_sort_name(key.field) || key.descending > 1 || seen >> key.field & 1)
            return false;
        seen |= 1U << key.field;
    }
    if (!span_is_valid(plan, plan->best, 1) ||
        (order_has(order, SORT_BEST) && !best_draft_is_valid(plan_best_order(plan), plan->best.size)))
        return false;
    return plan->rank_leaf == NO_ID ||
           (plan->rank_leaf < plan_leaf_count(plan) && plan_leaf(plan, plan->rank_leaf)->kind == LEAF_FUZZY);
}

Status plan_validate(const void *data, size_t size, Error *error) {
    const Plan *plan = data;
    if (size < sizeof *plan || plan->size != size || !span_is_valid(plan, plan->leaves, sizeof(PlanLeaf)) ||
        !span_is_valid(plan, plan->program, sizeof(uint16_t)) || plan_leaf_count(plan) > PLAN_MAX_LEAVES)
        return error_set(error, STATUS_BAD_INPUT, "the plan's layout is invalid");
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++)
        if (!leaf_is_valid(plan, plan_leaf(plan, i)))
            return error_set(error, STATUS_BAD_INPUT, "leaf %u of the plan is invalid", i);
    if (!program_is_valid(plan))
        return error_set(error, STATUS_BAD_INPUT, "the plan's program is invalid");
    if (!order_is_valid(plan))
        return error_set(error, STATUS_BAD_INPUT, "the plan's order is invalid");
    return STATUS_OK;
}
