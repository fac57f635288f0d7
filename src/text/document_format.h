// Which kind of document a file is. The program and the helper that extracts text both ask.
#pragma once

#include "base/buffer.h"

// How much of a file's start is looked at.
enum { DOCUMENT_HEAD_SIZE = 8192 };

typedef enum {
    DOCUMENT_BINARY, // it has no text
    DOCUMENT_PLAIN,
    DOCUMENT_HTML,
    DOCUMENT_MAIL,
    DOCUMENT_PDF,
    DOCUMENT_PACKAGE, // a zip of XML or HTML: an office document or an EPUB
    DOCUMENT_COMPRESSED,
} DocumentFormat;

// `name` has no folder. `head` is the file's start, and may be longer than DOCUMENT_HEAD_SIZE.
DocumentFormat document_format(Text name, Text head);

// Whether a name is that of a document whose bytes may not show its words, which content: then misses.
bool document_hides_words(Text name);

// The name of what a compressed file holds.
Text document_inner_name(Text name);

// The flags in the helper's FRAME_DONE.
enum { EXTRACTED_PAGED = 1 << 0, EXTRACTED_RETRY = 1 << 1, EXTRACTED_CUT = 1 << 2 };

// The one problem that the program knows by its words, since it is worth a warning of its own.
#define PDFTOTEXT_MISSING "pdftotext is missing; install poppler-utils"
