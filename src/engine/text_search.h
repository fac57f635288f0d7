// Decides a text leaf for stored texts on the CPU.
#pragma once

#include "base/cancel.h"
#include "index-format/text/stored_text.h"
#include "query/plan.h"

// What is known of each text.
enum { TEXT_UNWANTED, TEXT_WANTED, TEXT_FOUND };

typedef struct {
    const StoredText *texts;
    const Plan *plan;
    const PlanLeaf *leaf;
    uint8_t *states; // by text; those that are wanted and match become TEXT_FOUND
    Pool *pool;
    const Cancel *cancel;
} TextSearch;

// Unpacks only the blocks that the signatures leave and that hold a text that is still wanted.
Status text_search_run(const TextSearch *search, Error *error);
