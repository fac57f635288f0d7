#include <unistd.h>

#include "index-format/path.h"
#include "index-format/signature.h"
#include "tests/support/exercise.h"
#include "tests/support/image.h"
#include "tests/support/testing.h"

static SnapshotHeader *header_of(const Buffer *image) {
    return (SnapshotHeader *)image->data;
}

static Status open_and_verify(const Buffer *image, Error *error) {
    Snapshot *snapshot;
    TRY(image_open(image, &snapshot, error));
    Status status = snapshot_verify(snapshot, NULL, error);
    snapshot_close(snapshot);
    return status;
}

static void a_flip_anywhere_and_any_truncation_are_seen(void **state) {
    (void)state;
    Error error;
    Buffer image = image_make();
    REQUIRE_OK(open_and_verify(&image, &error));
    for (size_t at = 0; at < image.size; at += at < 256 || at + 256 > image.size ? 1 : 61) {
        image.data[at] ^= (char)(1 << at % 8);
        assert_int_equal(open_and_verify(&image, &error), STATUS_DAMAGED);
        assert_non_null(strstr(error.message, "'image'"));
        image.data[at] ^= (char)(1 << at % 8);
        assert_int_equal(open_and_verify(&(Buffer){image.data, at}, &error), STATUS_DAMAGED);
    }
    buffer_free(&image);
}

static void a_page_in_the_wrong_place_is_seen(void **state) {
    (void)state;
    Error error;
    Buffer image = image_make();
    char *checksums = image.data + header_of(&image)->checksums_offset;
    memcpy(image.data + 4 * SNAPSHOT_PAGE, image.data + 3 * SNAPSHOT_PAGE, SNAPSHOT_PAGE);
    memcpy(checksums + 3 * sizeof(uint64_t), checksums + 2 * sizeof(uint64_t), sizeof(uint64_t));
    Snapshot *snapshot;
    REQUIRE_OK(image_open(&image, &snapshot, &error));
    assert_true(snapshot_check(snapshot, 3 * SNAPSHOT_PAGE, 1));
    assert_false(snapshot_check(snapshot, 4 * SNAPSHOT_PAGE, 1));
    snapshot_close(snapshot);
    buffer_free(&image);
}

static void later_formats_are_refused_or_read_as_they_ask(void **state) {
    (void)state;
    Error error;
    Buffer image = image_make();
    SnapshotHeader *header = header_of(&image);
    SectionSlot *added = &header->sections[header->section_count++];
    *added = (SectionSlot){"future", 0, SNAPSHOT_PAGE, 0};
    image_reseal(&image);
    REQUIRE_OK(open_and_verify(&image, &error));
    added->flags = SECTION_REQUIRED;
    image_reseal(&image);
    assert_int_equal(open_and_verify(&image, &error), STATUS_TOO_NEW);
    assert_non_null(strstr(error.message, "'future'"));
    header->version++;
    image_reseal(&image);
    assert_int_equal(open_and_verify(&image, &error), STATUS_TOO_NEW);
    assert_non_null(strstr(error.message, "format version 3"));
    buffer_free(&image);
}

static void sections_that_contradict_each_other_fail_verification(void **state) {
    (void)state;
    static const Section sections[] = {
        SECTION_NAME_OFFSETS, SECTION_NAME_BLOCKS, SECTION_KEY_BYTES,   SECTION_KEY_NAMES,     SECTION_EXTENSION_BYTES,
        SECTION_NAME_STARTS,  SECTION_BY_NAME,     SECTION_ENTRY_NAMES, SECTION_ENTRY_PARENTS, SECTION_FOLDERS};
    Error error;
    Buffer image = image_make();
    Snapshot *sound;
    REQUIRE_OK(image_open(&image, &sound, &error));
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        size_t at = sound->sections[sections[i]].offset + (sections[i] == SECTION_NAME_STARTS ? 0 : 8);
        image.data[at] ^= 1;
        image_reseal(&image);
        assert_int_equal(open_and_verify(&image, &error), STATUS_DAMAGED);
        image.data[at] ^= 1;
    }
    memset(image.data + sound->sections[SECTION_SIGNATURES].offset + signature_row("caf") * sizeof(uint64_t), 0,
           sizeof(uint64_t));
    image_reseal(&image);
    assert_int_equal(open_and_verify(&image, &error), STATUS_DAMAGED);
    snapshot_close(sound);
    buffer_free(&image);
}

static void any_contents_with_valid_checksums_are_survived(void **state) {
    (void)state;
    Error error;
    Buffer image = image_make();
    Snapshot *sound;
    REQUIRE_OK(image_open(&image, &sound, &error));
    uint64_t random = 1;
    unsigned opened = 0;
    for (unsigned round = 0; round < 600; round++) {
        memcpy(image.data, sound->map, image.size);
        for (unsigned change = 0; change < 1 + round % 5; change++) {
            SectionExtent extent = sound->sections[test_below(&random, SECTION_COUNT)];
            image.data[extent.offset + test_below(&random, extent.size + 1)] =
                (char)(test_random(&random) >> (56 + round % 8));
        }
        image_reseal(&image);
        Snapshot *snapshot;
        if (image_open(&image, &snapshot, &error) != STATUS_OK)
            continue;
        opened++;
        exercise_snapshot(snapshot, sound, round);
        snapshot_close(snapshot);
    }
    assert_true(opened > 500);
    snapshot_close(sound);
    buffer_free(&image);
}

static void a_file_cut_short_while_mapped_is_an_error(void **state) {
    (void)state;
    Error error;
    Buffer image = image_make();
    for (size_t size = 0; size < image.size; size += 5000) {
        Snapshot *snapshot;
        REQUIRE_OK(image_open(&image, &snapshot, &error));
        if (size % 2000)
            REQUIRE_OK(snapshot_verify(snapshot, NULL, &error));
        REQUIRE(ftruncate(snapshot_fd(snapshot), (off_t)size) == 0);
        PathBuilder path = {0};
        path_build(&path, snapshot, snapshot->header.entries - 1);
        entry_facts(snapshot, 7);
        assert_int_equal(snapshot_status(snapshot, &error), STATUS_DAMAGED);
        assert_string_equal(snapshot->root, "/r/top");
        path_free(&path);
        snapshot_close(snapshot);
    }
    buffer_free(&image);
}

static void paths_are_found_and_absent_ones_placed(void **state) {
    (void)state;
    Error error;
    Buffer image = image_make();
    Snapshot *snapshot;
    REQUIRE_OK(image_open(&image, &snapshot, &error));
    uint32_t entries = snapshot->header.entries;
    PathBuilder path = {0};
    PathPlace place;
    for (uint32_t entry = entries; entry-- > 0;) {
        REQUIRE_OK(path_locate(snapshot, path_build(&path, snapshot, entry), &place, &error));
        REQUIRE(place.found && place.entry == entry && place.beneath.end == entry_end(snapshot, entry));
    }
    const struct {
        const char *path;
        uint32_t entry;
        uint32_t beneath;
        bool has_children;
    } absent[] = {{"/", 0, entries, false},       {"/r", 0, entries, true},  {"/q/top", 0, 0, false},
                  {"/R/top", 0, 0, false},        {"/s", entries, 0, false}, {"/r/tip", 0, 0, false},
                  {"/r/topp", entries, 0, false}, {"/r/top/!", 1, 0, false}, {"/r/top/zz/a", entries, 0, false}};
    for (size_t i = 0; i < COUNT_OF(absent); i++) {
        REQUIRE_OK(path_locate(snapshot, text_of(absent[i].path), &place, &error));
        REQUIRE(!place.found && place.entry == absent[i].entry && place.has_children == absent[i].has_children);
        assert_int_equal(place.beneath.end - place.beneath.first, absent[i].beneath);
    }
    path_free(&path);
    snapshot_close(snapshot);
    buffer_free(&image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flip_anywhere_and_any_truncation_are_seen),
        cmocka_unit_test(a_page_in_the_wrong_place_is_seen),
        cmocka_unit_test(later_formats_are_refused_or_read_as_they_ask),
        cmocka_unit_test(sections_that_contradict_each_other_fail_verification),
        cmocka_unit_test(any_contents_with_valid_checksums_are_survived),
        cmocka_unit_test(a_file_cut_short_while_mapped_is_an_error),
        cmocka_unit_test(paths_are_found_and_absent_ones_placed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
