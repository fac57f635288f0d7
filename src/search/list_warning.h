// The paths of an inlist: that no snapshot holds.
#pragma once

#include "engine/listed.h"
#include "store/view.h"

// What looking for a plan's lists has found, which spares a search of the same view the same work. Zero-initialise it.
typedef struct {
    ListedFinds *by_layer; // NULL if the plan has no list
    size_t layer_count;
} LayerLists;

// Appends a line if some paths of the leaf's list are in no snapshot of the view. `kept` may be NULL.
Status list_warning_append(Buffer *out, const StoreView *view, const Plan *plan, const PlanLeaf *leaf, LayerLists *kept,
                           Error *error);

void layer_lists_free(LayerLists *lists);
