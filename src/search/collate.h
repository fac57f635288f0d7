// The order of hits across snapshots, whose ids mean nothing to each other. Equal paths go by the order of their roots.
#pragma once

#include "index-format/path.h"
#include "search/overlay_order.h"
#include "search/search.h"

// Set `plan`, and zero the rest.
typedef struct {
    const Plan *plan;
    PathBuilder paths[2];
    Buffer keys[2];
    OverlayOrder overlay_order;
} Collator;

// Negative if `a` comes first. Check collator_status() afterwards.
int collator_compare(Collator *collator, const Hit *a, const Hit *b);

// The bound before which lie exactly those entries of `snapshot`, of the root `root`, that come before `hit`.
Status collator_bound(Collator *collator, const Hit *hit, const Snapshot *snapshot, uint16_t root, Bound *bound,
                      Error *error);

Status collator_status(const Collator *collator, Error *error);
void collator_free(Collator *collator);
