// SORT_BEST on the host. All take a plan whose order has it.
#pragma once

#include "engine/best.h"
#include "index-format/entry.h"

// Finds the plan's visits in a snapshot.
Status best_bind_visits(const Snapshot *snapshot, const Plan *plan, BoundVisits *visits, Error *error);

// Whether names can differ in their misfit.
static inline bool best_reads_names(const Plan *plan) {
    return plan_best_order(plan)->word_count || plan->rank_leaf != NO_ID;
}

uint32_t best_misfit_of_name(const Snapshot *snapshot, const Plan *plan, uint32_t name);

// A misfit that no name of a range of ids is below. It reads two of them.
uint32_t best_least_misfit(const Snapshot *snapshot, const Plan *plan, IdRange names);

// An entry's value, with no need for bound visits.
int64_t best_of_entry(const Snapshot *snapshot, const Plan *plan, uint32_t entry);

// The same for what no snapshot at hand holds. `values` are by Column.
int64_t best_of_path(const Plan *plan, Text path, KeyedName name, const int64_t *values);
