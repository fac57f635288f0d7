#include "index-format/text/catalog.h"

#include <stdlib.h>

// The parts after the header, in the order of the file.
enum { PART_SEGMENTS, PART_LINKS, PART_FILES, PART_PROBLEMS, PART_COUNT };

static Buffer *part_of(const Catalog *catalog, size_t part) {
    const Buffer *parts[PART_COUNT] = {&catalog->segments, &catalog->links, &catalog->files, &catalog->problems};
    return (Buffer *)parts[part];
}

static Status catalog_status(const Catalog *catalog, Error *error) {
    for (size_t part = 0; part < PART_COUNT; part++)
        TRY(buffer_status(part_of(catalog, part), error));
    return STATUS_OK;
}

uint64_t catalog_text_count(const Catalog *catalog) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < catalog_segment_count(catalog); i++)
        count += catalog_segments(catalog)[i].text_count;
    return count;
}

bool catalog_has_segment(const Catalog *catalog, uint64_t id) {
    for (uint32_t i = 0; i < catalog_segment_count(catalog); i++)
        if (catalog_segments(catalog)[i].id == id)
            return true;
    return false;
}

uint32_t *catalog_firsts(const Catalog *catalog) {
    uint32_t *firsts = calloc((size_t)catalog_segment_count(catalog) + 1, sizeof *firsts);
    for (uint32_t i = 0; firsts && i < catalog_segment_count(catalog); i++)
        firsts[i + 1] = firsts[i] + catalog_segments(catalog)[i].text_count;
    return firsts;
}

static bool is_sound(const Catalog *catalog) {
    uint64_t texts = catalog_text_count(catalog);
    const TextLink *links = (const TextLink *)catalog->links.data;
    for (size_t i = 0; i < catalog->links.size / sizeof *links; i++)
        if ((i && links[i].word < links[i - 1].word) || !links[i].entries ||
            (links[i].text != TEXT_UNREAD && (uint64_t)links[i].text + bits_count(links[i].entries) > texts))
            return false;
    const CatalogFile *files = catalog_files(catalog);
    for (size_t i = 0; i < catalog_file_count(catalog); i++) {
        if ((files[i].text >= texts && files[i].text < TEXT_UNREAD) ||
            (files[i].problem >= catalog->problems.size && files[i].problem != NO_ID))
            return false;
    }
    return texts <= MAX_ENTRIES && (!catalog->problems.size || !catalog->problems.data[catalog->problems.size - 1]);
}

static Status read_parts(const PartFile *file, const CatalogHeader *header, CatalogReading reading, Catalog *catalog,
                         Error *error) {
    const uint64_t sizes[PART_COUNT] = {header->segment_count * sizeof(CatalogSegment),
                                        header->link_count * sizeof(TextLink), header->file_count * sizeof(CatalogFile),
                                        header->problems_size};
    const bool wanted[PART_COUNT] = {true, reading == CATALOG_LINKS, reading == CATALOG_FILES,
                                     reading == CATALOG_FILES};
    uint64_t offset = sizeof *header + PART_CHECKSUM_SIZE;
    for (size_t part = 0; part < PART_COUNT; offset += sizes[part++] + PART_CHECKSUM_SIZE)
        if (wanted[part])
            TRY(part_read(file, offset, sizes[part], header->start.id + part, part_of(catalog, part), error));
    catalog->id = header->start.id;
    catalog->snapshot = header->snapshot;
    catalog->partial_count = header->partial_count;
    return is_sound(catalog) ? STATUS_OK : part_damaged(file, error);
}

Status catalog_read(const char *path, CatalogReading reading, Catalog *catalog, Error *error) {
    *catalog = (Catalog){0};
    PartFile file;
    CatalogHeader header;
    Status status = part_open(&file, path, CATALOG_MAGIC, &header, sizeof header, error);
    if (status == STATUS_OK)
        status = read_parts(&file, &header, reading, catalog, error);
    part_close(&file);
    return status;
}

static void add_link(Buffer *out, uint32_t entry, uint32_t text) {
    TextLink *links = (TextLink *)out->data;
    TextLink own = {entry / 64, text, UINT64_C(1) << entry % 64};
    for (size_t i = out->size / sizeof own; i-- > 0 && links[i].word == own.word;) {
        if (link_text(&links[i], entry % 64) == text) {
            links[i].entries |= own.entries;
            return;
        }
    }
    buffer_append(out, &own, sizeof own);
}

Status catalog_link(Catalog *catalog, Error *error) {
    catalog->links.size = catalog->partial_count = 0;
    for (size_t i = 0; i < catalog_file_count(catalog); i++) {
        const CatalogFile *file = &catalog_files(catalog)[i];
        uint32_t text = file->flags & CATALOG_FILE_RETRY ? TEXT_UNREAD : file->text;
        catalog->partial_count += text != TEXT_UNREAD && file->problem != NO_ID;
        if (text != TEXT_NONE)
            add_link(&catalog->links, file->entry, text);
    }
    return catalog_status(catalog, error);
}

// `shifts` is zeroed, with an item for each segment.
static void prune(Catalog *catalog, const uint32_t *firsts, uint32_t *shifts) {
    uint32_t count = catalog_segment_count(catalog);
    CatalogSegment *segments = catalog_segments(catalog);
    CatalogFile *files = catalog_files(catalog);
    for (size_t i = 0; i < catalog_file_count(catalog); i++)
        if (files[i].text < TEXT_UNREAD)
            shifts[catalog_segment_of(firsts, count, files[i].text)] = 1;
    uint32_t kept = 0;
    uint32_t dropped_texts = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (shifts[i])
            segments[kept++] = segments[i];
        else
            dropped_texts += segments[i].text_count;
        shifts[i] = dropped_texts;
    }
    catalog->segments.size = kept * sizeof *segments;
    for (size_t i = 0; dropped_texts && i < catalog_file_count(catalog); i++)
        if (files[i].text < TEXT_UNREAD)
            files[i].text -= shifts[catalog_segment_of(firsts, count, files[i].text)];
}

Status catalog_prune(Catalog *catalog, Error *error) {
    TRY(catalog_status(catalog, error));
    uint32_t *firsts = catalog_firsts(catalog);
    uint32_t *shifts = calloc((size_t)catalog_segment_count(catalog) + 1, sizeof *shifts);
    Status status = firsts && shifts ? STATUS_OK : error_no_memory(error);
    if (status == STATUS_OK)
        prune(catalog, firsts, shifts);
    free(firsts);
    free(shifts);
    return status;
}

Status catalog_write(Catalog *catalog, int fd, const char *path, Error *error) {
    TRY(catalog_link(catalog, error));
    TRY(part_new_id(&catalog->id, error));
    CatalogHeader header = {
        .start = {CATALOG_MAGIC, TEXT_FORMAT_VERSION, catalog->id, sizeof header + PART_CHECKSUM_SIZE},
        .snapshot = catalog->snapshot,
        .segment_count = catalog_segment_count(catalog),
        .link_count = (uint32_t)(catalog->links.size / sizeof(TextLink)),
        .file_count = (uint32_t)catalog_file_count(catalog),
        .problems_size = (uint32_t)catalog->problems.size,
        .partial_count = catalog->partial_count,
    };
    // Each part gets its checksum where it lies, for the time of the writing.
    Buffer pieces[1 + PART_COUNT] = {{0}};
    size_t sizes[PART_COUNT];
    for (size_t part = 0; part < PART_COUNT; part++) {
        sizes[part] = part_of(catalog, part)->size;
        part_end(part_of(catalog, part), 0, catalog->id + part);
        pieces[1 + part] = *part_of(catalog, part);
        header.start.file_size += pieces[1 + part].size;
    }
    part_append(&pieces[0], (Text){(const char *)&header, sizeof header}, 0);
    Status status = part_write(fd, path, pieces, COUNT_OF(pieces), error);
    for (size_t part = 0; part < PART_COUNT; part++)
        part_of(catalog, part)->size = sizes[part];
    buffer_free(&pieces[0]);
    return status;
}

Status catalog_copy(const Catalog *catalog, Catalog *copy, Error *error) {
    *copy = (Catalog){.id = catalog->id, .snapshot = catalog->snapshot};
    for (size_t part = 0; part < PART_COUNT; part++)
        buffer_append_text(part_of(copy, part), buffer_text(part_of(catalog, part)));
    return catalog_status(copy, error);
}

void catalog_free(Catalog *catalog) {
    for (size_t part = 0; part < PART_COUNT; part++)
        buffer_free(part_of(catalog, part));
    *catalog = (Catalog){0};
}
