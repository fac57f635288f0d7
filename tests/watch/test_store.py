"""What the watch does to its store: how little it writes, and what happens when the store fails or moves."""

import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from stored import roots
from unprivileged import obey_permissions


def live_folder(box):
    if not (box.store / "live").is_symlink():
        pytest.skip("there is no tmpfs at /dev/shm, or the store is on one")
    return Path(os.readlink(box.store / "live"))


def size_of_log(box, *options):
    return [row["size"] for row in box.rows("exact:log", *options)]


def append_and_await(box, watcher, times):
    for _ in range(times):
        with open(box.tree / "log", "ab") as log:
            log.write(b"x")
        watcher.until(lambda: size_of_log(box) == [(box.tree / "log").stat().st_size])


def test_a_busy_file_changes_the_store_rarely_and_the_last_state_is_saved(box, watcher):
    watcher.index()
    watcher.start()
    memory = live_folder(box)
    saved = set()
    for _ in range(20):
        append_and_await(box, watcher, 1)
        saved |= {file.stat().st_mtime_ns for file in box.store.glob("*.overlay")}
    assert len(saved) <= 3
    watcher.until(lambda: watcher.file("overlay"))
    append_and_await(box, watcher, 1)
    assert watcher.stop() == b""
    assert size_of_log(box) == [21] and not memory.exists() and not (box.store / "live").is_symlink()
    box.run("verify")


def test_overlays_in_memory_outlast_a_kill_and_belong_to_one_store(box, watcher):
    watcher.index()
    watcher.start()
    memory = live_folder(box)
    append_and_await(box, watcher, 1)
    watcher.until(lambda: watcher.file("overlay") and not any(memory.iterdir()))
    append_and_await(box, watcher, 1)
    watcher.stop(signal.SIGKILL)
    assert size_of_log(box) == [2]
    shutil.copytree(box.store, box.folder / "copy", symlinks=True)
    assert size_of_log(box, "--store", "copy") == [1]
    box.run("refresh", "--store", "copy")
    assert size_of_log(box) == [2]

    shutil.rmtree(memory)  # as a reboot does
    assert size_of_log(box) == [1]
    watcher.start()
    watcher.assert_current()


def test_a_store_that_cannot_be_written_is_warned_of_once(box, watcher):
    watcher.index()
    watcher.start()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for name in ("first", "second"):
        resource.prlimit(watcher.process.pid, resource.RLIMIT_FSIZE, (1000, limits[1]))
        box.make(name)
        watcher.until(lambda: watcher.state()["problem"])
        resource.prlimit(watcher.process.pid, resource.RLIMIT_FSIZE, limits)
        watcher.until(lambda name=name: box.find(f"exact:{name}") and not watcher.state()["problem"])
    assert watcher.stop().count(b"\n") == 1


@pytest.mark.parametrize("moved", ["above/store", "above"])
def test_the_watch_ends_when_its_store_is_moved(box, watcher, moved):
    box.store = box.folder / "above/store"
    box.env["WARPFIND_STORE"] = str(box.store)
    watcher.index()
    watcher.start()
    memory = (box.store / "live").resolve()
    (box.folder / moved).rename(box.folder / "elsewhere")
    box.make("new")
    process, watcher.process = watcher.process, None
    assert b"has been moved" in process.communicate(timeout=40)[1] and process.returncode == 2
    assert not box.store.exists() and not memory.exists()


def test_folders_that_turn_unreadable_are_warned_of(box, watcher):
    box.make(*(f"shut/{number}" for number in range(20)))
    watcher.preexec = obey_permissions
    watcher.index()
    watcher.start("--method", "inotify")
    try:
        (box.tree / "shut").chmod(0)
        watcher.until(lambda: roots(box)[0]["unreadable"])
        assert watcher.stop().count(b"shrank from 22 to 2 entries") == 1
    finally:
        (box.tree / "shut").chmod(0o700)


def test_serve_obeys_the_settings_of_watch(box, watcher):
    box.make("a/", "b/", "c/")
    watcher.index()
    config = box.folder / "config"
    box.env["WARPFIND_CONFIG"] = str(config)
    config.write_text("[watch]\nfold-at = 0\n")
    assert b"line 2" in box.run("serve", "--watch", status=2).stderr
    config.write_text("method = inotify\n[watch]\nmax-watches = 2\n")
    watcher.process = subprocess.Popen([box.program, "serve", "--watch"], env=box.env, stderr=subprocess.PIPE)
    watcher.until(lambda: (state := watcher.state()) and (state["watched"], state["unwatched"]) == (2, 2))
    assert b"ignored" not in watcher.stop()


def test_the_refresh_of_a_folder_keeps_the_live_changes_elsewhere(box, watcher):
    box.make("in/", "out/")
    watcher.index()
    watcher.start()
    box.make("out/live")
    watcher.until(lambda: box.find("exact:live"))
    watcher.stop()
    box.make("in/new")
    box.run("refresh", "tree/in")
    assert box.find("type:file") == ["in/new", "out/live"]


def test_a_second_store_that_appears_in_the_root_is_left_out(box, watcher):
    box.make("other/")
    watcher.index()
    watcher.start()
    box.index("--store", "tree/other")
    box.make("new")
    watcher.until(lambda: roots(box)[0]["skipped"] and box.find() == [".", "new", "other"])
