// From a set of names to the entries that have them.
#pragma once

#include "engine/cpu/workers.h"

// Counts those entries without looking at any. On damage it empties the set.
Status name_set_weigh(Workers *workers, IdSet *names, uint32_t *weight, Error *error);

// Whether so few entries are found sooner through SECTION_BY_NAME than by a pass over all.
bool name_set_is_light(const Workers *workers, uint32_t weight);

// Makes the set of those entries, in the faster way for their weight.
Status name_set_expand(Workers *workers, const IdSet *names, uint32_t weight, IdSet *entries, Error *error);

// Drops the entries of a tile whose name is not in the set.
void name_set_filter(const Workers *workers, const IdSet *names, Tile *tile);

// The entries of a name, ascending. They are not checked against the number of entries.
const uint32_t *name_set_entries(const Snapshot *snapshot, uint32_t name, uint32_t *count);
