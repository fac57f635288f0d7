// Stored text with any bytes changed, read in every way. An input is a list of changes to a sound catalog and segment,
// each of three bytes: a place, counted through both files, and the byte to put there. Checksums are not compared.
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/text_search.h"
#include "query/query.h"
#include "store/files.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/support/testing.h"
#include "text/known.h"

enum { TEXTS = 6, ENTRIES = 10 };

static const char *const queries[] = {"text:\"w7 end\"", "text:re:^w[0-9]$", "text:re:d\\nw", "text:re:(w)\\1"};

typedef struct {
    char *folder;
    FilePath paths[2]; // of the catalog and the segment
    Buffer sound[2];
    size_t span; // of the places that are worth changing; the rest is signatures
    Plan *plans[COUNT_OF(queries)];
} Fixture;

static Fixture fixture;

static void remove_fixture(void) {
    test_folder_remove(fixture.folder);
}

static uint64_t write_segment(Catalog *catalog) {
    Error error;
    SegmentDraft draft = {0};
    Buffer text = {0};
    for (uint32_t i = 0; i < TEXTS; i++) {
        text.size = 0;
        for (uint32_t line = 0; line < (i % 3 == 1 ? 9000 : 2); line++)
            buffer_printf(&text, "%s%u\n", line % 2 ? "end" : "w", i + 3);
        segment_draft_add(&draft, buffer_text(&text), segment_describe(buffer_text(&text), i == 0));
        buffer_append(&catalog->files, &(CatalogFile){i + 1, i + 1, i + 1, i, i ? NO_ID : 0}, sizeof(CatalogFile));
    }
    uint64_t id = 0;
    REQUIRE_OK(segment_write(&draft, fixture.folder, NULL, &id, &error));
    buffer_append(&catalog->segments, &(CatalogSegment){id, 0, TEXTS, (uint32_t)draft.stream.size},
                  sizeof(CatalogSegment));
    buffer_append(&catalog->problems, "why", sizeof "why");
    segment_draft_free(&draft);
    buffer_free(&text);
    return id;
}

static void make_fixture(void) {
    Error error;
    Catalog catalog = {0};
    fixture.folder = test_folder_create();
    atexit(remove_fixture);
    fixture.paths[0] = files_path(fixture.folder, "catalog");
    memcpy(fixture.paths[1].text, segment_path(fixture.folder, write_segment(&catalog)).text, sizeof(FilePath));
    int fd = open(fixture.paths[0].text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    REQUIRE_OK(catalog_write(&catalog, fd, "catalog", &error));
    close(fd);
    catalog_free(&catalog);
    for (int i = 0; i < 2; i++)
        REQUIRE_OK(file_read(fixture.paths[i].text, &fixture.sound[i], &error));
    fixture.span = fixture.sound[0].size + ((const SegmentHeader *)fixture.sound[1].data)->tables_offset + 400;
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        REQUIRE_OK(query_compile(text_of(queries[i]), &(QueryOptions){0}, &fixture.plans[i], NULL, &error));
}

static void write_changed(const uint8_t *data, size_t size) {
    Error error;
    for (size_t i = 0, first = 0; i < 2; first += fixture.sound[i++].size) {
        Buffer bytes = {0};
        buffer_append_text(&bytes, buffer_text(&fixture.sound[i]));
        for (size_t at = 0; at + 3 <= size; at += 3) {
            size_t place = (data[at] | (size_t)data[at + 1] << 8) % fixture.span - first;
            if (place < bytes.size)
                bytes.data[place] = (char)data[at + 2];
        }
        int fd = open(fixture.paths[i].text, O_WRONLY | O_CLOEXEC);
        REQUIRE_OK(file_write_all(fd, bytes.data, bytes.size, "the copy", &error));
        close(fd);
        buffer_free(&bytes);
    }
}

static void read_texts(const StoredText *texts, const Plan *plan) {
    Error error;
    uint8_t *states = malloc((size_t)stored_text_count(texts) + 1);
    REQUIRE(states);
    memset(states, TEXT_WANTED, stored_text_count(texts));
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++)
        if (leaf_reads_text(plan_leaf(plan, i)))
            text_search_run(&(TextSearch){texts, plan, plan_leaf(plan, i), states}, &error);
    free(states);
    SegmentCursor cursor = {0};
    Buffer text = {0};
    for (uint32_t entry = 0; entry < ENTRIES; entry++) {
        uint32_t number = stored_text_of(texts, entry);
        bool paged = false;
        if (number < TEXT_UNREAD && stored_text_append(texts, number, &cursor, &text, &error) == STATUS_OK)
            stored_text_is_paged(texts, number, &paged, &error);
    }
    for (uint32_t i = 0; i < texts->segment_count; i++)
        segment_verify(texts->segments[i], &error);
    segment_cursor_free(&cursor);
    buffer_free(&text);
}

// As an update does with the two catalogs of a root.
static void read_files(void) {
    Error error;
    KnownFiles known = {0};
    Status first = known_add(&known, fixture.paths[0].text, &error);
    if (first == STATUS_OK && known_add(&known, fixture.paths[0].text, &error) == STATUS_OK) {
        REQUIRE_OK(catalog_prune(&known.all, &error));
        for (const CatalogFile *file = catalog_files(&known.all);
             file < catalog_files(&known.all) + catalog_file_count(&known.all); file++)
            REQUIRE(file->problem == NO_ID ||
                    file->problem + strlen(known.all.problems.data + file->problem) < known.all.problems.size);
    }
    known_free(&known);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!fixture.folder)
        make_fixture();
    write_changed(data, size);
    Error error;
    Catalog catalog;
    StoredText *texts = NULL;
    if (catalog_read(fixture.paths[0].text, CATALOG_LINKS, &catalog, &error) == STATUS_OK &&
        stored_text_open(fixture.folder, &catalog, ENTRIES, &texts, &error) == STATUS_OK)
        read_texts(texts, fixture.plans[size % COUNT_OF(queries)]);
    stored_text_close(texts);
    catalog_free(&catalog);
    read_files();
    return 0;
}
