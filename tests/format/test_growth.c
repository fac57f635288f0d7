// The tables of columns of a snapshot and of the program that reads it may differ, either way.
#include <stdio.h>

#include "base/file.h"
#include "index-format/entry.h"
#include "tests/support/image.h"
#include "tests/support/testing.h"

static Buffer released_snapshot(void) {
    Error error;
    Buffer image = {0};
    FILE *unpacker = popen("bsdtar -xOf '" RELEASED_STORE "' c2f8fb89e635e742.snapshot", "r");
    REQUIRE(unpacker);
    REQUIRE_OK(file_read_all(fileno(unpacker), &image, "the released store", &error));
    REQUIRE(pclose(unpacker) == 0);
    return image;
}

// Gives a column's sections a tag that no table has. So the file gains a column, and lacks one that the reader knows.
static bool rename_column(Buffer *image, Column column) {
    SnapshotHeader *header = (SnapshotHeader *)image->data;
    REQUIRE(header);
    size_t size = strlen(column_table[column].tag);
    bool found = false;
    for (SectionSlot *slot = header->sections; slot < header->sections + header->section_count; slot++) {
        if (strncmp(slot->tag, column_table[column].tag, size) != 0 || slot->tag[size] != '.')
            continue;
        slot->tag[0] = 'X';
        slot->flags = 0;
        found = true;
    }
    image_reseal(image);
    return found;
}

static void require_unknown(const Snapshot *snapshot, Column column) {
    int64_t values[COLUMN_BLOCK];
    uint32_t count = (uint32_t)min_u64(COLUMN_BLOCK, snapshot->header.entries);
    column_read(snapshot, column, 0, count, values);
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(values[i], VALUE_UNKNOWN);
    ValueRange range = column_range(snapshot, column, (IdRange){0, count});
    assert_true(range.has_unknown && range.minimum > range.maximum);
}

static void a_column_that_one_side_lacks_is_unknown_and_the_rest_is_read(void **state) {
    (void)state;
    Error error;
    Buffer released = released_snapshot();
    Snapshot *whole;
    REQUIRE_OK(image_open(&released, &whole, &error));
    assert_int_equal(whole->header.version, 1);
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        Buffer image = {0};
        buffer_append_text(&image, buffer_text(&released));
        assert_int_equal(rename_column(&image, column), column_is_present(whole, column));
        Snapshot *snapshot;
        Status status = image_open(&image, &snapshot, &error);
        buffer_free(&image);
        assert_int_equal(status, column_table[column].traits & COLUMN_IS_ESSENTIAL ? STATUS_DAMAGED : STATUS_OK);
        if (status != STATUS_OK)
            continue;
        require_unknown(snapshot, column);
        for (uint32_t entry = 0; entry < whole->header.entries; entry++) {
            EntryFacts expected = entry_facts(whole, entry);
            EntryFacts found = entry_facts(snapshot, entry);
            expected.value[column] = VALUE_UNKNOWN;
            assert_memory_equal(&found, &expected, sizeof found);
        }
        REQUIRE_OK(snapshot_verify(snapshot, NULL, &error));
        snapshot_close(snapshot);
    }
    snapshot_close(whole);
    buffer_free(&released);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_column_that_one_side_lacks_is_unknown_and_the_rest_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
