// Decides what an automaton answers with DFA_MAYBE.
#pragma once

#include "base/buffer.h"
#include "query/plan.h"

// For one leaf and one thread. Opening is cheap: the pattern is compiled at the first match.
// What becomes of a name or a path on which PCRE2 gives up, as the leaf's `low` says. With any but the first, its
// memory is bounded, and where it gives up does not depend on what it has matched before.
typedef enum { REGEX_LIMIT_USUAL, REGEX_LIMIT_FAILS, REGEX_LIMIT_MISSES, REGEX_LIMIT_MATCHES } RegexLimitOutcome;

typedef struct ExactMatcher ExactMatcher;

// The plan must outlive the matcher.
Status exact_matcher_open(const Plan *plan, const PlanLeaf *leaf, ExactMatcher **matcher, Error *error);

// `subject` is what the automaton read. Reaching a limit of PCRE2 is an error, never a miss.
Status exact_matcher_match(ExactMatcher *matcher, Text subject, bool *matches, Error *error);

// After a regex has matched `subject`: the part that it matched.
Text exact_matcher_last_match(const ExactMatcher *matcher, Text subject);

// Takes NULL.
void exact_matcher_close(ExactMatcher *matcher);
