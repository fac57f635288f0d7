// Finds a table's header among the first lines of a list, and what its columns mean.
#pragma once

#include "import/list_fields.h"
#include "import/list_rows.h"

enum { NO_COLUMN = -1 };

typedef struct {
    uint64_t line; // 0 if the list has no header
    char delimiter;
    size_t width;
    int columns[LIST_FIELD_COUNT]; // where each of list_fields stands, or NO_COLUMN
    bool utc[LIST_FIELD_COUNT];    // its heading says so
    bool efu;
} ListHeader;

// Reads nothing from `input`. A header without a column of paths is an error.
Status list_header_find(ListInput *input, ListHeader *header, Error *error);

// Makes it a header that has no columns.
void list_header_clear(ListHeader *header);

// The index in list_fields of the field that a heading names, or NO_COLUMN.
int list_header_field(Text heading);

// Where the first field of a kind stands, or NO_COLUMN.
int list_header_column(const ListHeader *header, CellKind kind);

// Whether a later row is the header again.
bool list_header_repeats(const ListHeader *header, const ListRow *row);

// Whether a cell is only dashes, equals signs or backquotes, as under a heading or around pasted text.
bool list_is_rule(Text cell);
