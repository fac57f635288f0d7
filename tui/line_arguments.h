// How an editor or a pager is told to open a file at a line.
#pragma once

#include "base/buffer.h"

// Appends the NUL-terminated arguments that stand in place of `path`. `program` is a name or a path.
void line_arguments_append(Buffer *out, const char *program, const char *path, uint64_t line);
