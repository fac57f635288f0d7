#include "index-format/snapshot.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "index-format/fetch.h"
#include "index-format/state.h"

enum {
    // From this many unchecked pages on, a range is worth the system calls that fetch it in one go when it is cold.
    READ_AHEAD_PAGES = 32,
    // What one thread checks at a time: one page table's worth, so that threads do not wait for each other's lock.
    CHECK_CHUNK = 2 << 20,
    SMALL_FILE = 4 << 20, // gains little from huge pages, which need the descriptor
};

static Status read_metadata(Snapshot *snapshot, Error *error) {
    SnapshotState *state = snapshot->state;
    uint64_t size = snapshot_section_size(snapshot, SECTION_METADATA);
    const char *bytes = snapshot_bytes(snapshot, SECTION_METADATA, 0, size);
    if (!bytes)
        return snapshot_damage_error(snapshot, "its description fails its checksum", error);
    buffer_append(&state->metadata, bytes, size);
    TRY(buffer_status(&state->metadata, error));
    size_t strings = 0;
    for (size_t i = 0; i < size; i++)
        strings += !state->metadata.data[i];
    if (strings % 2 || (size && state->metadata.data[size - 1]))
        return snapshot_damage_error(snapshot, "its description is malformed", error);

    const char *root = snapshot->header.flags & SNAPSHOT_IMPORTED ? "/" : snapshot_metadata(snapshot, "root", 0);
    if (!root || root[0] != '/')
        return snapshot_damage_error(snapshot, "it names no root", error);
    snapshot->root = snapshot->header.flags & SNAPSHOT_IMPORTED ? NULL : root;
    snapshot->prefix = state->prefix = strndup(root, (size_t)(strrchr(root, '/') + 1 - root));
    return state->prefix ? STATUS_OK : error_no_memory(error);
}

static Status load(Snapshot *snapshot, Error *error) {
    SnapshotState *state = snapshot->state;
    struct stat facts;
    if (fstat(state->fd, &facts) != 0)
        return error_system(error, errno, "cannot read the snapshot %s", quoted(snapshot->file).text);
    if (!S_ISREG(facts.st_mode) || facts.st_size < SNAPSHOT_PAGE)
        return snapshot_damage_error(snapshot, "it is cut short", error);
    state->mapping = mapping_open(state->fd, (size_t)facts.st_size);
    if (!state->mapping)
        return error_system(error, errno, "cannot map the snapshot %s", quoted(snapshot->file).text);
    snapshot->map = state->mapping->start;
    memcpy(&snapshot->header, snapshot->map, sizeof snapshot->header);
    TRY(header_parse(snapshot, (uint64_t)facts.st_size, error));
    snapshot->checked = calloc(snapshot->header.checksums_offset / SNAPSHOT_PAGE / 64 + 1, sizeof(uint64_t));
    state->window_checks = calloc(snapshot->header.checksums_offset / FETCH_WINDOW + 1, sizeof *state->window_checks);
    if (!snapshot->checked || !state->window_checks)
        return error_no_memory(error);
    return read_metadata(snapshot, error);
}

static uint64_t read_last_word(const Snapshot *snapshot) {
    return ((const volatile uint64_t *)snapshot->map)[snapshot->header.file_size / sizeof(uint64_t) - 1];
}

// A mapping needs no descriptor, and a store may have more snapshots than a process may have descriptors. New ones get
// the lowest free number, so that tells how many are in use.
static void spare_descriptor(Snapshot *snapshot) {
    SnapshotState *state = snapshot->state;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    uint64_t most = snapshot->header.file_size < SMALL_FILE ? min_u64(limit.rlim_cur / 8, 128) : limit.rlim_cur / 4;
    if ((uint64_t)state->fd < most)
        return;
    state->last_word = read_last_word(snapshot);
    file_close(&state->fd);
}

// The rest of the page at which a file is cut reads as zeros, with no signal. But its last word is a checksum, which a
// cut anywhere changes or makes unreadable.
static bool has_its_size(const Snapshot *snapshot) {
    struct stat facts;
    if (snapshot->state->fd < 0)
        return read_last_word(snapshot) == snapshot->state->last_word;
    return fstat(snapshot->state->fd, &facts) == 0 && (uint64_t)facts.st_size == snapshot->header.file_size;
}

Status snapshot_open_fd(int fd, const char *file, Snapshot **snapshot, Error *error) {
    *snapshot = NULL;
    Snapshot *opened = calloc(1, sizeof *opened + sizeof(SnapshotState));
    if (!opened) {
        close(fd);
        return error_no_memory(error);
    }
    opened->state = (SnapshotState *)(opened + 1);
    *opened->state = (SnapshotState){.fd = fd, .references = 1, .checksum = checksum_function(), .file = strdup(file)};
    opened->file = opened->state->file;
    Status status = opened->file ? load(opened, error) : error_no_memory(error);
    if (status != STATUS_OK) {
        snapshot_close(opened);
        return status;
    }
    assert(opened->map);
    spare_descriptor(opened);
    *snapshot = opened;
    return STATUS_OK;
}

Status snapshot_open(const char *file, Snapshot **snapshot, Error *error) {
    *snapshot = NULL;
    int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_system(error, errno, "cannot open the snapshot %s", quoted(file).text);
    return snapshot_open_fd(fd, file, snapshot, error);
}

Snapshot *snapshot_retain(const Snapshot *snapshot) {
    __atomic_add_fetch(&snapshot->state->references, 1, __ATOMIC_RELAXED);
    return (Snapshot *)snapshot;
}

void snapshot_close(Snapshot *snapshot) {
    if (!snapshot || __atomic_sub_fetch(&snapshot->state->references, 1, __ATOMIC_ACQ_REL))
        return;
    SnapshotState *state = snapshot->state;
    mapping_close(state->mapping);
    file_close(&state->fd);
    buffer_free(&state->metadata);
    free(state->window_checks);
    free(state->file);
    free(state->prefix);
    free(snapshot->checked);
    free(snapshot);
}

int snapshot_fd(const Snapshot *snapshot) {
    return snapshot->state->fd;
}

Status snapshot_status(const Snapshot *snapshot, Error *error) {
    const SnapshotState *state = snapshot->state;
    if (!has_its_size(snapshot) || __atomic_load_n(&state->mapping->lost, __ATOMIC_SEQ_CST))
        return snapshot_damage_error(snapshot, "it was cut short or became unreadable while in use", error);
    if (__atomic_load_n(&state->damaged, __ATOMIC_RELAXED))
        return snapshot_damage_error(snapshot, "a part of it fails its checks", error);
    return STATUS_OK;
}

void snapshot_mark_damaged(const Snapshot *snapshot) {
    __atomic_store_n(&snapshot->state->damaged, 1, __ATOMIC_RELAXED);
}

static bool is_checked(const Snapshot *snapshot, uint64_t page) {
    return __atomic_load_n(&snapshot->checked[page / 64], __ATOMIC_RELAXED) >> page % 64 & 1;
}

bool snapshot_check(const Snapshot *snapshot, uint64_t offset, uint64_t size) {
    const SnapshotHeader *header = &snapshot->header;
    const uint64_t *checksums = (const uint64_t *)(snapshot->map + header->checksums_offset);
    uint64_t end = size ? groups_of(offset + size, SNAPSHOT_PAGE) : 0;
    bool fetched = false;
    for (uint64_t page = offset / SNAPSHOT_PAGE; page < end; page++) {
        if (page % 64 == 0 && __atomic_load_n(&snapshot->checked[page / 64], __ATOMIC_RELAXED) == UINT64_MAX) {
            page += 63;
            continue;
        }
        if (is_checked(snapshot, page))
            continue;
        if (!fetched && end - page >= READ_AHEAD_PAGES && !fetch_is_cached(snapshot, (page + end) / 2 * SNAPSHOT_PAGE))
            fetch_range(snapshot, page * SNAPSHOT_PAGE, (end - page) * SNAPSHOT_PAGE);
        fetched = true;
        uint64_t window = page / FETCH_WINDOW_PAGES;
        if (__atomic_add_fetch(&snapshot->state->window_checks[window], 1, __ATOMIC_RELAXED) == FETCH_DENSE_PAGES)
            fetch_window(snapshot, window);
        const char *data = snapshot->map + page * SNAPSHOT_PAGE;
        // A lone page is too short for the processor's own prefetching to get going.
        __builtin_prefetch(&checksums[page - 1]);
        for (size_t line = 0; line < SNAPSHOT_PAGE; line += 64)
            __builtin_prefetch(data + line);
        if (checksum_page(snapshot->state->checksum, &header->id, page, data) != checksums[page - 1]) {
            snapshot_mark_damaged(snapshot);
            return false;
        }
        __atomic_fetch_or(&snapshot->checked[page / 64], UINT64_C(1) << page % 64, __ATOMIC_RELAXED);
    }
    return true;
}

typedef struct {
    const Snapshot *snapshot;
    SectionExtent extent;
    int failed;
} SectionCheck;

static void check_chunk(void *context, size_t chunk, unsigned worker) {
    (void)worker;
    SectionCheck *check = context;
    uint64_t start = (check->extent.offset / CHECK_CHUNK + chunk) * CHECK_CHUNK;
    uint64_t end = min_u64(start + CHECK_CHUNK, check->extent.offset + check->extent.size);
    start = max_u64(start, check->extent.offset);
    if (!snapshot_check(check->snapshot, start, end - start))
        __atomic_store_n(&check->failed, 1, __ATOMIC_RELAXED);
}

bool snapshot_check_extent(const Snapshot *snapshot, SectionExtent extent, Pool *pool) {
    uint64_t end = groups_of(extent.offset + extent.size, SNAPSHOT_PAGE);
    uint64_t page = extent.offset / SNAPSHOT_PAGE;
    while (page < end && is_checked(snapshot, page))
        page +=
            page % 64 == 0 && __atomic_load_n(&snapshot->checked[page / 64], __ATOMIC_RELAXED) == UINT64_MAX ? 64 : 1;
    if (page >= end)
        return true;
    SectionCheck check = {snapshot, extent, 0};
    size_t chunks = groups_of(extent.offset % CHECK_CHUNK + extent.size, CHECK_CHUNK);
    pool_run(extent.size > CHECK_CHUNK ? pool : NULL, chunks, check_chunk, &check);
    return !check.failed;
}

const void *snapshot_section(const Snapshot *snapshot, Section section, Pool *pool) {
    SectionExtent extent = snapshot->sections[section];
    return snapshot_check_extent(snapshot, extent, pool) ? snapshot->map + extent.offset : NULL;
}

void snapshot_prefetch(const Snapshot *snapshot, Section section, uint64_t offset, uint64_t size) {
    const SectionExtent *extent = &snapshot->sections[section];
    if (offset < extent->size)
        fetch_range(snapshot, extent->offset + offset, min_u64(size, extent->size - offset));
}

bool snapshot_is_cached(const Snapshot *snapshot, Section section, uint64_t offset) {
    const SectionExtent *extent = &snapshot->sections[section];
    return offset >= extent->size || fetch_is_cached(snapshot, extent->offset + offset);
}

const char *snapshot_metadata(const Snapshot *snapshot, const char *key, size_t index) {
    const Buffer *metadata = &snapshot->state->metadata;
    for (size_t at = 0; at < metadata->size;) {
        const char *name = metadata->data + at;
        const char *value = name + strlen(name) + 1;
        if (strcmp(name, key) == 0 && index-- == 0)
            return value;
        at = (size_t)(value - metadata->data) + strlen(value) + 1;
    }
    return NULL;
}

Text snapshot_all_metadata(const Snapshot *snapshot) {
    return buffer_text(&snapshot->state->metadata);
}

Text snapshot_all_notes(const Snapshot *snapshot) {
    const char *notes = snapshot_section(snapshot, SECTION_NOTES, NULL);
    return notes ? (Text){notes, snapshot_section_size(snapshot, SECTION_NOTES)} : text_of("");
}

bool snapshot_next_note(const Snapshot *snapshot, uint64_t *position, SnapshotNote *note) {
    Text notes = snapshot_all_notes(snapshot);
    if (*position >= notes.size)
        return false;
    const char **fields[] = {&note->kind, &note->path, &note->reason};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const char *end = memchr(notes.data + *position, 0, notes.size - *position);
        if (!end) {
            snapshot_mark_damaged(snapshot);
            return false;
        }
        *fields[i] = notes.data + *position;
        *position = (uint64_t)(end + 1 - notes.data);
    }
    return true;
}

const IdRange *snapshot_hidden(const Snapshot *snapshot, size_t *count) {
    const IdRange *ranges = snapshot_section(snapshot, SECTION_HIDDEN, NULL);
    *count = ranges ? snapshot_section_size(snapshot, SECTION_HIDDEN) / sizeof(IdRange) : 0;
    for (size_t i = 0; i < *count; i++) {
        if (ranges[i].first > ranges[i].end || (i && ranges[i].first < ranges[i - 1].end)) {
            snapshot_mark_damaged(snapshot);
            *count = 0;
        }
    }
    return ranges;
}
