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

static uint64_t block_table_size(const SegmentHeader *header) {
    return ((uint64_t)header->block_count + 1) * sizeof(SegmentBlock);
}

static uint64_t texts_offset(const SegmentHeader *header) {
    return header->tables_offset + block_table_size(header) + PART_CHECKSUM_SIZE;
}

static uint64_t rows_offset(const SegmentHeader *header) {
    return texts_offset(header) + (uint64_t)header->text_count * sizeof(SegmentText) + PART_CHECKSUM_SIZE;
}

static bool blocks_are_sound(const SegmentHeader *header, const SegmentBlock *blocks) {
    const SegmentBlock *end = blocks + header->block_count;
    for (const SegmentBlock *block = blocks; block < end; block++) {
        const SegmentBlock *next = block + 1;
        if (next->offset <= (uint64_t)block->offset + PART_CHECKSUM_SIZE || next->position <= block->position ||
            next->position - block->position > SEGMENT_MAX_TEXT + SEGMENT_ALIGNMENT || next->starts_inside > 1 ||
            next->first_text < (uint64_t)block->first_text + !next->starts_inside)
            return false;
    }
    return !blocks->position && !blocks->first_text && !blocks->starts_inside && end->position == header->size &&
           end->first_text == header->text_count && !end->starts_inside;
}

static Status load(Segment *segment, const char *folder, uint64_t id, Error *error) {
    const SegmentHeader *header = &segment->header;
    TRY(part_open(&segment->file, segment_path(folder, id).text, SEGMENT_MAGIC, &segment->header, sizeof *header,
                  error));
    if (header->start.id != id || !header->block_count || header->size > SEGMENT_MAX_SIZE ||
        header->size % SEGMENT_ALIGNMENT || rows_offset(header) > segment->file.size)
        return part_damaged(&segment->file, error);
    TRY(part_read(&segment->file, header->tables_offset, block_table_size(header), id + SEGMENT_PART_BLOCKS,
                  &segment->block_table, error));
    segment->blocks = (const SegmentBlock *)buffer_text(&segment->block_table).data;
    return blocks_are_sound(header, segment->blocks) ? STATUS_OK : part_damaged(&segment->file, error);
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
    buffer_free(&segment->block_table);
    free(segment);
}

void segment_cursor_free(SegmentCursor *cursor) {
    ZSTD_freeDCtx(cursor->context);
    buffer_free(&cursor->packed);
    buffer_free(&cursor->plain);
    *cursor = (SegmentCursor){0};
}

static Status unpack(const Segment *segment, uint32_t index, SegmentCursor *cursor, Error *error) {
    const SegmentBlock *block = &segment->blocks[index];
    size_t size = block[1].position - block->position;
    cursor->plain.size = 0;
    TRY(part_read(&segment->file, block->offset, block[1].offset - block->offset - PART_CHECKSUM_SIZE,
                  segment->header.start.id + SEGMENT_PART_FIRST_BLOCK + index, &cursor->packed, error));
    if (!cursor->context)
        cursor->context = ZSTD_createDCtx();
    if (!cursor->context || !buffer_reserve(&cursor->plain, size))
        return error_no_memory(error);
    char *plain = cursor->plain.data;
    if (ZSTD_decompressDCtx(cursor->context, plain, size, cursor->packed.data, cursor->packed.size) != size ||
        plain[size - 1] != (block[1].starts_inside ? '\n' : '\0'))
        return part_damaged(&segment->file, error);
    cursor->plain.size = size;
    cursor->segment = segment->header.start.id;
    cursor->block = index;
    return STATUS_OK;
}

Status segment_read_block(const Segment *segment, uint32_t block, SegmentCursor *cursor, Text *bytes, Error *error) {
    if (!cursor->plain.size || cursor->segment != segment->header.start.id || cursor->block != block)
        TRY(unpack(segment, block, cursor, error));
    *bytes = buffer_text(&cursor->plain);
    return STATUS_OK;
}

Status segment_read_texts(const Segment *segment, Buffer *out, Error *error) {
    const SegmentHeader *header = &segment->header;
    return part_read(&segment->file, texts_offset(header), (uint64_t)header->text_count * sizeof(SegmentText),
                     header->start.id + SEGMENT_PART_TEXTS, out, error);
}

static uint32_t first_block_of(const Segment *segment, uint32_t text) {
    uint32_t low = 0;
    for (uint32_t high = segment->header.block_count - 1; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (segment_last_text(segment, middle) < text)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Status segment_append_text(const Segment *segment, uint32_t text, SegmentCursor *cursor, Buffer *out, Error *error) {
    size_t start = out->size;
    for (uint32_t block = first_block_of(segment, text);
         block < segment->header.block_count && segment->blocks[block].first_text <= text; block++) {
        Text rest;
        TRY(segment_read_block(segment, block, cursor, &rest, error));
        for (uint32_t earlier = segment->blocks[block].first_text; earlier < text; earlier++)
            segment_next_piece(&rest);
        buffer_append_text(out, segment_next_piece(&rest));
        if (out->size - start > SEGMENT_MAX_TEXT)
            return part_damaged(&segment->file, error);
    }
    TRY(buffer_status(out, error));
    return out->size > start && out->data[out->size - 1] == '\n' ? STATUS_OK : part_damaged(&segment->file, error);
}

static Status read_row(const Segment *segment, size_t row, Buffer *scratch, const uint8_t **bits, Error *error) {
    const SegmentHeader *header = &segment->header;
    size_t rows = segment_rows_a_part(header);
    size_t size = rows * segment_row_size(header);
    TRY(part_read(&segment->file, rows_offset(header) + row / rows * (size + PART_CHECKSUM_SIZE), size,
                  header->start.id + SEGMENT_PART_FIRST_BLOCK + header->block_count + row / rows, scratch, error));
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
        for (size_t at = 0; at < segment_row_size(&segment->header); at++)
            any |= blocks[at] &= bits[at];
    }
    return STATUS_OK;
}

static Status read_everything(const Segment *segment, SegmentCursor *cursor, Error *error) {
    for (uint32_t block = 0; block < segment->header.block_count; block++)
        TRY(unpack(segment, block, cursor, error));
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
