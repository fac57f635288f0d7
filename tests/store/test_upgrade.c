#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "index-format/entry.h"
#include "index-format/record.h"
#include "store/files.h"
#include "store/history.h"
#include "store/upgrade.h"
#include "tests/store/made_up.h"
#include "tests/support/image.h"

static SnapshotId stored_id(const char *store) {
    Error error;
    Snapshot *snapshot = NULL;
    REQUIRE_OK(snapshot_open(files_root_path(store, MADE_UP_ID, FILE_SNAPSHOT).text, &snapshot, &error));
    SnapshotId id = snapshot->header.id;
    snapshot_close(snapshot);
    return id;
}

static void a_later_programs_snapshot_is_searched_but_never_rewritten(void **state) {
    Error error;
    made_up_publish(*state, (MadeUp){.size = 7, .unicode_version = 99 << 16}, NULL);
    SnapshotId before = stored_id(*state);
    StoreView *view = made_up_view(*state);
    assert_true(snapshot_is_native(view->roots[0].snapshot));
    assert_int_equal(made_up_size(view->roots), 7);
    Publication *overlay = made_up_write(*state, (MadeUp){.size = 8, .base = view->roots[0].snapshot}, NULL);
    assert_int_equal(publish_overlay(overlay, MADE_UP_ID, &error), STATUS_TOO_NEW);
    assert_non_null(strstr(error.message, "later version of Unicode"));
    publish_end(overlay);
    SnapshotId after = stored_id(*state);
    assert_true(files_same_id(&before, &after) && view_is_current(view));
    view_close(view);
}

// Whether the earlier snapshot outlasts a pruning after `change`.
static bool history_keeps(const char *store, void (*change)(Buffer *image)) {
    Error error;
    for (uint64_t generation = 1; generation <= 2; generation++)
        made_up_publish(store, (MadeUp){.generation = generation, .keep = 5}, NULL);
    FilePath path = files_history_path(store, MADE_UP_ID, 1);
    Buffer image = {0};
    int fd = open(path.text, O_RDWR | O_CLOEXEC);
    REQUIRE_OK(file_read_all(fd, &image, path.text, &error));
    change(&image);
    REQUIRE(pwrite(fd, image.data, image.size, 0) == (ssize_t)image.size && close(fd) == 0);
    buffer_free(&image);
    StoreView *view = made_up_view(store);
    REQUIRE_OK(history_prune(store, MADE_UP_ID, view->roots[0].snapshot, &error));
    view_close(view);
    return unlink(path.text) == 0;
}

static void drop_a_section(Buffer *image) {
    SnapshotHeader *header = (SnapshotHeader *)image->data;
    header->sections[0] = header->sections[--header->section_count];
    image_reseal(image);
}

static void raise_the_version(Buffer *image) {
    ((SnapshotHeader *)image->data)->version++;
    image_reseal(image);
}

static void flip_a_bit(Buffer *image) {
    image->data[SNAPSHOT_PAGE + 1] ^= 1;
}

static void the_history_keeps_what_it_cannot_read(void **state) {
    assert_true(history_keeps(*state, drop_a_section));
    assert_true(history_keeps(*state, raise_the_version));
    assert_true(history_keeps(*state, flip_a_bit));
}

static Snapshot *publish_with_records(const char *store, const Snapshot *base, const Buffer *records) {
    Error error;
    Builder *builder = NULL;
    Publication *publication = NULL;
    REQUIRE_OK(builder_create(BUILDER_KEEP_TOTALS, &builder, &error));
    EntryFacts facts = facts_unknown(TYPE_DIR);
    facts.value[COLUMN_FLAGS] |= ENTRY_IGNORED;
    facts.value[COLUMN_ACL] = INT64_MAX;
    REQUIRE_OK(builder_add(builder_input(builder), NO_ID, text_of("root"), &facts, NULL, &error));
    SnapshotLabel label = {.root = MADE_UP_ROOT,
                           .base = base ? &base->header.id : NULL,
                           .hidden = &(IdRange){0, 1},
                           .hidden_count = base != NULL,
                           .records = buffer_text(records),
                           .features = SNAPSHOT_HAS_ACCESS_RULES};
    REQUIRE_OK(publish_begin(store, &publication, &error));
    SnapshotOutput output = publish_output(publication, NULL, NULL);
    REQUIRE_OK(builder_finish(builder, &label, &output, NULL, &error));
    builder_destroy(builder);
    REQUIRE_OK(base ? publish_overlay(publication, MADE_UP_ID, &error)
                    : publish_root(publication, MADE_UP_ID, false, &error));
    Snapshot *snapshot = snapshot_retain(publish_snapshot(publication));
    publish_end(publication);
    return snapshot;
}

static void records_flags_and_features_outlast_a_fold(void **state) {
    Error error;
    Buffer records = {0};
    writer_add_record(&records, RECORD_USER_NAME, 5, text_of("old"));
    writer_add_record(&records, RECORD_USER_NAME, -2, text_of(""));
    writer_add_record(&records, RECORD_ACL, INT64_MAX, (Text){"a\0binary", 8});
    Snapshot *base = publish_with_records(*state, NULL, &records);
    records.size = 0;
    writer_add_record(&records, RECORD_USER_NAME, 5, text_of("new"));
    Snapshot *overlay = publish_with_records(*state, base, &records);
    Snapshot *folded = NULL;
    REQUIRE_OK(upgrade_in_memory(base, overlay, NULL, &folded, &error));
    REQUIRE_OK(snapshot_verify(folded, NULL, &error));
    assert_string_equal(snapshot_record(folded, RECORD_USER_NAME, 5).data, "new");
    assert_string_equal(snapshot_record(folded, RECORD_USER_NAME, -2).data, "");
    assert_null(snapshot_record(folded, RECORD_GROUP_NAME, 5).data);
    Text acl = snapshot_record(folded, RECORD_ACL, column_value(folded, COLUMN_ACL, 0));
    assert_true(text_equal(acl, (Text){"a\0binary", 8}));
    assert_int_equal(entry_flags(folded, 0), TYPE_DIR | ENTRY_EMPTY | ENTRY_IGNORED);
    assert_int_equal(folded->header.features, SNAPSHOT_HAS_ACCESS_RULES);
    snapshot_close(folded);
    snapshot_close(overlay);
    snapshot_close(base);
    buffer_free(&records);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_later_programs_snapshot_is_searched_but_never_rewritten),
        STORE_TEST(the_history_keeps_what_it_cannot_read),
        STORE_TEST(records_flags_and_features_outlast_a_fold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
