// The parts of stored text that a search reads only some of: the block table, the signatures and the links.
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/utf8.h"
#include "index-format/text/fold.h"
#include "index-format/text/grams.h"
#include "index-format/text/stored_text.h"
#include "tests/support/testing.h"

enum { TEXTS = 300 };

// Most share a block with others, and some fill several.
static Text make_text(uint32_t number, Buffer *out) {
    out->size = 0;
    for (uint32_t line = 0; line < (number % 7 ? 1 + number * 37 % 500 : 5000); line++)
        buffer_printf(out, "text %u line %u\n", number, line);
    return buffer_text(out);
}

static Segment *make_segment(const char *folder, uint32_t first) {
    Error error;
    SegmentDraft draft = {0};
    Buffer text = {0};
    for (uint32_t i = 0; i < TEXTS; i++) {
        Text bytes = make_text(first + i, &text);
        segment_draft_add(&draft, bytes, segment_describe(bytes, false));
    }
    uint64_t id = 0;
    Segment *segment = NULL;
    REQUIRE_OK(segment_write(&draft, folder, NULL, &id, &error));
    REQUIRE_OK(segment_open(folder, id, &segment, &error));
    REQUIRE(segment->header.block_count > 3 * SEGMENT_PAGE_BLOCKS);
    segment_draft_free(&draft);
    buffer_free(&text);
    return segment;
}

static void one_cursor_reads_any_text_in_any_order(void **state) {
    (void)state;
    Error error;
    char *folder = test_folder_create();
    Segment *segments[2] = {make_segment(folder, 0), make_segment(folder, TEXTS)};
    SegmentCursor cursor = {0};
    Buffer expected = {0};
    Buffer found = {0};
    uint64_t seed = 1;
    for (uint32_t round = 0; round < 6 * TEXTS; round++) {
        uint32_t number = round < 2 * TEXTS ? round : (uint32_t)test_below(&seed, 2 * (uint64_t)TEXTS);
        found.size = 0;
        REQUIRE_OK(segment_append_text(segments[number / TEXTS], number % TEXTS, &cursor, &found, &error));
        REQUIRE(text_equal(buffer_text(&found), make_text(number, &expected)));
    }
    segment_cursor_free(&cursor);
    buffer_free(&expected);
    buffer_free(&found);
    segment_close(segments[0]);
    segment_close(segments[1]);
    test_folder_remove(folder);
}

static void a_damaged_page_of_the_table_is_an_error_each_time(void **state) {
    (void)state;
    Error error;
    char *folder = test_folder_create();
    Segment *segment = make_segment(folder, 0);
    int fd = open(segment->file.path, O_WRONLY | O_CLOEXEC);
    off_t second_page = (off_t)(segment->header.tables_offset + (SEGMENT_PAGE_BLOCKS + 8) * sizeof(SegmentBlock));
    REQUIRE(pwrite(fd, "????", 4, second_page) == 4);
    close(fd);
    SegmentCursor cursor = {0};
    for (uint32_t block = 0; block < 3 * SEGMENT_PAGE_BLOCKS; block++)
        REQUIRE(segment_read_block(segment, block, &cursor, &(Text){0}, &error) ==
                (block / SEGMENT_PAGE_BLOCKS == 1 ? STATUS_DAMAGED : STATUS_OK));
    REQUIRE(segment_verify(segment, &error) == STATUS_DAMAGED);
    segment_cursor_free(&cursor);
    segment_close(segment);
    test_folder_remove(folder);
}

static bool signature_admits(const uint8_t *marks, Text folded) {
    uint16_t rows[GRAM_MAX_QUERY_ROWS];
    size_t count = grams_of_literal(folded, rows);
    REQUIRE((count > 0) == (folded.size >= 3));
    while (count && marks[rows[count - 1]])
        count--;
    return !count;
}

static void a_signature_admits_every_part_of_its_text_and_few_others(void **state) {
    (void)state;
    Text text = text_of("a private_key->x1 = 192.168.0.1; // ab abc abcd abcde, 東京の図書館 и дом\n"
                        "updates     and\tthe last words of a line that runs past the reach of a literal\n");
    Buffer scratch = {0};
    Buffer folded = {0};
    uint8_t marks[GRAM_ROWS + 1];
    grams_mark_block(text, text.size, &scratch, marks);
    fold_append(&folded, text);
    for (size_t start = 0; start < folded.size; utf8_next(folded.data, folded.size, &start)) {
        for (size_t end = start; end < folded.size;) {
            utf8_next(folded.data, folded.size, &end);
            REQUIRE(signature_admits(marks, (Text){folded.data + start, end - start}));
        }
    }
    // The text has each run of four bytes of the first, and each word of the second.
    REQUIRE(!signature_admits(marks, text_of("privates")));
    REQUIRE(!signature_admits(marks, text_of("last line")));
    buffer_free(&scratch);
    buffer_free(&folded);
}

static void check_links(const uint32_t *texts, uint32_t entries, size_t most_links) {
    Error error;
    Catalog catalog = {0};
    for (uint32_t entry = 0; entry < entries; entry++)
        buffer_append(&catalog.files, &(CatalogFile){.entry = entry, .text = texts[entry], .problem = NO_ID},
                      sizeof(CatalogFile));
    REQUIRE_OK(catalog_link(&catalog, &error));
    StoredText stored = {.links = (const TextLink *)catalog.links.data,
                         .link_count = (uint32_t)(catalog.links.size / sizeof(TextLink))};
    REQUIRE(stored.link_count <= most_links);
    for (uint32_t entry = 0; entry < entries + 64; entry++)
        REQUIRE(stored_text_of(&stored, entry) == (entry < entries ? texts[entry] : TEXT_NONE));
    catalog_free(&catalog);
}

static void links_give_each_file_its_text_and_neighbours_share_them(void **state) {
    (void)state;
    enum { WORDS = 20, ENTRIES = 64 * WORDS };
    uint32_t texts[ENTRIES];
    uint64_t seed = 2;
    for (uint32_t entry = 0, next = 0; entry < ENTRIES; entry++)
        texts[entry] = test_below(&seed, 3) ? next++ : test_below(&seed, 2) ? TEXT_NONE : TEXT_UNREAD;
    check_links(texts, ENTRIES, 2 * (size_t)WORDS);
    for (uint32_t entry = 0; entry < ENTRIES; entry++)
        if (test_below(&seed, 2))
            texts[entry] = (uint32_t)test_below(&seed, 40);
    check_links(texts, ENTRIES - 5, ENTRIES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_cursor_reads_any_text_in_any_order),
        cmocka_unit_test(a_damaged_page_of_the_table_is_an_error_each_time),
        cmocka_unit_test(a_signature_admits_every_part_of_its_text_and_few_others),
        cmocka_unit_test(links_give_each_file_its_text_and_neighbours_share_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
