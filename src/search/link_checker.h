// Decides the leaves that ask where a symbolic link leads now. For one thread.
#pragma once

#include "query/exact_matcher.h"

// Set the plan, which outlives it, and zero the rest.
typedef struct {
    const Plan *plan;
    ExactMatcher **matchers; // by leaf
    Buffer key;
} LinkChecker;

// Whether the plan has such leaves.
bool link_checker_is_needed(const Plan *plan);

// Sets those among `leaves`, which start as 0, for the link at the absolute, NUL-terminated `path`. `*unreadable` says
// that it could not be looked at, so that some stay 0 without proof.
Status link_checker_decide(LinkChecker *checker, Text path, uint8_t *leaves, bool *unreadable, Error *error);

void link_checker_close(LinkChecker *checker);
