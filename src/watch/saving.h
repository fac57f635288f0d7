// When an overlay that is only in memory goes to the disk. All roots share one allowance of bytes an hour.
#pragma once

#include "watch/watching.h"

// The time, by watching_now(), from which this overlay may be saved.
int64_t saving_due(const Watching *watching, const Snapshot *overlay);

// STATUS_BUSY if its base is no longer the root's snapshot. A failure uses up the allowance too.
Status saving_save(Watching *watching, const char *id, const Snapshot *overlay, Error *error);
