// One row as a line of output. Each thread of a printer has a writer of its own.
#pragma once

#include "cli/printer.h"
#include "config/ls_colors.h"

#define MATCH_COLOR "01;04;31"

typedef struct {
    PrintFormat format;
    bool null;
    bool quote;
    const LsColors *colors; // NULL for no colour
    const Plan *plan;       // whose terms to mark, or NULL
    const RecordFields *fields;
} RowStyle;

typedef struct RowWriter RowWriter;

// The style outlives the writer.
Status row_writer_open(const RowStyle *style, RowWriter **writer, Error *error);

// Takes NULL.
void row_writer_close(RowWriter *writer);

// Without memory it marks `out` as failed.
void row_writer_append(RowWriter *writer, Buffer *out, const Row *rows, size_t count);
