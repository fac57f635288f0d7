#include "index-format/text/segment.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

#include "index-format/text/fold.h"
#include "index-format/text/grams.h"

SegmentPath segment_path(const char *folder, uint64_t id) {
    SegmentPath path;
    snprintf(path.text, sizeof path.text, "%s/%016" PRIx64 SEGMENT_SUFFIX, folder, id);
    return path;
}

// Each page has a checksum, and a row more than it has blocks.
static uint64_t table_size(uint32_t blocks) {
    return (uint64_t)blocks * sizeof(SegmentBlock) +
           groups_of(blocks, SEGMENT_PAGE_BLOCKS) * (sizeof(SegmentBlock) + PART_CHECKSUM_SIZE);
}

static uint64_t texts_offset(const SegmentHeader *header) {
    return header->tables_offset + table_size(header->block_count);
}

static uint64_t rows_offset(const SegmentHeader *header) {
    return texts_offset(header) + (uint64_t)header->text_count * sizeof(SegmentText) + PART_CHECKSUM_SIZE;
}

static Status load(Segment *segment, const char *folder, uint64_t id, Error *error) {
    const SegmentHeader *header = &segment->header;
    TRY(part_open(&segment->file, segment_path(folder, id).text, SEGMENT_MAGIC, &segment->header, sizeof *header,
                  error));
    if (header->start.id != id || !header->block_count || header->size > SEGMENT_MAX_SIZE ||
        header->size % SEGMENT_ALIGNMENT || rows_offset(header) > segment->file.size)
        return part_damaged(&segment->file, error);
    return STATUS_OK;
}

Status segment_open(const char *folder, uint64_t id, Segment **segment, Error *error) {
    *segment = NULL;
    Segment *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory(error);
    Status status = load(made, folder, id, error);
    if (status == STATUS_OK)
        *segment = made;
    else
        segment_close(made);
    return status;
}

void segment_close(Segment *segment) {
    if (!segment)
        return;
    part_close(&segment->file);
    free(segment);
}

void segment_cursor_free(SegmentCursor *cursor) {
    ZSTD_freeDCtx(cursor->context);
    buffer_free(&cursor->packed);
    buffer_free(&cursor->page);
    buffer_free(&cursor->plain);
    *cursor = (SegmentCursor){0};
}

static bool span_is_sound(const SegmentHeader *header, uint32_t block, BlockSpan span) {
    SegmentBlock start = span.start;
    SegmentBlock end = span.end;
    if (block == 0 && (start.position || start.first_text || start.starts_inside))
        return false;
    if (block + 1 == header->block_count &&
        (end.position != header->size || end.first_text != header->text_count || end.starts_inside))
        return false;
    return end.offset > (uint64_t)start.offset + PART_CHECKSUM_SIZE && end.position > start.position &&
           end.position <= header->size && end.position - start.position <= SEGMENT_MAX_TEXT + SEGMENT_ALIGNMENT &&
           end.starts_inside <= 1 && end.first_text >= (uint64_t)start.first_text + !end.starts_inside &&
           span_last_text(span) < header->text_count;
}

Status segment_find_block(const Segment *segment, uint32_t block, SegmentCursor *cursor, Error *error) {
    const SegmentHeader *header = &segment->header;
    uint32_t page = block / SEGMENT_PAGE_BLOCKS;
    uint32_t first = page * SEGMENT_PAGE_BLOCKS;
    if (!cursor->page.size || cursor->segment != header->start.id || cursor->block / SEGMENT_PAGE_BLOCKS != page)
        TRY(part_read(&segment->file, header->tables_offset + table_size(first),
                      segment_page_rows(header, first) * sizeof(SegmentBlock),
                      segment_salt(header, SEGMENT_PART_PAGE, page), &cursor->page, error));
    if (cursor->segment != header->start.id || cursor->block != block)
        cursor->plain.size = 0;
    cursor->segment = header->start.id;
    cursor->block = block;
    memcpy(&cursor->span, cursor->page.data + (block - first) * sizeof(SegmentBlock), sizeof cursor->span);
    return span_is_sound(header, block, cursor->span) ? STATUS_OK : part_damaged(&segment->file, error);
}

static Status unpack(const Segment *segment, SegmentCursor *cursor, Error *error) {
    BlockSpan span = cursor->span;
    size_t size = span.end.position - span.start.position;
    TRY(part_read(&segment->file, span.start.offset, span.end.offset - span.start.offset - PART_CHECKSUM_SIZE,
                  segment_salt(&segment->header, SEGMENT_PART_BLOCK, cursor->block), &cursor->packed, error));
    if (!cursor->context)
        cursor->context = ZSTD_createDCtx();
    if (!cursor->context || !buffer_reserve(&cursor->plain, size))
        return error_no_memory(error);
    char *plain = cursor->plain.data;
    if (ZSTD_decompressDCtx(cursor->context, plain, size, cursor->packed.data, cursor->packed.size) != size ||
        plain[size - 1] != (span.end.starts_inside ? '\n' : '\0'))
        return part_damaged(&segment->file, error);
    cursor->plain.size = size;
    return STATUS_OK;
}

Status segment_read_block(const Segment *segment, uint32_t block, SegmentCursor *cursor, Text *bytes, Error *error) {
    TRY(segment_find_block(segment, block, cursor, error));
    if (!cursor->plain.size)
        TRY(unpack(segment, cursor, error));
    *bytes = buffer_text(&cursor->plain);
    return STATUS_OK;
}

Status segment_read_texts(const Segment *segment, Buffer *out, Error *error) {
    const SegmentHeader *header = &segment->header;
    return part_read(&segment->file, texts_offset(header), (uint64_t)header->text_count * sizeof(SegmentText),
                     segment_salt(header, SEGMENT_PART_TEXTS, 0), out, error);
}

static Status find_first_block(const Segment *segment, uint32_t text, SegmentCursor *cursor, uint32_t *block,
                               Error *error) {
    uint32_t high = segment->header.block_count - 1;
    *block = 0;
    // Texts are often read in their order, and the next one starts in the cursor's block or just after it.
    if (cursor->page.size && cursor->segment == segment->header.start.id && cursor->span.start.first_text < text &&
        text <= cursor->span.end.first_text) {
        *block = cursor->block;
        high = (uint32_t)min_u64(high, *block + 1);
    }
    while (*block < high) {
        uint32_t middle = *block + (high - *block) / 2;
        TRY(segment_find_block(segment, middle, cursor, error));
        if (span_last_text(cursor->span) < text)
            *block = middle + 1;
        else
            high = middle;
    }
    return STATUS_OK;
}

Status segment_append_text(const Segment *segment, uint32_t text, SegmentCursor *cursor, Buffer *out, Error *error) {
    size_t start = out->size;
    uint32_t block = 0;
    TRY(find_first_block(segment, text, cursor, &block, error));
    do {
        Text rest;
        TRY(segment_read_block(segment, block++, cursor, &rest, error));
        for (uint32_t earlier = cursor->span.start.first_text; earlier < text; earlier++)
            segment_next_piece(&rest);
        buffer_append_text(out, segment_next_piece(&rest));
        if (out->size - start > SEGMENT_MAX_TEXT)
            return part_damaged(&segment->file, error);
    } while (cursor->span.end.first_text == text);
    TRY(buffer_status(out, error));
    return out->size > start && out->data[out->size - 1] == '\n' ? STATUS_OK : part_damaged(&segment->file, error);
}

static Status read_row(const Segment *segment, size_t row, Buffer *scratch, const uint8_t **bits, Error *error) {
    const SegmentHeader *header = &segment->header;
    size_t rows = segment_rows_a_part(header);
    size_t size = rows * segment_row_size(header);
    TRY(part_read(&segment->file, rows_offset(header) + row / rows * (size + PART_CHECKSUM_SIZE), size,
                  segment_salt(header, SEGMENT_PART_ROWS, row / rows), scratch, error));
    *bits = (const uint8_t *)buffer_text(scratch).data + row % rows * segment_row_size(header);
    return STATUS_OK;
}

Status segment_keep_possible(const Segment *segment, Text folded, uint8_t *blocks, Buffer *scratch, Error *error) {
    uint16_t rows[GRAM_MAX_QUERY_ROWS];
    size_t count = segment->header.fold_hash == fold_table_hash ? grams_of_literal(folded, rows) : 0;
    uint8_t any = 1;
    for (size_t i = 0; i < count && any; i++) {
        const uint8_t *bits = NULL;
        TRY(read_row(segment, rows[i], scratch, &bits, error));
        any = 0;
        for (size_t at = 0, size = segment_row_size(&segment->header); at < size; at++)
            any |= blocks[at] &= bits[at];
    }
    return STATUS_OK;
}

static Status read_everything(const Segment *segment, SegmentCursor *cursor, Error *error) {
    for (uint32_t block = 0; block < segment->header.block_count; block++)
        TRY(segment_read_block(segment, block, cursor, &(Text){0}, error));
    const uint8_t *bits = NULL;
    for (size_t row = 0; row < GRAM_ROWS; row += segment_rows_a_part(&segment->header))
        TRY(read_row(segment, row, &cursor->packed, &bits, error));
    return segment_read_texts(segment, &cursor->packed, error);
}

Status segment_verify(const Segment *segment, Error *error) {
    SegmentCursor cursor = {0};
    Status status = read_everything(segment, &cursor, error);
    segment_cursor_free(&cursor);
    return status;
}
