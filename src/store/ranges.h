// Lists of ranges of entries, such as those that an overlay or a nested root hides.
#pragma once

#include <stddef.h>

#include "index-format/layout.h"

// Puts the ranges in order, cuts them off at `limit`, joins those that touch or overlap, and drops the empty ones.
// Gives how many are left.
size_t ranges_tidy(IdRange *ranges, size_t count, uint32_t limit);
