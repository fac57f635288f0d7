#include "content/matcher.h"

#include <stdlib.h>

#include "pattern/regex.h"

// AND if `decisive` is TRUTH_NO, and OR if it is TRUTH_YES.
static uint8_t combine(uint8_t a, uint8_t b, uint8_t decisive) {
    if (a == decisive || b == decisive)
        return decisive;
    return a == TRUTH_OPEN ? a : b;
}

Truth matcher_evaluate(const Plan *plan, const uint8_t *leaves) {
    uint8_t stack[PLAN_MAX_STACK + 1] = {0};
    size_t top = 0;
    const uint16_t *steps = plan_steps(plan);
    for (uint32_t i = 0; i < plan_step_count(plan); i++) {
        uint16_t step = steps[i];
        if (step == STEP_NOT) {
            stack[top] = stack[top] == TRUTH_OPEN ? TRUTH_OPEN : stack[top] == TRUTH_NO;
        } else if (step == STEP_AND || step == STEP_OR) {
            top -= top > 0;
            stack[top] = combine(stack[top], stack[top + 1], step == STEP_OR);
        } else {
            stack[++top] = step < STEP_TRUE ? leaves[step] : step == STEP_TRUE;
        }
    }
    return (Truth)stack[top];
}

Status matcher_open(Matcher *matcher, const Plan *plan, const Cancel *cancel, Error *error) {
    *matcher = (Matcher){.plan = plan, .window = {.cancel = cancel}};
    size_t capacity = 0;
    for (uint32_t leaf = 0; leaf < plan_leaf_count(plan); leaf++) {
        if (!leaf_reads_bytes(plan_leaf(plan, leaf)))
            continue;
        if (!ARRAY_RESERVE(matcher->terms, capacity, matcher->term_count + 1))
            return error_no_memory(error);
        MatcherTerm *term = &matcher->terms[matcher->term_count++];
        *term = (MatcherTerm){.leaf = leaf};
        TRY(pattern_open(plan, plan_leaf(plan, leaf), &term->pattern, error));
    }
    return STATUS_OK;
}

void matcher_close(Matcher *matcher) {
    for (size_t i = 0; i < matcher->term_count; i++)
        pattern_close(matcher->terms[i].pattern);
    free(matcher->terms);
    window_free(&matcher->window);
    *matcher = (Matcher){0};
}

void matcher_assume(const Matcher *matcher, Truth truth, uint8_t *leaves) {
    for (size_t i = 0; i < matcher->term_count; i++)
        leaves[matcher->terms[i].leaf] = (uint8_t)truth;
}

// Searches the window for the open terms. `*keep` stays UINT64_MAX if there is no need to read on.
static Status scan_window(Matcher *matcher, Text name, Truth if_absent, uint8_t *leaves, uint64_t *keep, Error *error) {
    *keep = UINT64_MAX;
    for (size_t i = 0; i < matcher->term_count; i++) {
        MatcherTerm *term = &matcher->terms[i];
        if (leaves[term->leaf] != TRUTH_OPEN)
            continue;
        TRY(pattern_find(term->pattern, &matcher->window, &term->cursor, name, error));
        if (!term->cursor.found && !matcher->window.at_end) {
            *keep = min_u64(*keep, pattern_keep(term->pattern, &term->cursor));
            continue;
        }
        leaves[term->leaf] = (uint8_t)(term->cursor.found ? TRUTH_YES : if_absent);
        if (matcher_evaluate(matcher->plan, leaves) != TRUTH_OPEN) {
            *keep = UINT64_MAX;
            break;
        }
    }
    return STATUS_OK;
}

static Status scan(Matcher *matcher, ContentSource *source, Text name, Truth if_absent, uint8_t *leaves, Error *error) {
    matcher_assume(matcher, TRUTH_OPEN, leaves);
    for (size_t i = 0; i < matcher->term_count; i++)
        matcher->terms[i].cursor = (PatternCursor){0};
    TRY(window_open(&matcher->window, source, error));
    for (uint64_t keep;;) {
        TRY(scan_window(matcher, name, if_absent, leaves, &keep, error));
        if (keep == UINT64_MAX)
            return STATUS_OK;
        TRY(window_slide(&matcher->window, keep, error));
    }
}

Status matcher_scan(Matcher *matcher, ContentSource *source, Text name, uint8_t *leaves, Error *error) {
    return scan(matcher, source, name, TRUTH_NO, leaves, error);
}

Status matcher_scan_part(Matcher *matcher, ContentSource *source, Text name, uint8_t *leaves, Error *error) {
    return scan(matcher, source, name, TRUTH_OPEN, leaves, error);
}

bool matcher_allows_parts(const Plan *plan) {
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++) {
        const PlanLeaf *leaf = plan_leaf(plan, i);
        Text text = {plan_at(plan, leaf->text), leaf->text.size};
        if (leaf_reads_text(leaf))
            return false;
        if (leaf->kind == LEAF_CONTENT &&
            (leaf->flags & LEAF_IS_REGEX ? regex_spans_lines(text) : strcspn(text.data, "\n") < text.size))
            return false;
    }
    return true;
}
