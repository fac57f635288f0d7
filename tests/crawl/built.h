// A builder, and the snapshot that comes of it.
#pragma once

#include "builder/builder.h"
#include "index-format/path.h"

Builder *built_start(BuilderMode mode, BuilderInput **input);

// Finishes and destroys the builder. The snapshot is in memory, and verified. `root` is NULL for an import.
Snapshot *built_finish(Builder *builder, const char *root, unsigned threads);

// Asserts that two snapshots have the same paths and facts, but for access times, and the same notes. Closes `found`.
void built_assert_same(const Snapshot *expected, Snapshot *found);

// Asserts one line for each entry: its path, its type and flags as letters, and its size or `?`.
void built_assert(const Snapshot *snapshot, const char *expected);
