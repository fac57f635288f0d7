// Seeded jobs for the engine's tests, and the plain answers to compare with.
#pragma once

#include "engine/binding.h"
#include "tests/support/random_tree.h"

// To free(). `sort` may be NULL.
Plan *sample_plan(const char *query, const char *sort);

// Appends a random query that has matches in most samples.
void sample_query(uint64_t *random, const Snapshot *snapshot, Buffer *query);
const char *sample_sort(uint64_t *random);

// About `count` random ranges of up to `longest` entries. To free().
IdRange *sample_hidden(uint64_t *random, const Snapshot *snapshot, uint32_t longest, uint32_t *count);

// The CPU engine at the `turn`th of the vector levels that this processor has, counted round and round.
Engine *sample_engine(Pool *pool, unsigned turn);

// The matches as the evaluator finds them, in the plan's order.
typedef struct {
    Bound *keys;
    uint32_t *entries;
    uint32_t count;
} Answer;

Answer answer_make(const EngineJob *job);
void answer_free(Answer *answer);
int answer_compare(const void *a, const void *b);
