// Fails the Nth write, sync, rename, link, removal or allocation of a refresh or an upgrade, for every N, and kills it
// there.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "index-format/checksum.h"
#include "index-format/path.h"
#include "refresh/refresh.h"
#include "store/files.h"
#include "store/history.h"
#include "store/verify.h"
#include "tests/store/made_up.h"

typedef enum { FAIL_ONCE, FAIL_FROM_THEN_ON, KILL } Fault;

// The wrappers have no other way in. The runs use one thread.
static struct {
    bool armed;
    bool disk_only; // no allocation fails
    Fault fault;
    long countdown;
    char steps[64]; // a letter for each step that orders what reaches the disk
    size_t step_count;
} plan;

static bool strikes(int code) {
    if (plan.disk_only && code == ENOMEM)
        return false;
    if (!plan.armed || plan.countdown-- > 0 || (plan.countdown < -1 && plan.fault == FAIL_ONCE))
        return false;
    if (plan.fault == KILL)
        raise(SIGKILL);
    errno = code;
    return true;
}

// Of several writes in a row, only one is noted.
static bool step_fails(char letter, int code) {
    bool repeats = letter == 'w' && plan.step_count > 0 && plan.steps[plan.step_count - 1] == 'w';
    if (plan.armed && !repeats && plan.step_count + 1 < sizeof plan.steps)
        plan.steps[plan.step_count++] = letter;
    return strikes(code);
}

static bool is_folder(int fd) {
    struct stat facts;
    return fstat(fd, &facts) == 0 && S_ISDIR(facts.st_mode);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WRAP(type, name, parameters, arguments, fails, failure)                                                        \
    type __real_##name parameters;                                                                                     \
    type __wrap_##name parameters;                                                                                     \
    type __wrap_##name parameters {                                                                                    \
        return (fails) ? (failure) : __real_##name arguments;                                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

WRAP(void *, malloc, (size_t size), (size), strikes(ENOMEM), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), strikes(ENOMEM), NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), strikes(ENOMEM), NULL)
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), strikes(ENOMEM), NULL)
WRAP(char *, strdup, (const char *text), (text), strikes(ENOMEM), NULL)
WRAP(char *, strndup, (const char *text, size_t size), (text, size), strikes(ENOMEM), NULL)
WRAP(void *, mmap64, (void *at, size_t size, int access, int flags, int fd, off_t offset),
     (at, size, access, flags, fd, offset), strikes(ENOMEM), MAP_FAILED)
WRAP(ssize_t, write, (int fd, const void *data, size_t size), (fd, data, size), step_fails('w', ENOSPC), -1)
WRAP(ssize_t, pwrite64, (int fd, const void *data, size_t size, off_t at), (fd, data, size, at),
     step_fails('w', ENOSPC), -1)
WRAP(int, rename, (const char *from, const char *to), (from, to), step_fails('R', ENOSPC), -1)
WRAP(int, link, (const char *from, const char *to), (from, to), step_fails('L', ENOSPC), -1)
WRAP(int, unlink, (const char *path), (path), step_fails('u', EIO), -1)
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode), strikes(ENOSPC), -1)
WRAP(int, mkostemps64, (char *path, int suffix, int flags), (path, suffix, flags), strikes(ENOSPC), -1)

// Only a loss of power could tell a real sync from none, and thousands of them are slow.
int __wrap_fsync(int fd);
int __wrap_fsync(int fd) {
    return step_fails(is_folder(fd) ? 'F' : 'S', EIO) ? -1 : 0;
}

typedef struct {
    FilePath store;
    FilePath tree;
    int64_t size; // of the tree's one file that changes
} Scene;

static void change_tree(Scene *scene) {
    int fd = open(files_path(scene->tree.text, "changing").text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    REQUIRE(fd >= 0 && ftruncate(fd, ++scene->size) == 0);
    close(fd);
}

// With an exclude that changes, so that the spare is written too. True if the snapshot was written.
static bool run_once(const Scene *scene, bool as_index) {
    char exclude[32];
    snprintf(exclude, sizeof exclude, "*.%d", (int)scene->size);
    const char *excludes[] = {exclude, "left/out"};
    IndexRequest request = {(const char *[]){scene->tree.text}, 1, {excludes, 2}, GIVEN_EXCLUDES};
    RefreshOptions options = {.store = scene->store.text};
    RefreshReport report = {0};
    Error error = {0};
    Status status =
        as_index ? refresh_index(&options, &request, &report, &error) : refresh_run(&options, NULL, 0, &report, &error);
    bool written = status == STATUS_OK && refresh_count(&report, ROOT_WRITTEN) == 1;
    REQUIRE(written ||
            (status != STATUS_OK ? *error.message : report.count == 1 && report.roots[0].outcome == ROOT_FAILED));
    refresh_report_free(&report);
    return written;
}

static Scene make_scene(const char *folder) {
    Scene scene = {files_path(folder, "store"), files_path(folder, "tree")};
    static const char *const folders[] = {"", "left", "left/out", "Übung"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        REQUIRE(mkdir(files_path(scene.tree.text, folders[i]).text, 0700) == 0);
    for (int i = 0; i < 2; i++) {
        change_tree(&scene);
        REQUIRE(run_once(&scene, true));
    }
    return scene;
}

// Requires the whole tree, and gives the size of the file in it.
static int64_t size_in(const Snapshot *snapshot) {
    static const char *const names[] = {"tree", "changing", "left", "Übung"};
    REQUIRE(snapshot && snapshot->header.entries == COUNT_OF(names));
    for (uint32_t entry = 0; entry < COUNT_OF(names); entry++)
        assert_string_equal(name_text(snapshot, entry_name(snapshot, entry)).data, names[entry]);
    return column_value(snapshot, COLUMN_SIZE, 1);
}

// The store is sound, and holds the old snapshot or the new one, each with its own previous one.
static void check_store(const Scene *scene, bool must_be_new) {
    Error error;
    StoreView *view = made_up_view(scene->store.text);
    Snapshot *previous = NULL;
    int64_t size = size_in(view->roots[0].snapshot);
    assert_in_range(size, scene->size - !must_be_new, scene->size);
    REQUIRE_OK(history_open_previous(scene->store.text, view->roots, &previous, &error));
    assert_in_range(size_in(previous), size - 1, size);
    snapshot_close(previous);
    view_close(view);
    Buffer problems = {0};
    VerifyTotals totals;
    REQUIRE_OK(verify_store(scene->store.text, NULL, &problems, &totals, &error));
    assert_int_equal(totals.problems, 0);
}

// False once N is past the run's last call.
static bool run_with_fault(const Scene *scene, bool as_index, Fault fault, long n, bool *written) {
    pid_t child = fault == KILL ? fork() : 0;
    REQUIRE(child >= 0);
    if (child > 0) {
        int ending = 0;
        REQUIRE(waitpid(child, &ending, 0) == child);
        *written = ending == 0;
        REQUIRE(*written || (WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL));
        return !*written;
    }
    memset(&plan, 0, sizeof plan);
    plan.fault = fault;
    plan.countdown = n;
    plan.armed = true;
    *written = run_once(scene, as_index);
    plan.armed = false;
    if (fault == KILL)
        _exit(!*written);
    return plan.countdown < 0;
}

static void try_every_step(const char *folder, bool as_index, Fault fault) {
    Scene scene = make_scene(folder);
    long n = 0;
    for (bool struck = true; struck; n++) {
        change_tree(&scene);
        bool written = false;
        struck = run_with_fault(&scene, as_index, fault, n, &written);
        REQUIRE(struck || written);
        check_store(&scene, written);
        REQUIRE(run_once(&scene, false));
        assert_int_equal(made_up_count_files(scene.store.text, ".tmp"), 0);
        // There are two if midnight has passed meanwhile.
        assert_in_range(made_up_count_files(files_path(scene.store.text, FILES_HISTORY).text, ".snapshot"), 1, 2);
    }
    print_message("%ld steps\n", n - 1);
    REQUIRE(n > 50);
}

static void each_step_of_a_refresh_may_fail(void **state) {
    try_every_step(*state, false, FAIL_ONCE);
}

static void an_index_may_fail_from_any_step_on(void **state) {
    try_every_step(*state, true, FAIL_FROM_THEN_ON);
}

static void a_refresh_may_be_killed_at_any_step(void **state) {
    try_every_step(*state, false, KILL);
}

static void all_is_on_the_disk_before_it_gets_its_name(void **state) {
    Scene scene = make_scene(*state);
    bool written = false;
    // Write, Sync. Link the old one, sync the history's Folder. Rename, sync the Folder. Only then unlink the overlay.
    run_with_fault(&scene, false, FAIL_ONCE, LONG_MAX, &written);
    assert_memory_equal(plan.steps, "wSLFRFu", 7);
    // New options: the spare is written, synced and renamed in between.
    change_tree(&scene);
    run_with_fault(&scene, true, FAIL_ONCE, LONG_MAX, &written);
    assert_memory_equal(plan.steps, "wSwSRLFRFu", 10);
}

// Opens the store, which upgrades it, and sums up all that it shows. Faults end after the opening.
static uint64_t digest_of(const char *store) {
    Error error;
    StoreView *view = NULL;
    Status status = view_open(store, NULL, &view, &error);
    plan.armed = false;
    REQUIRE_OK(status);
    uint64_t sum = 0;
    PathBuilder path = {0};
    for (const ViewLayer *layer = view->layers; layer < view->layers + view->layer_count; layer++) {
        REQUIRE(snapshot_is_native(layer->snapshot) && !layer->hidden_count);
        for (uint32_t entry = 0; entry < layer->snapshot->header.entries; entry++) {
            Text text = path_build(&path, layer->snapshot, entry);
            EntryFacts facts = entry_facts(layer->snapshot, entry);
            sum += checksum_function()(text.data, text.size) ^ checksum_function()(&facts, sizeof facts);
        }
    }
    path_free(&path);
    view_close(view);
    return sum;
}

static void unpack_version_1(const char *store) {
    Buffer command = {0};
    buffer_printf(&command, "rm -rf '%s'/* && bsdtar -x --no-same-owner -f '%s' -C '%s'", store, RELEASED_STORE, store);
    REQUIRE(system(buffer_string(&command)) == 0);
    buffer_free(&command);
}

// Exits with 0 if the fault came, and 1 if not. A full disk still gives the right answers, from memory.
static _Noreturn void upgrade_with_fault(const char *store, Fault fault, long n, uint64_t expected) {
    plan.fault = fault;
    plan.countdown = n;
    plan.armed = plan.disk_only = true;
    _exit(digest_of(store) != expected ? 2 : plan.countdown >= 0);
}

static void an_upgrade_may_fail_or_be_killed_at_any_step(void **state) {
    const char *store = *state;
    unpack_version_1(store);
    uint64_t expected = digest_of(store);
    static const Fault faults[] = {FAIL_ONCE, KILL};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        long n = 0;
        for (bool struck = true; struck; n++) {
            unpack_version_1(store);
            pid_t child = fork();
            if (child == 0)
                upgrade_with_fault(store, faults[i], n, expected);
            int ending = 0;
            REQUIRE(child > 0 && waitpid(child, &ending, 0) == child);
            REQUIRE(WIFEXITED(ending) ? WEXITSTATUS(ending) < 2 : WTERMSIG(ending) == SIGKILL);
            struck = !WIFEXITED(ending) || WEXITSTATUS(ending) == 0;
            assert_int_equal(digest_of(store), expected);
            Error error;
            Buffer problems = {0};
            VerifyTotals totals;
            REQUIRE_OK(verify_store(store, NULL, &problems, &totals, &error));
            assert_int_equal(totals.problems, 0);
            // The earlier snapshot, and the crawl that the overlay was folded into.
            assert_int_equal(made_up_count_files(files_path(store, FILES_HISTORY).text, ".snapshot"), 2);
        }
        REQUIRE(n > 15);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(all_is_on_the_disk_before_it_gets_its_name),   STORE_TEST(each_step_of_a_refresh_may_fail),
        STORE_TEST(an_index_may_fail_from_any_step_on),           STORE_TEST(a_refresh_may_be_killed_at_any_step),
        STORE_TEST(an_upgrade_may_fail_or_be_killed_at_any_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
