// Adds entries to a builder by their paths, as lists and archives give them: in any order, twice, or without their
// parents. It is fastest when each path shares its folders with the one before. One thread at a time.
#pragma once

#include "builder/builder.h"

typedef struct PathTree PathTree;

// Paths start beneath the node `parent`, which gets no children in any other way, or at the top for NO_ID. A tree at
// the top is the builder's only source, and spills it when it is full: a node then lasts only until the next path.
Status path_tree_create(BuilderInput *input, uint32_t parent, PathTree **tree, Error *error);

// Takes NULL. The entries stay in the builder.
void path_tree_destroy(PathTree *tree);

// Adds the entry at `path`, which is split at slashes and holds no NUL. Empty, `.` and `..` components are dropped, so
// resolve a `..` first where it has its usual meaning. If nothing is left, nothing is added, and `*node` is NO_ID.
//
// Missing parents are added as folders of which nothing else is known, with the Windows flags of `facts`. The facts
// that come last for a path win, unless they are just those of a file of which nothing is known. An entry that has
// children is a folder, whatever type it was given, unless it is a file with ENTRY_ARCHIVE, or the path beneath it
// comes with ENTRY_MEMBER and it was itself given without: then it stays a file and gets ENTRY_ARCHIVE. `node` may be
// NULL. STATUS_BAD_INPUT past one of the builder's limits.
Status path_tree_add(PathTree *tree, Text path, const EntryFacts *facts, uint32_t *node, Error *error);

// From now on, empty, `.` and `..` components are names like any other, as in the keys of an object store. Only one
// closing slash is dropped.
void path_tree_keep_components(PathTree *tree);

// Makes path_tree_add() fail with STATUS_BAD_INPUT where the count would pass `most`.
void path_tree_limit(PathTree *tree, uint32_t most);

// How many entries it has added, implied folders included. After a spill, a path may count again.
uint32_t path_tree_count(const PathTree *tree);
