// What engines are asked, as plain data. Both engines compile this header.
#pragma once

#include "base/cancel.h"
#include "engine/group.h"
#include "query/plan.h"

// One plan on one snapshot. All that it points to outlives the Hits that come of it.
typedef struct {
    const struct Snapshot *snapshot;
    const Plan *plan;
    const IdRange *hidden; // entries that never match: ascending, disjoint, and within the snapshot
    uint32_t hidden_count;
    bool offline;
    const Cancel *cancel;             // also stops later calls on the Hits; may be NULL
    const struct StoredText *texts;   // the snapshot's, for LEAF_STORED_TEXT; without it every file is unread
    const struct ListedFinds *listed; // where its lists' paths lie, if the caller has looked already
    bool may_decline; // an engine that finds the CPU faster may say STATUS_UNAVAILABLE, with an empty message
} EngineJob;

// What a leaf means in one snapshot.
typedef struct {
    // LEAF_BENEATH, LEAF_CHILD, LEAF_OFFLINE: the entries that match. For LEAF_CHILD, those whose parent is `folder`.
    IdRange range;
    uint32_t folder;
    // Path leaves: the automaton's state after the snapshot's prefix, from which top entries go on. A top entry with
    // ENTRY_WINDOWS, which only an import has, goes on from the automaton's start instead.
    uint32_t top_state;
    // LEAF_EXTENSION: the ranks that match, ascending.
    uint32_t *ranks;
    uint32_t rank_count;
} LeafBinding;
