// Removing roots and imports from a store, with their overlays and history.
#pragma once

#include "base/buffer.h"

// Each name is a path, an import's name or an id. Forgets nothing unless every name is good. For a path that several
// drives share, `choices` gets a line for each.
Status forget_roots(const char *store, const char *const *names, size_t count, Buffer *choices, Error *error);
