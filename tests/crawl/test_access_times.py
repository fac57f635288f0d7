"""Nothing that warpfind reads by itself changes an access time, so a purge by access time still finds its files."""

import os
import subprocess
import time

import pytest
from archive_makers import make_tar, make_zip
from ending import end
from unprivileged import obey_permissions

LONG_AGO = 1_000_000_000
TAG = b"Signature: 8a477f597d28d172789f06886806bc55"


def age(paths):
    for path in paths:
        os.utime(path, ns=(LONG_AGO * 10**9, path.stat().st_mtime_ns))


def touched(paths):
    return [str(path) for path in paths if path.stat().st_atime != LONG_AGO]


@pytest.fixture
def old(box):
    """The paths of a tree in which nothing has been read for long."""
    box.make("a/one.txt", "a/b/two.txt", "repo/x.o", data=b"needle\n")
    box.make("a/x.zip", data=make_zip([("member", b"needle")]))
    box.make("a/x.tgz", data=make_tar([("member", b"needle")], "gz"))
    box.make("a/page.html", data=b"<p>needle")
    box.make("cache/CACHEDIR.TAG", data=TAG)
    box.make("repo/.git/HEAD", "repo/.git/config", "repo/.git/info/exclude", "repo/.gitignore", data=b"*.o\n")
    box.make("repo/.git/objects/", "repo/.git/refs/", "empty/")
    paths = [box.tree, *box.tree.rglob("*")]
    age(paths)
    (box.tree / "a/one.txt").read_bytes()
    if not touched(paths):
        pytest.skip("this file system keeps no access times")
    age(paths)
    return paths


def test_no_command_changes_an_access_time(box, old):
    for arguments in [
        ["index", "--archives", "--exclude-caches", box.tree],
        ["query", "content:needle", "--lines"],
        ["query", "text:needle", "--lines"],
        ["query", "-e", "--recheck", "is:empty|is:ignored"],
        ["dupes"],
        ["index", "--text", "--no-exclude-caches", box.tree],
        ["refresh"],
        ["status"],
        ["cat", box.tree / "a/x.zip/member", box.tree / "a/one.txt"],
    ]:
        box.run(*arguments)
        assert touched(old) == [], arguments


def test_nor_does_the_watcher(box, old):
    box.index("--archives")
    moved = box.folder / "moved"
    (moved / "inner").mkdir(parents=True)
    (moved / "inner/CACHEDIR.TAG").write_bytes(TAG)
    (moved / "inner/late.zip").write_bytes(make_zip([("arrived", b"")]))
    names = [path.relative_to(box.folder) for path in (moved, *moved.rglob("*"))]
    age(box.folder / name for name in names)
    watcher = subprocess.Popen([box.program, "watch"], env=box.env, stderr=subprocess.PIPE)
    try:
        moved.rename(box.tree / "moved")
        deadline = time.monotonic() + 40
        while not box.find("arrived"):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    finally:
        end(watcher, 40)
    assert touched([*old, *(box.tree / name for name in names)]) == []


def test_the_files_of_others_are_still_read(box):
    """The kernel lets only a file's owner leave its access time alone."""
    if os.getuid():
        pytest.skip("only root can give a file away")
    box.make("theirs/file", data=b"needle")
    for name in ("theirs", "theirs/file"):
        os.chown(box.tree / name, 765432, -1)
    box.run("index", box.tree, preexec_fn=obey_permissions)
    assert box.find("content:needle", preexec_fn=obey_permissions) == ["theirs/file"]
