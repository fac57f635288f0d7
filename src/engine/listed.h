// Finding the paths of a LEAF_LISTED in a snapshot.
#pragma once

#include "engine/job.h"
#include "index-format/snapshot.h"
#include "query/path_trie.h"

// Gets a listed node, and its entry with all beneath it.
typedef void ListedVisitor(void *context, uint32_t node, IdRange entries);

// Visits, in no order, each listed path that the snapshot holds or lies beneath, unless a path above it is listed too.
Status listed_find(const Snapshot *snapshot, const PathTrie *trie, ListedVisitor *visit, void *context,
                   const Cancel *cancel, Error *error);
