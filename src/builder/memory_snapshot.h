// Snapshots that are never stored.
#pragma once

#include "builder/builder.h"

// Finishes the builder, on the calling thread, into a snapshot in memory.
Status memory_snapshot_finish(Builder *builder, const SnapshotLabel *label, Snapshot **snapshot, Error *error);
