// One row as a record of JSON, CSV or EFU.
#pragma once

#include "search/row.h"

// Appends the members of a JSON line, from `path` to `offline`, to an object that the caller opens and closes.
void record_append_json(Buffer *out, const Row *row);

// Each of these appends a whole line.
void record_append_csv_header(Buffer *out);
void record_append_csv(Buffer *out, const Row *row);
void record_append_efu_header(Buffer *out);
void record_append_efu(Buffer *out, const Row *row);

// Appends one cell, quoted if it must be, and after an apostrophe if a spreadsheet would run it.
void record_append_csv_cell(Buffer *out, Text text);
