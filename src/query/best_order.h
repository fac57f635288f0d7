// What SORT_BEST needs to know of a query, as a part of its plan. Both engines compile this header.
#pragma once

#include "query/plan.h"

enum { BEST_MAX_WORDS = 8, BEST_WORD_SIZE = 253, BEST_MAX_VISITS = 500 };

typedef struct {
    uint8_t size;     // not 0
    uint8_t is_loose; // an abbreviation or a word with typos, which a name need not hold as it is
    uint8_t has_dot;
    char key[BEST_WORD_SIZE];
} BestWord;

// A file that the user has opened.
typedef struct {
    uint32_t path; // where it starts, counted from the BestOrder
    uint32_t size;
    uint32_t name_size; // at the end of the path
    uint32_t rank;      // 0 for the one that counts most
} BestVisit;

// BestVisit[visit_count] follow, by the size and then the bytes of their names, and then their paths.
typedef struct {
    int64_t latest;      // a later time is a wrong one, and counts as unknown
    uint32_t by_recency; // the query is empty: files come before folders, and the time before the depth
    uint32_t word_count;
    uint32_t visit_count;
    uint32_t reserved;
    BestWord words[BEST_MAX_WORDS];
} BestOrder;

// NULL unless the plan's order has SORT_BEST.
SHARED_INLINE const BestOrder *plan_best_order(const Plan *plan) {
    return plan->best.size ? (const BestOrder *)plan_at(plan, plan->best) : NULL;
}

SHARED_INLINE const BestVisit *best_visits(const BestOrder *order) {
    return (const BestVisit *)(order + 1);
}
