// What catalogs and segments are made of: runs of bytes, each followed by its checksum. They are read with pread(), so
// a file that shrinks or a disk that fails is an ordinary error. Internal to index-format/text/ and its tests.
#pragma once

#include "base/buffer.h"

enum { TEXT_FORMAT_VERSION = 1, PART_CHECKSUM_SIZE = 8 };

// The start of every file. The whole header is the file's first part, with a salt of 0, and keeps its size in
// every version.
typedef struct {
    char magic[8];
    uint64_t version;
    uint64_t id; // random; the salt of every other part starts from it
    uint64_t file_size;
} PartHeader;

typedef struct {
    int fd;
    char *path;
    uint64_t size;
    int64_t modified; // in nanoseconds
} PartFile;

Status part_new_id(uint64_t *id, Error *error);

// Ends the part that starts at `start` in `out`. The salt makes a whole part from another place fail too.
void part_end(Buffer *out, size_t start, uint64_t salt);
void part_append(Buffer *out, Text bytes, uint64_t salt);

// Opens a file and reads its header, which starts with a PartHeader. Close the file after a failure too.
Status part_open(PartFile *file, const char *path, const char *magic, void *header, size_t header_size, Error *error);
void part_close(PartFile *file);

// Replaces the contents of `out`. `size` does not count the checksum.
Status part_read(const PartFile *file, uint64_t offset, uint64_t size, uint64_t salt, Buffer *out, Error *error);

// The error for a file that fails a check. It also sets the file's time, from which the next refresh knows that it
// must check all of the file.
Status part_damaged(const PartFile *file, Error *error);

// Writes the pieces to an empty file, and syncs it.
Status part_write(int fd, const char *path, const Buffer *pieces, size_t count, Error *error);

// The same for a new private file. After a failure there is none.
Status part_write_file(const char *path, const Buffer *pieces, size_t count, Error *error);
