"""Refreshing, snapshots that come from elsewhere, and the views of changes and duplicates."""

import fcntl
import json
import os
import shutil
import subprocess
import zipfile

import pytest
from schedulers import Schedulers


@pytest.fixture
def tree(box):
    box.make("b.txt", "d.txt", "f.txt", "other")
    box.index()
    return box


@pytest.mark.parametrize("key", ["C-r", "F5"])
def test_a_refresh_finds_a_new_file_and_keeps_the_cursor(tree, browse, key):
    screen = browse("txt")
    screen.press("Down").wait_cursor("d.txt")
    tree.make("a.txt", "c.txt")
    screen.press(key).wait("> txt ", "5 of 7", "▸ d.txt", "Refreshed 7 entries")
    (tree.tree / "d.txt").unlink()
    screen.press(key).wait("4 of 6", "▸ f.txt")


def test_searching_goes_on_during_a_refresh_which_can_be_cancelled(tree, browse):
    tree.make("new.txt")
    screen = browse()
    with open(tree.store / "publish.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        screen.wait("5 of 5")
        screen.press("C-r").wait("Ctrl-C cancels")
        screen.type("txt").wait("3 of 5", "Ctrl-C cancels")
        screen.press("C-c").wait_for(lambda lines: "Cancelling" in lines[23] or "cancelled" in lines[23])
    screen.wait("The refresh was cancelled", "3 of 5")
    screen.press("C-r").wait("4 of 6")


def test_live_changes_are_picked_up(tree, browse):
    screen = browse("txt")
    with subprocess.Popen([tree.program, "watch"], env=tree.env) as watcher:
        try:
            screen.press("Down").wait_cursor("d.txt")
            tree.make("a.txt")
            screen.wait("4 of 6", "▸ d.txt")
            (tree.tree / "b.txt").unlink()
            screen.wait("3 of 5", "▸ d.txt", without="b.txt")
        finally:
            watcher.terminate()


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_the_status_line_says_live_while_a_watcher_runs(tree, browse, ending):
    screen = browse()
    screen.wait("indexed just now")
    with subprocess.Popen([tree.program, "watch"], env=tree.env) as watcher:
        try:
            screen.wait("· live", without="indexed")
            browse().wait("· live")
        finally:
            getattr(watcher, ending)()
    screen.wait("indexed just now", without="· live")


def test_a_stale_root_is_refreshed_when_the_browser_opens(box, browse):
    if not shutil.which("faketime") or box.sanitized:
        pytest.skip("it needs faketime, which cannot run a sanitized program")
    box.make("old/a.txt", "fresh/b.txt")
    subprocess.run(["faketime", "-f", "-45d", box.program, "index", box.tree / "old"], env=box.env, check=True)
    box.run("index", box.tree / "fresh")
    box.make("old/new.txt", "fresh/new.txt")
    browse("txt", "--auto-refresh", "no").wait("2 of 4", "indexed 1mo ago")
    browse("txt").wait("3 of 5", "indexed just now", "F9 keeps the index current")
    assert box.find("new.txt") == ["old/new.txt"]


def test_a_folder_that_is_removed_loses_its_size(box, browse):
    box.make("folder/file", data=b"x" * 2048)
    box.index()
    screen = browse("folder")
    screen.press("Enter").wait_for(lambda lines: "folder 2.0K" in lines[1])
    with subprocess.Popen([box.program, "watch"], env=box.env) as watcher:
        try:
            # The watcher starts with a crawl, after which changes go to an overlay.
            box.make("folder/second")
            screen.wait("second")
            shutil.rmtree(box.tree / "folder")
            screen.wait("0 of 1", without="2.0K")
        finally:
            watcher.terminate()


def test_a_server_is_used_while_it_runs(tree, browse):
    with subprocess.Popen([tree.program, "serve", "--engine", "cpu"], env=tree.env) as server:
        try:
            screen = browse("--engine", "auto")
            screen.until(lambda: b'"server":true' in tree.run("query", "--stats").stderr)
            screen.type("t").wait("5 of 5", "CPU server")
        finally:
            server.kill()
    screen.type("xt").wait("3 of 5", without="server ·")


def test_the_list_leaves_a_server_that_ends(tree, browse):
    with subprocess.Popen([tree.program, "serve", "--engine", "cpu"], env=tree.env, stderr=subprocess.PIPE) as server:
        try:
            assert b"serving" in server.stderr.readline()
            screen = browse("--engine", "auto", "txt")
            screen.press("Down").wait("▸ d.txt", "CPU server")
        finally:
            server.terminate()
    screen.wait("▸ d.txt", "· CPU ·")


def test_the_list_stays_on_a_gpu_while_servers_come_and_go(tree, browse):
    if tree.run("query", "--engine", "gpu", status=None).returncode != 0:
        pytest.skip("no GPU can be used")
    screen = browse("--engine", "gpu")
    screen.wait("· GPU ·")
    with subprocess.Popen([tree.program, "serve"], env=tree.env, stderr=subprocess.PIPE) as server:
        try:
            assert b"serving" in server.stderr.readline()
            screen.type("t").wait("GPU server")
        finally:
            server.kill()
    screen.type("xt").wait("3 of 5", "· GPU ·")


def test_snapshots_from_other_processes_are_picked_up(tree, browse):
    screen = browse("txt")
    screen.wait("3 of 5")
    tree.make("new.txt")
    tree.run("refresh")
    screen.wait("4 of 6", "new.txt")
    tree.run("forget", tree.tree)
    screen.wait("There is no snapshot yet")


def test_the_root_under_the_cursor_may_be_forgotten(box, browse):
    box.make("a/one.txt", "a/two.txt", "z/three.txt")
    box.run("index", "tree/a", "tree/z")
    screen = browse("txt")
    screen.press("End").wait_cursor("three.txt")
    box.run("forget", "tree/z")
    screen.wait("2 of 3", "▸ two.txt")


def test_a_store_that_does_not_exist_yet_is_picked_up(box, browse):
    box.env["WARPFIND_STORE"] = str(box.folder / "deep" / "down" / "store")
    screen = browse()
    screen.wait("There is no snapshot yet")
    box.index()
    screen.wait("1 of 1")


def test_the_first_run_offers_to_index_the_home_folder(box, browse):
    (box.home / "notes.txt").touch()
    screen = browse("notes")
    screen.wait("Press Enter to index your home folder")
    assert not box.store.exists()
    assert screen.press("Enter").wait("▸ notes.txt", "Indexed")[3].split()[2] == "~"


def test_the_first_run_offers_setup(box, browse, configure):
    configure("[index]\nexclude = *.secret\n")
    (box.home / "notes.secret").touch()
    schedulers = Schedulers(box)
    (box.home / "notes.txt").touch()
    screen = browse("notes")
    screen.wait("Press F9 to set up")
    screen.press("F9").wait("Set warpfind up? (y/n)", "systemd")
    screen.press("n").wait("Nothing was done")
    assert not box.store.exists() and not schedulers.calls()
    screen.press("F9", "y").wait("▸ notes.txt", "now keeps the index current", without="secret")
    assert json.loads(box.run("status", "--json").stdout)["roots"][0]["text"]
    assert schedulers.calls()[-1] == f"--user enable --now {schedulers.units()[0].name}"
    screen.press("C-l").wait("F1 help", without="F9")


def test_an_offline_root_is_named_and_not_opened(tree, browse):
    shutil.rmtree(tree.tree)
    screen = browse("txt", size=(200, 24))
    screen.wait(f"offline: {tree.tree}", "Its drive is absent")
    screen.press("F4").wait("the drive of")


def test_a_member_on_an_absent_drive_is_not_opened(box, browse):
    with zipfile.ZipFile(box.tree / "old.zip", "w") as archive:
        archive.writestr("member.txt", "old")
    box.index("--archives")
    shutil.rmtree(box.tree)
    browse("member").press("F4").wait("the drive of 'member.txt' is absent")


def test_a_snapshot_cut_short_while_mapped_exits_2(tree, browse):
    screen = browse()
    screen.wait("5 of 5")
    (snapshot,) = tree.store.glob("*.snapshot")
    os.truncate(snapshot, 4096)
    assert screen.type("txt").status() == 2 and snapshot.name in screen.errors()


def test_asking_for_a_missing_gpu_is_an_error(tree, browse):
    screen = browse("--engine", "gpu", env={"CUDA_VISIBLE_DEVICES": ""})
    assert screen.status() == 2 and "GPU" in screen.errors()


def test_changes(tree, browse):
    screen = browse("txt")
    screen.press("F8").wait("earlier snapshot")
    tree.make("a.txt", "d.txt", data=b"x" * 2048)
    (tree.tree / "f.txt").unlink()
    lines = screen.press("F5").wait("3 changes since", "+4.0K")
    assert [line[1:8] for line in lines[3:7]] == ["+ a.txt", "M d.txt", "- f.txt", ""]
    screen.press("End", "F2").wait("It has been removed")
    screen.type(" a").wait("1 change since")


def test_duplicates(box, browse):
    box.make("a1", "a2", "sub/a3", data=b"a" * 100)
    box.make("b1", "b2", data=b"b" * 900)
    box.make("c", data=b"c" * 900)
    box.index()
    screen = browse("--view", "duplicates", "--pick")
    lines = screen.wait("2 groups, 1.1K wasted")
    assert [line[1:5] for line in lines[3:9]] == ["┌ b1", "└ b2", "┌ a1", "│ a2", "└ a3", ""]
    screen.type("a").wait("1 group, 200 wasted")
    assert screen.press("End", "Enter").picked() == bytes(box.tree / "sub/a3") + b"\n"
