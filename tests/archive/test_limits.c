// The limits on members and on time, set low enough to reach.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "archive/archive.h"
#include "archive/archive_helper.h"
#include "base/file.h"
#include "content/member_cache.h"
#include "index-format/entry.h"
#include "tests/support/testing.h"
#include "tests/support/walking.h"

enum { TAR_BLOCK = 512 };

typedef struct {
    uint64_t members;
    uint32_t flags;
    char reason[256];
} Outcome;

static void append_header(Buffer *tar, const char *name, uint64_t size) {
    char header[TAR_BLOCK] = {0};
    snprintf(header, 100, "%s", name);
    snprintf(header + 100, 8, "0000644");
    header[124] = (char)0x80; // a size in base 256
    for (int i = 0; i < 8; i++)
        header[135 - i] = (char)(size >> 8 * i);
    memset(header + 148, ' ', 8);
    header[156] = '0';
    snprintf(header + 257, 8, "ustar  ");
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += (uint8_t)header[i];
    snprintf(header + 148, 8, "%06o", sum);
    buffer_append(tar, header, sizeof header);
}

// Indexes a folder that holds one tar, filled up with zeros to `size`.
static Outcome list(Buffer *tar, off_t size, ArchiveOptions options) {
    Error error;
    char *folder = test_folder_create();
    int folder_fd = open(folder, O_PATH);
    REQUIRE(folder_fd >= 0);
    int fd = openat(folder_fd, "a.tar", O_CREAT | O_WRONLY, 0600);
    REQUIRE_OK(file_write_all(fd, tar->data, tar->size, "a.tar", &error));
    REQUIRE(ftruncate(fd, size) == 0);
    close(fd);
    buffer_free(tar);

    Builder *builder = NULL;
    ArchiveLister *lister = NULL;
    Outcome outcome = {0};
    REQUIRE_OK(builder_create(BUILDER_DERIVE, &builder, &error));
    REQUIRE_OK(archive_lister_open(&options, &lister, &error));
    REQUIRE_OK(walk_whole(&(WalkRequest){folder, {.hook = archive_lister_hook(lister)}}, builder, NULL, &error));
    REQUIRE_OK(archive_lister_run(lister, builder, NULL, &outcome.members, &error));
    SnapshotOutput output = {openat(folder_fd, "snapshot", O_CREAT | O_RDWR, 0600), "snapshot"};
    REQUIRE_OK(builder_finish(builder, &(SnapshotLabel){.root = folder}, &output, NULL, &error));

    Snapshot *snapshot = NULL;
    REQUIRE_OK(snapshot_open_fd(output.fd, output.file, &snapshot, &error));
    assert_int_equal(snapshot->header.entries, 2 + outcome.members);
    outcome.flags = entry_flags(snapshot, 1) & (ENTRY_ARCHIVE | ENTRY_PARTIAL);
    SnapshotNote note;
    if (snapshot_next_note(snapshot, &(uint64_t){0}, &note))
        snprintf(outcome.reason, sizeof outcome.reason, "%s", note.reason);
    snapshot_close(snapshot);
    archive_lister_close(lister);
    builder_destroy(builder);
    close(folder_fd);
    test_folder_remove(folder);
    return outcome;
}

static void members_are_limited(void **state) {
    (void)state;
    static const struct {
        const char *format;
        int count;
        bool partial;
    } rows[] = {{"%d", 10, false}, {"%d", 11, true},    {"%d/a", 5, false},
                {"%d/a", 6, true}, {"%d/a/b", 4, true}, {"a/b/c/d/e/f/g/h/i/j/k/%d", 1, true}};
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        Buffer tar = {0};
        for (int i = 0; i < rows[row].count; i++) {
            char name[32];
            snprintf(name, sizeof name, rows[row].format, i);
            append_header(&tar, name, 0);
        }
        Outcome outcome = list(&tar, 1 << 16, (ArchiveOptions){.max_members = 10});
        assert_int_equal(outcome.members, 10);
        assert_int_equal(outcome.flags, ENTRY_ARCHIVE | (rows[row].partial ? ENTRY_PARTIAL : 0));
        assert_string_equal(outcome.reason,
                            rows[row].partial ? "partial listing: it has more than the limit of 10 members" : "");
    }
}

// An inner archive cannot be skipped through, so its terabyte of zeros would have to be read. Under a sanitizer, a
// short limit may pass before the helper gets that far.
static void time_is_limited(void **state) {
    (void)state;
    Outcome outcome = {0};
    for (uint32_t limit = 100; outcome.members < 3 && limit < 30000; limit *= 4) {
        Buffer tar = {0};
        append_header(&tar, "first", 0);
        append_header(&tar, "inner.tar", (uint64_t)1 << 40);
        append_header(&tar, "bomb", (uint64_t)1 << 39);
        outcome = list(&tar, (off_t)1 << 40, (ArchiveOptions){.max_milliseconds = limit});
        char reason[sizeof outcome.reason];
        snprintf(reason, sizeof reason, "partial listing: it takes more than the limit of %g s of processor time",
                 limit / 1000.0);
        assert_string_equal(outcome.reason, reason);
        assert_int_equal(outcome.flags, ENTRY_ARCHIVE | ENTRY_PARTIAL);
    }
    assert_int_equal(outcome.members, 3);
}

// Writes a tar of `count` members of `size` bytes, each filled with its number.
static char *make_tar(const char *folder, int count, size_t size) {
    Error error;
    Buffer tar = {0}, path = {0};
    for (int i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        append_header(&tar, name, size);
        buffer_append_zeros(&tar, size);
        memset(tar.data + tar.size - size, i, size);
    }
    buffer_append_zeros(&tar, (size_t)2 * TAR_BLOCK);
    buffer_printf(&path, "%s/a.tar", folder);
    int fd = open(buffer_string(&path), O_CREAT | O_WRONLY, 0600);
    REQUIRE_OK(file_write_all(fd, tar.data, tar.size, "a.tar", &error));
    close(fd);
    buffer_free(&tar);
    return buffer_take(&path);
}

// Stands for a busy machine: the helper runs for a moment at a time, and far less than the limit in all.
static void *starve(void *context) {
    const Helper *helper = context;
    for (int turn = 0; turn < 14; turn++) {
        usleep(100 * 1000);
        kill(helper->process, SIGCONT);
        usleep(200);
        kill(helper->process, SIGSTOP);
    }
    kill(helper->process, SIGCONT);
    return NULL;
}

static Status read_listing(Helper *helper, int fd, bool starved, Error *error) {
    HelperRequest request = {UNPACK_LIST, fd, .max_milliseconds = 1000};
    TRY(helper_send(helper, &request, error));
    kill(helper->process, SIGSTOP);
    Helper copy = *helper;
    pthread_t thread;
    REQUIRE(!starved || thread_start(&thread, starve, &copy));
    Status status = STATUS_OK;
    for (Frame frame = {FRAME_MEMBER}; status == STATUS_OK && frame.kind != FRAME_DONE;)
        status = helper_next(helper, &frame, error);
    if (starved)
        pthread_join(thread, NULL);
    helper_stop(helper);
    return status;
}

static void only_the_helpers_own_time_counts(void **state) {
    (void)state;
    Error error;
    char *folder = test_folder_create();
    char *path = make_tar(folder, 5000, 0);
    int fd = open(path, O_RDONLY);
    Helper helper = {0};
    REQUIRE_OK(read_listing(&helper, fd, true, &error));
    assert_int_equal(read_listing(&helper, fd, false, &error), STATUS_BAD_INPUT);
    assert_true(helper_failed_by_chance(error.message));
    close(fd);
    free(path);
    test_folder_remove(folder);
}

static void members_past_the_budget_take_further_passes(void **state) {
    (void)state;
    enum { COUNT = 12, SIZE = 2 * TAR_BLOCK };
    Error error;
    char *folder = test_folder_create();
    char *archive = make_tar(folder, COUNT, SIZE);
    char *paths[COUNT];
    for (int i = 0; i < COUNT; i++)
        REQUIRE(asprintf(&paths[i], "%s/%d", archive, i * 5 % COUNT) > 0);
    for (size_t budget = SIZE / 2; budget < (size_t)2 * COUNT * SIZE; budget *= 2) {
        MemberCache *cache = NULL;
        REQUIRE_OK(member_cache_open((const char *const *)paths, COUNT, budget, &cache, &error));
        int known = 0;
        for (int i = 0; i < COUNT; i++) {
            CachedMember member;
            REQUIRE_OK(member_cache_take(cache, (size_t)i, NULL, &member, &error));
            REQUIRE(!member.is_known || (member.bytes.size == SIZE && member.bytes.data[SIZE - 1] == i * 5 % COUNT));
            known += member.is_known;
            buffer_free(&member.bytes);
        }
        REQUIRE(budget < (size_t)2 * SIZE ? known <= 1 : known >= COUNT - 1);
        member_cache_close(cache);
    }
    for (int i = 0; i < COUNT; i++)
        free(paths[i]);
    free(archive);
    test_folder_remove(folder);
}

static void archives_are_chosen_by_extension(void **state) {
    (void)state;
    static const char *const archives[] = {"a.zip",      "A.ZIP",   "a.b.jar", "a.tar.gz",
                                           "a.cpio.zst", "a.tar.Z", "libc.a",  "a.7z.001"};
    static const char *const others[] = {"",         "zip",    ".zip",     "a/.zip", "a.gz",    ".tar.gz",
                                         "a.zip.gz", "a.zip.", "a.zipper", "a.001",  "a.7z.002"};
    static const char every[] =
        "7z aab aar apk appx cab cb7 cbr cbz crx docm docx dotx ear egg epub ipa iso jar jmod kmz msix npz nupkg odg "
        "odp ods odt oxt potx pptm pptx pyz rar udf vsix war whl xlsm xlsx xltx xpi zip zipx a ar cbt cpgz cpio crate "
        "ddeb "
        "deb gem lha lzh pax rpm tar taz tbz tbz2 tgz tlz txz tz tzst udeb tar.bz2 tar.grz tar.gz tar.lrz tar.lz "
        "tar.lz4 tar.lzma tar.lzo tar.xz tar.z tar.zst tar.zstd";
    for (const char *at = every; *at; at += strspn(at, " ")) {
        char name[16];
        size_t size = strcspn(at, " ");
        snprintf(name, sizeof name, "a.%.*s", (int)size, at);
        assert_true(archive_has_extension(text_of(name)));
        at += size;
    }
    for (size_t i = 0; i < COUNT_OF(archives); i++)
        assert_true(archive_has_extension(text_of(archives[i])));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(archive_has_extension(text_of(others[i])));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_are_limited),
        cmocka_unit_test(time_is_limited),
        cmocka_unit_test(only_the_helpers_own_time_counts),
        cmocka_unit_test(members_past_the_budget_take_further_passes),
        cmocka_unit_test(archives_are_chosen_by_extension),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
