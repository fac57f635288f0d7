// Standard output. Commands append to `text` and flush it themselves, so that they can check what they read first.
#pragma once

#include "base/buffer.h"

typedef struct {
    Buffer text;
    bool terminal; // paths are quoted where they need it
    bool color;
    bool has_written; // something has left the process
} Output;

// How much to gather before a flush.
enum { OUTPUT_BATCH = 1 << 16 };

static inline bool output_is_full(const Output *output) {
    return output->text.size >= OUTPUT_BATCH;
}

// Writes and empties `text`. A closed pipe gives STATUS_CANCELLED, unless SIGPIPE ends the process first.
Status output_flush(Output *output, Error *error);

// Flushes, then writes `bytes` without copying them.
Status output_write(Output *output, Text bytes, Error *error);

// Appends a path: its exact bytes for a pipe, and quoted where needed for a terminal.
void output_append_path(Output *output, Text path);

// Appends `text` in a colour, given as SGR parameters such as "1;32", if the output takes colour.
void output_append_colored(Output *output, const char *color, Text text);
