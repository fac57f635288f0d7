// What a crawl of a root leaves out: its excludes, the mounts below it as they are now, and the store.
#pragma once

#include "store/inventory.h"
#include "walk/walker.h"

// It holds no descriptor on the drive.
typedef struct RootRules RootRules;

// The rules that a refresh of the root follows. Of the inventory, only the records and the mounts are read. Without one
// there are no fences.
Status rules_make(const Inventory *inventory, const RootRecord *record, RootRules **rules, Error *error);

// Copies the fence. One that is there already stays as it is.
Status rules_add_fence(RootRules *rules, WalkFence fence, Error *error);

// Without a hook: for a root with `archives`, the caller adds that of its ArchiveLister.
const WalkRules *rules_walk(const RootRules *rules);

// Takes NULL.
void rules_close(RootRules *rules);
