// Hard links. A change made through one path is reported for that path alone, yet shows in all of them, and the first
// of them carries the file in the totals. So the mirror collects the inodes in doubt, and they are settled together.
#pragma once

#include "watch/reconcile.h"

// Reads every path of those inodes again, and sets ENTRY_REPEAT on all but the first of each file. It also does
// whatever else is marked on the scan queue.
Status links_settle(Reconciler *reconciler, Error *error);
