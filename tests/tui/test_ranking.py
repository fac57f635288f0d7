"""The browser's usual order, the record of opened files, and how clutter looks."""

import os

import pytest


@pytest.fixture
def tree(box):
    box.make("node_modules/res", "a/b/results.txt", "Documents/resume.pdf", "Pictures/", "z/new.txt")
    for age, name in enumerate(["z/new.txt", "a/b/results.txt", "Documents/resume.pdf"]):
        os.utime(box.tree / name, (1_700_000_000 - age * 86400,) * 2)
    box.index()
    return box


def test_the_likeliest_file_is_first_and_clutter_is_last_and_dim(tree, browse):
    screen = browse()
    assert screen.names(screen.wait("Name, best first"))[:3] == ["new.txt", "results.txt", "resume.pdf"]
    screen.type("res").wait_names("resume.pdf", "results.txt", "Pictures/", "res")
    screen.press("C-u").type("resume|new|node").wait_names("new.txt", "resume.pdf", "node_modules/")
    assert ["\x1b[38;5;244m" in line for line in screen.lines("-e")[4:6]] == [False, True]
    screen.press("F6", "F6", "F6", "F6").wait("Modified ▼")
    screen.press("F6").wait("Name, best first")


@pytest.mark.parametrize("key", ["Enter", "F4", "pick"])
def test_a_file_that_was_opened_comes_first(tree, browse, recorder, key):
    if key == "pick":
        browse("--pick", "results").press("Enter").picked()
    else:
        browse("results", "--opener", recorder, "--editor", recorder).press(key).wait_file(tree.folder / "record")
    browse("res").wait_cursor("results.txt")
    browse("res", "--history", "no").wait_cursor("resume.pdf")


def test_nothing_is_recorded_without_history_or_of_a_large_batch(tree, browse):
    browse("--pick", "--history", "no", "results").press("Enter").picked()
    assert not (tree.home / ".local/state").exists()
    assert len(browse("--pick").press("M-a", "Enter").picked().split()) == 11
    assert not (tree.home / ".local/state/warpfind/opened").exists()
