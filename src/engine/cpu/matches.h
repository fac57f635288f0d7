// The entries that match a job.
#pragma once

#include "engine/cpu/formula.h"

typedef struct {
    Workers workers;
    Formula formula;
    uint32_t count;
    const IdSet *names; // holds the name of every match; may be NULL
    // Until matches_list(), these may be unmade. The matches are then the entries of `names` that are not hidden.
    IdSet entries;
    uint32_t *few;    // where there are few, the matches in ascending order
    uint32_t *starts; // for each tile and the end, the number of matches before it
} Matches;

// Matches and counts. The struct must not move afterwards, and matches_free() takes it even after a failure.
Status matches_find(Matches *matches, const EngineJob *job, const Kernels *kernels, Pool *pool, Error *error);
void matches_free(Matches *matches);

// Makes `entries` and `starts`, unless they are made. They hold `count` matches, or the snapshot is marked as damaged.
Status matches_list(Matches *matches, Error *error);

static inline bool matches_are_listed(const Matches *matches) {
    return matches->starts;
}

// The number of listed matches.
static inline uint32_t matches_listed(const Matches *matches) {
    return matches->starts[matches->entries.tiles];
}

// Whether an entry matches. If they are not listed, its name must be in `names`.
bool matches_have(const Matches *matches, uint32_t entry);

// Whether the matches are not listed, and so dense that a few are found sooner by matches_filter() than by listing all.
bool matches_can_filter(const Matches *matches);

// Drops from the words of the `block`th COLUMN_BLOCK the entries that do not match. They must be unlisted, with
// `names`.
void matches_filter(const Matches *matches, uint32_t block, uint64_t *words);

// Writes `count` matches in ascending order, from the `offset`th on.
Status matches_read(Matches *matches, uint32_t offset, uint32_t count, uint32_t *entries, Error *error);

// The number of listed matches below an id.
uint32_t matches_below(const Matches *matches, uint64_t id);
