#include "base/spool.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/huge_array.h"

enum { FIRST_CAPACITY = 1024, SPOOLS_AT_ONCE = 64 };

static void write_file(Spool *spool, uint64_t offset, const char *data, size_t size) {
    for (size_t done = 0; done < size && scratch_is_good(spool->scratch);) {
        ssize_t written = pwrite(spool->fd, data + done, size - done, (off_t)(offset + done));
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            scratch_fail(spool->scratch, errno, "write to");
    }
}

static bool resize(Spool *spool, size_t capacity) {
    char *tail = realloc(spool->tail, capacity + SPOOL_PADDING);
    if (!tail)
        return scratch_needs(spool->scratch, false);
    __atomic_fetch_add(&spool->scratch->spooled, (uint64_t)capacity - spool->capacity, __ATOMIC_RELAXED);
    spool->tail = tail;
    spool->capacity = capacity;
    return true;
}

// Writes the tail out, and keeps a small buffer in its place.
static bool flush(Spool *spool) {
    if (!spool->has_file) {
        spool->fd = scratch_open_file(spool->scratch);
        spool->has_file = spool->fd >= 0;
    }
    write_file(spool, spool->filed, spool->tail, spool->held);
    spool->filed += spool->held; // NOLINT(clang-analyzer-unix.Malloc): the spool keeps its tail
    spool->held = 0;
    size_t capacity = scratch_buffer_size(spool->scratch, SPOOLS_AT_ONCE);
    return scratch_is_good(spool->scratch) && (capacity == spool->capacity || resize(spool, capacity));
}

static bool make_room(Spool *spool) {
    const Scratch *scratch = spool->scratch;
    size_t capacity = max_u64(FIRST_CAPACITY, spool->capacity + spool->capacity / 2);
    bool is_small = capacity <= scratch_buffer_size(scratch, SPOOLS_AT_ONCE);
    bool fits = __atomic_load_n(&scratch->spooled, __ATOMIC_RELAXED) + capacity <= scratch_quarter(scratch);
    return !spool->has_file && (is_small || fits) ? resize(spool, capacity) : flush(spool);
}

void spool_expect(Spool *spool, size_t size) {
    if (spool->capacity || spool->has_file || !size || size > scratch_quarter(spool->scratch) / 4)
        return;
    spool->tail = huge_array(size + SPOOL_PADDING, 1);
    spool->capacity = spool->tail ? size : 0;
    __atomic_fetch_add(&spool->scratch->spooled, spool->capacity, __ATOMIC_RELAXED);
}

void spool_append_more(Spool *spool, const void *data, size_t size) {
    assert(!spool->borrowed);
    for (size_t done = 0; done < size && scratch_is_good(spool->scratch);) {
        if (spool->held == spool->capacity && !make_room(spool))
            return;
        size_t piece = min_u64(size - done, spool->capacity - spool->held);
        memcpy(spool->tail + spool->held, (const char *)data + done, piece);
        spool->held += piece;
        done += piece;
    }
}

// How many bytes of a range lie in the file.
static size_t filed_part(const Spool *spool, uint64_t offset, uint64_t size) {
    return offset < spool->filed ? min_u64(size, spool->filed - offset) : 0;
}

void spool_patch(Spool *spool, uint64_t offset, const void *data, size_t size) {
    if (!scratch_is_good(spool->scratch))
        return;
    assert(!spool->borrowed && offset + size <= spool_size(spool));
    size_t filed = filed_part(spool, offset, size);
    if (filed)
        write_file(spool, offset, data, filed);
    if (filed < size)
        memcpy(spool->tail + (offset + filed - spool->filed), (const char *)data + filed, size - filed);
}

void spool_read(const Spool *spool, uint64_t offset, void *out, size_t size) {
    size_t filed = filed_part(spool, offset, size);
    for (size_t done = 0; done < filed && scratch_is_good(spool->scratch);) {
        ssize_t got = pread(spool->fd, (char *)out + done, filed - done, (off_t)(spool->base + offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            scratch_fail(spool->scratch, got ? errno : EIO, "read from");
    }
    if (!scratch_is_good(spool->scratch)) {
        memset(out, 0, size);
        return;
    }
    assert(offset + size <= spool_size(spool));
    if (filed < size)
        memcpy((char *)out + filed, spool->tail + (offset + filed - spool->filed), size - filed);
}

void spool_move_to_file(Spool *spool, int fd) {
    Spool moved = {spool->scratch, .fd = fd, .has_file = true};
    SpoolReader reader = spool_reader(spool, 1);
    for (Text piece; spool_next_piece(&reader, &piece);)
        spool_append(&moved, piece.data, piece.size);
    spool_reader_free(&reader);
    spool_free(spool);
    *spool = moved;
}

void spool_sync(Spool *spool) {
    if (flush(spool) && fsync(spool->fd) != 0)
        scratch_fail(spool->scratch, errno, "write to");
}

Spool spool_of_memory(Scratch *scratch, const void *data, size_t size) {
    return (Spool){scratch, (char *)data, size, size, .borrowed = true};
}

Spool spool_of_file(Scratch *scratch, int fd, uint64_t offset, uint64_t size) {
    return (Spool){scratch, .filed = size, .base = offset, .fd = fd, .has_file = true, .borrowed = true};
}

Spool spool_part(const Spool *spool, uint64_t offset, uint64_t size) {
    if (!scratch_is_good(spool->scratch))
        return spool_of_memory(spool->scratch, NULL, 0);
    assert(offset + size <= spool_size(spool));
    Spool part = spool_of_file(spool->scratch, spool->fd, spool->base + offset, filed_part(spool, offset, size));
    part.held = part.capacity = size - part.filed;
    if (part.held)
        part.tail = spool->tail + (offset + part.filed - spool->filed);
    return part;
}

void spool_free(Spool *spool) {
    if (!spool->borrowed && spool->capacity) {
        __atomic_fetch_sub(&spool->scratch->spooled, spool->capacity, __ATOMIC_RELAXED);
        free(spool->tail);
    }
    if (!spool->borrowed && spool->has_file)
        close(spool->fd);
    *spool = (Spool){spool->scratch};
}

SpoolReader spool_reader(const Spool *spool, size_t readers) {
    SpoolReader reader = {spool_part(spool, 0, spool_size(spool)),
                          .buffer_size = scratch_buffer_size(spool->scratch, readers)};
    if (!reader.spool.filed) {
        reader.at = reader.spool.tail;
        reader.next = reader.available = reader.spool.held;
    }
    return reader;
}

void spool_reader_free(SpoolReader *reader) {
    buffer_free(&reader->buffer);
}

bool spool_refill(SpoolReader *reader, size_t size) {
    uint64_t left = spool_size(&reader->spool) - reader->next;
    if (size > reader->available + left)
        return false;
    Buffer *buffer = &reader->buffer;
    if (reader->available)
        memmove(buffer->data, reader->at, reader->available);
    buffer->size = reader->available;
    size_t more = min_u64(left, max_u64(size, reader->buffer_size - 2 * SPOOL_PADDING) - reader->available);
    if (!scratch_needs(reader->spool.scratch, buffer_reserve(buffer, more + SPOOL_PADDING)))
        return false;
    spool_read(&reader->spool, reader->next, buffer->data + buffer->size, more);
    reader->at = buffer->data;
    reader->available += more;
    reader->next += more;
    return scratch_is_good(reader->spool.scratch);
}

bool spool_next_string(SpoolReader *reader, Text *string) {
    const char *end = reader->available ? memchr(reader->at, 0, reader->available) : NULL;
    while (!end) {
        if (!spool_refill(reader, reader->available + 1))
            return false;
        end = memchr(reader->at, 0, reader->available);
    }
    *string = (Text){reader->at, (size_t)(end - reader->at)};
    return spool_take(reader, string->size + 1);
}

bool spool_next_piece(SpoolReader *reader, Text *piece) {
    if (!spool_peek(reader, 1))
        return false;
    *piece = (Text){reader->at, reader->available};
    return spool_take(reader, piece->size);
}
