// Turns the roots of a view into its layers.
#pragma once

#include "store/view.h"

// The roots are in path order. On failure too, the caller frees the layers.
Status layers_make(StoreView *view, Error *error);
void layers_free(StoreView *view);

// The layer of one snapshot of the root `own`, which hides `hidden` and what the view's other roots answer for. On
// failure too, the caller frees its ranges.
Status layers_make_one(const StoreView *view, const StoreRoot *own, const Snapshot *snapshot, const IdRange *hidden,
                       size_t count, ViewLayer *layer, Error *error);
