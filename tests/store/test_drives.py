"""Real mounts, in a mount namespace that ends with this process."""

import errno
import fcntl
import os
import struct
import subprocess
import threading
import time

import pytest
from fuse_daemon import FuseDaemon
from mounting import tool
from stored import advised, contents, root_paths, roots, skipped


def test_each_local_disk_becomes_a_root_and_the_rest_is_skipped(box, drives):
    drives.mount(drives.image("disk"), "my disk")
    drives.mount(drives.image("unwanted"), "out/disk")
    drives.mount("none", "memory", "-t", "tmpfs")
    drives.mount("none", "proc", "-t", "proc")
    box.make("top", "my disk/file", "my disk/x.o", "memory/file", "out/disk/file")
    box.index("--exclude", "out", "--exclude", "*.o", "--exclude", "lost+found")
    box.run("refresh")
    assert root_paths(box) == [".", "my disk"]
    assert box.find() == [".", "memory", "my disk", "my disk/file", "proc", "top"]
    assert box.find("depth:0") == [".", "my disk"]
    assert skipped(box) == {"memory": "a memory file system", "proc": "a pseudo file system"}
    box.run("index", "tree/memory")
    assert box.find("file") == ["memory/file", "my disk/file"]


def test_one_file_system(box, drives):
    drives.mount(drives.image("disk"), "disk")
    box.index("-x")
    box.index()
    assert box.find() == [".", "disk"]
    assert "-x" in skipped(box)["disk"]


def test_each_file_comes_once_whatever_is_bound_where(box, drives):
    drives.mount(drives.image("disk"), ".")
    drives.mount(drives.image("other"), "../other")
    box.make("a/file", "b/file", "over", "../other/sub/file")
    box.make("source", data=b"12345")
    for source, place in [("a", "again"), (".", "a/loop"), ("b", "b"), ("source", "over")]:
        drives.mount(box.tree / source, place, "--bind")
    for place in ("x", "y"):
        drives.mount(box.folder / "other/sub", place, "--bind")
    box.index()
    box.run("refresh")
    assert box.find("file") == ["a/file", "b/file", "x/file"]
    assert box.find("type:file", "size:5") == ["over", "source"]
    assert sorted(skipped(box)) == ["a/loop", "again", "y"]


def test_the_store_is_left_out_under_any_name(box, drives):
    box.make("inside/")
    drives.mount(box.tree / "inside", "../store", "--bind")
    box.index()
    assert box.find() == ["."]


def test_no_entry_types_and_no_creation_time(box, drives):
    drives.mount(drives.image("old", "mkfs.ext4", "-O", "^filetype,^has_journal", "-I", "128"), ".")
    box.make("a/b/leaf")
    box.index()
    assert [(row["type"], row["created"]) for row in box.rows("leaf")] == [("file", None)]


def test_an_unplugged_drive_and_a_second_at_its_place(box, drives):
    first, second = drives.image("first"), drives.image("second")
    drives.mount(first, "usb")
    box.make("usb/one")
    box.index("--exclude", "lost+found")
    drives.unmount("usb")
    box.make("usb/under")
    assert box.find("is:offline") == ["usb", "usb/one"]
    assert b"not mounted" in box.run("refresh", status=3).stderr
    assert box.find("type:file") == ["usb/one", "usb/under"]
    box.run("index", "tree/usb", status=3)

    drives.mount(second, "usb")
    box.make("usb/two")
    complaint = box.run("refresh", status=3).stderr
    assert b"another drive" in complaint and b"index it again" in complaint
    (box.tree / "usb/one").write_text("a stranger")
    assert box.run("query", "--lines", "exact:one|content:stranger").stdout == bytes(box.tree / "usb/one") + b"\n"
    (box.tree / "usb/one").unlink()
    box.run("index", "tree/usb")
    box.run("refresh", "tree/usb")
    assert [(row["name"], row["offline"]) for row in box.rows("type:file")] == [("one", True), ("two", False)]
    assert b"several drives" in box.run("forget", "tree/usb", status=2).stderr

    # The second keeps its loop device, so the first comes back under another device number.
    drives.mount(box.tree / "usb", "../parked", "--bind")
    drives.unmount("usb")
    drives.mount(first, "usb")
    box.make("usb/three")
    box.run("refresh", status=3)
    assert box.find("type:file", "!is:offline") == ["usb/one", "usb/three"]
    box.run("forget", next(root["id"] for root in roots(box) if root["offline"]))
    box.run("refresh")


def test_a_nested_root_is_not_dropped_when_a_mount_above_it_goes(box, drives):
    drives.mount(drives.image("disk"), "../disk")
    drives.mount(box.folder / "disk", ".", "--bind")
    box.make("data/photos/one", "top/")
    drives.mount(box.tree / "data", "top/shared", "--bind")
    box.run("index", "-x", "tree/top", "tree/top/shared/photos")
    drives.unmount("top/shared")
    box.run("refresh", status=3)
    assert root_paths(box) == ["top", "top/shared/photos?"]


@pytest.mark.parametrize("root", ["home", "home/u"])
def test_a_root_is_not_emptied_by_what_its_mount_covered(box, drives, root):
    box.make("home/u/", "volume/u/file")
    drives.mount(box.tree / "volume", "home", "--bind")
    box.run("index", box.tree / root)
    drives.unmount("home")
    assert b"not mounted" in box.run("refresh", status=3).stderr
    assert box.find("file", "is:offline") == ["home/u/file"]
    drives.mount(box.tree / "volume", "home", "--bind")
    box.run("refresh")


@pytest.mark.parametrize("shared", ["home", "home/u"])
def test_a_root_that_a_container_had_as_a_mount_is_present_outside_it(box, drives, shared):
    box.make("home/u/")
    drives.mount(box.tree / shared, shared, "--bind")
    box.run("index", "tree/home/u")
    drives.unmount(shared)
    box.make("home/u/file")
    box.run("refresh")
    assert box.find("file", "!is:offline") == ["home/u/file"]


def test_a_root_on_overlayfs_is_present_in_the_next_container(box, drives):
    drives.mount("none", "../layers", "-t", "tmpfs")
    box.make("../layers/image/old")
    for name, command in [("first", ["index", box.tree]), ("second", ["refresh"])]:
        box.make(f"../layers/{name}/upper/{name}", f"../layers/{name}/work/")
        layers = "lowerdir={0}/image,upperdir={0}/{1}/upper,workdir={0}/{1}/work".format(box.folder / "layers", name)
        drives.mount("overlay", ".", "-t", "overlay", "-o", layers)
        box.run(*command)
        assert box.find("type:file", "!is:offline") == sorted([name, "old"])
        drives.unmount(".")


def test_a_memory_file_system_succeeds_that_of_an_earlier_boot(box, drives):
    drives.mount("none", "tmp", "-t", "tmpfs")
    box.run("index", "tree/tmp")
    drives.unmount("tmp")
    drives.mount("none", "tmp", "-t", "tmpfs")
    box.make("tmp/new", "boot", data=b"the next boot")
    drives.mount(box.tree / "boot", "/proc/sys/kernel/random/boot_id", "--bind")
    box.run("refresh")
    box.run("index", "tree/tmp")
    assert box.find() == ["tmp", "tmp/new"]


def test_drives_that_look_alike_are_both_left_alone(box, drives):
    for name in ("one", "two"):
        drives.mount(drives.image(name), "usb")
        box.make(f"usb/{name}")
        box.run("index", "tree/usb")
        drives.unmount("usb")
    # Without a UUID, only the capacity is left to go by.
    drives.mount(drives.image("blank", "mkfs.ext4", "-O", "^has_journal,^metadata_csum", "-U", "clear"), "usb")
    assert b"cannot be told" in box.run("refresh", status=3).stderr
    assert box.find("type:file") == ["usb/one", "usb/two"]


def test_a_pulled_disk_that_lists_nothing_keeps_its_snapshot(box, drives):
    if not os.path.isdir("/sys/dev/block"):
        pytest.skip("there is no sysfs")
    drives.mount(drives.image("disk"), "usb")
    box.make("usb/file", "disks/8:0")
    box.run("index", "tree/usb")
    (box.tree / "usb/file").unlink()
    drives.mount(box.tree / "disks", "/sys/dev/block", "--bind")
    assert b"does not answer" in box.run("refresh", status=3).stderr
    assert box.find("file") == ["usb/file"]
    (box.tree / "disks/8:0").unlink()  # as a container masks it
    box.run("refresh")
    assert box.find("file") == []


def unlock(folder):
    """Loads an fscrypt key into the folder's file system, and gives the folder its policy."""
    add_key, set_policy = 0xC0506617, 0x800C6613
    key = bytearray(struct.pack("<I36xI36x", 2, 64) + bytes(range(64)))
    fd = os.open(folder, os.O_RDONLY)
    try:
        fcntl.ioctl(fd, add_key, key)
        fcntl.ioctl(fd, set_policy, bytes([2, 1, 4, 0, 0, 0, 0, 0]) + key[8:24])
        (folder / "file").touch()
    except OSError as error:
        pytest.skip(f"fscrypt is not available: {error}")
    finally:
        os.close(fd)


def test_roots_in_a_locked_folder_are_offline(box, drives):
    image = drives.image("disk", "mkfs.ext4", "-O", "encrypt,^has_journal", "-b", "4096")
    drives.mount(image, ".")
    box.make("private/")
    unlock(box.tree / "private")
    box.make("private/a/b/file")
    box.run("index", "tree", "tree/private", "tree/private/a/b")
    drives.unmount(".")
    drives.mount(image, ".")
    assert b"locked" in box.run("refresh", status=3).stderr
    box.run("index", "tree/private", status=3)
    assert root_paths(box) == [".", "private?", "private/a/b?"]
    assert box.find("exact:file") == ["private/a/b/file", "private/file"]
    unlock(box.tree / "private")
    box.run("refresh")


def test_btrfs_subvolumes_come_once_and_snapshots_never(box, drives):
    image = drives.image("pool", "mkfs.btrfs", "--mixed", megabytes=32)
    drives.mount(image, "../pool")
    pool = box.folder / "pool"
    for name in ("@", "@home", "@/srv", "@/.snapshots"):
        tool("btrfs", "subvolume", "create", pool / name)
    for name in ("@/top", "@home/mine", "@/srv/served", "loose"):
        (pool / name).touch()
    tool("btrfs", "subvolume", "snapshot", "-r", pool / "@home", pool / "@/.snapshots/1")
    tool("btrfs", "subvolume", "snapshot", pool / "@", pool / "@/before upgrade")
    drives.mount(pool / "@", ".", "--bind")
    drives.mount(pool / "@home", "home", "--bind")
    drives.mount(pool / "@/.snapshots/1", "peek", "--bind")
    box.index()
    assert box.find("type:file") == ["home/mine", "srv/served", "top"]
    assert skipped(box) == dict.fromkeys([".snapshots/1", "before upgrade", "peek"], "a file system snapshot")

    drives.mount(pool, "mnt/pool", "--bind")
    box.index()
    box.run("refresh")
    assert box.find("type:file") == ["home/mine", "mnt/pool/loose", "srv/served", "top"]
    drives.unmount("home")
    box.run("refresh", status=3)
    assert root_paths(box) == [".", "home?", "mnt/pool"]


def test_a_dead_mount_is_never_touched(box, drives):
    box.make("a/b/file", "c/file")
    box.run("index", "tree/a/b")
    fd = drives.mount_fuse("a")
    try:
        box.index()
        assert skipped(box) == {"a": "a FUSE file system"}
        assert root_paths(box) == [".", "a/b?"]
        box.run("refresh", status=3)
        assert box.find("file") == ["a/b/file", "c/file"]
        box.run("forget", box.tree / "a/b")
    finally:
        os.close(fd)


def test_a_fuse_mount_that_is_named_is_a_root_that_outlasts_its_daemon(box, drives):
    daemon = FuseDaemon(drives.mount_fuse("far"))
    box.run("index", "tree/far")
    box.run("refresh")
    assert root_paths(box) == ["far"]
    daemon.dying = True
    assert b"does not answer" in box.run("refresh", status=3).stderr
    drives.unmount("far")
    assert box.find("is:offline") == ["far"]


@pytest.mark.parametrize("code", [errno.EIO, errno.EUCLEAN, errno.ENOTCONN])
def test_a_failing_drive_keeps_its_snapshot_until_it_is_indexed_again(box, drives, code):
    daemon = FuseDaemon(drives.mount_fuse("far"), large=20, sound=20)
    box.run("index", "tree/far")
    before = contents(box.store)
    daemon.errors = {"large": code}
    assert b"read errors" in box.run("refresh", "--quiet", status=2).stderr
    assert contents(box.store) == before
    box.run("index", "tree/far")
    assert len(box.find("type:file")) == 20
    box.run("refresh")


@pytest.mark.parametrize(("errors", "files"), [({"small": errno.EIO}, 40), ({"large": errno.EACCES}, 2)])
def test_one_bad_spot_or_a_closed_folder_does_not_stop_a_refresh(box, drives, errors, files):
    daemon = FuseDaemon(drives.mount_fuse("far"), large=40, small=2)
    box.run("index", "tree/far")
    daemon.errors = errors
    box.run("refresh")
    assert len(box.find("type:file")) == files
    assert roots(box)[0]["unreadable"] == 1


def test_a_full_disk_leaves_the_old_snapshot(box, drives):
    drives.mount("none", "../store", "-t", "tmpfs", "-o", "size=256k")
    box.index()
    box.make("new")
    before = contents(box.store)
    with open(box.store / "filler", "wb", buffering=0) as filler:
        filler.write(bytes(1 << 20))
    assert b"No space left" in box.run("refresh", status=2).stderr
    assert box.find() == ["."]
    (box.store / "filler").unlink()
    assert contents(box.store) == before
    box.run("refresh")
    assert box.find() == [".", "new"]


def test_a_listing_that_hangs_ends_the_run_and_keeps_the_snapshot(box, drives):
    daemon = FuseDaemon(drives.mount_fuse("nas"), sound=2, stuck=2)
    box.run("index", "tree/nas")
    before = box.find()
    daemon.on_listing = lambda folder: folder != "stuck"
    try:
        complaint = box.run("refresh", "--quiet", env={"WARPFIND_STALL_SECONDS": "1"}, status=2).stderr
        assert b"nas/stuck' has not answered" in complaint and box.find() == before
        assert b"has not answered" in box.run("status", "--check", "1h", status=1).stdout
        box.run("index", box.home)
    finally:
        daemon.dying = True
        os.path.exists(box.tree / "nas")


def test_roots_on_different_drives_are_crawled_side_by_side(box, drives):
    """Neither listing is answered until both have been asked for."""
    both = threading.Barrier(2, timeout=30)
    for name in ("first", "second"):
        daemon = FuseDaemon(drives.mount_fuse(name), meeting=0, files=2)
        daemon.on_listing = lambda folder: folder != "meeting" or both.wait() >= 0
    box.run("index", "tree/first", "tree/second")
    assert len(box.find()) == 10 and not both.broken


def test_a_mount_that_keeps_no_access_times_is_pointed_out(box, drives):
    drives.mount("none", "kept", "-t", "tmpfs")
    drives.mount("none", "lost", "-t", "tmpfs", "-o", "noatime")
    box.run("index", "tree/kept", "tree/lost")
    assert [root["noatime"] for root in roots(box)] == [False, True] and box.run("status").stdout.count(b"noatime") == 1
    for query in (["accessed:1d"], ["--sort", "accessed"], ["--group-by", "ext,idle"]):
        (warning,) = box.run("query", *query).stderr.splitlines()
        assert b"/lost' is mounted with noatime" in warning
    assert box.run("query", "modified:1d").stderr == b""


def test_a_mount_whose_source_was_renamed_is_followed_with_its_history(box, drives):
    FuseDaemon(drives.mount_fuse("nas"), files=1)
    box.run("index", "tree/nas")
    drives.unmount("nas")
    FuseDaemon(drives.mount_fuse("nas", source=b"standby"), files=2)
    message = box.run("refresh", status=3).stderr
    assert b"has changed to 'standby'" in message
    box.run(*advised(message, "--moved-from"))
    assert len(roots(box)) == 1 and box.run("diff").stdout == b"+ %s/nas/files/1\n" % bytes(box.tree)


def test_the_watch_finds_what_another_machine_changes(box, drives):
    daemon = FuseDaemon(drives.mount_fuse("nas"), files=1)
    box.run("index", "tree/nas")
    with subprocess.Popen([box.program, "watch", "--no-audit"], env=box.env) as watch:
        try:
            for number in (1, 2):
                daemon.paths.append(f"files/{number}")
                deadline = time.monotonic() + 60
                while f"nas/files/{number}" not in box.find():
                    assert watch.poll() is None and time.monotonic() < deadline
                    time.sleep(0.2)
        finally:
            watch.terminate()
