// Finds the word that a mistyped one most likely stands for.
#pragma once

#include "base/buffer.h"

// Set `typed`, and zero the rest.
typedef struct {
    Text typed;
    const char *best; // NULL while no word is close
    size_t distance;
} Suggestion;

// `word` outlives the suggestion.
void suggestion_consider(Suggestion *suggestion, const char *word);

// The edit distance, ignoring ASCII case. An edit inserts, drops or changes a byte, or swaps two neighbours. SIZE_MAX
// if either is too long to be a word.
size_t suggestion_distance(Text a, Text b);
