// Prints the lines that content: and text: terms match, as path:line:text or as JSON.
#pragma once

#include "cli/row_writer.h"

typedef struct Excerpts Excerpts;

// The arguments outlive it. `writer` spells the paths, in `style`.
Status excerpts_open(Output *output, const RowStyle *style, RowWriter *writer, Excerpts **excerpts, Error *error);

// Takes NULL.
void excerpts_close(Excerpts *excerpts);

// Appends a row's lines to the output, and flushes it when it is full. A row without a matching line gives its path.
Status excerpts_print(Excerpts *excerpts, Search *search, const Row *row, Error *error);
