// Seeded snapshots for the GPU's tests, and forged copies of them.
#pragma once

#include "tests/support/random_tree.h"

// A copy with an id of its own in which `size` bytes of a section are replaced. With `reseal`, the checksums agree.
Snapshot *sample_alter(const Snapshot *snapshot, Section section, size_t offset, const void *bytes, size_t size,
                       bool reseal);
