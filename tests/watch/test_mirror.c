// Drives a mirror step by step, with no clock and no thread, so that changes fall between the start and the end of
// every fold and crawl. After each few changes, its base and its overlay must equal a fresh crawl in every fact.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "builder/rebuild.h"
#include "index-format/path.h"
#include "tests/support/rounds.h"
#include "tests/support/testing.h"
#include "tests/support/walking.h"
#include "watch/links.h"
#include "watch/overlay.h"

enum { STEPS = 150, PLACE_SIZE = 32 };

typedef struct {
    char *root;
    int fd;
    uint64_t seed;
    Monitor *monitor;
    Mirror mirror;
    Reconciler reconciler;
    WalkRules rules;
} Scene;

typedef struct {
    char text[PLACE_SIZE];
} Place;

// One of four names in a folder that exists.
static Place random_place(Scene *scene) {
    Place place = {"."};
    for (size_t end = 1; end < PLACE_SIZE - 2; end += 2) {
        place.text[end] = '/';
        place.text[end + 1] = (char)('a' + test_below(&scene->seed, 4));
        struct stat status;
        if (fstatat(scene->fd, place.text, &status, 0) != 0 || !S_ISDIR(status.st_mode) || !test_below(&scene->seed, 4))
            break;
    }
    return place;
}

// Tries one change. A link is made by itself, since one that vanishes unseen is for the audit to find.
static bool try_change(Scene *scene, bool link) {
    int fd = scene->fd;
    Place from = random_place(scene);
    Place to = random_place(scene);
    if (link)
        return linkat(fd, from.text, fd, to.text, 0) == 0;
    switch (test_below(&scene->seed, 6)) {
    case 0:
        return mkdirat(fd, to.text, 0700) == 0;
    case 1:
    case 2:
        return renameat(fd, from.text, fd, to.text) == 0;
    case 3:
        return renameat2(fd, from.text, fd, to.text, RENAME_EXCHANGE) == 0;
    case 4:
        return unlinkat(fd, to.text, 0) == 0 || unlinkat(fd, to.text, AT_REMOVEDIR) == 0;
    default:
        fd = openat(fd, to.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        bool done = fd >= 0 && ftruncate(fd, test_below(&scene->seed, 1000)) == 0;
        file_close(&fd);
        return done;
    }
}

static SnapshotOutput output_in_memory(void) {
    return (SnapshotOutput){memfd_create("snapshot", MFD_CLOEXEC), "snapshot"};
}

static Snapshot *opened(SnapshotOutput output) {
    Error error;
    Snapshot *snapshot = NULL;
    REQUIRE_OK(snapshot_open_fd(output.fd, output.file, &snapshot, &error));
    return snapshot;
}

static Snapshot *crawl(const Scene *scene) {
    Error error;
    Builder *builder = NULL;
    SnapshotOutput output = output_in_memory();
    REQUIRE_OK(builder_create(BUILDER_DERIVE, &builder, &error));
    REQUIRE_OK(walk_whole(&(WalkRequest){scene->root}, builder, NULL, &error));
    REQUIRE_OK(builder_finish(builder, &(SnapshotLabel){scene->root}, &output, NULL, &error));
    builder_destroy(builder);
    return opened(output);
}

static Snapshot *fold(Scene *scene) {
    Error error;
    SnapshotOutput output = output_in_memory();
    REQUIRE_OK(overlay_write(&scene->mirror, &output, &error));
    Snapshot *overlay = opened(output);
    output = output_in_memory();
    REQUIRE_OK(rebuild_write(scene->mirror.base, overlay, &output, &error));
    snapshot_close(overlay);
    return opened(output);
}

static void settle(Scene *scene) {
    Error error;
    ScanQueue *scan_queue = &scene->mirror.scan_queue;
    REQUIRE(monitor_read(scene->monitor, reconcile_event));
    for (int round = 0; scan_queue_has(scan_queue, QUEUE_DEFERRED) || scene->mirror.inode_count; round++) {
        REQUIRE(round < 100);
        scan_queue_resume(scan_queue);
        for (MirrorNode *folder; (folder = scan_queue_take(scan_queue, QUEUE_BACKGROUND));)
            REQUIRE_OK(reconcile_folder(&scene->reconciler, folder, &error));
        REQUIRE_OK(links_settle(&scene->reconciler, &error));
    }
    scene->mirror.epoch++;
}

// Gives the mirror's state as a snapshot.
static Snapshot *assert_current(Scene *scene) {
    Snapshot *both[] = {fold(scene), crawl(scene)};
    PathBuilder paths[2] = {{0}};
    assert_int_equal(both[0]->header.entries, both[1]->header.entries);
    for (uint32_t entry = 0; entry < both[0]->header.entries; entry++) {
        assert_string_equal(path_build(&paths[0], both[0], entry).data, path_build(&paths[1], both[1], entry).data);
        EntryFacts facts[] = {entry_facts(both[0], entry), entry_facts(both[1], entry)};
        // An operation on another link, or one that has no effect, may move this time on unreported.
        facts[0].value[COLUMN_CHANGED] = facts[1].value[COLUMN_CHANGED];
        // The watcher does not follow access times.
        facts[0].value[COLUMN_ACCESSED] = facts[1].value[COLUMN_ACCESSED];
        assert_memory_equal(&facts[0], &facts[1], sizeof facts[0]);
    }
    path_free(&paths[0]);
    path_free(&paths[1]);
    snapshot_close(both[1]);
    return both[0];
}

static void take_base(Scene *scene, Snapshot *next) {
    Error error;
    if (scene->mirror.fold_epoch) {
        REQUIRE_OK(mirror_take_fold(&scene->mirror, next, &error));
        assert_false(scan_queue_has(&scene->mirror.scan_queue, QUEUE_DEFERRED));
    } else {
        REQUIRE_OK(mirror_take_crawl(&scene->mirror, next, &error));
        REQUIRE_OK(reconcile_start(&scene->reconciler, scene->fd, &error));
        settle(scene);
    }
    snapshot_close(next);
}

static void play(Scene *scene) {
    Snapshot *next = NULL;
    for (int step = 0; step < STEPS; step++) {
        bool link = !test_below(&scene->seed, 5);
        for (uint32_t tries = 1 + test_below(&scene->seed, 12); tries > 0; tries--)
            try_change(scene, link);
        settle(scene);
        if (next && !test_below(&scene->seed, 3)) {
            take_base(scene, next);
            next = NULL;
        }
        Snapshot *now = assert_current(scene);
        if (!next && !test_below(&scene->seed, 3)) {
            next = snapshot_retain(now);
            if (test_below(&scene->seed, 4))
                mirror_begin_fold(&scene->mirror);
        }
        snapshot_close(now);
    }
    snapshot_close(next);
}

static void follows_random_changes(void **state) {
    (void)state;
    Error error;
    for (uint64_t seed = test_rounds(2); seed > 0; seed--) {
        Scene scene = {test_folder_create(), .seed = seed};
        scene.fd = open(scene.root, O_RDONLY | O_CLOEXEC);
        scene.reconciler = (Reconciler){&scene.mirror, &scene.rules};
        for (int i = 0; i < 300; i++)
            try_change(&scene, false);
        Snapshot *base = crawl(&scene);
        REQUIRE_OK(monitor_create(true, 0, &scene.monitor, &error));
        REQUIRE_OK(mirror_open(&scene.mirror, base, scene.monitor, &error));
        REQUIRE_OK(reconcile_start(&scene.reconciler, scene.fd, &error));
        snapshot_close(base);
        play(&scene);
        reconcile_free(&scene.reconciler);
        mirror_free(&scene.mirror);
        assert_int_equal(monitor_counts(scene.monitor).watches, 0);
        monitor_destroy(scene.monitor);
        file_close(&scene.fd);
        test_folder_remove(scene.root);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(follows_random_changes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
