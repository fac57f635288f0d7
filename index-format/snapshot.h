// Reading a snapshot, straight from its mapping and from any number of threads.
//
// Damage is sticky. Each page is checked before its first use, and each id against its bounds. An accessor that meets a
// bad one marks the snapshot and returns something harmless, and so does a read that raises SIGBUS, after which the
// mapping reads as zeros. So loops need no error paths, but NOTHING READ MAY BE SHOWN OR STORED until snapshot_status()
// has returned STATUS_OK after the reading.
#pragma once

#include "base/pool.h"
#include "base/text.h"
#include "index-format/layout.h"

typedef struct {
    uint64_t offset;
    uint64_t size;
} SectionExtent;

// Visible so that the accessors can be inline. Outside index-format/, read only `header`, `file`, `root` and `prefix`.
typedef struct Snapshot {
    SnapshotHeader header; // a checked copy
    const char *file;      // where it was opened, for messages
    const char *root;      // the root's path; NULL for an import
    const char *prefix;    // what precedes the name of a top entry: the root's parent with a closing slash, or "/"
    const char *map;
    SectionExtent sections[SECTION_COUNT];
    uint64_t *checked; // a bit a page
    struct SnapshotState *state;
} Snapshot;

// The cost does not depend on the size. The file stays open, so it may be replaced or deleted meanwhile.
Status snapshot_open(const char *file, Snapshot **snapshot, Error *error);

// The same for an open file, which the snapshot takes over, also on failure.
Status snapshot_open_fd(int fd, const char *file, Snapshot **snapshot, Error *error);

// Snapshots are counted references. snapshot_close() takes NULL.
Snapshot *snapshot_retain(const Snapshot *snapshot);
void snapshot_close(Snapshot *snapshot);

// The open file, which the snapshot still owns. -1 if it was closed because many descriptors were in use.
int snapshot_fd(const Snapshot *snapshot);

// STATUS_DAMAGED, naming the file, if any read so far met damage or the file has shrunk. Costs one system call.
Status snapshot_status(const Snapshot *snapshot, Error *error);

// Whether it has this program's format and keys. Any other may be read, but not searched or merged: see
// store/upgrade.h.
static inline bool snapshot_is_native(const Snapshot *snapshot) {
    return snapshot->header.version == SNAPSHOT_VERSION && snapshot->header.unicode_version == text_unicode_version();
}

// Whether a program with the same format and a later version of Unicode wrote it.
static inline bool snapshot_has_later_keys(const Snapshot *snapshot) {
    return snapshot->header.version == SNAPSHOT_VERSION && snapshot->header.unicode_version > text_unicode_version();
}

// For code that finds a bad id or offset in what snapshot_bytes() gave it.
void snapshot_mark_damaged(const Snapshot *snapshot);

// The slow half of snapshot_bytes(): checks the pages of a range of the file.
bool snapshot_check(const Snapshot *snapshot, uint64_t offset, uint64_t size);

// Checked bytes of a section, or NULL. The byte before them and SECTION_PADDING bytes after them can be read too, but
// are not checked, and must not affect a result.
static inline const void *snapshot_bytes(const Snapshot *snapshot, Section section, uint64_t offset, uint64_t size) {
    const SectionExtent *extent = &snapshot->sections[section];
    if (offset > extent->size || size > extent->size - offset) {
        snapshot_mark_damaged(snapshot);
        return NULL;
    }
    uint64_t at = extent->offset + offset;
    uint64_t page = at / SNAPSHOT_PAGE;
    bool known = at % SNAPSHOT_PAGE + size <= SNAPSHOT_PAGE &&
                 (__atomic_load_n(&snapshot->checked[page / 64], __ATOMIC_RELAXED) >> page % 64 & 1);
    return known || snapshot_check(snapshot, at, size) ? snapshot->map + at : NULL;
}

// The same for `count` items of an array section.
#define SNAPSHOT_ITEMS(snapshot, section, type, first, count)                                                          \
    ((const type *)snapshot_bytes(snapshot, section, (uint64_t)(first) * sizeof(type),                                 \
                                  (uint64_t)(count) * sizeof(type)))

static inline uint64_t snapshot_section_size(const Snapshot *snapshot, Section section) {
    return snapshot->sections[section].size;
}

// A whole section, checked on all of the pool's threads, or NULL.
const void *snapshot_section(const Snapshot *snapshot, Section section, Pool *pool);

// Starts reading a range from the disk, and waits only for a long one. The mapping is advised as random, so nothing
// else reads ahead, except that snapshot_bytes() does so within a long range and where many pages nearby have been
// read.
void snapshot_prefetch(const Snapshot *snapshot, Section section, uint64_t offset, uint64_t size);

// Whether the start of a range is in the page cache. Costs one system call, so that a warm query can skip many.
bool snapshot_is_cached(const Snapshot *snapshot, Section section, uint64_t offset);

// The `index`th value of a metadata key, or NULL. It lasts as long as the snapshot.
const char *snapshot_metadata(const Snapshot *snapshot, const char *key, size_t index);

// All of the metadata, and all of the notes, as a SnapshotLabel takes them. Empty on damage.
Text snapshot_all_metadata(const Snapshot *snapshot);
Text snapshot_all_notes(const Snapshot *snapshot);

// Something that the crawl skipped or could not read.
typedef struct {
    const char *kind;
    const char *path;
    const char *reason;
} SnapshotNote;

// Steps through the notes, from a `*position` of 0. False at the end.
bool snapshot_next_note(const Snapshot *snapshot, uint64_t *position, SnapshotNote *note);

// The ranges of its base that an overlay hides.
const IdRange *snapshot_hidden(const Snapshot *snapshot, size_t *count);

// Checks every byte, and that the sections agree with each other.
Status snapshot_verify(const Snapshot *snapshot, Pool *pool, Error *error);
