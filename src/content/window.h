// A stretch of a source's text that slides from its start to its end. A byte order mark is dropped, and UTF-16 that
// has one is seen as UTF-8. Positions count from the start of the text. One window serves many sources in turn.
#pragma once

#include "base/cancel.h"
#include "content/source.h"

// How much is read at a time. It stays in the processor's second-level cache between the copy and the scan.
enum { WINDOW_STEP = 128 * 1024 };

typedef enum { ENCODING_BYTES, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG } Encoding;

// Zero-initialise it, and set `cancel` if there is one.
typedef struct {
    Buffer text;
    uint64_t start; // the position of `text`
    bool at_end;
    const Cancel *cancel;
    ContentSource *source;
    Encoding encoding;
    Buffer undecoded;
    Buffer converted;
    const char *lines;                // what window_lines() gave since the last move, or NULL
    bool spelling_is_known, is_usual; // the same for window_lines_are_usual()
} Window;

// Shows the start of a source.
Status window_open(Window *window, ContentSource *source, Error *error);

// Drops what lies before the position `keep`, or a little less, and reads on. Not for a window that is at the end.
Status window_slide(Window *window, uint64_t keep, Error *error);

static inline uint64_t window_end(const Window *window) {
    return window->start + window->text.size;
}

// The text with a newline for each NUL, since that ends a line too. NULL without memory.
const char *window_lines(Window *window);

// Whether the lines that end in the window have the usual spelling of content/spelling.h.
bool window_lines_are_usual(Window *window);

void window_free(Window *window);
