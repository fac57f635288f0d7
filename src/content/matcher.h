// Decides a plan whose content leaves are still open, by reading a source no further than it must. For one thread.
#pragma once

#include "content/pattern.h"

typedef enum { TRUTH_NO, TRUTH_YES, TRUTH_OPEN } Truth;

// The plan's value, from a Truth for each leaf. It is open only if open leaves may still change it.
Truth matcher_evaluate(const Plan *plan, const uint8_t *leaves);

typedef struct {
    uint32_t leaf;
    ContentPattern *pattern;
    PatternCursor cursor;
} MatcherTerm;

typedef struct {
    const Plan *plan;
    MatcherTerm *terms; // one for each content leaf
    size_t term_count;
    Window window;
} Matcher;

// The plan and the Cancel, which may be NULL, outlive the matcher. Close it after a failure too.
Status matcher_open(Matcher *matcher, const Plan *plan, const Cancel *cancel, Error *error);
void matcher_close(Matcher *matcher);

// Sets the content leaves among `leaves`. Some stay open if the plan is decided without them. `name` is for messages.
Status matcher_scan(Matcher *matcher, ContentSource *source, Text name, uint8_t *leaves, Error *error);

// The same for a part of a file, which can prove that a term is there, but not that it is not: those stay open.
Status matcher_scan_part(Matcher *matcher, ContentSource *source, Text name, uint8_t *leaves, Error *error);

// Whether no match of any content term can cross the end of a line, so that a file may be searched in parts.
bool matcher_allows_parts(const Plan *plan);

// Sets all content leaves among `leaves` to one value.
void matcher_assume(const Matcher *matcher, Truth truth, uint8_t *leaves);
