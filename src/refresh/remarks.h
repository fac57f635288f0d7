// What a run says and remembers about a root, beyond its snapshot. For src/refresh/ only.
#pragma once

#include "refresh/run.h"

// Adds the warning and the notice to the report's `line` about a root whose crawl was published as `snapshot`.
Status remarks_add(RefreshRun *run, const KnownRoot *root, const Snapshot *snapshot, RootReport *line, Error *error);

// Stores the outcome of a refresh of the root for `status`, from what the report says of it.
void remarks_store_outcome(const RefreshRun *run, const KnownRoot *root, int64_t started, double milliseconds);
