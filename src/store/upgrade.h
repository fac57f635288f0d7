// Snapshots of an earlier format, or whose keys follow another version of Unicode than this program's. They are rebuilt
// before they are searched or merged, so the engines see one layout and one order of names. That needs no drive.
#pragma once

#include "store/view.h"

// Takes NULL.
bool upgrade_needed(const Snapshot *snapshot);

// A native copy in memory, as changed by `overlay` unless that is NULL.
Status upgrade_in_memory(const Snapshot *snapshot, const Snapshot *overlay, Pool *pool, Snapshot **copy, Error *error);

// Replaces the root's snapshot and overlay by such a copy. That also goes into the store, if the store can be written
// and a later program did not write the snapshot: two programs must never rewrite one file in turn.
Status upgrade_root(const char *store, StoreRoot *root, Error *error);
