// The text of a search's results, as `text:` saw it: the stored text where there is any, else what the file says now.
#pragma once

#include "base/cancel.h"
#include "store/view.h"
#include "text/document.h"

// For one thread. Keep it for many files, as it keeps its helper process and the stored text open.
typedef struct TextReader TextReader;

// Costs nothing until the first read. The reader retains the view; with NULL it only reads files. The Cancel may be
// NULL.
Status text_reader_open(const StoreView *view, const Cancel *cancel, TextReader **reader, Error *error);

// `away` says that the path is that of an absent drive, so that only stored text will do. A file that cannot be read is
// no failure: the document has a problem.
Status text_reader_read(TextReader *reader, const char *path, bool away, Document *document, Error *error);

// What the file at a path of any form says now, or if there is none, what is stored of it for an absent drive. Having
// no text counts as a problem here.
Status text_reader_read_now(TextReader *reader, const char *path, Document *document, Error *error);

// Takes NULL.
void text_reader_close(TextReader *reader);
