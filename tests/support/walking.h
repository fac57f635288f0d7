#pragma once

#include "walk/walker.h"

// Walks all of a root into the builder, which it spills when that is full. `totals` may be NULL.
Status walk_whole(const WalkRequest *request, Builder *builder, WalkProgress *totals, Error *error);
