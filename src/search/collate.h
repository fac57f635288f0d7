// The order of hits across snapshots, whose ids mean nothing to each other. Equal paths go by the order of their roots.
#pragma once

#include "engine/order.h"
#include "search/overlay_order.h"
#include "search/row.h"

// Set `plan`, and zero the rest.
typedef struct {
    const Plan *plan;
    PathBuilder paths[2];
    Buffer keys[2];
    OverlayOrder overlay_order;
} Collator;

// Negative if `a` comes first. Check collator_status() afterwards.
int collator_compare(Collator *collator, const Hit *a, const Hit *b);

// A place in the order, in terms that every snapshot understands.
typedef struct {
    Text path;                           // with slashes
    KeyedName texts[PLAN_MAX_SORT_KEYS]; // for the sort keys that are the name or the extension
    int64_t values[PLAN_MAX_SORT_KEYS];  // for those that are numbers
    uint16_t root;
} Pivot;

// It lasts until the collator's next comparison or pivot.
Pivot collator_pivot(Collator *collator, const Hit *hit);

// The same for a row that no snapshot at hand holds. `path` is its stored path.
Pivot collator_pivot_of_row(Collator *collator, const Row *row, Text path);

// The bound before which lie exactly those entries of `snapshot`, of the root `root`, that come before the pivot.
Status collator_bound(Collator *collator, const Pivot *pivot, const Snapshot *snapshot, uint16_t root, Bound *bound,
                      Error *error);

Status collator_status(const Collator *collator, Error *error);
void collator_free(Collator *collator);
