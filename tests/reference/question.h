// Random queries, each with the reference's verdict on every entry of a world.
#pragma once

#include "tests/reference/model.h"

typedef struct {
    Buffer text;
    bool *matches;  // by entry of the world
    uint8_t *edits; // likewise, for the first fuzzy: term; NULL without one
    Buffer lists;   // the descriptors of the files that inlist: terms name
} Question;

void question_make(Question *question, const World *world, uint64_t *random);
void question_free(Question *question);
