"""`refresh DIR` crawls only that, and gives what a whole refresh would."""

import os
import shutil

import pytest
from crawls import assert_as_an_ordinary_crawl, make_lopsided_tree
from stored import roots
from storm import Storm

ROUNDS = int(os.environ.get("WARPFIND_TEST_ROUNDS", "1"))


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_it_equals_a_whole_refresh_after_random_changes(box, seed):
    """Files inside have hard links outside, and get more."""
    options = make_lopsided_tree(box, 200)
    inside = box.tree / "branch/d0"
    storm = Storm(inside, None, seed, links=True)
    outside = sorted((box.tree / "wide").iterdir())
    storm.operations.remove(storm.rename_folder)
    storm.run(100)
    box.index(*options)
    for turn in range(4):
        storm.run(60)
        for number in range(5):
            os.link(storm.random.choice(outside), f"{storm.folder()}/new{turn}.{number}")
        assert box.run("refresh", inside).stderr == b""
        assert_as_an_ordinary_crawl(box, *options)


def test_folders_that_come_and_go(box):
    box.make("a/only/file", "b/", "c/x/y/file", "d/e/f/file")
    box.index()
    os.utime(box.tree / "a", (0, 0))
    for gone in ("a/only", "c/x", "d/e"):
        shutil.rmtree(box.tree / gone)
    box.make("b/new/deeper/file", "d/e")
    box.run("refresh", "tree/a/only", "tree/b/new/deeper/", "tree/c/x/y", "tree/d/e", "tree/d/e/f")
    assert_as_an_ordinary_crawl(box)


def test_the_rest_stays_and_so_does_its_age(box):
    box.make("in/old", "out/old")
    box.index()
    (before,) = roots(box)
    box.make("in/new", "out/new")
    box.run("refresh", ".", cwd=box.tree / "in")
    assert box.find("new") == ["in/new"] and box.run("diff").stdout == b"+ %s/in/new\n" % bytes(box.tree)
    (after,) = roots(box)
    assert (after["crawled"], after["last_refresh"]) == (before["crawled"], before["last_refresh"])


def test_nested_roots_above_and_within_follow(box):
    box.make("a/b/c/file")
    box.run("index", "tree", "tree/a", "tree/a/b/c")
    box.make("a/b/c/file", data=b"12345")
    box.run("refresh", "tree/a/b")
    assert [row["size"] for row in box.rows()] == [5] * 5


def test_what_it_cannot_do_it_says(box):
    box.make("left/out/file", "file")
    box.index("--exclude", "left")
    assert b"excludes or skips it" in box.run("refresh", "tree/left/out").stderr
    for name, complaint in (("tree/typo", b"No such file"), ("tree/file", b"Not a directory"), ("home", b"not a root")):
        assert complaint in box.run("refresh", name, status=2).stderr
    assert box.find() == [".", "file"]
    box.tree.rename(box.folder / "away")
    assert b"offline" in box.run("refresh", "tree/left", status=3).stderr
