// The steps of a selection whose first key is SORT_BEST. Each match is offered by exactly one of three passes: the
// entries with a visit; by name, those whose misfit is below a split; and by entry, the rest.
#pragma once

#include "engine/cpu/matches.h"
#include "engine/cpu/shortlist.h"

// A split that leaves nothing to the pass by entry. With 0, nothing is left to the pass by name.
enum { BEST_ALL_BY_NAME = 1 << (BEST_VISIT_SHIFT - BEST_MISFIT_SHIFT) };

// Any split gives the same result. This one is likely to give it soonest.
uint32_t best_choose_split(const Matches *matches, const Shortlist *list);

void best_offer_visited(const Matches *matches, Shortlist *list);

// The lowest value that a pass can offer from the `index`th COLUMN_BLOCK, or -1 if it can offer none.
int64_t best_least_of_names(const Workers *workers, uint32_t split, uint32_t index);
int64_t best_least_of_entries(const Workers *workers, uint32_t split, uint32_t index);

// Offers the matches that have one of these names.
void best_offer_names(const Matches *matches, Shortlist *list, uint32_t split, const uint32_t *names, uint32_t count);

// Clears bits of a block of entries that its columns rule out.
void best_keep_within_limit(const Shortlist *list, uint32_t split, uint32_t index, uint64_t *words);

// Offers matches of one block.
void best_offer_entries(Shortlist *list, uint32_t split, const uint32_t *entries, uint32_t count);

// Works out the misfits of all names in a row, if reading those of all matches one by one would take longer.
Status best_prepare_misfits(Matches *matches, Error *error);
