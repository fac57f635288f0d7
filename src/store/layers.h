// Turns the roots of a view into its layers.
#pragma once

#include "store/view.h"

// The roots are in path order. On failure too, the caller frees the layers.
Status layers_make(StoreView *view, Error *error);
void layers_free(StoreView *view);
