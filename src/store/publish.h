// Putting a new snapshot into the store, so that a crash at any step leaves the whole old state or the whole new one.
//
//     publish_begin(); write to publish_output(); one of publish_root() ... publish_fold(); publish_end()
//
// None of this needs store_lock(). The last step waits for other publishers, each of which takes a moment.
#pragma once

#include "index-format/writer.h"
#include "store/files.h"

typedef struct Publication Publication;

// Creates the store if there is none, and a temporary file in it.
Status publish_begin(const char *store, Publication **publication, Error *error);

// The same for an overlay that stays in memory; see live.h. publish_overlay() then neither syncs nor waits.
Status publish_begin_live(const char *store, Publication **publication, Error *error);

// Writes a checked copy of a snapshot or an overlay.
Status publish_write_copy(Publication *publication, const Snapshot *snapshot, Error *error);

// Where to write. The file stays the publication's, which syncs it.
SnapshotOutput publish_output(const Publication *publication, Pool *pool, const Cancel *cancel);

// Makes it the root's snapshot, drops the overlay, and updates the history. With `keep_old`, the one that it replaces
// becomes the previous snapshot.
Status publish_root(Publication *publication, const char *id, bool keep_old, Error *error);

// Replaces a file of the history.
Status publish_history(Publication *publication, const StoreFile *file, Error *error);

// Adds or replaces an import, and updates the history.
Status publish_import(Publication *publication, Error *error);

// Makes it the root's overlay. STATUS_BUSY, with nothing changed, if its base is no longer the root's snapshot.
Status publish_overlay(Publication *publication, const char *id, Error *error);

// Replaces the snapshot `base`, whose metadata it has, and drops the overlay. What `diff` compares with stays as it is.
// STATUS_BUSY, with nothing changed, if `base` is no longer the root's snapshot.
Status publish_fold(Publication *publication, const char *id, const SnapshotId *base, Error *error);

// The same for a snapshot that says just what `base` does, which therefore need not go into the history.
Status publish_copy(Publication *publication, const char *id, const SnapshotId *base, Error *error);

// Removes the root's overlay, if it has one.
Status publish_no_overlay(const char *store, const char *id, Error *error);

// What was published, until publish_end(). Use snapshot_retain() to keep it.
const Snapshot *publish_snapshot(const Publication *publication);

// Removes the temporary file unless it was published. Takes NULL.
void publish_end(Publication *publication);
