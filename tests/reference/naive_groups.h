// Groups as the manual words them.
#pragma once

#include "search/search.h"
#include "tests/reference/model.h"

// Asks a search for random groups, and holds them to those of the world's entries at `matches`. NULL if they agree,
// else what is wrong, with the keys in `keys`.
const char *naive_groups_check(Search *search, const World *world, const uint32_t *matches, size_t count, Buffer *keys,
                               uint64_t *random);
