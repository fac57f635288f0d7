// The making of one snapshot's catalog. Internal to src/text/.
#pragma once

#include "index-format/text/segment.h"
#include "text/known.h"
#include "text/update.h"

// How much text a segment gets. A refresh rewrites a whole segment for one dead text, and a search opens every one.
enum { REVISION_SEGMENT_SIZE = 128 << 20 };

typedef struct {
    const TextUpdate *update;
    TextProgress *progress;
    KnownFiles *known;
    const Snapshot *snapshot;
    Catalog catalog;
    // New texts, whose numbers follow those of the catalog's segments.
    SegmentDraft draft;
    bool changed; // since the catalog was last published
} Revision;

// Adds a text to the draft, and gives its number.
uint32_t revision_add_text(Revision *revision, Text text, SegmentText description);

// Makes the draft a segment of the catalog, unless it is empty.
Status revision_flush(Revision *revision, Error *error);

// Flushes, and replaces the layer's catalog in the store. The revision can go on.
Status revision_publish(Revision *revision, Error *error);

// Reads each file that needs it. In revision_read.c.
Status revision_read_files(Revision *revision, Error *error);

// Moves the live texts of segments that are not worth keeping into the draft. Those that `shared`, which may be NULL,
// lists are left alone. In revision_compact.c.
Status revision_compact(Revision *revision, const Catalog *shared, Error *error);
