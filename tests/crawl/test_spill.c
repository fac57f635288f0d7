// Builds that spill, are saved, or are shared between walks give what a build in one piece gives.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "builder/path_tree.h"
#include "built.h"
#include "tests/support/rounds.h"
#include "tests/support/testing.h"
#include "tests/support/walking.h"
#include "walk/walker.h"

// Far less than a user may set, so that every step needs many runs.
enum { TINY_MEMORY = 256 << 10 };

static Builder *start_limited(const char *folder, BuilderInput **input) {
    Builder *builder = built_start(BUILDER_DERIVE, input);
    builder_limit(builder, (ScratchLimits){TINY_MEMORY, folder}, NULL, NULL);
    return builder;
}

// Paths in any order, with repeats, files that turn out to be folders, hard links, and many extensions.
static Status add_random_list(BuilderInput *input, uint64_t seed, size_t rows, Error *error) {
    static const char *const stems[] = {"a", "A", "é", ".h", "file0", "file", "a_long_shared_start"};
    PathTree *tree = NULL;
    Buffer path = {0};
    Status status = path_tree_create(input, NO_ID, &tree, error);
    for (size_t row = 0; row < rows && status == STATUS_OK; row++) {
        path.size = 0;
        for (uint32_t depth = 1 + test_below(&seed, 4); depth; depth--)
            buffer_printf(&path, "/%s%u", stems[test_below(&seed, COUNT_OF(stems))], test_below(&seed, 2));
        if (test_below(&seed, 2))
            buffer_printf(&path, ".%u", test_below(&seed, 5000));
        EntryFacts facts = facts_unknown(TYPE_FILE);
        if (test_below(&seed, 5)) {
            facts.value[COLUMN_FLAGS] = test_below(&seed, 3);
            facts.value[COLUMN_INODE] = test_below(&seed, 2000);
            facts.value[COLUMN_SIZE] = facts.value[COLUMN_INODE] % 100;
            facts.value[COLUMN_LINKS] = 1 + test_below(&seed, 3);
            facts.value[COLUMN_USER] = (int64_t)row;
        }
        status = path_tree_add(tree, buffer_text(&path), &facts, NULL, error);
    }
    buffer_free(&path);
    path_tree_destroy(tree);
    return status;
}

static Snapshot *import_random_list(const char *scratch, uint64_t seed) {
    Error error;
    BuilderInput *input;
    Builder *builder = scratch ? start_limited(scratch, &input) : built_start(BUILDER_DERIVE, &input);
    REQUIRE_OK(add_random_list(input, seed, 20000, &error));
    return built_finish(builder, NULL, 2);
}

static void spills_a_list(void **state) {
    for (uint64_t seed = test_rounds(1); seed; seed--) {
        Snapshot *whole = import_random_list(NULL, seed);
        built_assert_same(whole, import_random_list(*state, seed));
        snapshot_close(whole);
    }
}

static void names_a_scratch_folder_that_fails(void **state) {
    (void)state;
    Error error;
    BuilderInput *input;
    Builder *builder = start_limited("/proc/self/absent", &input);
    assert_int_equal(add_random_list(input, 1, 20000, &error), STATUS_FAILED);
    assert_non_null(strstr(error.message, "the scratch folder '/proc/self/absent'"));
    builder_destroy(builder);
}

typedef struct {
    char text[512];
} TestPath;

static TestPath path_in(const char *folder, const char *name, unsigned number) {
    TestPath path;
    REQUIRE(snprintf(path.text, sizeof path.text, "%s/%s%u", folder, name, number) < (int)sizeof path.text);
    return path;
}

// One wide folder, which holds folders too, and links from everywhere to a few files.
static TestPath make_tree(const char *folder) {
    TestPath root = path_in(folder, "tree", 0);
    REQUIRE(mkdir(root.text, 0755) == 0);
    for (unsigned i = 0; i < 1500; i++) {
        TestPath entry = path_in(root.text, "a-name-that-soon-fills-a-listing-", i);
        if (i < 20 || i % 10) {
            int fd = open(entry.text, O_WRONLY | O_CREAT, 0644);
            REQUIRE(fd >= 0 && ftruncate(fd, i) == 0 && close(fd) == 0);
            continue;
        }
        for (unsigned depth = 0; depth < i % 7; depth++, entry = path_in(entry.text, "d", depth))
            REQUIRE(mkdir(entry.text, 0755) == 0);
        REQUIRE(link(path_in(root.text, "a-name-that-soon-fills-a-listing-", i % 19).text, entry.text) == 0);
    }
    return root;
}

static Snapshot *walk_into(Builder *builder, WalkRequest request) {
    Error error;
    REQUIRE_OK(walk_whole(&request, builder, NULL, &error));
    return built_finish(builder, request.root, 1);
}

// Two walks pass tasks to and fro. The second is then saved, and the first takes it in.
static Snapshot *walk_in_turns(const char *scratch, WalkRequest request) {
    Error error;
    BuilderInput *input;
    Builder *builders[2] = {start_limited(scratch, &input), start_limited(scratch, &input)};
    Walk *walks[2];
    for (int i = 0; i < 2; i++)
        REQUIRE_OK(walker_open(&request, builders[i], &walks[i], &error));
    REQUIRE_OK(walker_add_root(walks[0], &error));
    for (int i = 0; walker_load(walks[0]).unfinished || walker_load(walks[1]).unfinished; i = !i) {
        Buffer tasks = {0};
        walker_continue(walks[i]);
        REQUIRE_OK(walker_wait(walks[i], 1, &error));
        REQUIRE_OK(walker_pause(walks[i], &error));
        REQUIRE_OK(walker_spill(walks[i], NULL, 0, &error));
        walker_give_tasks(walks[i], 30, &tasks);
        REQUIRE_OK(walker_add_tasks(walks[!i], buffer_text(&tasks), &error));
        buffer_free(&tasks);
    }
    REQUIRE_OK(walker_pause(walks[1], &error));
    REQUIRE_OK(walker_spill(walks[1], NULL, 0, &error));
    REQUIRE(walker_close(walks[0]) && walker_close(walks[1]));
    TestPath saved = path_in(scratch, "saved", 0);
    uint64_t size = 0;
    REQUIRE_OK(builder_save(builders[1], saved.text, &size, &error));
    REQUIRE_OK(builder_load(builders[0], saved.text, size, &error));
    Snapshot *snapshot = built_finish(builders[0], request.root, 1);

    int fd = open(saved.text, O_WRONLY);
    REQUIRE(fd >= 0 && pwrite(fd, "damage", 6, (off_t)size / 2) == 6 && close(fd) == 0);
    assert_int_equal(builder_load(builders[1], saved.text, size, &error), STATUS_DAMAGED);
    builder_destroy(builders[1]);
    return snapshot;
}

static void spills_and_shares_a_walk(void **state) {
    BuilderInput *input;
    TestPath root = make_tree(*state);
    Snapshot *whole = walk_into(built_start(BUILDER_DERIVE, &input), (WalkRequest){root.text});
    assert_int_equal(column_value(whole, COLUMN_ENTRIES, 0), whole->header.entries - 1);
    for (unsigned jobs = 1; jobs <= 16; jobs *= 4) {
        WalkRequest request = {root.text, .jobs = jobs, .max_backlog = 5, .reserve = 2, .is_remote = true};
        built_assert_same(whole, walk_into(start_limited(*state, &input), request));
        built_assert_same(whole, walk_in_turns(*state, request));
    }
    snapshot_close(whole);
}

static int set_up(void **state) {
    *state = test_folder_create();
    return 0;
}

static int tear_down(void **state) {
    test_folder_remove(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(spills_a_list),
                                       cmocka_unit_test(names_a_scratch_folder_that_fails),
                                       cmocka_unit_test(spills_and_shares_a_walk)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
