// Turning documents into UTF-8, inside the helper. Each reader appends what it can, and says what kept it from more.
#pragma once

#include "text/document.h"
#include "text/document_format.h"

enum {
    EXTRACTION_MAX_INPUT = 1 << 30,      // of a file
    EXTRACTION_MAX_UNPACKED = 512 << 20, // of what a compressed file or the parts of a package hold
};

// Zero-initialise it, and free `text`.
typedef struct {
    Buffer text;         // at most DOCUMENT_MAX_TEXT bytes
    uint32_t flags;      // EXTRACTED_*
    const char *problem; // a constant; the first one counts
    unsigned depth;      // of documents within documents
} Extraction;

// The text of a document of any format. `fd` is the open file if `bytes` are its own, else -1.
void extraction_read(Extraction *extraction, Text name, Text bytes, int fd);

// Appends as much as there is room for.
void extraction_append(Extraction *extraction, Text text);

// Ends the line, unless none has begun.
void extraction_end_line(Extraction *extraction);

void extraction_fail(Extraction *extraction, const char *problem);

static inline bool extraction_is_full(const Extraction *extraction) {
    return extraction->flags & EXTRACTED_CUT;
}

// Whether `word` is one of those that spaces separate in `words`, which may be NULL.
bool extraction_is_among(const char *word, const char *words);

// `charset`, here and below, is what the document declares, or NULL.
void charset_append_utf8(Extraction *extraction, Buffer *out, Text bytes, const char *charset);

// The readers of each format.
void plain_extract(Extraction *extraction, Text bytes, const char *charset);
void html_extract(Extraction *extraction, Text bytes, const char *charset);
void mail_extract(Extraction *extraction, Text bytes);
void package_extract(Extraction *extraction, Text bytes);
void pdf_extract(Extraction *extraction, Text bytes, int fd);

// Before the first document.
void mail_prepare(void);
void xml_prepare(void);
