#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "built.h"
#include "query/exclude_set.h"
#include "tests/support/testing.h"
#include "tests/support/walking.h"
#include "walk/walker.h"

typedef struct {
    char text[PATH_MAX];
} Path;

static Path path_in(const char *root, const char *name) {
    Path path;
    REQUIRE(snprintf(path.text, sizeof path.text, "%s/%s", root, name) > 0);
    return path;
}

// NULL contents make a folder.
static void make(const char *root, const char *name, const char *contents) {
    Error error;
    if (!contents) {
        REQUIRE(mkdir(path_in(root, name).text, 0700) == 0);
        return;
    }
    int fd = open(path_in(root, name).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    REQUIRE_OK(file_write_all(fd, contents, strlen(contents), name, &error));
    file_close(&fd);
}

static int set_up(void **state) {
    char *root = test_folder_create();
    static const char *const folders[] = {"a", "a/m", "a/m/in", "a-b", "a-b/m", "cache", "store", "untagged"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        make(root, folders[i], NULL);
    make(root, "a-b/m/x.o", "12");
    make(root, "a/x.zip", "1");
    make(root, "cache/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n");
    make(root, "untagged/CACHEDIR.TAG", "none");
    *state = root;
    return 0;
}

static int tear_down(void **state) {
    test_folder_remove(*state);
    return 0;
}

static bool wants_zip(void *context, Text name) {
    (void)context;
    return strstr(name.data, ".zip");
}

static Status add_member(void *context, BuilderInput *input, const WalkFile *file, Error *error) {
    if (strcmp(file->path.data, path_in(context, "a/x.zip").text) != 0 ||
        faccessat(file->folder_fd, file->name, F_OK, 0) != 0)
        return error_set(error, STATUS_FAILED, "not the archive");
    builder_add_flags(builder_of_input(input), file->node, ENTRY_ARCHIVE);
    return builder_add(input, file->node, text_of("member"), file->facts, NULL, error);
}

static void follows_its_rules(void **state) {
    char *root = *state;
    Error error;
    ExcludeSet *excludes = NULL;
    REQUIRE_OK(exclude_set_compile((const char *const[]){"m/*.o"}, 1, &excludes, &error));
    Path mount = path_in(root, "a/m");
    Path store = path_in(root, "store");
    Path absent = path_in(root, "a-b/absent");
    const WalkFence fences[] = {{store.text, true}, {"/"}, {root}, {mount.text, false, "a drive"}, {absent.text}};
    WalkRequest request = {
        root, {excludes, true, fences, COUNT_OF(fences), .hook = {wants_zip, add_member, root}}, pool_create(3)};
    BuilderInput *input;
    Builder *builder = built_start(BUILDER_DERIVE, &input);
    WalkProgress totals;
    REQUIRE_OK(walk_whole(&request, builder, &totals, &error));
    assert_memory_equal(&totals, (&(WalkProgress){.entries = 9, .folders = 7, .bytes = 5}), sizeof totals);
    Snapshot *snapshot = built_finish(builder, root, 1);
    built_assert(snapshot, ". d 5\n/a d 1\n/a/m dS ?\n/a/x.zip fA 1\n/a/x.zip/member fM 1\n/a-b d 0\n/a-b/m d 0\n"
                           "/cache dS ?\n/untagged d 4\n/untagged/CACHEDIR.TAG f 4\n");
    uint64_t position = 0;
    SnapshotNote note;
    REQUIRE(snapshot_next_note(snapshot, &position, &note));
    assert_string_equal(note.path, mount.text);
    assert_string_equal(note.reason, "a drive");
    REQUIRE(snapshot_next_note(snapshot, &position, &note));
    assert_string_equal(note.path, path_in(root, "cache").text);
    assert_false(snapshot_next_note(snapshot, &position, &note));
    snapshot_close(snapshot);
    pool_destroy(request.pool);
    exclude_set_free(excludes);
}

static void ends_on_failure(void **state) {
    Path missing = path_in(*state, "missing");
    const struct {
        WalkRequest request;
        Status status;
    } rows[] = {
        {{*state, .cancel = &(Cancel){1}}, STATUS_CANCELLED},
        {{*state, .rules.hook = {wants_zip, add_member, "elsewhere"}}, STATUS_FAILED},
        {{missing.text}, STATUS_NOT_FOUND},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Error error;
        BuilderInput *input;
        Builder *builder = built_start(BUILDER_DERIVE, &input);
        WalkRequest request = rows[i].request;
        request.pool = pool_create(4);
        assert_int_equal(walk_whole(&request, builder, NULL, &error), rows[i].status);
        pool_destroy(request.pool);
        builder_destroy(builder);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(follows_its_rules), cmocka_unit_test(ends_on_failure)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
