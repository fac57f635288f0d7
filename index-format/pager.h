// The file under the writer: sections go in one after another, and come out as checksummed pages. Internal to
// index-format/. Failure is sticky, so the parts of the writer check only their own allocations.
#pragma once

#include "index-format/writer.h"

typedef struct {
    SnapshotHeader header; // the parts of the writer fill in the counts
    const SnapshotOutput *output;
    Scratch *scratch; // its failure is the pager's
    Error *error;
    Status status;
    char *window;     // the bytes from `written` on
    size_t held;      // how many
    uint64_t written; // a multiple of the window's size
    Spool checksums;
} Pager;

Status pager_open(Pager *pager, const SnapshotOutput *output, Scratch *scratch, Error *error);

// Ends the section before, and starts this one.
void pager_begin(Pager *pager, Section section);
void pager_append(Pager *pager, const void *data, size_t size);

// A section of one piece.
void pager_section(Pager *pager, Section section, const void *data, size_t size);

// A section that is a spool's contents. Frees the spool.
void pager_spooled_section(Pager *pager, Section section, Spool *spool);

// Whether work should go on: nothing has failed, and nobody has cancelled.
bool pager_is_good(Pager *pager);

// Fails the pager for want of memory unless `allocated`. Returns pager_is_good().
static inline bool pager_needs(Pager *pager, bool allocated) {
    if (!allocated && pager->status == STATUS_OK)
        pager->status = error_no_memory(pager->error);
    return pager_is_good(pager) && allocated;
}

// Writes the checksums and the header, unless the pager has failed, and frees it.
Status pager_close(Pager *pager);

// Packs `count` values into a block, and appends its bytes to `out`. The block's position counts from the buffer's
// start.
ColumnBlock pack_block(const int64_t *values, uint32_t count, bool allows_table, Buffer *out);

// A column while it is packed. Start it as {{scratch}, {scratch}}.
typedef struct {
    Spool blocks;
    Spool codes;
} PackedColumn;

// Appends blocks with the codes that pack_block() gave for them, and empties `codes`.
void packed_column_add(PackedColumn *packed, const ColumnBlock *blocks, size_t count, Buffer *codes);

// Writes its two sections, and frees it.
void packed_column_write(Pager *pager, Column column, PackedColumn *packed);

enum { ENTRY_COLUMNS = COLUMN_EXTENSION };

// The entries' columns, from start_columns() until write_columns(), which must follow it.
typedef struct {
    const SnapshotDraft *draft;
    const SnapshotOutput *output;
    PackedColumn packed[ENTRY_COLUMNS];
    Cancel abandoned; // the pager has failed
    bool is_awaited;  // the rest is written, so its core is free
    bool has_thread;
    pthread_t thread;
} EntryColumns;

// The parts of the writer.
void start_columns(const Pager *pager, const SnapshotDraft *draft, EntryColumns *columns);
void write_records(Pager *pager, Text records);
void write_by_name(Pager *pager, const SnapshotDraft *draft, Spool *first_places); // gives one for each NameBlock
void write_dictionary(Pager *pager, const SnapshotDraft *draft, const Spool *first_places);
void write_tree(Pager *pager, const SnapshotDraft *draft);
void write_columns(Pager *pager, EntryColumns *columns);
