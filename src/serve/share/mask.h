// One root as one caller may see it. Internal to src/serve/share/.
#pragma once

#include "serve/share/guards.h"
#include "serve/share/patch.h"

typedef struct {
    IdRange *ranges; // ascending and disjoint, once the mask is made
    size_t count;
    size_t capacity;
} HiddenRanges;

typedef struct {
    HiddenRanges hidden[PART_COUNT]; // the base's include what the overlay replaces
    Snapshot *patch;                 // NULL if the caller sees all
} Mask;

// The guards of the overlay are NULL if there is none. Free the mask after a failure too.
Status mask_make(Guards *const guards[PART_COUNT], const Caller *caller, const Cancel *cancel, Mask *mask,
                 Error *error);
void mask_free(Mask *mask);
