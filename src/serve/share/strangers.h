// Running the plan of a user who is not trusted. Internal to src/serve/share/.
#pragma once

#include "search/search.h"

// Whether its time on the card is short for sure.
bool strangers_may_use_gpu(const Plan *plan);

// As search_start(), but whether it fails does not depend on what the view hides. It changes the plan's regex leaves.
Status strangers_start_search(Searcher *searcher, const StoreView *view, Plan *plan, const Cancel *cancel,
                              Search **search, Error *error);
