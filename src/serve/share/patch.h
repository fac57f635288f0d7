// The entries of a root whose facts would tell of something hidden, repeated with facts that do not. It is written as
// an overlay is: with all the folders above them. Internal to src/serve/share/.
#pragma once

#include "base/arena.h"
#include "index-format/entry.h"

// A root is its snapshot, and the watcher's overlay if it has one.
typedef enum { PART_BASE, PART_OVERLAY, PART_COUNT } RootPart;

typedef struct {
    RootPart part;
    uint32_t entry;
} PartEntry;

typedef struct PatchNode {
    PartEntry source;
    struct PatchNode *parent;
    struct PatchNode *next;
    EntryFacts facts;
    uint32_t added; // in the builder
} PatchNode;

// Set `parts`, and zero the rest.
typedef struct {
    const Snapshot *parts[PART_COUNT];
    PatchNode *first; // parents come before their children
    PatchNode *last;
    void *by_source; // a tsearch() tree
    Arena nodes;
    uint32_t *path; // scratch
    size_t path_capacity;
} Patch;

// For a folder or an archive that the caller may not look into. Each entry given here is one that no overlay replaces.
Status patch_close(Patch *patch, PartEntry source, Error *error);

// For a hard link that is the first that the caller sees, so that it counts in the totals.
Status patch_promote(Patch *patch, PartEntry source, Error *error);

Status patch_write(const Patch *patch, Snapshot **snapshot, Error *error);
void patch_free(Patch *patch);
