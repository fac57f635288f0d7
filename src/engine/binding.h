// A plan's leaves resolved in one snapshot, and the plain way to decide them for a single entry.
#pragma once

#include "engine/engine.h"

// Makes a LeafBinding for each leaf of the job's plan.
Status binding_make(const EngineJob *job, LeafBinding **bindings, Error *error);

// Takes NULL.
void binding_free(const Plan *plan, LeafBinding *bindings);

// Whether an extension's rank is one of those of a LEAF_EXTENSION.
bool binding_has_rank(const LeafBinding *binding, int64_t rank);

// Decides single entries and names, with no index. For one thread. It ignores the job's hidden ranges.
typedef struct Evaluator Evaluator;

// The job is copied. Takes plans with LEAF_CONTENT, which only evaluator_leaf() on the other leaves can serve.
Status evaluator_open(const EngineJob *job, Evaluator **evaluator, Error *error);
void evaluator_close(Evaluator *evaluator);

// Decides a name leaf for a name id, settling a DFA_MAYBE.
Status evaluator_name(Evaluator *evaluator, uint32_t leaf, uint32_t name, bool *matches, Error *error);

// Decides any leaf but those of contents and text for an entry, settling a DFA_MAYBE. Fastest in ascending order.
Status evaluator_leaf(Evaluator *evaluator, uint32_t leaf, uint32_t entry, bool *matches, Error *error);

// Decides the whole plan for an entry.
Status evaluator_entry(Evaluator *evaluator, uint32_t entry, bool *matches, Error *error);

// An entry's value for a sort field, before order_encode().
int64_t binding_sort_value(const Snapshot *snapshot, const Plan *plan, SortField field, uint32_t entry);

// The same for SORT_RANK, which depends on the name alone.
int64_t binding_name_rank(const Snapshot *snapshot, const Plan *plan, uint32_t name);
int64_t binding_key_rank(const Plan *plan, Text key);
