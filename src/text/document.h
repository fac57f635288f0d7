// The words that a person sees in a file.
#pragma once

#include "base/buffer.h"

enum { DOCUMENT_MAX_TEXT = 64 << 20 };

// Zero-initialise it. It may be filled again and again.
typedef struct {
    // UTF-8 in NFKC, with no NUL or CR, and a newline after each line. Empty for a file that has no text, such as a
    // picture.
    Buffer text;
    Buffer problem; // why some or all of its text is missing, safe to show; else empty
    bool paged;     // a PDF: a line with only a form feed ends each page
    bool retry;     // the problem is not the file's, and may go away while the file stays as it is
} Document;

// Gives the document a problem, unless it has one.
void document_note(Document *document, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Sets the text from UTF-8 of any form. `cut` says that more would have followed.
Status document_set_text(Document *document, Text raw, bool cut, Error *error);

// Empties it, and keeps its memory.
void document_reset(Document *document);
void document_free(Document *document);
