"""The trash, the way back from it, and renaming."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote_to_bytes

import pytest

AWKWARD = ['it\'s 100% "odd" $(x)\n.txt', os.fsdecode(b"caf\xe9.txt"), "é" * 125 + ".txt"]


def records(trash):
    """Where each file in a trash came from."""
    found = {}
    for record in (trash / "info").iterdir():
        path = re.fullmatch(r"\[Trash Info\]\nPath=(\S+)\nDeletionDate=[\d-]{10}T[\d:]{8}\n", record.read_text())[1]
        found[record.name.removesuffix(".trashinfo")] = os.fsdecode(unquote_to_bytes(path))
    assert set(found) == set(os.listdir(trash / "files"))
    return found


def trash_cli(box, *command, within=(), answer=b""):
    if not shutil.which(command[0]):
        pytest.skip("trash-cli is not installed")
    env = {**box.env, "TRASH_VOLUMES": str(box.tree / "drive")}
    return subprocess.run([*within, *command], env=env, input=answer, capture_output=True, check=True).stdout.decode()


@pytest.fixture
def trash(box):
    return box.home / ".local/share/Trash"


def test_only_y_trashes_and_each_batch_can_be_undone(box, browse, trash):
    box.make("a.txt", "sub/a.txt", *AWKWARD, data=b"kept")
    box.index()
    screen = browse("txt", "-s", "path")
    for refusal in ["n", "\r", "\x1b[200~y\x1b[201~"]:
        screen.press("M-t").wait("Move 'a.txt' to the trash? (y/n)")
        screen.type(refusal).wait("Nothing was done", "5 of 7")
    screen.press("M-t", "y").wait("Trashed 'a.txt'; Alt-z undoes that", "4 of 6")
    screen.press("M-a", "M-t").wait("Move 4 items", "/sub", "caf")
    screen.press("y").wait("Trashed 4 items", "0 of 2", without="marked")
    assert sorted(records(trash).values()) == sorted(str(box.tree / name) for name in ["a.txt", "sub/a.txt", *AWKWARD])
    assert trash.stat().st_mode & 0o777 == 0o700
    screen.press("M-z").wait("Restored 4 items", "4 of 6")
    box.make("a.txt", data=b"newer")
    screen.press("M-z").wait("already exists")
    assert (box.tree / "a.txt").read_text() == "newer"
    (box.tree / "a.txt").unlink()
    screen.press("M-z").wait("Restored 'a.txt'", "5 of 7")
    screen.press("M-z").wait("Nothing that this browser has trashed")
    assert records(trash) == {} and [file.read_text() for file in box.tree.rglob("*.txt")] == ["kept"] * 5


def test_trash_cli_lists_and_restores(box, browse):
    box.make("50% of it.txt", data=b"kept")
    box.index()
    browse("txt").press("M-t", "y").wait("Trashed")
    assert f" {box.tree}/50% of it.txt\n" in trash_cli(box, "trash-list")
    trash_cli(box, "trash-restore", box.tree, answer=b"0\n")
    assert (box.tree / "50% of it.txt").read_text() == "kept"


@pytest.fixture
def drive(box):
    """A command line that runs the rest with a drive at tree/drive, and the path by which the test reaches that."""
    box.make("drive/")
    mount = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && echo && exec cat', box.tree / "drive"]
    with subprocess.Popen(mount, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not mount in a namespace of its own")
        yield ["nsenter", "--mount", "--target", str(holder.pid)], Path(f"/proc/{holder.pid}/root{box.tree}/drive")


@pytest.mark.parametrize("shared", ["none", "sticky", "not sticky", "link"])
def test_another_drive_has_a_trash_of_its_own(box, browse, trash, drive, shared):
    within, top = drive
    (top / "sub").mkdir(mode=0o1777)
    (top / "sub/a.txt").write_text("kept")
    if shared == "link":
        (top / ".Trash").symlink_to("sub")
    elif shared != "none":
        (top / ".Trash").mkdir(mode=0o1777 if shared == "sticky" else 0o777)
    subprocess.run([*within, box.program, "index", box.tree / "drive"], env=box.env, check=True)
    screen = browse("a.txt", within=within).ready()
    screen.press("M-m", "C-u").type("~/\r").wait("is on another drive")
    screen.press("M-t", "y").wait("Trashed")
    own = f".Trash/{os.getuid()}" if shared == "sticky" else f".Trash-{os.getuid()}"
    assert records(top / own) == {"a.txt": "sub/a.txt"} and not trash.exists()
    if shared == "none":
        assert f" {box.tree}/drive/sub/a.txt\n" in trash_cli(box, "trash-list", within=within)
        trash_cli(box, "trash-restore", box.tree, within=within, answer=b"0\n")
        assert (top / "sub/a.txt").read_text() == "kept"


@pytest.mark.parametrize("keys", [("M-t", "y"), ("M-m", "2", "Enter"), ("F12",)])
def test_a_file_that_is_not_the_one_shown_is_left_alone(box, browse, configure, keys):
    configure("[actions]\nremove = rm\n[keys]\nF12 = remove\n[browse]\nauto-refresh = no\nsort = path\n")
    box.make("a replaced", "b rewritten", "c now a link", "target", data=b"old")
    box.index()
    before = (box.tree / "a replaced").stat()
    box.make("new", data=b"new")
    os.utime(box.tree / "new", ns=(before.st_atime_ns, before.st_mtime_ns))
    (box.tree / "new").replace(box.tree / "a replaced")
    box.make("b rewritten", data=b"longer")
    (box.tree / "c now a link").unlink()
    (box.tree / "c now a link").symlink_to("target")
    names = sorted(os.listdir(box.tree))
    screen = browse("type:file")
    for complaint in ["'a replaced' has been replaced", "'b rewritten' has changed", "link' has been replaced"]:
        screen.press(*keys).wait(complaint)
        screen.press("Down")
    assert sorted(os.listdir(box.tree)) == names


def test_what_is_no_file_of_this_machine_is_not_moved(box, browse):
    box.make("a.txt")
    shutil.make_archive(box.folder / "packs/pack", "zip", box.tree)
    box.run("index", "packs", "--archives")
    box.run("import", "-", "--as", "other", input=bytes(box.tree / "a.txt"))
    browse("is:member").press("M-t").wait("'a.txt' is inside an archive")
    browse("a.txt is:offline").press("M-m").wait("'a.txt' is from an imported list")
    browse("exact:packs").press("M-t", "y").wait("is a root of the index")
    assert (box.tree / "a.txt").exists() and (box.folder / "packs/pack.zip").exists()


def test_a_folder_takes_its_marked_files_along(box, browse, trash):
    box.make("old/old.txt", "old/more/old.md")
    box.index()
    screen = browse("old*", "-s", "-path")
    screen.press("M-a", "M-t", "y").wait("Trashed 'old'", "0 of 1")
    assert list(records(trash)) == ["old"] and (trash / "files/old/more/old.md").exists()


def test_the_list_shows_a_move_before_any_refresh(box, browse):
    box.make("one/a.txt", "one/b.txt")
    box.index()
    screen = browse("-s", "path", "--auto-refresh", "no", "depth:>0").ready()
    screen.press("M-m", "C-u").type("two\r").wait("Moved 'one' to 'two'", "▸ two/", "/two", without="/one")
    screen.press("Down", "M-m", "C-a").type("new-\r").wait_cursor("new-a.txt")
    screen.press("Down", "M-t", "y").wait("▸-b.txt")
    screen.press("F4").wait("'b.txt' has been removed")
    screen.press("M-z").wait("▸ b.txt")
    assert sorted(os.listdir(box.tree / "two")) == ["b.txt", "new-a.txt"]


def test_only_the_changed_folder_is_refreshed(box, browse):
    box.make("one/a.txt", "two/b.txt")
    box.index()
    box.make("one/c.txt", "two/d.txt")
    browse("txt", "-s", "name").press("M-t", "y").wait_names("b.txt", "c.txt")
    assert box.find("txt") == ["one/c.txt", "two/b.txt"]


def test_renaming_and_moving(box, browse):
    box.make("a.txt", data=b"a")
    box.make("b.txt", "the folder/")
    box.index()
    screen = browse("txt", "-s", "name")
    screen.press("M-m").wait("Rename or move to: a.txt")
    screen.press("Escape").wait("Nothing was done", "> txt")
    for target, complaint in [("b.txt", "already exists"), ("a.txt", "keeps its name"), ("no/", "is no folder")]:
        screen.press("M-m", "C-u").type(f"{target}\r").wait(complaint)
    screen.press("M-m", "C-u").type("c.txt\r").wait_names("b.txt", "c.txt")
    screen.press("M-a", "M-m").type("th\t").wait("Move to the folder:", "/the folder/")
    screen.press("Enter").wait("Moved 2 items")
    screen.until(lambda: box.find("txt") == ["the folder/b.txt", "the folder/c.txt"])
    assert (box.tree / "the folder/c.txt").read_text() == "a"
