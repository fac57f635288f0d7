#include <stdlib.h>
#include <sys/mman.h>

#include "builder/path_tree.h"
#include "builder/rebuild.h"
#include "built.h"
#include "tests/support/rounds.h"
#include "tests/support/testing.h"

#define UNKNOWN VALUE_UNKNOWN

static EntryFacts facts_of(uint32_t flags, int64_t size) {
    EntryFacts facts = facts_unknown(TYPE_FILE);
    facts.value[COLUMN_FLAGS] = flags;
    facts.value[COLUMN_SIZE] = size;
    return facts;
}

static uint32_t add_facts(BuilderInput *input, uint32_t parent, const char *name, EntryFacts facts) {
    Error error;
    uint32_t node = NO_ID;
    REQUIRE_OK(builder_add(input, parent, text_of(name), &facts, &node, &error));
    return node;
}

static uint32_t add(BuilderInput *input, uint32_t parent, const char *name, uint32_t flags, int64_t size) {
    return add_facts(input, parent, name, facts_of(flags, size));
}

static void add_link(BuilderInput *input, uint32_t parent, const char *name, uint64_t device, int64_t size) {
    EntryFacts facts = facts_of(TYPE_FILE, size);
    facts.value[COLUMN_INODE] = 7;
    facts.value[COLUMN_LINKS] = 2;
    builder_set_device(input, device);
    add_facts(input, parent, name, facts);
}

static void finish_as(Builder *builder, const char *root, const char *expected) {
    Snapshot *snapshot = built_finish(builder, root, 1);
    built_assert(snapshot, expected);
    snapshot_close(snapshot);
}

static void derives_flags_and_totals(void **state) {
    (void)state;
    BuilderInput *input;
    Builder *builder = built_start(BUILDER_DERIVE, &input);
    uint32_t root = add(input, NO_ID, ".root", TYPE_DIR, 4096);
    add(input, add(input, root, ".git", TYPE_DIR, 4096), "HEAD", TYPE_FILE, 0);
    add(input, add(input, add(input, root, "a.zip", ENTRY_ARCHIVE, 100), "in", TYPE_DIR, 0), "big", TYPE_FILE, 9000);
    add(input, root, "empty", TYPE_DIR | ENTRY_HIDDEN, 4096);
    add(input, root, "filtered", TYPE_DIR | BUILDER_OCCUPIED, 4096);
    builder_add_flags(builder, add(input, root, "locked", TYPE_DIR, 4096), ENTRY_UNREADABLE);
    add(input, add(input, root, "vague", TYPE_DIR, UNKNOWN), "link", TYPE_LINK, UNKNOWN);
    add(input, add(input, root, "sized", TYPE_DIR, UNKNOWN), "link", TYPE_LINK, 5);
    finish_as(builder, "/.root",
              ". dH 105\n/.git dH 0\n/.git/HEAD fHE 0\n/a.zip fA 100\n/a.zip/in dM ?\n/a.zip/in/big fM 9000\n"
              "/empty dE 0\n/filtered d 0\n/locked dU ?\n/sized d 5\n/sized/link l 5\n/vague d ?\n/vague/link l ?\n");
}

static void counts_a_file_at_its_first_path(void **state) {
    (void)state;
    BuilderInput *input;
    Builder *builder = built_start(BUILDER_DERIVE, &input);
    uint32_t root = add(input, NO_ID, "r", TYPE_DIR, 0);
    add_link(input, add(input, root, "d10", TYPE_DIR, 0), "a", 1, 10);
    add_link(input, add(input, root, "d9", TYPE_DIR, 0), "z", 1, 10);
    add_link(input, root, "other-device", 2, 10);
    add_link(input, root, "x1", 0, 300);
    add_link(input, root, "x2", 0, 300);
    add_link(input, root, "x3", 0, 4000);
    finish_as(builder, "/r",
              ". d 4320\n/d9 d 10\n/d9/z f 10\n/d10 d 0\n/d10/a fR 10\n/other-device f 10\n"
              "/x1 f 300\n/x2 fR 300\n/x3 f 4000\n");
}

static void stops_a_total_at_the_largest_number(void **state) {
    (void)state;
    BuilderInput *input;
    Builder *builder = built_start(BUILDER_DERIVE, &input);
    uint32_t root = add(input, NO_ID, "r", TYPE_DIR, 0);
    add(input, root, "a", TYPE_FILE, INT64_MAX);
    add(input, root, "b", TYPE_FILE, 2);
    finish_as(builder, "/r", ". d 9223372036854775807\n/a f 9223372036854775807\n/b f 2\n");
}

static void joins_siblings_of_one_name(void **state) {
    (void)state;
    BuilderInput *input;
    Builder *builder = built_start(BUILDER_DERIVE, &input);
    uint32_t root = add(input, NO_ID, "r", TYPE_DIR, 0);
    add(input, add(input, root, "twin", TYPE_DIR, 0), "first", TYPE_FILE, 1);
    add(input, add(input, root, "twin", TYPE_DIR, 0), "second", TYPE_FILE, 2);
    add(input, root, "file", TYPE_FILE, 100);
    add(input, root, "file", TYPE_FILE, 4);
    add(input, root, "locked", TYPE_DIR, 0);
    add(input, root, "locked", TYPE_DIR | BUILDER_IMPLIED | ENTRY_UNREADABLE, UNKNOWN);
    finish_as(builder, "/r", ". d 7\n/file f 4\n/locked dU ?\n/twin d 3\n/twin/first f 1\n/twin/second f 2\n");
}

static void names_its_limits(void **state) {
    (void)state;
    static char name[MAX_NAME_SIZE + 2];
    Error error;
    BuilderInput *input;
    Builder *builder = built_start(BUILDER_DERIVE, &input);
    EntryFacts folder = facts_unknown(TYPE_DIR);
    uint32_t node = NO_ID;
    for (int depth = 0; depth <= MAX_DEPTH; depth++)
        node = add_facts(input, node, "d", folder);
    assert_int_equal(builder_add(input, node, text_of("d"), &folder, NULL, &error), STATUS_BAD_INPUT);
    assert_non_null(strstr(error.message, "65535 levels"));
    add_facts(input, NO_ID, memset(name, '7', MAX_NAME_SIZE), folder);
    name[MAX_NAME_SIZE] = '7';
    assert_int_equal(builder_add(input, NO_ID, text_of(name), &folder, NULL, &error), STATUS_BAD_INPUT);
    assert_non_null(strstr(error.message, "4096 bytes"));
    Snapshot *snapshot = built_finish(builder, NULL, 2);
    assert_int_equal(snapshot->header.entries, MAX_DEPTH + 2);
    assert_int_equal(snapshot->header.max_depth, MAX_DEPTH);
    snapshot_close(snapshot);
}

static void writes_nothing_at_all(void **state) {
    (void)state;
    BuilderInput *input;
    finish_as(built_start(BUILDER_DERIVE, &input), NULL, "");
}

// Names that tie, share long starts, and hold numbers of every length.
static void append_random_name(Buffer *out, uint64_t *seed) {
    static const char *const parts[] = {"a",        "A",         "0",         "00", "1",
                                        "9",        "12345678",  "123456789", "-",  ":",
                                        "é",        "e\xcc\x81", "ß",         "ss", "\xff",
                                        "\xcc\x81", "x.y",       "_",         "\1", "a_long_shared_start_of_a_name"};
    for (uint32_t count = 1 + test_below(seed, 5); count > 0; count--)
        buffer_append_string(out, parts[test_below(seed, COUNT_OF(parts))]);
}

static int64_t random_value(uint64_t *seed) {
    return test_below(seed, 8) ? (int64_t)test_random(seed) >> test_below(seed, 64) : UNKNOWN;
}

typedef struct {
    char *path;
    uint32_t node;
    EntryFacts facts;
} Expected;

static int compare_expected(const void *a, const void *b, void *scratch) {
    return path_compare(text_of(((const Expected *)a)->path), text_of(((const Expected *)b)->path), scratch);
}

static void assert_entries(const Snapshot *snapshot, const Expected *expected, size_t count) {
    PathBuilder paths = {.style = PATH_STORED};
    assert_int_equal(snapshot->header.entries, count);
    for (uint32_t entry = 0; entry < count; entry++) {
        EntryFacts facts = entry_facts(snapshot, entry);
        assert_string_equal(path_build(&paths, snapshot, entry).data, expected[entry].path);
        facts.value[COLUMN_ENTRIES] = expected[entry].facts.value[COLUMN_ENTRIES]; // derived
        assert_memory_equal(&facts.value[COLUMN_MODIFIED], &expected[entry].facts.value[COLUMN_MODIFIED],
                            (FACT_COUNT - COLUMN_MODIFIED) * sizeof(int64_t));
    }
    path_free(&paths);
}

static void check_random_tree(uint64_t seed, size_t tries, unsigned threads) {
    Error error;
    BuilderInput *input;
    Builder *builder = built_start(BUILDER_DERIVE, &input);
    PathTree *tree = NULL;
    REQUIRE_OK(path_tree_create(input, NO_ID, &tree, &error));
    Expected *expected = calloc(tries, sizeof *expected);
    REQUIRE(expected);
    size_t count = 0;
    for (size_t i = 0; i < tries; i++) {
        Buffer path = {0};
        size_t parent = test_below(&seed, test_below(&seed, 2) ? count + 1 : min_u64(count + 1, 3));
        buffer_printf(&path, "%s/", parent ? expected[parent - 1].path : "");
        append_random_name(&path, &seed);
        Expected made = {.facts = facts_unknown(TYPE_FILE)};
        for (int column = COLUMN_MODIFIED; column < FACT_COUNT; column++)
            made.facts.value[column] = random_value(&seed);
        REQUIRE_OK(path_tree_add(tree, buffer_text(&path), &made.facts, &made.node, &error));
        made.path = buffer_take(&path);
        free(expected[made.node].path); // one input numbers its nodes from 0
        expected[made.node] = made;
        count = path_tree_count(tree);
    }
    path_tree_destroy(tree);
    Buffer scratch[2] = {{0}};
    qsort_r(expected, count, sizeof *expected, compare_expected, scratch);
    Snapshot *snapshot = built_finish(builder, NULL, threads);
    assert_entries(snapshot, expected, count);

    SnapshotOutput output = {memfd_create("copy", MFD_CLOEXEC), "copy"};
    REQUIRE_OK(rebuild_write(snapshot, NULL, &output, &error));
    snapshot_close(snapshot);
    REQUIRE_OK(snapshot_open_fd(output.fd, output.file, &snapshot, &error));
    assert_entries(snapshot, expected, count);
    snapshot_close(snapshot);
    for (size_t i = 0; i < count; i++)
        free(expected[i].path);
    free(expected);
    buffer_free(&scratch[0]);
    buffer_free(&scratch[1]);
}

static void orders_random_trees(void **state) {
    (void)state;
    static const size_t sizes[] = {1, 17, 300, 4500, 22000};
    for (uint64_t round = test_rounds(1); round > 0; round--)
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            check_random_tree(round * 100 + i, sizes[i], 1 + (unsigned)((round + i) % 3));
}

static void reads_paths_as_lists_give_them(void **state) {
    (void)state;
    static const struct {
        const char *path;
        uint32_t flags;
        int64_t size;
    } rows[] = {
        {"a/b/c", TYPE_FILE, 1},         {"//a/./b/../d//.", TYPE_FILE, 2},
        {"a/bb", TYPE_FILE, 4},          {"a/b/c", TYPE_LINK, 8},
        {"a/b/c", TYPE_FILE, UNKNOWN},   {"a/b", TYPE_FILE, 1000},
        {"./..", TYPE_FILE, 1000},       {"f", TYPE_FILE, 1000},
        {"f/g", TYPE_FILE, 16},          {"y.zip", TYPE_FILE, 32},
        {"y.zip/m", ENTRY_MEMBER, 1000}, {"z.zip/m", ENTRY_MEMBER, 1000},
        {"z.zip", TYPE_FILE, 64},
    };
    Error error;
    BuilderInput *input;
    Builder *builder = built_start(BUILDER_DERIVE, &input);
    PathTree *tree = NULL;
    REQUIRE_OK(path_tree_create(input, add(input, NO_ID, "r", TYPE_DIR, UNKNOWN), &tree, &error));
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        EntryFacts facts = facts_of(rows[i].flags, rows[i].size);
        REQUIRE_OK(path_tree_add(tree, text_of(rows[i].path), &facts, NULL, &error));
    }
    assert_int_equal(path_tree_count(tree), 11);
    path_tree_destroy(tree);
    finish_as(builder, "/r",
              ". d 126\n/a d 14\n/a/b d 10\n/a/b/c l 8\n/a/b/d f 2\n/a/bb f 4\n/f d 16\n/f/g f 16\n"
              "/y.zip fA 32\n/y.zip/m fM 1000\n/z.zip fA 64\n/z.zip/m fM 1000\n");
}

static void folds_an_overlay(void **state) {
    (void)state;
    Error error;
    BuilderInput *input;
    Builder *builder = built_start(BUILDER_DERIVE, &input);
    uint32_t root = add(input, NO_ID, "r", TYPE_DIR, 0);
    uint32_t folder = add(input, root, "a", TYPE_DIR, 0);
    add(input, add(input, folder, "a", TYPE_DIR, 0), "deleted", TYPE_FILE, 1);
    add(input, folder, "stays", TYPE_FILE, 2);
    add(input, add(input, root, "b", TYPE_DIR, 0), "stays", TYPE_FILE, 4);
    add(input, root, "c", TYPE_DIR | BUILDER_OCCUPIED, 0);
    Snapshot *base = built_finish(builder, "/r", 1);

    builder = built_start(BUILDER_KEEP_TOTALS, &input);
    root = add(input, NO_ID, "r", TYPE_DIR, 14);
    add(input, add(input, root, "a", TYPE_DIR, 10), "b", TYPE_FILE, 8);
    add(input, root, "b", TYPE_DIR | BUILDER_OCCUPIED, 4);
    const IdRange hidden[] = {{0, 4}, {5, 6}};
    SnapshotLabel label = {.root = "/r", .base = &base->header.id, .hidden = hidden, .hidden_count = COUNT_OF(hidden)};
    SnapshotOutput output = {memfd_create("overlay", MFD_CLOEXEC), "overlay"};
    REQUIRE_OK(builder_finish(builder, &label, &output, NULL, &error));
    builder_destroy(builder);
    Snapshot *overlay = NULL;
    REQUIRE_OK(snapshot_open_fd(output.fd, output.file, &overlay, &error));

    builder = built_start(BUILDER_DERIVE, &input);
    REQUIRE_OK(rebuild_all(input, base, overlay, &error));
    finish_as(builder, "/r", ". d 14\n/a d 10\n/a/b f 8\n/a/stays f 2\n/b d 4\n/b/stays f 4\n/c d 0\n");
    snapshot_close(base);
    snapshot_close(overlay);
}

static void stops_when_cancelled(void **state) {
    (void)state;
    Error error;
    BuilderInput *input;
    Builder *builder = built_start(BUILDER_DERIVE, &input);
    add(input, NO_ID, "a", TYPE_FILE, 0);
    SnapshotOutput output = {-1, "nowhere", NULL, &(Cancel){1}};
    assert_int_equal(builder_finish(builder, &(SnapshotLabel){0}, &output, NULL, &error), STATUS_CANCELLED);
    builder_destroy(builder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(derives_flags_and_totals),
        cmocka_unit_test(counts_a_file_at_its_first_path),
        cmocka_unit_test(stops_a_total_at_the_largest_number),
        cmocka_unit_test(joins_siblings_of_one_name),
        cmocka_unit_test(names_its_limits),
        cmocka_unit_test(writes_nothing_at_all),
        cmocka_unit_test(orders_random_trees),
        cmocka_unit_test(reads_paths_as_lists_give_them),
        cmocka_unit_test(folds_an_overlay),
        cmocka_unit_test(stops_when_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
