// One content term, and its search through a sliding window. For one thread, and one source at a time.
#pragma once

#include "content/window.h"
#include "query/plan.h"

// The longest match that is still looked for while it is unfinished.
enum { PATTERN_MAX_PENDING = 16 * 1024 * 1024 };

typedef struct ContentPattern ContentPattern;

// How far a search has come in one source. Zero-initialise it.
typedef struct {
    uint64_t from; // no match starts before this position; where `found`, one starts here
    uint64_t end;  // of the match
    bool found;
    bool gave_up;      // an unfinished match outgrew PATTERN_MAX_PENDING
    bool saw_required; // text that each match needs has come by
} PatternCursor;

// The plan outlives the pattern.
Status pattern_open(const Plan *plan, const PlanLeaf *leaf, ContentPattern **pattern, Error *error);

// Takes NULL.
void pattern_close(ContentPattern *pattern);

// Moves the cursor to the next match, or as far as the window allows. A limit that may hide a match is an error, whose
// message calls the source `name`.
Status pattern_find(ContentPattern *pattern, Window *window, PatternCursor *cursor, Text name, Error *error);

// The first position that the window must keep for the cursor.
uint64_t pattern_keep(const ContentPattern *pattern, const PatternCursor *cursor);
