// Engines try a regex on each distinct name, hidden or not, and PCRE2 may give up on one. Its error would quote that
// name, and the mere failure would tell that it exists. So the search then runs twice, with every such case settled for
// the match and against it. If both count the same, no entry that the caller sees hangs on one, and that is the answer.
#include "serve/share/strangers.h"

#include "query/exact_matcher.h"

enum { MOST_GPU_PASSES = 16, MOST_GPU_LEAVES = 64 };

static bool needs_pcre(const PlanLeaf *leaf) {
    return leaf->flags & LEAF_IS_REGEX && leaf->pattern.size;
}

bool strangers_may_use_gpu(const Plan *plan) {
    uint32_t passes = 0;
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++) {
        const PlanLeaf *leaf = plan_leaf(plan, i);
        if (needs_pcre(leaf))
            return false;
        passes += leaf_is_name(leaf) || leaf_is_path(leaf);
    }
    return passes <= MOST_GPU_PASSES && plan_leaf_count(plan) <= MOST_GPU_LEAVES;
}

// Read backwards, a postfix program gives each operator before its operands.
static void set_limit_outcomes(Plan *plan, RegexLimitOutcome plain, RegexLimitOutcome negated) {
    bool negations[PLAN_MAX_STACK + 1] = {false};
    size_t depth = 1;
    for (uint32_t i = plan_step_count(plan); i-- > 0 && depth;) {
        uint16_t step = plan_steps(plan)[i];
        bool is_negated = negations[--depth];
        if (step == STEP_NOT) {
            negations[depth++] = !is_negated;
        } else if (step == STEP_AND || step == STEP_OR) {
            negations[depth++] = is_negated;
            negations[depth++] = is_negated;
        } else if (step < STEP_TRUE && needs_pcre(plan_leaf(plan, step))) {
            ((PlanLeaf *)plan_leaf(plan, step))->low = is_negated ? negated : plain;
        }
    }
}

Status strangers_start_search(Searcher *searcher, const StoreView *view, Plan *plan, const Cancel *cancel,
                              Search **search, Error *error) {
    SearchOptions options = {.cancel = cancel};
    set_limit_outcomes(plan, REGEX_LIMIT_FAILS, REGEX_LIMIT_FAILS);
    Status status = search_start(searcher, view, plan, &options, search, error);
    if (status != STATUS_BAD_INPUT)
        return status;
    set_limit_outcomes(plan, REGEX_LIMIT_MATCHES, REGEX_LIMIT_MISSES);
    TRY(search_start(searcher, view, plan, &options, search, error));
    uint64_t most = search_progress(*search).matches;
    search_close(*search);
    *search = NULL;
    set_limit_outcomes(plan, REGEX_LIMIT_MISSES, REGEX_LIMIT_MATCHES);
    TRY(search_start(searcher, view, plan, &options, search, error));
    if (search_progress(*search).matches == most)
        return STATUS_OK;
    return error_set(error, STATUS_BAD_INPUT, "a regular expression gave up on a name; make it simpler");
}
