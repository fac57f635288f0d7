// Making and checking the BestOrder of a plan.
#pragma once

#include "query/best_order.h"
#include "query/visits.h"

// Notes a word that names should fit. Only what follows its last slash counts. False without memory.
bool best_draft_add_word(BestOrder *order, Text word, bool is_loose);

// Writes the order with the visits, which may be NULL, to an empty buffer.
void best_draft_finish(Buffer *out, const BestOrder *order, const Visits *visits);

// Whether `size` bytes from another process are a BestOrder that engines can use safely.
bool best_draft_is_valid(const BestOrder *order, size_t size);

static inline Text best_visit_path(const BestOrder *order, const BestVisit *visit) {
    return (Text){(const char *)order + visit->path, visit->size};
}

// Compares a visit's name with `name`, as the visits are sorted.
int best_visit_compare(const BestOrder *order, const BestVisit *visit, Text name);
