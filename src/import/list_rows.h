// Splits a table's lines into cells.
#pragma once

#include <csv.h>

#include "import/list_input.h"

// Set `delimiter`, and zero the rest.
typedef struct {
    char delimiter; // 0 for a table of one column
    Text *cells;    // valid until the next row
    size_t count;
    size_t capacity;
    struct csv_parser parser;
    bool has_parser;
    bool row_ended;
    Buffer unquoted; // the cells of a row that has quotes, one after another
} ListRow;

// Reads the next row, which takes several lines if a quoted cell does. No cells means the end.
Status list_row_read(ListRow *row, ListInput *input, Error *error);

void list_row_free(ListRow *row);
