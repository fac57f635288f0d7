// `status --check`: whether the store is being kept current.
#pragma once

#include "store/summary.h"

// Appends a line for each root that is older than `most_age` seconds, or whose last refresh failed, and for a run that
// has held the lock that long.
void health_append_faults(Buffer *out, const StoreStatus *status, int64_t most_age);
