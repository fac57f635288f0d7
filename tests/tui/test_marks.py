"""Marks, and the actions that work on them."""

import subprocess

import pytest


@pytest.fixture
def tree(box):
    box.make("a.txt", "b.txt", "c.md")
    box.index()
    return box


@pytest.mark.parametrize("key", ["Enter", "C-o", "F3", "F4", "M-c", "F12"])
def test_marks_out_of_sight_are_shown_and_confirmed(tree, browse, recorder, configure, key):
    configure(f"[actions]\nsend = {recorder}\n[keys]\nF12 = send\n")
    screen = browse("a.txt", "--opener", recorder, "--editor", recorder, "--pager", recorder).ready()
    screen.press("Tab", "C-u").type("c.md").press(key).wait("Not all marks were in sight", "\n  a.txt ")
    screen.press("n").wait("Nothing was done", "▸ c.md")
    assert not (tree.folder / "record").exists()
    screen.press(key, "y")
    if key == "M-c":
        screen.wait("Asked the terminal")
    else:
        assert screen.wait_file(tree.folder / "record") == bytes(tree.tree / "a.txt") + b"\0"


def test_marks_that_were_scrolled_away_are_confirmed_too(box, browse):
    box.make(*(f"file{number}" for number in range(1, 301)))
    box.index()
    screen = browse("--pick", "-s", "name", "file")
    screen.press("M-a").wait("300 marked")
    screen.press("Enter").wait("Choose 300 items?", "file1 ", "and 281 more")
    screen.press("End").wait("file300")
    assert screen.press("Enter").picked().split() == [bytes(box.tree / f"file{n}") for n in range(1, 301)]


@pytest.mark.parametrize("how", ["F5", "another process", "an action"])
def test_marks_of_deleted_files_go(tree, browse, recorder, how):
    screen = browse("txt", "--opener", recorder)
    screen.press("M-a").wait("2 marked")
    (tree.tree / "a.txt").unlink()
    tree.make("b.txt", data=b"grown")
    if how == "another process":
        tree.run("refresh")
    else:
        screen.press("F5" if how == "F5" else "Enter")
    screen.wait("unmarked 'a.txt'" if how == "an action" else "1 marked, 5")
    assert screen.press("Enter").wait_file(tree.folder / "record") == bytes(tree.tree / "b.txt") + b"\0"


def test_too_many_rows_are_not_marked(box, browse):
    box.run("import", "-", "--as", "many", input=b"".join(b"/%d\n" % number for number in range(100001)))
    browse().press("M-a").wait("At most 100,000 rows", without="marked,")


def test_the_copies_are_marked_and_not_the_originals(box, browse):
    groups = [("z/report.pdf", "report (1).pdf", "Downloads/report.pdf"), ("z/a.jpg", ".cache/a.jpg", "Copy of a.jpg")]
    for number, names in enumerate(groups):
        box.make(*reversed(names), data=b"%d" % number)
    box.make("new", "older", data=b"same")
    subprocess.run(["touch", "-d", "2020-01-01", box.tree / "older"], check=True)
    box.index()
    screen = browse("--pick", "-0")
    screen.press("M-x").wait("Copies are marked in the view Duplicates")
    screen.press("M-a", "F8", "F8").wait("3 groups")
    picked = screen.press("M-x", "Enter").picked().decode().split("\0")[:-1]
    assert sorted(picked) == sorted(str(box.tree / name) for name in ["new", *groups[0][1:], *groups[1][1:]])


def test_names_reach_the_users_command_intact(box, browse, recorder, configure):
    names = ["\"double\" 'single'.txt", "$(touch x) `touch x`.txt", "-rf\n*.txt"]
    box.make(*names)
    box.index()
    configure(f"[actions]\nSend = {recorder} --to 'two words'\nzip = gzip\n[keys]\nAlt-S = send\nF12 = zip\n")
    screen = browse("txt", "-s", "name", size=(80, 200))  # tall enough for the whole help
    screen.press("F1").wait("Alt-S")
    screen.press("F1", "M-a", "M-S").wait("Done with 3 items")
    arguments = (box.folder / "record").read_text().split("\0")[:-1]
    assert arguments == ["--to", "two words", *(str(box.tree / name) for name in names)]
    screen.press("F12").wait("ingle'.txt.gz", without="marked")
    assert not list(box.folder.rglob("x"))


@pytest.mark.parametrize(
    "display, program, arguments",
    [("WAYLAND_DISPLAY", "wl-copy", ""), ("DISPLAY", "xclip", "-selection clipboard"), ("NONE", "xclip", None)],
)
def test_copying_claims_no_more_than_it_knows(tree, browse, display, program, arguments):
    stand_in = tree.home / program
    stand_in.write_text('#!/bin/sh\necho "$*" >"$0.got"; /bin/cat >>"$0.got"\n')
    stand_in.chmod(0o755)
    screen = browse("a.txt", env={"PATH": tree.home, display: "a-stand-in"}).press("M-c")
    if arguments is None:
        screen.wait("Asked the terminal to copy", "found no wl-copy or xclip", without="Copied")
        return
    screen.wait("Copied /")
    assert (tree.home / f"{program}.got").read_text() == f"{arguments}\n{tree.tree}/a.txt"
    stand_in.write_text("#!/bin/sh\nexit 1\n")
    screen.press("M-c").wait(f"{program} failed", without="Copied")
