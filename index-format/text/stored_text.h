// The stored text of one snapshot as a search reads it: a catalog's links, and its segments, open. It never changes.
#pragma once

#include "index-format/text/catalog.h"
#include "index-format/text/segment.h"

typedef struct StoredText {
    uint64_t id; // the catalog's: the same in any process for the same links
    const TextLink *links;
    uint32_t link_count;
    uint32_t linked; // how many files have a text
    uint32_t unread; // and how many are unread
    bool is_partial; // some file's text could not be extracted, or not all of it
    Segment **segments;
    uint32_t segment_count;
    uint32_t *firsts; // the number of each segment's first text, and then of all texts
    uint64_t size;    // about how many bytes of text the links lead to
    unsigned references;
} StoredText;

// Takes over the catalog's links, which must lie below `entries`. STATUS_NOT_FOUND if a segment is gone.
Status stored_text_open(const char *folder, Catalog *catalog, uint32_t entries, StoredText **texts, Error *error);

// Counted references. stored_text_close() takes NULL.
StoredText *stored_text_retain(const StoredText *texts);
void stored_text_close(StoredText *texts);

static inline uint32_t stored_text_count(const StoredText *texts) {
    return texts->firsts[texts->segment_count];
}

// The first link whose word is that one or later, or the end of them.
const TextLink *stored_text_links_from(const StoredText *texts, uint32_t word);

// The number of an entry's text, TEXT_NONE or TEXT_UNREAD. Without stored text, every entry is unread.
uint32_t stored_text_of(const StoredText *texts, uint32_t entry);

Status stored_text_append(const StoredText *texts, uint32_t text, SegmentCursor *cursor, Buffer *out, Error *error);

// Whether a text is that of a PDF.
Status stored_text_is_paged(const StoredText *texts, uint32_t text, bool *paged, Error *error);
