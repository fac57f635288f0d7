// Decides the text: leaves of single files, from their text as a whole. For one thread.
#pragma once

#include "engine/text_matcher.h"
#include "index-format/text/segment.h"
#include "text/extractor.h"

// Set the plan, which outlives it, and `extractor.cancel`, and zero the rest.
typedef struct {
    const Plan *plan;
    TextMatcher **matchers; // by leaf
    Extractor extractor;
    SegmentCursor cursor;
    Document document; // which the caller fills
} TextChecker;

// Sets the text leaves among `leaves` to one value.
void text_checker_assume(const TextChecker *checker, uint8_t value, uint8_t *leaves);

// Sets them to 1 or 0, as the document matches them.
Status text_checker_decide(TextChecker *checker, uint8_t *leaves, Error *error);

void text_checker_close(TextChecker *checker);
