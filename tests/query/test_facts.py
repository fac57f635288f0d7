"""The terms and sort keys on access times, blocks, links and inodes, beside GNU find."""

import os
import subprocess
import time

import pytest

DAY = 86400


@pytest.fixture
def tree(box):
    box.make("old/read", "old/unread", "new/deep/er/file", "empty/", data=b"x" * 5000)
    os.link(box.tree / "old/read", box.tree / "new/read again")
    os.symlink("old/read", box.tree / "link")
    with open(box.tree / "sparse", "wb") as sparse:
        sparse.truncate(1 << 30)
    now = time.time()
    os.utime(box.tree / "old/read", (now - 10 * DAY, now - 400 * DAY))
    os.utime(box.tree / "old/unread", (now - 200 * DAY, now - 400 * DAY))
    for name, nanoseconds in ("before", 1), ("mark", 2), ("same", 2), ("after", 3):
        box.make(f"second/{name}")
        os.utime(box.tree / "second" / name, ns=(int(now) * 10**9, int(now - DAY) * 10**9 + nanoseconds))
    box.index()
    return box


def found(box, *tests):
    listed = subprocess.run(["find", box.tree, *tests, "-print0"], capture_output=True, check=True, cwd=box.folder)
    return sorted(os.fsdecode(path) for path in listed.stdout.split(b"\0")[:-1])


@pytest.mark.parametrize(
    ("query", "tests"),
    [
        (["type:file accessed:>90d"], ["-type", "f", "-atime", "+90"]),
        (["type:file !accessed:90d"], ["-type", "f", "!", "-atime", "-90"]),
        (["type:file atime:30d"], ["-type", "f", "-atime", "-30"]),
        (["type:file links:>1"], ["-type", "f", "-links", "+1"]),
        (["type:file size:>1M allocated:<1M"], ["-name", "sparse"]),
        (["samefile:tree/old/read"], ["-samefile", "tree/old/read"]),
        (["samefile:tree/new/read again"], ["-samefile", "tree/new/read again"]),
        (["samefile:tree/link"], ["-samefile", "tree/link"]),
        (["newer:tree/second/mark"], ["-newer", "tree/second/mark"]),
        (["!newer:tree/second/mark"], ["!", "-newer", "tree/second/mark"]),
    ],
)
def test_a_term_equals_find(tree, query, tests):
    assert sorted(tree.paths(*query)) == found(tree, *tests) != []


def test_an_inode_is_found_under_each_of_its_names(tree):
    number = (tree.tree / "old/read").stat().st_ino
    assert tree.find(f"inode:{number}") == tree.find(f"inum:{number}") == ["new/read again", "old/read"]


def test_entries_counts_all_that_is_beneath_a_folder(tree):
    assert tree.find("entries:0") == ["empty"]
    assert tree.find("entries:4") == ["new", "second"]
    assert tree.find("type:dir", "-s", "-entries", "-n", "3") == [".", "new", "second"]


def test_the_new_sort_keys(tree):
    assert tree.find("type:file", "-s", "accessed", "-n", "1") == ["old/unread"]
    assert tree.find("type:file size:>0", "-s", "allocated", "-n", "1") == ["sparse"]


@pytest.mark.parametrize("term", ["samefile:missing", "newer:missing", "links:many", "accessed:soon"])
def test_a_bad_value_is_an_error_that_names_it(tree, term):
    assert term.partition(":")[2].encode() in tree.run("query", term, status=2).stderr
