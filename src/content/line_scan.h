// The matching lines of one source, in bounded memory.
#pragma once

#include "content/lines.h"
#include "content/matcher.h"

// Whether some use of a leaf stands under an even number of negations.
bool line_scan_is_affirmed(const Plan *plan, uint32_t leaf);

// Drops the terms that stand under an odd number of negations, as they match no line.
void line_scan_drop_negated(Matcher *matcher);

// Visits each line on which a match of any term starts. `name` is for messages.
Status line_scan(Matcher *matcher, ContentSource *source, Text name, LineVisitor *visit, void *context, Error *error);
