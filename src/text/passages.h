// The lines of a document that a plan's text: terms match. Negated terms match no line.
#pragma once

#include "content/lines.h"
#include "text/document.h"

// For one thread.
typedef struct PassageFinder PassageFinder;

// The plan outlives the finder. One without text: terms finds nothing.
Status passages_open(const Plan *plan, PassageFinder **finder, Error *error);

// Visits, in order, each line on which a match starts. The line's text points into the document's.
Status passages_find(PassageFinder *finder, const Document *document, LineVisitor *visit, void *context, Error *error);

// Takes NULL.
void passages_close(PassageFinder *finder);
