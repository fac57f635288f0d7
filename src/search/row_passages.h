// The passages of rows: their lines that text: terms match. For one thread.
#pragma once

#include "search/row.h"
#include "text/passages.h"
#include "text/reader.h"

// Set the first three, which outlive it, and zero the rest. Without a view, the files are read now.
typedef struct {
    const StoreView *view;
    const Plan *plan;
    const Cancel *cancel;
    TextReader *reader;
    PassageFinder *finder;
    Document document; // of the last row
} RowPassages;

// Fills `document` with a row's text, from the store or else from its file. It stays empty for a member, for anything
// but a regular file, and for a file that has no text.
Status row_passages_read(RowPassages *passages, const Row *row, Error *error);

// Reads a row's text if the plan has text: terms, and visits its passages in order.
Status row_passages_find(RowPassages *passages, const Row *row, LineVisitor *visit, void *context, Error *error);

void row_passages_close(RowPassages *passages);
