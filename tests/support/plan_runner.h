// Runs a plan on one path, with no snapshot and no engine. It fails the test where a leaf breaks a promise of plan.h:
// its required literals, its least size, or when it may say DFA_MAYBE.
#pragma once

#include "query/exact_matcher.h"

typedef struct {
    const Plan *plan;
    ExactMatcher **matchers;
    uint64_t settled; // how often an automaton has said DFA_MAYBE
    bool gave_up;     // an exact matcher has failed
} PlanRunner;

// Checks the plan with plan_validate().
PlanRunner plan_runner_open(const Plan *plan);
void plan_runner_close(PlanRunner *runner);

// The name follows the path's last slash. The entry is a file of which nothing else is known, and has no contents.
bool plan_runner_matches(PlanRunner *runner, Text path);
