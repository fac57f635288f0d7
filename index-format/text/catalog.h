// A catalog: which text each file of one snapshot has, and the segments that hold those texts. FORMAT.md describes it.
//
// Texts are numbered through the catalog's segments in their order.
#pragma once

#include "base/bits.h"
#include "index-format/layout.h"
#include "index-format/text/part.h"

#define CATALOG_MAGIC "wfcatlog"

// In place of a text's number: the file has none, or has not been read yet.
#define TEXT_NONE UINT32_MAX
#define TEXT_UNREAD (UINT32_MAX - 1)

typedef struct {
    uint64_t id;
    int64_t modified; // of its file when that was last known to be sound
    uint32_t text_count;
    uint32_t size; // of its stream
} CatalogSegment;

enum {
    // It was read so soon after its last change that a later one may leave the snapshot's facts, which count whole
    // seconds, as they are. Only `stamp` can tell.
    CATALOG_FILE_RECENT = 1 << 0,
    CATALOG_FILE_RETRY = 1 << 1, // its problem may go away, so a search takes it as unread
};

typedef struct {
    uint64_t identity; // a hash of its path and of the snapshot's facts, by which the next snapshot finds it
    uint64_t stamp;    // a hash of its name and of stat()'s facts when it was read, or 0; it survives a folder's move
    uint32_t entry;
    uint32_t text;
    uint32_t problem; // an offset in `problems`, or NO_ID
    uint32_t flags;
} CatalogFile;

// All that a search needs of the files that have a text or are unread. Neighbours are mostly read together and get
// neighbouring texts, so one link serves many.
typedef struct {
    uint32_t word;    // its entries are among the 64 from 64 times this
    uint32_t text;    // of the first of them, and each later one has the next; or TEXT_UNREAD for all
    uint64_t entries; // a bit for each
} TextLink;

// The text of the entry with that bit.
static inline uint32_t link_text(const TextLink *link, uint64_t bit) {
    return link->text == TEXT_UNREAD ? TEXT_UNREAD : link->text + bits_count(link->entries & bits_below(bit));
}

typedef struct {
    PartHeader start;
    SnapshotId snapshot;
    uint32_t segment_count;
    uint32_t link_count;
    uint32_t file_count;
    uint32_t problems_size;
    uint64_t partial_count;
} CatalogHeader;

// Zero-initialise it.
typedef struct {
    uint64_t id; // of its file, or 0
    SnapshotId snapshot;
    uint64_t partial_count; // of the files with a problem that will stay; it comes with the links
    Buffer segments;        // CatalogSegment[]
    Buffer links;           // TextLink[], by word
    Buffer files;           // CatalogFile[], by entry
    Buffer problems;        // NUL-terminated reasons
} Catalog;

static inline CatalogSegment *catalog_segments(const Catalog *catalog) {
    return (CatalogSegment *)catalog->segments.data;
}

static inline uint32_t catalog_segment_count(const Catalog *catalog) {
    return (uint32_t)(catalog->segments.size / sizeof(CatalogSegment));
}

static inline CatalogFile *catalog_files(const Catalog *catalog) {
    return (CatalogFile *)catalog->files.data;
}

static inline size_t catalog_file_count(const Catalog *catalog) {
    return catalog->files.size / sizeof(CatalogFile);
}

uint64_t catalog_text_count(const Catalog *catalog);

// Whether the catalog lists a segment.
bool catalog_has_segment(const Catalog *catalog, uint64_t id);

typedef enum { CATALOG_HEADER, CATALOG_LINKS, CATALOG_FILES } CatalogReading;

// Reads the ids and segments, and then the links, or the files with their problems. Free it after a failure too.
Status catalog_read(const char *path, CatalogReading reading, Catalog *catalog, Error *error);

// Makes the links from the files.
Status catalog_link(Catalog *catalog, Error *error);

// Drops the segments that no file needs, and numbers the texts anew.
Status catalog_prune(Catalog *catalog, Error *error);

// Gives the catalog a new id and its links, and writes and syncs an empty file.
Status catalog_write(Catalog *catalog, int fd, const char *path, Error *error);

Status catalog_copy(const Catalog *catalog, Catalog *copy, Error *error);
void catalog_free(Catalog *catalog);

// The index of the segment that holds a text. `firsts` has the number of each segment's first text.
static inline uint32_t catalog_segment_of(const uint32_t *firsts, uint32_t count, uint32_t text) {
    uint32_t low = 0;
    for (uint32_t high = count - 1; low < high;) {
        uint32_t middle = low + (high - low + 1) / 2;
        if (firsts[middle] <= text)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

// The number of each segment's first text, and then of all texts. To free(). NULL without memory.
uint32_t *catalog_firsts(const Catalog *catalog);
