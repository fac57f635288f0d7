// Going back from a damaged snapshot to a sound one of the history, for a root that cannot be crawled.
#pragma once

#include "base/buffer.h"

// Each name is a path or an id. A root whose overlay alone is damaged loses only that, and a sound root is left alone.
// Appends a line about each to `report`.
Status restore_roots(const char *store, const char *const *names, size_t count, Buffer *report, Error *error);
