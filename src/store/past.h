// The store as it was, from the snapshots in its history.
#pragma once

#include "store/view.h"

// A view of the roots of `present`, each with the newest snapshot that was not crawled after `when`. A root that has
// none gets its oldest, and a line in `warnings`.
Status past_open_view(const char *store, const StoreView *present, int64_t when, Buffer *warnings, StoreView **past,
                      Error *error);
