// Seeded random stores, each with a plain model of what it holds: a list of whole paths with their facts.
#pragma once

#include "store/view.h"
#include "tests/support/random_tree.h"

enum { MAX_ROOTS = 5 };

typedef struct {
    ModelEntry *entries; // what a query without terms must list, in path order
    size_t count;
    StoreRoot roots[MAX_ROOTS];
    StoreView view;
    Arena strings;
} World;

typedef enum {
    WORLD_SINGLE,   // one root of exactly `size` entries
    WORLD_DISTINCT, // the same, with exactly as many names
    WORLD_MIXED,    // three nested roots, an overlay, and an import that repeats and interleaves their paths
} WorldShape;

void world_make(World *world, WorldShape shape, uint32_t size, uint64_t seed);
void world_free(World *world);
