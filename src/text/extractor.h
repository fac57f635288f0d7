// Gets the text of files. Plain UTF-8 is read here, and all else by a confined helper process. For one thread.
#pragma once

#include "archive/archive_helper.h"
#include "fs/opener.h"
#include "text/document.h"

// Zero-initialise it, and set `cancel` if there is one.
typedef struct {
    const Cancel *cancel;
    Opener opener;
    Helper helper;
    Buffer raw;
} Extractor;

// Opens the file at a NUL-terminated path. If it cannot, `*fd` is -1 and the document says why, unless it is no regular
// file.
Status extractor_open(Extractor *extractor, Text path, struct stat *facts, int *fd, Document *document, Error *error);

// Fills the document from an open file. What is wrong with the file is the document's problem, and no failure.
Status extractor_read(Extractor *extractor, Text path, int fd, Document *document, Error *error);

// Both at once.
Status extractor_read_path(Extractor *extractor, Text path, Document *document, Error *error);

// Leaves it usable.
void extractor_close(Extractor *extractor);
