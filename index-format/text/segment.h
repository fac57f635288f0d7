// A segment: a file of distinct texts that never changes. FORMAT.md describes it. Any number of threads may read
// one.
//
// Its texts form one stream, in which each ends in a newline and then in 1 to SEGMENT_ALIGNMENT NULs, so that the next
// starts aligned. The stream is cut at line ends into blocks, each packed by itself.
#pragma once

#include <limits.h>

#include "base/pool.h"
#include "index-format/text/part.h"

#define SEGMENT_MAGIC "wfsegmnt"
#define SEGMENT_SUFFIX ".segment"

enum {
    SEGMENT_ALIGNMENT = 16,        // what a GPU thread loads at a time
    SEGMENT_BLOCK_SIZE = 24 << 10, // a block is larger only if one line is
    SEGMENT_PAGE_BLOCKS = 64,      // the block table is read in pages, as a rare word needs little of it
    SEGMENT_MAX_TEXT = 64 << 20,
    SEGMENT_MAX_SIZE = INT32_MAX, // of the stream
};

typedef struct {
    PartHeader start;
    uint64_t fold_hash; // the fold_table_hash that the signatures follow
    uint32_t size;      // of the stream
    uint32_t text_count;
    uint32_t block_count;
    uint32_t tables_offset; // where the blocks end
} SegmentHeader;

typedef struct {
    uint32_t offset;        // in the file
    uint32_t position;      // in the stream
    uint32_t first_text;    // the one that its first byte belongs to
    uint32_t starts_inside; // 1 if that text began in an earlier block
} SegmentBlock;

typedef struct {
    uint64_t hash[2];
    uint32_t position;
    uint32_t size;
    uint32_t paged; // 1 for a PDF
    uint32_t reserved;
} SegmentText;

// Read only `header` and `file.modified`.
typedef struct {
    SegmentHeader header;
    PartFile file;
} Segment;

typedef struct {
    char text[PATH_MAX + 1];
} SegmentPath;

SegmentPath segment_path(const char *folder, uint64_t id);

// The file stays open, so it may be deleted meanwhile.
Status segment_open(const char *folder, uint64_t id, Segment **segment, Error *error);

// Takes NULL.
void segment_close(Segment *segment);

// A block's row of the table, and the one after it.
typedef struct {
    SegmentBlock start;
    SegmentBlock end;
} BlockSpan;

// The last text that a block holds some of.
static inline uint32_t span_last_text(BlockSpan span) {
    return span.end.first_text - !span.end.starts_inside;
}

// What one thread needs to unpack blocks, with the last of them. Zero-initialise it.
typedef struct {
    struct ZSTD_DCtx_s *context;
    Buffer packed;
    uint64_t segment;
    uint32_t block; // the last that was found
    BlockSpan span; // its own
    Buffer page;    // of the table, with that block; empty if there is none
    Buffer plain;   // its bytes; empty until they are read
} SegmentCursor;

void segment_cursor_free(SegmentCursor *cursor);

// Sets the cursor's `span`, without unpacking the block.
Status segment_find_block(const Segment *segment, uint32_t block, SegmentCursor *cursor, Error *error);

// Finds a block, and gives its part of the stream, until the cursor's next use. That ends in a newline or a NUL.
Status segment_read_block(const Segment *segment, uint32_t block, SegmentCursor *cursor, Text *bytes, Error *error);

// Takes the next text, or as much of it as there is, off the start of a block, with the NULs after it.
static inline Text segment_next_piece(Text *rest) {
    Text piece = {rest->data, strnlen(rest->data, rest->size)};
    size_t end = piece.size;
    while (end < rest->size && !rest->data[end])
        end++;
    *rest = (Text){rest->data + end, rest->size - end};
    return piece;
}

// Replaces the contents of `out` with SegmentText[text_count].
Status segment_read_texts(const Segment *segment, Buffer *out, Error *error);

// Appends one text, without its NULs.
Status segment_append_text(const Segment *segment, uint32_t text, SegmentCursor *cursor, Buffer *out, Error *error);

// The size of a row of the signatures, or of any set of blocks with a bit for each.
static inline size_t segment_row_size(const SegmentHeader *header) {
    return groups_of(header->block_count, 8);
}

// Short rows share a part, so that their checksums do not outweigh them.
static inline size_t segment_rows_a_part(const SegmentHeader *header) {
    size_t rows = 1;
    while (rows < 256 && rows * segment_row_size(header) < 256)
        rows *= 2;
    return rows;
}

// The rows of the block table in the page that starts with block `first`. The last is the next page's first too.
static inline size_t segment_page_rows(const SegmentHeader *header, uint32_t first) {
    return min_u64(SEGMENT_PAGE_BLOCKS, header->block_count - first) + 1;
}

typedef enum { SEGMENT_PART_BLOCK = 1, SEGMENT_PART_PAGE, SEGMENT_PART_TEXTS, SEGMENT_PART_ROWS } SegmentPart;

static inline uint64_t segment_salt(const SegmentHeader *header, SegmentPart kind, uint64_t number) {
    return header->start.id + ((uint64_t)kind << 32) + number;
}

// Clears in `blocks` those in which no match of a folded literal can start.
Status segment_keep_possible(const Segment *segment, Text folded, uint8_t *blocks, Buffer *scratch, Error *error);

// Checks every byte.
Status segment_verify(const Segment *segment, Error *error);

// A segment in the making. Zero-initialise it.
typedef struct {
    Buffer stream;
    Buffer texts; // SegmentText[]
} SegmentDraft;

// All of a SegmentText but its position.
SegmentText segment_describe(Text text, bool paged);

static inline uint32_t segment_draft_count(const SegmentDraft *draft) {
    return (uint32_t)(draft->texts.size / sizeof(SegmentText));
}

// The text ends in a newline, and has no NUL.
void segment_draft_add(SegmentDraft *draft, Text text, SegmentText description);

// Writes and syncs a new file in `folder`. The draft has a text, and stays as it is.
Status segment_write(const SegmentDraft *draft, const char *folder, Pool *pool, uint64_t *id, Error *error);

void segment_draft_free(SegmentDraft *draft);
