// Finding the paths of a LEAF_LISTED in a snapshot.
#pragma once

#include "engine/job.h"
#include "index-format/snapshot.h"
#include "query/path_trie.h"

// Gets a listed node, and its entry with all beneath it.
typedef void ListedVisitor(void *context, uint32_t node, IdRange entries);

typedef struct {
    uint32_t serial; // of the trie
    uint32_t node;
    IdRange entries;
} ListedFind;

// The visits for all of a plan's lists in one snapshot.
typedef struct ListedFinds {
    Buffer finds; // ListedFind[]
} ListedFinds;

// Visits each listed path that the snapshot holds or lies beneath, unless a path above it is listed too. The calling
// thread makes all visits. `pool` may be NULL.
Status listed_find(const EngineJob *job, const PlanLeaf *leaf, Pool *pool, ListedVisitor *visit, void *context,
                   Error *error);
