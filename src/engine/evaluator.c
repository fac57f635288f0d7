// The plain meaning of each leaf, one entry at a time. The engines' fast ways must agree with it.
#include <stdlib.h>

#include "engine/binding.h"
#include "engine/owners.h"
#include "index-format/path.h"
#include "pattern/dfa.h"
#include "pattern/fuzzy.h"
#include "query/exact_matcher.h"
#include "query/path_trie.h"

struct Evaluator {
    EngineJob job;
    Plan *own_plan; // see owners_bind()
    LeafBinding *bindings;
    ExactMatcher **matchers; // by leaf, opened at the first DFA_MAYBE
    PathBuilder keyed_paths;
    PathBuilder stored_paths;
};

Status evaluator_open(const EngineJob *job, Evaluator **evaluator, Error *error) {
    *evaluator = NULL;
    Evaluator *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory(error);
    made->job = *job;
    made->keyed_paths.style = PATH_KEYED;
    made->stored_paths.style = PATH_STORED;
    made->matchers = calloc(plan_leaf_count(job->plan) + 1, sizeof *made->matchers);
    Status status = made->matchers ? binding_make(job, &made->bindings, error) : error_no_memory(error);
    if (status == STATUS_OK)
        status = owners_bind(job->snapshot, job->plan, &made->own_plan, error);
    if (made->own_plan)
        made->job.plan = made->own_plan;
    if (status == STATUS_OK)
        *evaluator = made;
    else
        evaluator_close(made);
    return status;
}

void evaluator_close(Evaluator *evaluator) {
    if (!evaluator)
        return;
    for (uint32_t leaf = 0; evaluator->matchers && leaf < plan_leaf_count(evaluator->job.plan); leaf++)
        exact_matcher_close(evaluator->matchers[leaf]);
    free(evaluator->matchers);
    binding_free(evaluator->job.plan, evaluator->bindings);
    path_free(&evaluator->keyed_paths);
    path_free(&evaluator->stored_paths);
    free(evaluator->own_plan);
    free(evaluator);
}

static bool contains_folded(Text key, Text text) {
    for (size_t at = 0; at + text.size <= key.size; at++) {
        size_t same = 0;
        while (same < text.size && ascii_fold((uint8_t)key.data[at + same]) == (uint8_t)text.data[same])
            same++;
        if (same == text.size)
            return true;
    }
    return false;
}

static Status evaluate_automaton(Evaluator *evaluator, uint32_t index, Text subject, bool *matches, Error *error) {
    const Plan *plan = evaluator->job.plan;
    const PlanLeaf *leaf = plan_leaf(plan, index);
    const Dfa *dfa = plan_at(plan, leaf->automaton);
    DfaOutcome outcome = dfa_outcome(dfa, dfa_run(dfa, dfa->start, subject.data, subject.size));
    *matches = outcome == DFA_YES;
    if (outcome != DFA_MAYBE)
        return STATUS_OK;
    if (!evaluator->matchers[index])
        TRY(exact_matcher_open(plan, leaf, &evaluator->matchers[index], error));
    return exact_matcher_match(evaluator->matchers[index], subject, matches, error);
}

Status evaluator_name(Evaluator *evaluator, uint32_t leaf, uint32_t name, bool *matches, Error *error) {
    const Snapshot *snapshot = evaluator->job.snapshot;
    const Plan *plan = evaluator->job.plan;
    const PlanLeaf *test = plan_leaf(plan, leaf);
    *matches = false;
    if (test->kind == LEAF_EXTENSION) {
        *matches = binding_has_rank(&evaluator->bindings[leaf], column_value(snapshot, COLUMN_EXTENSION, name));
    } else if (test->kind == LEAF_TEXT) {
        Text text = {plan_at(plan, test->text), test->text.size};
        *matches = contains_folded(name_keyed(snapshot, name).key, text);
    } else if (test->kind == LEAF_FUZZY) {
        const FuzzyWord *word = plan_at(plan, test->automaton);
        Text key = name_keyed(snapshot, name).key;
        *matches = fuzzy_edits(word, key.data, key.size) <= word->limit;
    } else {
        Text subject = name_bytes(snapshot, name, test->subject == SUBJECT_KEY);
        if (test->subject != SUBJECT_NON_ASCII || !text_is_ascii(subject))
            return evaluate_automaton(evaluator, leaf, subject, matches, error);
    }
    return STATUS_OK;
}

Status evaluator_leaf(Evaluator *evaluator, uint32_t leaf, uint32_t entry, bool *matches, Error *error) {
    const Snapshot *snapshot = evaluator->job.snapshot;
    const PlanLeaf *test = plan_leaf(evaluator->job.plan, leaf);
    *matches = false;
    if (leaf_is_name(test))
        return evaluator_name(evaluator, leaf, entry_name(snapshot, entry), matches, error);
    if (leaf_is_path(test)) {
        PathBuilder *paths = test->subject == SUBJECT_KEY ? &evaluator->keyed_paths : &evaluator->stored_paths;
        Text path = path_build(paths, snapshot, entry);
        TRY(path_status(paths, error));
        return evaluate_automaton(evaluator, leaf, path, matches, error);
    }
    if (test->kind == LEAF_LISTED) {
        *matches = path_trie_covers(plan_at(evaluator->job.plan, test->automaton),
                                    path_build(&evaluator->stored_paths, snapshot, entry));
        return path_status(&evaluator->stored_paths, error);
    }
    if (test->kind == LEAF_CONTENT || test->kind == LEAF_STORED_TEXT)
        return error_set(error, STATUS_BAD_INPUT, "a content: term cannot be decided from a snapshot");
    const LeafBinding *binding = &evaluator->bindings[leaf];
    if (leaf_is_column(test))
        *matches = leaf_accepts_value(test, column_value(snapshot, test->column, entry));
    else
        *matches = entry >= binding->range.first && entry < binding->range.end &&
                   (test->kind != LEAF_CHILD || entry_parent(snapshot, entry) == binding->folder);
    return STATUS_OK;
}

Status evaluator_entry(Evaluator *evaluator, uint32_t entry, bool *matches, Error *error) {
    const Plan *plan = evaluator->job.plan;
    bool stack[PLAN_MAX_STACK + 2] = {0};
    bool *top = stack + 1;
    for (uint32_t i = 0; i < plan_step_count(plan); i++) {
        uint16_t step = plan_steps(plan)[i];
        if (step == STEP_NOT) {
            *top = !*top;
        } else if (step == STEP_AND || step == STEP_OR) {
            top--;
            *top = step == STEP_AND ? top[0] && top[1] : top[0] || top[1];
        } else if (step == STEP_TRUE || step == STEP_FALSE) {
            *++top = step == STEP_TRUE;
        } else {
            TRY(evaluator_leaf(evaluator, step, entry, ++top, error));
        }
    }
    *matches = *top;
    return STATUS_OK;
}
