// Records: byte strings that a snapshot holds once, by kind and key, for the entries that refer to them in a column.
#pragma once

#include "index-format/snapshot.h"

// Adds one to the `records` of a SnapshotLabel, in any order. Of several with one kind and key, the last is kept.
void writer_add_record(Buffer *records, RecordKind kind, int64_t key, Text bytes);

// All of a snapshot's, as a SnapshotLabel takes them. Two such lists may be joined. Empty on damage.
Text snapshot_all_records(const Snapshot *snapshot);

// A record's bytes, which a NUL follows. Their `data` is NULL if there is no such record.
Text snapshot_record(const Snapshot *snapshot, RecordKind kind, int64_t key);

typedef struct {
    RecordKind kind;
    int64_t key;
    Text bytes;
} SnapshotRecord;

// Steps through a list of records, and shortens it. False at its end, which is not empty if the rest is malformed.
bool record_next(Text *records, SnapshotRecord *record);
