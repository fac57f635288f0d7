"""The view Usage."""

import os
import re
import time

import pytest


@pytest.fixture
def tree(box):
    box.make("photos/2024/a.jpg", "photos/2025/b.jpg", "photos/2025/c.jpg", data=b"x" * 100_000)
    box.make("my notes/a.txt", "my notes/b.txt", "my notes/old.txt/README", "top.txt", data=b"x" * 1000)
    os.utime(box.tree / "top.txt", (time.time() - 400 * 86400,) * 2)
    box.index()
    return box


def groups(lines):
    """The number of files in each group on the screen."""
    return [int(found[1]) for line in lines[3:-2] if (found := re.search(r"% +(\d+) ", line))]


def test_each_grouping_has_the_groups_of_the_command_line_and_enter_lists_their_files(tree, browse):
    screen = browse("a|b|c|top|readme").ready()
    for key in ["folder:1", "ext", "size", "age", "idle", "user", "group", "year", "type"]:
        order = "label" if key in ("size", "age", "idle", "year") else "bytes"
        printed = tree.run("query", "a|b|c|top|readme", "--group-by", key, "--group-sort", order).stdout
        counts = [int(line.split()[0]) for line in printed.splitlines()]
        assert groups(screen.press("M-g").wait(f"By {key.removesuffix(':1')} ", "297K in 7 files")) == counts
        screen.press("End", "Enter").wait(f" {counts[-1]} of 13", "Size ▼")
        lines = screen.press("M-Left").wait("By ", f"row {len(counts)}")
        assert lines[0].startswith("> a|b|c|top|readme  ")
    screen.press("M-g").wait("By folder")


def test_enter_narrows_the_query_and_right_stays_in_usage(tree, browse):
    screen = browse("--view", "usage", "--pick")
    screen.wait("/photos/ ", "━", "98.7%", "/my notes/ ", "/tree (directly in it)")
    screen.press("Right").wait_names("2025/", "2024/")
    screen.press("M-t").wait("This is a group; Enter lists its files")
    screen.press("Left", "Down", "Right").wait_names(". (directly in it)", "old.txt/")
    screen.press("Right").wait("By ext", "2.0K in 2 files")
    screen.press("M-Left", "M-Left", "M-g").wait_names("jpg", "txt", "(none)")
    screen.press("Down", "Enter").wait("> ext:txt ", " 3 of 13")
    assert screen.type("top\r").picked() == bytes(tree.tree / "top.txt") + b"\n"


def test_folders_start_where_the_matches_part(tree, browse):
    screen = browse("--view", "usage", "jpg", env={"HOME": tree.tree})
    screen.wait_names("~/photos/2025/", "~/photos/2024/")
    screen.press("C-u").type("2025 jpg").wait("in 2 files, 1 group · widened to paths")
    screen.press("C-u").type("content:x ext:txt").wait_names("~/my notes/", "~ (directly in it)")


def test_sorting_and_space_on_disk(tree, browse):
    tree.make(*(f"{number}.md" for number in range(4)))
    with (tree.tree / "sparse.img").open("w") as file:
        file.truncate(1 << 30)
    tree.index()
    screen = browse("--group-by", "ext", "ext:img,md,jpg")
    screen.wait_names("img", "jpg", "md")
    screen.press("F6").wait_names("md", "jpg", "img")
    screen.press("F6", "F7").wait("By ext ▼", "▸ md")
    screen.press("M-4").wait("Groups sort by name, size or number of files")
    screen.press("M-0", "M-s").wait("Disk ▼", "▸ jpg", without="1.0G")
    screen.mouse(0, 68, 2).wait("Files ▼", "▸ md")


def test_several_keys(tree, browse):
    screen = browse("--group-by", "ext,age", "txt")
    screen.wait_names("txt · <1d", "txt · <3y")
    screen.press("Down", "Enter").wait_names("top.txt")
    browse("--group-by", "size").press("Enter").wait("> size:>0 size:<4K !type:dir ", " 4 of 13")
    assert b"'sise' is not a key" in tree.run("browse", "--group-by", "sise", status=2).stderr
