// Blocks are packed and signed in groups of 64, so that a task owns one word of every signature row.
#include <assert.h>
#include <stdlib.h>
#include <xxhash.h>
#include <zstd.h>

#include "index-format/text/fold.h"
#include "index-format/text/grams.h"
#include "index-format/text/segment.h"

enum { GROUP_BLOCKS = 64 };

// Unpacking is most of a search, and takes longer the more matches a block has. These settings give few and long ones.
enum { ZSTD_LEVEL = 3, ZSTD_SHORTEST_MATCH = 7 };

typedef struct {
    Text stream;
    SegmentHeader header;
    SegmentBlock *blocks; // at first, `offset` is the packed size with its checksum
    size_t block_capacity;
    uint8_t *rows;
    Buffer *pieces; // of the file: the header, each group, and the tables
} SegmentWriter;

// What one task works in.
typedef struct {
    uint64_t words[GRAM_ROWS];
    uint8_t marks[GRAM_ROWS + 1];
    Buffer folded;
    ZSTD_CCtx *context;
} GroupScratch;

SegmentText segment_describe(Text text, bool paged) {
    XXH128_hash_t hash = XXH3_128bits_withSeed(text.data, text.size, paged);
    return (SegmentText){{hash.low64, hash.high64}, .size = (uint32_t)text.size, .paged = paged};
}

void segment_draft_add(SegmentDraft *draft, Text text, SegmentText description) {
    assert(text.size && text.size <= SEGMENT_MAX_TEXT && text.data[text.size - 1] == '\n');
    description.position = (uint32_t)draft->stream.size;
    buffer_append(&draft->texts, &description, sizeof description);
    buffer_append_text(&draft->stream, text);
    buffer_append_zeros(&draft->stream, SEGMENT_ALIGNMENT - text.size % SEGMENT_ALIGNMENT);
}

void segment_draft_free(SegmentDraft *draft) {
    buffer_free(&draft->stream);
    buffer_free(&draft->texts);
}

static size_t block_end(Text stream, size_t start) {
    if (stream.size - start <= SEGMENT_BLOCK_SIZE)
        return stream.size;
    const char *newline = memrchr(stream.data + start, '\n', SEGMENT_BLOCK_SIZE);
    if (!newline)
        newline = memchr(stream.data + start, '\n', stream.size - start);
    size_t end = (size_t)(newline - stream.data) + 1;
    while (end < stream.size && !stream.data[end])
        end++;
    return end;
}

static Status cut_blocks(SegmentWriter *writer, const SegmentText *texts, Error *error) {
    SegmentHeader *header = &writer->header;
    uint32_t text = 0;
    for (size_t start = 0;; start = block_end(writer->stream, start), header->block_count++) {
        if (!ARRAY_RESERVE(writer->blocks, writer->block_capacity, header->block_count + 1))
            return error_no_memory(error);
        while (text < header->text_count && texts[text].position + texts[text].size <= start)
            text++;
        bool inside = start && writer->stream.data[start - 1];
        writer->blocks[header->block_count] = (SegmentBlock){0, (uint32_t)start, text, inside};
        if (start == writer->stream.size)
            return STATUS_OK;
    }
}

static bool pack_block(SegmentWriter *writer, size_t index, GroupScratch *scratch, Buffer *out) {
    SegmentBlock *block = &writer->blocks[index];
    Text rest = {writer->stream.data + block->position, writer->stream.size - block->position};
    size_t size = block[1].position - block->position;
    size_t start = out->size;
    if (!buffer_reserve(out, ZSTD_compressBound(size)))
        return false;
    size_t packed = ZSTD_compress2(scratch->context, out->data + start, ZSTD_compressBound(size), rest.data, size);
    if (ZSTD_isError(packed))
        return false;
    out->size += packed;
    part_end(out, start, segment_salt(&writer->header, SEGMENT_PART_BLOCK, index));
    block->offset = (uint32_t)(out->size - start);
    grams_mark_block(rest, size, &scratch->folded, scratch->marks);
    for (size_t row = 0; row < GRAM_ROWS; row++)
        scratch->words[row] |= (uint64_t)scratch->marks[row] << index % GROUP_BLOCKS;
    return !scratch->folded.failed;
}

static Status pack_group(void *context, size_t group, unsigned worker, Error *error) {
    (void)worker;
    SegmentWriter *writer = context;
    GroupScratch *scratch = calloc(1, sizeof *scratch);
    if (!scratch)
        return error_no_memory(error);
    if ((scratch->context = ZSTD_createCCtx())) {
        ZSTD_CCtx_setParameter(scratch->context, ZSTD_c_compressionLevel, ZSTD_LEVEL);
        ZSTD_CCtx_setParameter(scratch->context, ZSTD_c_minMatch, ZSTD_SHORTEST_MATCH);
    }
    bool packed = scratch->context != NULL;
    size_t end = min_u64((group + 1) * GROUP_BLOCKS, writer->header.block_count);
    for (size_t block = group * GROUP_BLOCKS; packed && block < end; block++)
        packed = pack_block(writer, block, scratch, &writer->pieces[1 + group]);
    size_t row_size = segment_row_size(&writer->header);
    size_t offset = group * sizeof(uint64_t);
    for (size_t row = 0; row < GRAM_ROWS; row++)
        memcpy(writer->rows + row * row_size + offset, &scratch->words[row],
               min_u64(sizeof(uint64_t), row_size - offset));
    ZSTD_freeCCtx(scratch->context);
    buffer_free(&scratch->folded);
    free(scratch);
    return packed ? STATUS_OK : error_no_memory(error);
}

static void append_tables(SegmentWriter *writer, Text texts, Buffer *out) {
    SegmentHeader *header = &writer->header;
    uint32_t offset = sizeof *header + PART_CHECKSUM_SIZE;
    for (uint32_t block = 0; block <= header->block_count; block++) {
        uint32_t size = writer->blocks[block].offset;
        writer->blocks[block].offset = offset;
        offset += size;
    }
    header->tables_offset = offset;
    for (uint32_t first = 0; first < header->block_count; first += SEGMENT_PAGE_BLOCKS) {
        Text page = {(const char *)(writer->blocks + first), segment_page_rows(header, first) * sizeof(SegmentBlock)};
        part_append(out, page, segment_salt(header, SEGMENT_PART_PAGE, first / SEGMENT_PAGE_BLOCKS));
    }
    part_append(out, texts, segment_salt(header, SEGMENT_PART_TEXTS, 0));
    size_t rows = segment_rows_a_part(header);
    size_t size = rows * segment_row_size(header);
    for (size_t part = 0; part < GRAM_ROWS / rows; part++)
        part_append(out, (Text){(const char *)writer->rows + part * size, size},
                    segment_salt(header, SEGMENT_PART_ROWS, part));
    header->start.file_size = offset + out->size;
}

Status segment_write(const SegmentDraft *draft, const char *folder, Pool *pool, uint64_t *id, Error *error) {
    TRY(buffer_status(&draft->stream, error));
    TRY(buffer_status(&draft->texts, error));
    assert(draft->stream.size && draft->stream.size <= SEGMENT_MAX_SIZE);
    TRY(part_new_id(id, error));
    SegmentWriter writer = {
        .stream = buffer_text(&draft->stream),
        .header = {{SEGMENT_MAGIC, TEXT_FORMAT_VERSION, *id},
                   fold_table_hash,
                   (uint32_t)draft->stream.size,
                   segment_draft_count(draft)},
    };
    size_t groups = 0;
    Status status = cut_blocks(&writer, (const SegmentText *)draft->texts.data, error);
    if (status != STATUS_OK)
        goto done;
    groups = groups_of(writer.header.block_count, GROUP_BLOCKS);
    writer.rows = malloc(GRAM_ROWS * segment_row_size(&writer.header) + 1);
    writer.pieces = calloc(groups + 2, sizeof *writer.pieces);
    status = writer.rows && writer.pieces ? pool_try(pool, &(PoolJob){groups, pack_group, &writer}, error)
                                          : error_no_memory(error);
    if (status != STATUS_OK)
        goto done;
    append_tables(&writer, buffer_text(&draft->texts), &writer.pieces[groups + 1]);
    part_append(&writer.pieces[0], (Text){(const char *)&writer.header, sizeof writer.header}, 0);
    status = part_write_file(segment_path(folder, *id).text, writer.pieces, groups + 2, error);
done:
    for (size_t i = 0; writer.pieces && i < groups + 2; i++)
        buffer_free(&writer.pieces[i]);
    free(writer.pieces);
    free(writer.rows);
    free(writer.blocks);
    return status;
}
