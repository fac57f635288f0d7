// Writing a snapshot from entries that are already in order. The builder in src/builder/ puts them in order.
#pragma once

#include "base/cancel.h"
#include "base/spool.h"
#include "index-format/snapshot.h"

// What a snapshot says about itself.
typedef struct {
    const char *root; // NULL for an import
    int64_t crawled;
    const SnapshotId *base; // for an overlay, else NULL
    const IdRange *hidden;
    size_t hidden_count;
    Text metadata;            // pairs, made with writer_add_metadata()
    Text notes;               // made with writer_add_note()
    Text records;             // made with writer_add_record() in record.h
    uint32_t features;        // as in the header
    uint32_t unicode_version; // 0 for text_unicode_version(), which is what the keys follow in any case
} SnapshotLabel;

void writer_add_metadata(Buffer *metadata, const char *key, const char *value);
void writer_add_note(Buffer *notes, SnapshotNote note);

typedef struct {
    Scratch *scratch; // the writer's too
    uint32_t name_count;
    Spool names; // distinct, in name order, each NUL-terminated and used by some entry
    uint32_t entry_count;
    Spool entry_names; // uint32_t for each entry in path order: its index in `names`
    Spool depths;      // uint16_t: 0 for a top entry, and at most one more than the entry before has
    // Gives the final facts, with totals and inherited flags, of up to COLUMN_BLOCK entries. Called once for each
    // block, from several threads.
    void (*read_facts)(void *context, uint32_t first, uint32_t count, EntryFacts *facts);
    void *context;
} SnapshotDraft;

// Where a snapshot goes.
typedef struct {
    int fd;           // an empty file, which the caller syncs and closes
    const char *file; // for messages
    Pool *pool;
    const Cancel *cancel;
} SnapshotOutput;

Status writer_write(const SnapshotLabel *label, const SnapshotDraft *draft, const SnapshotOutput *output, Error *error);
