// The bytes of a list. One that is compressed with gzip, bzip2, xz or zstd is unpacked by the helper program.
#pragma once

#include "archive/archive_helper.h"

// Set the first two, and zero the rest.
typedef struct {
    int fd;
    const char *name; // for messages, already quoted
    bool started;
    bool compressed;
    bool ended;
    char head[10];
    Text pending; // read, and not yet given out
    Helper helper;
} ListBytes;

// Reads `size` bytes, or all that are left. `*count` says how many.
Status list_bytes_read(ListBytes *bytes, char *out, size_t size, size_t *count, Error *error);

// Leaves the descriptor open.
void list_bytes_close(ListBytes *bytes);
