// The steps of a selection whose first key is SORT_BEST. Entries with a visit are offered first, and by no later step.
#pragma once

#include "engine/cpu/matches.h"
#include "engine/cpu/shortlist.h"

void best_offer_visited(const Matches *matches, Shortlist *list);

// The lowest value that any other entry can have, in the `index`th COLUMN_BLOCK of names or of entries.
int64_t best_least_of_block(const Workers *workers, bool by_name, uint32_t index);

// Offers the matches that have one of these names.
void best_offer_names(const Matches *matches, Shortlist *list, const uint32_t *names, uint32_t count);

// Clears bits of a block of entries that its columns rule out.
void best_keep_within_limit(const Shortlist *list, uint32_t index, uint64_t *words);

// Offers matches of one block.
void best_offer_entries(Shortlist *list, const uint32_t *entries, uint32_t count);
