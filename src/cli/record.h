// One row as a record of JSON, CSV or EFU.
#pragma once

#include "base/owner.h"
#include "cli/record_fields.h"
#include "search/row.h"

// Which fields are written. A NULL layout means the usual ones.
typedef struct {
    const RecordFields *fields;
    OwnerCache *owners;
} RecordLayout;

// Whether one of its fields is of this kind.
bool record_has(const RecordLayout *layout, CellKind kind);

// Appends the members of a JSON line to an object that the caller opens and closes.
void record_append_json(Buffer *out, const Row *row, const RecordLayout *layout);

// Each of these appends a whole line.
void record_append_csv_header(Buffer *out, const RecordFields *fields);
void record_append_csv(Buffer *out, const Row *row, const RecordLayout *layout);
void record_append_efu_header(Buffer *out);
void record_append_efu(Buffer *out, const Row *row);

// The values that CSV has, never quoted, with tabs between them and nothing after.
void record_append_tabbed(Buffer *out, const Row *row, const RecordLayout *layout);

// Appends one cell, quoted if it must be, and after an apostrophe if a spreadsheet would run it.
void record_append_csv_cell(Buffer *out, Text text);
