// Bytes that are read once, from start to end.
#pragma once

#include "base/buffer.h"

// Reads should go to multiples of this. On AMD processors the kernel's copy is much slower where they go a few bytes
// past one, which is where malloc() puts large blocks.
enum { SOURCE_ALIGNMENT = 64 };

// Each kind of source starts with this.
typedef struct ContentSource {
    // Reads up to `capacity` bytes; `*size` is 0 only at the end. A fault of the file itself is no failure here: the
    // bytes end early, and `failed` is set.
    Status (*read)(struct ContentSource *source, char *data, size_t capacity, size_t *size, Error *error);
    bool failed;
    bool exhausted; // set by a source that knows, without another read, that it has given all
    bool continues; // it starts within a longer text, so it has no byte order mark
} ContentSource;

// A regular file for searching: a long run of zeros that is a hole comes out shorter, which no term can tell.
typedef struct {
    ContentSource source;
    int fd;
    uint64_t offset;
    uint64_t size;
    uint64_t end; // it stops with the line that holds the byte before this one
} FileSource;

// `size` is what stat() said. It only saves the last read, so a file may turn out longer or shorter.
FileSource source_of_file(int fd, uint64_t size);

// The lines that start from `first` up to `end`, where a newline or a NUL ends a line. So the parts of a file hold each
// line once. UTF-16 cannot be cut at such bytes, and comes whole in the first part.
FileSource source_of_part(int fd, uint64_t first, uint64_t end);

// The start of the first data at or after `offset`, or the file's size if only a hole is left.
uint64_t source_skip_hole(int fd, uint64_t offset);

bool source_is_zeros(const char *data, size_t size);
