#pragma once

#include "base/buffer.h"

// The line that starts at `*at`, without its newline. Moves `*at` past that.
static inline Text text_next_line(Text text, size_t *at) {
    const char *start = text.data + *at;
    const char *newline = memchr(start, '\n', text.size - *at);
    Text line = {start, newline ? (size_t)(newline - start) : text.size - *at};
    *at += line.size + 1;
    return line;
}
