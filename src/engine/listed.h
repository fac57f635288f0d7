// Finding the paths of a LEAF_LISTED in a snapshot.
#pragma once

#include "engine/job.h"
#include "index-format/snapshot.h"
#include "query/path_trie.h"

// Gets a listed node, and its entry with all beneath it.
typedef void ListedVisitor(void *context, uint32_t node, IdRange entries);

typedef struct {
    const Snapshot *snapshot;
    const PathTrie *trie;
    Pool *pool;           // may be NULL
    const Cancel *cancel; // may be NULL
} ListedSearch;

// Visits each listed path that the snapshot holds or lies beneath, unless a path above it is listed too. The calling
// thread makes all visits.
Status listed_find(const ListedSearch *search, ListedVisitor *visit, void *context, Error *error);
