"""`warpfind dupes` where one file has two mounts, inode numbers do not last, or blocks are shared."""

import itertools
import json
import os
import random
import shutil
import struct
import subprocess

import pytest
from fuse_daemon import FuseDaemon
from mounting import tool

OPEN, READ, RELEASE = 14, 15, 18


class ViewDaemon(FuseDaemon):
    """Shows the files of a folder. `number` gives a file's inode number from its node and whether it is open."""

    def __init__(self, fd, source, number, exact_times):
        self.source, self.number, self.exact_times = source, number, exact_times
        self.open = set()
        super().__init__(fd, files=0)
        self.paths += [f"files/{name}" for name in sorted(os.listdir(source))]

    def file(self, node):
        return self.source / os.path.basename(self.paths[node])

    def attributes(self, node):
        if "/" not in self.paths[node]:
            return super().attributes(node)
        facts = self.file(node).stat()
        times = [facts.st_mtime_ns, facts.st_ctime_ns] if self.exact_times else [int(facts.st_mtime) * 10**9] * 2
        seconds, fractions = zip(*(divmod(time, 10**9) for time in times), strict=True)
        number = self.number(node, node in self.open)
        return struct.pack("<QQ16x2Q4x2III20x", number, facts.st_size, *seconds, *fractions, self.mode(node), 1)

    def answer(self, opcode, node, arguments):
        if opcode == OPEN:
            self.open.add(node)
            return bytes(16)
        if opcode == RELEASE:
            self.open.discard(node)
            return b""
        if opcode == READ:
            offset, size = struct.unpack_from("<8xQI", arguments)
            return self.file(node).read_bytes()[offset : offset + size]
        return super().answer(opcode, node, arguments)


def dupes(box):
    result = box.run("dupes", "--json", status=None)
    groups = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == (0 if groups else 1), result.stderr
    for group in groups:
        group["files"] = [os.path.relpath(file["path"], box.tree) for file in group["files"]]
    return groups, result.stderr.decode()


@pytest.fixture
def real(box):
    box.make("real/only", data=b"there is no other")
    box.make("real/copy1", "real/copy2", data=b"twice")
    return box.tree / "real"


def check_view_is_left_out(box, real, view):
    box.run("index", real, box.tree / view)
    groups, message = dupes(box)
    assert [(group["files"], group["wasted"]) for group in groups] == [(["real/copy1", "real/copy2"], 5)]
    return message


@pytest.mark.parametrize("kind", ["bindfs", "overlay", "bind"])
def test_a_view_is_no_duplicate(box, real, drives, kind):
    (box.folder / "empty").mkdir()
    if kind == "bindfs":
        (box.tree / "a view").mkdir()
        tool("bindfs", real, box.tree / "a view")
        drives.mounted.append(box.tree / "a view")
    elif kind == "overlay":
        drives.mount("overlay", "a view", "-t", "overlay", "-o", f"lowerdir={real}:{box.folder}/empty")
    else:
        drives.mount(real, "view", "--bind")
    message = check_view_is_left_out(box, real, "view" if kind == "bind" else "a view")
    assert kind != "bindfs" or "3 paths are left out" in message


def test_a_view_with_numbers_of_its_own_is_known_by_its_times(box, real, drives):
    ViewDaemon(drives.mount_fuse("view"), real, lambda node, _: node, exact_times=True)
    assert "may hold" not in check_view_is_left_out(box, real, "view")


def test_what_may_be_a_view_gets_a_warning(box, real, drives):
    ViewDaemon(drives.mount_fuse("view"), real, lambda node, _: node, exact_times=False)
    box.run("index", real, box.tree / "view")
    groups, message = dupes(box)
    assert [group["doubtful"] for group in groups] == [True, True]
    assert "2 groups may hold one file twice" in message and "may hold" in box.run("dupes", "-q").stderr.decode()


def test_a_backup_behind_a_mount_is_a_duplicate(box, real, drives):
    os.utime(real / "only", (1e9, 1e9))
    (box.folder / "backup").mkdir()
    changed = int((real / "only").stat().st_ctime)
    while int(os.stat(shutil.copy2(real / "only", box.folder / "backup")).st_ctime) == changed:
        os.sched_yield()
    ViewDaemon(drives.mount_fuse("view"), box.folder / "backup", lambda node, _: node, exact_times=True)
    box.run("index", real, box.tree / "view")
    groups, message = dupes(box)
    assert groups[0]["files"] == ["real/only", "view/files/only"] and "may hold" not in message


@pytest.mark.parametrize("numbers", ["always new", "handed on"])
def test_inode_numbers_that_do_not_last(box, drives, numbers):
    source = box.folder / "stick"
    source.mkdir()
    for pair in range(30):
        for side in "ab":
            (source / f"{side}{pair}").write_bytes(random.Random(pair).randbytes(20_000))
    counter = itertools.count(1000)
    number = {"always new": lambda *_: next(counter), "handed on": lambda node, is_open: node if is_open else 1000}
    ViewDaemon(drives.mount_fuse("stick"), source, number[numbers], exact_times=False)
    box.run("index", box.tree / "stick")
    groups, message = dupes(box)
    assert [group["files"] for group in groups] == [
        [f"stick/files/{side}{pair}" for side in "ab"] for pair in range(30)
    ]
    assert "could not be read" not in message


def test_shared_blocks_are_no_waste(box, drives):
    drives.mount(drives.image("disk", "mkfs.btrfs", "--mixed", megabytes=32), "disk")
    box.make("disk/original", "disk/copy", data=random.Random(1).randbytes(1 << 20))
    subprocess.run(["cp", "--reflink=always", "original", "clone"], cwd=box.tree / "disk", check=True)
    box.run("index", box.tree / "disk")
    assert [(group["count"], group["wasted"]) for group in dupes(box)[0]] == [(3, 1 << 20)]
