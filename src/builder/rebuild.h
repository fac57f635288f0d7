// Feeds a snapshot, or part of one, back into a builder. Each function checks snapshot_status() after its reading, so
// on STATUS_DAMAGED the builder may hold wrong entries, and must be thrown away.
#pragma once

#include "builder/builder.h"

// Adds all that lies beneath `entry`, without the entry itself, beneath the node `parent`.
Status rebuild_children(BuilderInput *input, uint32_t parent, const Snapshot *snapshot, uint32_t entry, Error *error);

// Adds every entry, as changed by `overlay` unless that is NULL.
Status rebuild_all(BuilderInput *input, const Snapshot *snapshot, const Snapshot *overlay, Error *error);

typedef struct {
    uint32_t entry;
    EntryFacts facts;
} RebuildChange;

// Both lists ascend.
typedef struct {
    const IdRange *cuts; // whole subtrees to leave out
    size_t cut_count;
    const RebuildChange *changes;
    size_t change_count;
} RebuildEdits;

// Adds every entry but for the edits, while nothing else uses the builder, and spills that when it is full.
Status rebuild_edited(Builder *builder, const Snapshot *snapshot, const RebuildEdits *edits, const Cancel *cancel,
                      Error *error);

// An entry's facts as builder_add() takes them: with BUILDER_OCCUPIED on a folder that is not empty.
EntryFacts rebuild_facts(const Snapshot *snapshot, uint32_t entry);

// The label that a snapshot was written with, in this program's Unicode version. It borrows from the snapshot.
Status rebuild_label(const Snapshot *snapshot, SnapshotLabel *label, Error *error);

// Writes a new snapshot with the label and the entries of `snapshot`, as changed by `overlay` unless that is NULL, and
// with this program's keys. An overlay's notes replace the snapshot's, and its records join them. `snapshot` is no
// overlay itself, since the ids that one hides do not outlast re-keying.
Status rebuild_write(const Snapshot *snapshot, const Snapshot *overlay, const SnapshotOutput *output, Error *error);
