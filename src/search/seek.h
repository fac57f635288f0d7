// Places in a merged list, found without reading the hits before them. Internal to src/search/.
#pragma once

#include "search/merge.h"

// Moves the inputs to a place at most `slack` hits before `offset`.
Status seek_offset(Merge *merge, uint64_t offset, uint64_t slack, Error *error);

// How many hits come before the pivot.
Status seek_pivot(Merge *merge, const Pivot *pivot, uint64_t *position, Error *error);
