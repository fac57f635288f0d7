// The one generator of seeded trees and their snapshots.
#pragma once

#include "base/arena.h"
#include "builder/builder.h"
#include "index-format/entry.h"

typedef struct {
    uint64_t seed; // with one seed, a smaller sample is a part of a larger one
    uint32_t entries;
    const char *root; // NULL for an import, which has Windows paths too
    unsigned foreign; // the percentage of names that are not ASCII
    uint32_t chain;   // the levels of one deep chain among the entries
} SampleShape;

// A snapshot whose names and values reach every branch of the engines. Its file has no name, and can be written
// through snapshot_fd().
Snapshot *sample_snapshot(SampleShape shape);

// The rest is for tests that need to know what a snapshot holds.

typedef struct {
    const char *path; // with slashes
    const char *name; // within it
    const char *path_key;
    const char *name_key;
    const char *extension; // within the name's key
    EntryFacts facts;      // the flags hold only the type
    uint32_t depth;
    uint32_t parent; // its index in the same layer, or NO_ID
    uint16_t root;
    bool has_children;
    bool hidden;
    bool windows;
    bool offline;
    // Places among the world's entries, equal for equals.
    uint32_t path_rank;
    uint32_t name_rank;
    uint32_t extension_rank;
} ModelEntry;

// The users are numbers that no system names.
enum { MODEL_NOW = 1767225600, MODEL_FIRST_USER = 765432 };

// The entries of one snapshot, each after its parent.
typedef struct {
    ModelEntry *entries; // to free()
    size_t count;
    size_t capacity;
    const char *root; // NULL for an import
    uint16_t index;
} RandomTree;

typedef struct TreeMaker TreeMaker;
typedef void NameAppender(TreeMaker *maker, Buffer *name);

struct TreeMaker {
    Arena *strings;
    uint64_t random;
    NameAppender *append_name;
    uint64_t *taken; // hashes of the present tree's paths
    size_t taken_size;
    unsigned foreign; // as in SampleShape
    bool distinct;    // no name comes twice
    bool extremes;    // a few values are as far apart as values can be
};

// `room` is well above the number of entries in any one tree.
TreeMaker tree_maker_open(Arena *strings, uint64_t seed, size_t room, NameAppender *append_name);
void tree_maker_close(TreeMaker *maker);

// Starts a new tree, whose paths may repeat those of the last.
void tree_forget_paths(TreeMaker *maker);

// Adds an entry with random facts. False if its path is taken.
bool tree_add(TreeMaker *maker, RandomTree *tree, uint32_t parent, const char *name, EntryType type);

void tree_push(RandomTree *tree, ModelEntry entry);
void tree_grow(TreeMaker *maker, RandomTree *tree, size_t size);
RandomTree tree_make_root(TreeMaker *maker, const char *root, uint16_t index, size_t size);
int64_t tree_random_value(TreeMaker *maker, uint32_t style, int64_t usual);
Snapshot *tree_build(const RandomTree *tree, SnapshotLabel label);
