// A stream of bytes of any length, which is appended to and then read. It stays in memory while its Scratch has room,
// and then moves to a file, with only its end in memory. One thread writes; afterwards any number may read.
#pragma once

#include "base/scratch.h"

// So many bytes may be read, but not used, beyond what a reader gives out of a spool that it owns.
enum { SPOOL_PADDING = 8 };

// Start one as (Spool){scratch}.
typedef struct {
    Scratch *scratch;
    char *tail; // the bytes from `filed` on
    size_t held;
    size_t capacity;
    uint64_t filed; // how many bytes are in the file
    uint64_t base;  // where they start there
    int fd;
    bool has_file;
    bool borrowed; // it is only for reading, and owns nothing
} Spool;

static inline uint64_t spool_size(const Spool *spool) {
    return spool->filed + spool->held;
}

// Gives an empty spool room for about `size` bytes at once, if memory is plentiful. That spares it growing by steps.
void spool_expect(Spool *spool, size_t size);

// The slow half of spool_append().
void spool_append_more(Spool *spool, const void *data, size_t size);

static inline void spool_append(Spool *spool, const void *data, size_t size) {
    if (!size || size > spool->capacity - spool->held) {
        spool_append_more(spool, data, size);
        return;
    }
    // Where GCC knows the size to be small, it makes a string instruction of memcpy(), which is slow to start.
    memmove(spool->tail + spool->held, data, size);
    spool->held += size;
}

static inline void spool_append_u32(Spool *spool, uint32_t value) {
    spool_append(spool, &value, sizeof value);
}

// Replaces bytes that were appended earlier. It costs a system call unless they are still in memory.
void spool_patch(Spool *spool, uint64_t offset, const void *data, size_t size);

// Copies bytes out. After a failure they are zeros.
void spool_read(const Spool *spool, uint64_t offset, void *out, size_t size);

// Moves it, and all that is appended later, into the empty file `fd`, which it takes over.
void spool_move_to_file(Spool *spool, int fd);

// Writes all of a spool that has a file to the disk.
void spool_sync(Spool *spool);

// Borrowed spools: of an array, of a range of a file, and of a part of another spool, which must not grow meanwhile.
Spool spool_of_memory(Scratch *scratch, const void *data, size_t size);
Spool spool_of_file(Scratch *scratch, int fd, uint64_t offset, uint64_t size);
Spool spool_part(const Spool *spool, uint64_t offset, uint64_t size);

// Leaves it empty and usable.
void spool_free(Spool *spool);

// Reads a spool from its start. What is in memory is not copied.
typedef struct {
    Spool spool; // borrowed
    const char *at;
    size_t available; // from `at` on
    uint64_t next;    // the offset of what follows those
    size_t buffer_size;
    Buffer buffer;
} SpoolReader;

// `readers` is how many are in use at once, which share a quarter of the memory.
SpoolReader spool_reader(const Spool *spool, size_t readers);
void spool_reader_free(SpoolReader *reader);

// The slow half of spool_peek().
bool spool_refill(SpoolReader *reader, size_t size);

// The next `size` bytes, unaligned and valid until the next call, or NULL if fewer are left or the reading failed.
static inline const char *spool_peek(SpoolReader *reader, size_t size) {
    return size <= reader->available || spool_refill(reader, size) ? reader->at : NULL;
}

// The same, and moves past them.
static inline const char *spool_take(SpoolReader *reader, size_t size) {
    const char *bytes = spool_peek(reader, size);
    if (bytes) {
        reader->at += size;
        reader->available -= size;
    }
    return bytes;
}

// Copies the next bytes out. False, with `out` unchanged, if they are not there.
static inline bool spool_next(SpoolReader *reader, void *out, size_t size) {
    const char *bytes = spool_take(reader, size);
    if (bytes)
        memcpy(out, bytes, size);
    return bytes;
}

// Takes a NUL-terminated string, or as many bytes as are at hand. Both return false at the end.
bool spool_next_string(SpoolReader *reader, Text *string);
bool spool_next_piece(SpoolReader *reader, Text *piece);

// How many bytes have been taken.
static inline uint64_t spool_position(const SpoolReader *reader) {
    return reader->next - reader->available;
}
