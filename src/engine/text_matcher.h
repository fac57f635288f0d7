// Runs a text leaf on text in memory. For one thread.
#pragma once

#include "base/buffer.h"
#include "query/plan.h"

typedef struct TextMatcher TextMatcher;

// The plan outlives the matcher.
Status text_matcher_open(const Plan *plan, const PlanLeaf *leaf, TextMatcher **matcher, Error *error);

// Takes NULL.
void text_matcher_close(TextMatcher *matcher);

// Whether the leaf is a regex that spells a line end, which must see a whole text at once.
bool text_matcher_needs_whole(const TextMatcher *matcher);

// How a search of some lines ended.
typedef struct {
    bool found;
    bool pending; // a phrase has begun, and may end in the lines that follow
    uint32_t state;
} TextScan;

// Looks for a match that starts in `lines`, each of which ends in a newline.
Status text_matcher_scan(TextMatcher *matcher, Text lines, TextScan *scan, Error *error);

// Follows a pending phrase into the next lines.
void text_matcher_resume(const TextMatcher *matcher, Text lines, TextScan *scan);

typedef struct {
    size_t start;
    size_t end;
    bool found;
} TextMatch;

// The first match in a whole text that starts at or after `from`, which is the start of a line.
Status text_matcher_find(TextMatcher *matcher, Text text, size_t from, TextMatch *match, Error *error);
