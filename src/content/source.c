#include "content/source.h"

#include <errno.h>
#include <unistd.h>

// So many zeros come before a hole is skipped: more than the largest count that a regex can spell.
enum { KEPT_ZEROS = 64 * 1024 };

bool source_is_zeros(const char *data, size_t size) {
    return size == 0 || (data[0] == 0 && data[size - 1] == 0 && memcmp(data, data + 1, size - 1) == 0);
}

uint64_t source_skip_hole(int fd, uint64_t offset) {
    off_t next = lseek(fd, (off_t)offset, SEEK_DATA);
    if (next < 0 && errno == ENXIO)
        next = lseek(fd, 0, SEEK_END);
    return next < 0 ? offset : max_u64(offset, (uint64_t)next);
}

static size_t read_at(FileSource *file, char *data, size_t capacity, uint64_t offset) {
    ssize_t count = TEMP_FAILURE_RETRY(pread(file->fd, data, capacity, (off_t)offset));
    file->source.failed |= count < 0;
    return count < 0 ? 0 : (size_t)count;
}

// How many bytes come before the first end of a line.
static size_t line_length(const char *data, size_t size) {
    const char *newline = memchr(data, '\n', size);
    return strnlen(data, newline ? (size_t)(newline - data) : size);
}

static Status read_file(ContentSource *source, char *data, size_t capacity, size_t *size, Error *error) {
    (void)error;
    FileSource *file = (FileSource *)source;
    uint64_t start = file->offset;
    *size = source->exhausted ? 0 : read_at(file, data, capacity, start);
    file->offset += *size;
    source->exhausted = *size < capacity && file->offset == file->size;
    if (*size && file->offset >= file->end) {
        size_t last = max_u64(file->end - 1, start) - start;
        last += line_length(data + last, *size - last);
        source->exhausted = last < *size;
        *size = min_u64(*size, last + 1);
    } else if (*size >= KEPT_ZEROS && source_is_zeros(data + *size - KEPT_ZEROS, KEPT_ZEROS)) {
        // An even distance keeps UTF-16 in step.
        file->offset += (source_skip_hole(file->fd, file->offset) - file->offset) & ~(uint64_t)1;
        source->exhausted |= file->offset >= file->end;
    }
    return STATUS_OK;
}

FileSource source_of_file(int fd, uint64_t size) {
    return (FileSource){.source = {.read = read_file}, .fd = fd, .size = size, .end = UINT64_MAX};
}

FileSource source_of_part(int fd, uint64_t first, uint64_t end) {
    FileSource file = source_of_file(fd, UINT64_MAX);
    char bytes[4096] = {0};
    read_at(&file, bytes, 2, 0);
    if (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0) {
        file.source.exhausted = first > 0;
        return file;
    }
    file.source.continues = first > 0;
    file.end = end;
    for (file.offset = first; file.offset && file.offset < end;) {
        size_t size = read_at(&file, bytes, sizeof bytes, file.offset - 1), length = line_length(bytes, size);
        file.offset += length;
        if (length < size || size == 0)
            break;
    }
    file.source.exhausted = file.offset >= end;
    return file;
}
