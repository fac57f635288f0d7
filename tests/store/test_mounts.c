// Mount tables of machines that the tests cannot be, and the marks of drives.
#include <stdlib.h>

#include "refresh/disks.h"
#include "refresh/rules.h"
#include "tests/support/testing.h"

static const char desktop[] =
    "30 1 0:31 /@ / rw,relatime shared:1 - btrfs /dev/nvme0n1p2 rw,ssd,subvolid=256,subvol=/@\n"
    "22 30 0:21 / /proc rw shared:5 - proc proc rw\n"
    "23 30 0:5 / /dev rw - devtmpfs udev rw\n"
    "24 30 0:23 / /run rw shared:2 master:9 - tmpfs tmpfs rw\n"
    "31 30 0:31 /@home /home rw - btrfs /dev/nvme0n1p2 rw,ssd,subvolid=257,subvol=/@home\n"
    "32 30 0:31 /@/.snapshots /.snapshots rw - btrfs /dev/nvme0n1p2 rw,subvolid=258,subvol=/@/.snapshots\n"
    "33 30 0:31 / /mnt/pool rw - btrfs /dev/nvme0n1p2 rw,subvolid=5,subvol=/\n"
    "34 30 259:1 / /boot/efi rw - vfat /dev/nvme0n1p1 rw\n"
    "35 30 7:0 / /snap/core/17 ro - squashfs /dev/loop0 ro\n"
    "36 30 0:40 / /var/lib/docker/overlay2/1/merged rw - overlay overlay rw,lowerdir=/a:/b\n"
    "37 30 0:41 / /net rw - nfs4 files:/export rw\n"
    "38 37 8:33 / /net/local rw - ext4 /dev/sdc1 rw\n"
    "39 31 0:42 / /home/u/remote rw - fuse.sshfs u@host: rw\n"
    "40 30 0:43 / /auto rw - autofs systemd-1 rw\n"
    "41 40 8:49 / /auto rw - xfs /dev/sdd1 rw\n"
    "42 24 8:17 / /run/media/u/My\\040Disk\\134 rw - exfat /dev/sdb1 rw\n"
    "43 30 8:65 /photos /srv/photos rw - ext4 /dev/sde1 rw\n"
    "44 30 8:65 / /data rw - ext4 /dev/sde1 rw\n"
    "45 30 8:65 / /data2 rw - ext4 /dev/sde1 rw\n"
    "46 30 0:31 /@/srv/www /var/www rw - btrfs /dev/nvme0n1p2 rw,subvolid=256,subvol=/@\n"
    "47 30 0:31 /@/opt /opt rw - btrfs /dev/nvme0n1p2 rw,subvolid=256,subvol=/@\n"
    "48 30 8:81 / /old/covered rw - ext4 /dev/sdf1 rw\n"
    "49 30 0:44 / /old rw - tmpfs  rw\n"
    "50 30 0:45 / /tank rw - zfs tank rw\n"
    "51 50 0:46 / /tank/.zfs/snapshot/a ro - zfs tank@a ro\n"
    "52 30 8:97 / /windows rw - fuseblk /dev/sdg1 rw\n"
    "53 30 0:47 / /later rw - autofs systemd-1 rw\n"
    "54 30 0:48 / /odd rw - somethingnew none rw\n"
    "not a line\n"
    "55 30 0:49 / /cut";

static void each_mount_below_a_root_is_judged(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"/proc", "pseudo"},
        {"/dev", "pseudo"},
        {"/run", "memory"},
        {"/home", NULL},
        {"/.snapshots", "snapshot"},
        {"/mnt/pool", NULL},
        {"/boot/efi", NULL},
        {"/snap/core/17", "package image"},
        {"/var/lib/docker/overlay2/1/merged", "container layer"},
        {"/net", "network"},
        {"/net/local", "network"},
        {"/home/u/remote", "FUSE"},
        {"/auto", "automounted"},
        {"/run/media/u/My Disk\\", NULL},
        {"/srv/photos", "second mount"},
        {"/data", NULL},
        {"/data2", "second mount"},
        {"/var/www", "second mount"},
        {"/opt", NULL}, // it covers the very folder that it shows
        {"/old", "memory"},
        {"/tank", NULL},
        {"/tank/.zfs/snapshot/a", "snapshot"},
        {"/windows", "FUSE"},
        {"/later", "automounted"},
        {"/odd", "pseudo"},
    };
    Error error;
    Inventory inventory = {0};
    REQUIRE_OK(mounts_parse(text_of(desktop), &inventory.mounts, &error));
    KnownRoot *top = inventory_add(&inventory);
    top->record.path = "/";
    const Mount **mounts = NULL;
    size_t count = 0;
    REQUIRE_OK(disks_list(&inventory.mounts, "/", &mounts, &count, &error));
    assert_int_equal(count, COUNT_OF(rows));
    for (size_t i = 0; i < count; i++) {
        size_t row = 0;
        while (row < COUNT_OF(rows) - 1 && strcmp(rows[row][0], mounts[i]->path) != 0)
            row++;
        const char *reason = NULL;
        REQUIRE_OK(disks_refusal(&inventory, &top->record, mounts[i], &reason, &error));
        if (rows[row][1] ? !reason || !strstr(reason, rows[row][1]) : reason != NULL)
            fail_msg("%s: %s", mounts[i]->path, reason ? reason : "a root");
        if (!reason)
            inventory_add(&inventory)->record = (RootRecord){.path = mounts[i]->path, .discovered = true};
    }
    free((void *)mounts);
    inventory_free(&inventory);
}

// Makes the roots that `index /` would, and gives their paths.
static void discover(const char *mountinfo, Inventory *inventory, Buffer *paths) {
    Error error;
    inventory->store = "/store";
    REQUIRE_OK(mounts_parse(text_of(mountinfo), &inventory->mounts, &error));
    KnownRoot *top = inventory_add(inventory);
    top->record.path = "/";
    const Mount **mounts = NULL;
    size_t count = 0;
    REQUIRE_OK(disks_list(&inventory->mounts, "/", &mounts, &count, &error));
    for (size_t i = 0; i < count; i++) {
        const char *reason = NULL;
        REQUIRE_OK(disks_refusal(inventory, &top->record, mounts[i], &reason, &error));
        if (!reason) {
            inventory_add(inventory)->record = (RootRecord){.path = mounts[i]->path, .discovered = true};
            buffer_printf(paths, "%s ", mounts[i]->path);
        }
    }
    free((void *)mounts);
}

static bool is_fenced(const Inventory *inventory, const char *root, const char *path) {
    Error error;
    RootRules *rules = NULL;
    REQUIRE_OK(rules_make(inventory, &inventory_present_at(inventory, root)->record, &rules, &error));
    bool fenced = false;
    for (size_t i = 0; i < rules_walk(rules)->fence_count; i++)
        fenced |= strcmp(rules_walk(rules)->fences[i].path, path) == 0;
    rules_close(rules);
    return fenced;
}

static void the_snapshots_of_zfs_are_not_entered(void **state) {
    (void)state;
    Inventory inventory = {0};
    Buffer paths = {0};
    discover("1 0 0:30 / / rw - zfs pool/root rw\n2 1 0:31 / /tank rw - zfs tank rw\n3 1 8:1 / /disk rw - ext4 "
             "/dev/sda1 rw\n",
             &inventory, &paths);
    assert_true(is_fenced(&inventory, "/", "/.zfs") && is_fenced(&inventory, "/tank", "/tank/.zfs"));
    assert_false(is_fenced(&inventory, "/disk", "/disk/.zfs"));
    buffer_free(&paths);
    inventory_free(&inventory);
}

static void an_ostree_system_is_indexed_where_people_look(void **state) {
    (void)state;
    static const char rest[] = "2 1 8:3 / /sysroot ro - xfs /dev/sda3 rw\n"
                               "3 2 8:3 /ostree/deploy/os/var /sysroot/ostree/deploy/os/var rw - xfs /dev/sda3 rw\n"
                               "4 1 8:3 /ostree/deploy/os/deploy/ab.0/etc /etc rw - xfs /dev/sda3 rw\n"
                               "5 1 8:3 /ostree/deploy/os/var /var rw - xfs /dev/sda3 rw\n";
    static const char *const tops[] = {"1 0 8:3 /ostree/deploy/os/deploy/ab.0 / rw - xfs /dev/sda3 rw\n",
                                       "1 0 0:30 / / ro - overlay composefs ro\n"};
    for (size_t i = 0; i < COUNT_OF(tops); i++) {
        Inventory inventory = {0};
        Buffer text = {0};
        Buffer paths = {0};
        buffer_printf(&text, "%s%s", tops[i], rest);
        discover(buffer_string(&text), &inventory, &paths);
        assert_string_equal(buffer_string(&paths), "/sysroot /var /etc ");
        assert_true(is_fenced(&inventory, "/sysroot", "/sysroot/ostree/deploy/os/var"));
        assert_true(is_fenced(&inventory, "/sysroot", "/sysroot/ostree/deploy/os/deploy/ab.0/etc"));
        buffer_free(&text);
        buffer_free(&paths);
        inventory_free(&inventory);
    }
}

static void paths_lead_to_the_mount_on_top(void **state) {
    (void)state;
    static const struct {
        const char *path;
        uint32_t mount;
        bool may_hang;
    } rows[] = {
        {"/", 30},
        {"/data2x", 30},
        {"/data/a", 44},
        {"/old/covered/a", 49},
        {"/auto/a", 41},
        {"/later/a", 53, true},
        {"/net/a", 37, true},
        {"/net/local", 38, true},
        {"/home/u", 31},
        {"/windows", 52, true},
        {"/home/u/remote/a", 39, true},
    };
    Error error;
    MountTable table = {0};
    REQUIRE_OK(mounts_parse(text_of(desktop), &table, &error));
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const Mount *mount = mounts_holding(&table, rows[i].path);
        assert_int_equal(mount->id, rows[i].mount);
        assert_int_equal(mount_may_hang(mount), rows[i].may_hang);
    }
    Buffer alias = {0};
    assert_true(mounts_append_alias(&alias, &table, "/home/u", mounts_holding(&table, "/mnt/pool")));
    assert_string_equal(buffer_string(&alias), "/mnt/pool/@home/u");
    assert_false(mounts_append_alias(&alias, &table, "/data/music", mounts_holding(&table, "/srv/photos")));
    buffer_free(&alias);
    mounts_free(&table);
}

// None of these paths exists, so an answer of "present" shows that they were not touched.
static void remote_roots_are_judged_from_the_table_alone(void **state) {
    (void)state;
    Error error;
    MountTable table = {0};
    Drive drive;
    REQUIRE_OK(mounts_parse(text_of(desktop), &table, &error));
    assert_int_equal(drive_identify(&table, "/net/a/b", &drive), 0);
    assert_int_equal(drive_presence(&table, "/net/a/b", &drive), DRIVE_PRESENT);
    assert_int_equal(drive_presence(&table, "/later/a", &drive), DRIVE_UNMOUNTED);
    REQUIRE_OK(mounts_parse(text_of("1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                    "2 1 0:41 / /net rw - nfs4 other:/export rw\n"),
                            &table, &error));
    assert_int_equal(drive_presence(&table, "/net/a/b", &drive), DRIVE_REPLACED);
    mounts_free(&table);
}

static void drives_compare_by_the_best_mark_that_both_have(void **state) {
    (void)state;
    static const Drive new_kernel = {
        {[MARK_UUID] = "u", [MARK_FSID] = "f", [MARK_CAPACITY] = "1", [MARK_TYPE] = "ext4"}};
    static const Drive old_kernel = {{[MARK_FSID] = "f", [MARK_CAPACITY] = "2", [MARK_TYPE] = "ext3"}};
    static const Drive twin = {{[MARK_FSID] = "g", [MARK_CAPACITY] = "1", [MARK_TYPE] = "ext4"}};
    static const Drive layer = {{[MARK_TYPE] = "overlay"}};
    assert_true(drive_same(&new_kernel, &old_kernel) && drive_same(&layer, &layer));
    assert_false(drive_same(&new_kernel, &twin) || drive_same(&new_kernel, &layer));
    Drive merged = old_kernel;
    drive_remember(&merged, &new_kernel);
    assert_string_equal(drive_name(&merged), "u");
    assert_string_equal(merged.marks[MARK_CAPACITY], "2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mount_below_a_root_is_judged),
        cmocka_unit_test(the_snapshots_of_zfs_are_not_entered),
        cmocka_unit_test(an_ostree_system_is_indexed_where_people_look),
        cmocka_unit_test(paths_lead_to_the_mount_on_top),
        cmocka_unit_test(remote_roots_are_judged_from_the_table_alone),
        cmocka_unit_test(drives_compare_by_the_best_mark_that_both_have),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
