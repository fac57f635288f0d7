#include "plan_runner.h"

#include <stdlib.h>

#include "base/text.h"
#include "pattern/dfa.h"
#include "pattern/fuzzy.h"
#include "query/query.h"
#include "testing.h"

PlanRunner plan_runner_open(const Plan *plan) {
    Error error;
    REQUIRE_OK(plan_validate(plan, plan->size, &error));
    PlanRunner runner = {plan, calloc(plan_leaf_count(plan) + 1, sizeof(ExactMatcher *))};
    REQUIRE(runner.matchers);
    return runner;
}

void plan_runner_close(PlanRunner *runner) {
    for (uint32_t i = 0; i < plan_leaf_count(runner->plan); i++)
        exact_matcher_close(runner->matchers[i]);
    free(runner->matchers);
}

static bool contains(Text text, Text part) {
    return memmem(text.data, text.size, part.data, part.size) != NULL;
}

// `key` has a NUL on either side.
static bool has_required(const Plan *plan, const PlanLeaf *leaf, Text key) {
    const RequiredLiteral *literals = plan_at(plan, leaf->required);
    uint64_t clauses = 0;
    uint64_t met = 0;
    for (size_t i = 0; i < leaf->required.size / sizeof *literals; i++) {
        clauses |= UINT64_C(1) << literals[i].clause;
        if (contains((Text){key.data - 1, key.size + 2}, (Text){literals[i].bytes, literals[i].size}))
            met |= UINT64_C(1) << literals[i].clause;
    }
    return met == clauses;
}

static bool run_automaton(PlanRunner *runner, uint32_t index, Text subject) {
    const PlanLeaf *leaf = plan_leaf(runner->plan, index);
    const Dfa *dfa = plan_at(runner->plan, leaf->automaton);
    DfaOutcome outcome = dfa_outcome(dfa, dfa_run(dfa, dfa->start, subject.data, subject.size));
    REQUIRE(outcome == DFA_NO || subject.size >= dfa->min_size);
    if (outcome != DFA_MAYBE)
        return outcome == DFA_YES;
    REQUIRE(leaf->pattern.size);
    Error error;
    if (!runner->matchers[index])
        REQUIRE_OK(exact_matcher_open(runner->plan, leaf, &runner->matchers[index], &error));
    bool matches = false;
    runner->settled++;
    runner->gave_up |= exact_matcher_match(runner->matchers[index], subject, &matches, &error) != STATUS_OK;
    return matches;
}

static bool has_extension(Text key, Text wanted) {
    for (size_t at = 0; at < wanted.size; at += strlen(wanted.data + at) + 1)
        if (text_equal(text_extension(key), text_of(wanted.data + at)))
            return true;
    return false;
}

static bool run_on_text(PlanRunner *runner, uint32_t index, Text stored, Text key) {
    const PlanLeaf *leaf = plan_leaf(runner->plan, index);
    Text text = {plan_at(runner->plan, leaf->text), leaf->text.size};
    // As the engines do, it leaves the folding of an ASCII key to the automaton.
    Text subject = leaf->subject == SUBJECT_KEY && !text_is_ascii(stored) ? key : stored;
    if (leaf->kind == LEAF_TEXT)
        return contains(key, text);
    if (leaf->kind == LEAF_EXTENSION)
        return has_extension(key, text);
    if (leaf->kind == LEAF_FUZZY) {
        const FuzzyWord *word = plan_at(runner->plan, leaf->automaton);
        return fuzzy_edits(word, subject.data, subject.size) <= word->limit;
    }
    if (leaf->subject == SUBJECT_NON_ASCII && text_is_ascii(stored))
        return false;
    bool matches = run_automaton(runner, index, subject);
    REQUIRE(leaf->kind != LEAF_PATH_TEXT || leaf->flags & LEAF_LIKE_LOCATE ||
            matches == contains(leaf->subject == SUBJECT_KEY ? key : stored, text));
    return matches;
}

static bool run_leaf(PlanRunner *runner, uint32_t index, Text path) {
    const PlanLeaf *leaf = plan_leaf(runner->plan, index);
    if (!leaf_is_name(leaf) && !leaf_is_path(leaf))
        return leaf_is_column(leaf) &&
               leaf_accepts_value(leaf, leaf->column == COLUMN_FLAGS ? TYPE_FILE : VALUE_UNKNOWN);
    const char *slash = leaf_is_name(leaf) ? memrchr(path.data, '/', path.size) : NULL;
    Text stored = slash ? (Text){slash + 1, path.size - (size_t)(slash + 1 - path.data)} : path;
    Buffer framed = {0};
    buffer_append_byte(&framed, 0);
    text_append_key(&framed, stored);
    buffer_append_byte(&framed, 0);
    REQUIRE(!framed.failed);
    Text key = {framed.data + 1, framed.size - 2};
    bool matches = run_on_text(runner, index, stored, key);
    if (matches && !has_required(runner->plan, leaf, key))
        test_fail(__FILE__, __LINE__, plan_at(runner->plan, leaf->text), "matches without its required literals");
    buffer_free(&framed);
    return matches;
}

bool plan_runner_matches(PlanRunner *runner, Text path) {
    bool stack[PLAN_MAX_STACK + 1] = {false};
    bool *top = stack;
    for (uint32_t i = 0; i < plan_step_count(runner->plan); i++) {
        uint16_t step = plan_steps(runner->plan)[i];
        if (step == STEP_NOT) {
            *top = !*top;
        } else if (step == STEP_AND || step == STEP_OR) {
            top--;
            *top = step == STEP_AND ? top[0] && top[1] : top[0] || top[1];
        } else {
            *++top = step < STEP_TRUE ? run_leaf(runner, step, path) : step == STEP_TRUE;
        }
    }
    return *top;
}
