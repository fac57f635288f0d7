// A path leaf, decided by carrying its automaton's state down the tree.
#pragma once

#include "engine/cpu/workers.h"
#include "pattern/dfa.h"

typedef struct {
    const Workers *workers;
    const PlanLeaf *leaf;
    const Dfa *dfa;
    uint32_t index;
    uint16_t *folder_states; // one more than the state that a folder's children go on from; 0 until it is needed
    // If it is made, a path matches just if it has one of these names, and no name needs to be read.
    IdSet names;
} PathFilter;

Status path_filter_open(PathFilter *test, const Workers *workers, uint32_t leaf, Error *error);

// Takes a zeroed test.
void path_filter_close(PathFilter *test);

// The state after an entry's path.
uint32_t path_filter_state(const PathFilter *test, Worker *worker, uint32_t entry);

// Whether a name alone would match as a path.
bool path_filter_name_matches(const PathFilter *test, uint32_t name);

// Drops the entries that do not match.
void path_filter_apply(const PathFilter *test, Worker *worker, Tile *tile);
