// A plan without its content leaves. Each part of the program gets two forms: one that matches whatever it may match,
// and one that matches only what it must. A content leaf is true in the first and false in the second, and NOT swaps
// them. With stored text, a text: term is true or false in that way only for the files that are unread.
#include <stdlib.h>

#include "query/draft.h"
#include "query/query.h"

typedef struct {
    DraftNode may;
    DraftNode must;
} Forms;

bool plan_has_content(const Plan *plan) {
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++)
        if (plan_leaf(plan, i)->kind == LEAF_CONTENT)
            return true;
    return false;
}

bool plan_reads_only_text(const Plan *plan) {
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++)
        if (plan_leaf(plan, i)->kind == LEAF_CONTENT && !leaf_reads_text(plan_leaf(plan, i)))
            return false;
    return true;
}

bool plan_reads_flags(const Plan *plan, uint32_t flags) {
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++) {
        const PlanLeaf *leaf = plan_leaf(plan, i);
        if (leaf_is_column(leaf) && leaf->column == COLUMN_FLAGS && (leaf->high & flags))
            return true;
    }
    return false;
}

bool plan_reads_column(const Plan *plan, Column column) {
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++)
        if (leaf_is_column(plan_leaf(plan, i)) && plan_leaf(plan, i)->column == column)
            return true;
    for (uint32_t i = 0; i < plan->order.count; i++)
        if (plan->order.keys[i].field == SORT_COLUMNS + column)
            return true;
    return false;
}

static Text span_text(const Plan *plan, PlanSpan span) {
    return (Text){plan_at(plan, span), span.size};
}

static uint32_t keep_leaf(Draft *draft, const Plan *plan, const PlanLeaf *leaf) {
    draft->term = leaf->term;
    return draft_keep(draft, &(DraftLeaf){.kind = (LeafKind)leaf->kind,
                                          .subject = (LeafSubject)leaf->subject,
                                          .column = (Column)leaf->column,
                                          .flags = leaf->flags,
                                          .text = span_text(plan, leaf->text),
                                          .automaton = span_text(plan, leaf->automaton),
                                          .required = span_text(plan, leaf->required),
                                          .unsettled = leaf->pattern.size != 0,
                                          .low = leaf->low,
                                          .high = leaf->high,
                                          .lends_automaton = true});
}

static DraftNode use_stored_text(Draft *draft, const Plan *plan, uint32_t index, bool takes_unread) {
    PlanLeaf leaf = *plan_leaf(plan, index);
    leaf.kind = LEAF_STORED_TEXT;
    leaf.high = takes_unread;
    return draft_use(draft, keep_leaf(draft, plan, &leaf));
}

static DraftNode narrow_program(Draft *draft, const Plan *plan, const uint32_t *kept, bool keeps_text) {
    Forms stack[PLAN_MAX_STACK + 1] = {0};
    Forms *top = stack;
    for (uint32_t i = 0; i < plan_step_count(plan); i++) {
        uint16_t step = plan_steps(plan)[i];
        if (step == STEP_NOT) {
            *top = (Forms){draft_not(draft, top->must), draft_not(draft, top->may)};
        } else if (step == STEP_AND || step == STEP_OR) {
            DraftNode (*join)(Draft *, DraftNode, DraftNode) = step == STEP_AND ? draft_and : draft_or;
            top--;
            *top = (Forms){join(draft, top->may, top[1].may), join(draft, top->must, top[1].must)};
        } else if (step == STEP_TRUE || step == STEP_FALSE) {
            *++top = step == STEP_TRUE ? (Forms){NODE_TRUE, NODE_TRUE} : (Forms){NODE_FALSE, NODE_FALSE};
        } else if (keeps_text && leaf_reads_text(plan_leaf(plan, step))) {
            *++top = (Forms){use_stored_text(draft, plan, step, true), use_stored_text(draft, plan, step, false)};
        } else if (plan_leaf(plan, step)->kind == LEAF_CONTENT) {
            *++top = (Forms){NODE_TRUE, NODE_FALSE};
        } else {
            *++top = (Forms){draft_use(draft, kept[step]), draft_use(draft, kept[step])};
        }
    }
    return top->may;
}

static Status narrow(const Plan *plan, bool keeps_text, Plan **narrowing, Error *error) {
    uint32_t *kept = calloc(plan_leaf_count(plan) + 1, sizeof *kept);
    if (!kept)
        return error_no_memory(error);
    Draft draft = {0};
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++)
        kept[i] = keep_leaf(&draft, plan, plan_leaf(plan, i));
    draft.best = span_text(plan, plan->best);
    draft.ranked = plan->rank_leaf != NO_ID;
    draft.rank_leaf = draft.ranked ? kept[plan->rank_leaf] : 0;
    Status status =
        draft_finish(&draft, narrow_program(&draft, plan, kept, keeps_text), &plan->order, narrowing, error);
    draft_free(&draft);
    free(kept);
    return status;
}

Status plan_without_content(const Plan *plan, Plan **narrowing, Error *error) {
    return narrow(plan, false, narrowing, error);
}

Status plan_with_stored_text(const Plan *plan, Plan **narrowing, Error *error) {
    return narrow(plan, true, narrowing, error);
}
