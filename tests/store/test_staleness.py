"""When an index stops being kept current, the user is told, and the advice works."""

import json
import os
import re
import resource
import subprocess
import time

import pytest
from stored import advised, root_paths, roots
from unprivileged import obey_permissions


def test_status_shows_how_the_last_refresh_ended(box):
    box.index()
    outcome = roots(box)[0]["last_refresh"]
    assert outcome["outcome"] == "done" and outcome["ms"] >= 0 and outcome["message"] is None
    assert box.run("status", "--check", "1h").stdout == b""

    box.run("refresh", status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert roots(box)[0]["last_refresh"]["outcome"] == "failed"
    assert re.search(rb"refresh +failed after [0-9.]+ s .*too large", box.run("status").stdout)
    (line,) = box.run("status", "--check", "1h", status=1).stdout.splitlines()
    assert bytes(box.tree) in line and b"too large" in line
    result = box.run("status", "--check", "1h", "--json", status=1)
    assert json.loads(result.stdout)["roots"] and line in result.stderr

    (record,) = box.store.glob("*.outcome")
    record.write_bytes(record.read_bytes() + b"more")
    assert record.name.encode() in box.run("verify", status=2).stderr
    assert roots(box)[0]["last_refresh"] is None
    box.run("refresh")
    box.run("verify")
    box.run("status", "--check", "1h")
    box.run("forget", box.tree)
    assert not record.exists()


def test_a_running_refresh_shows_and_a_killed_one_counts_as_failed(box):
    """The run never ends, since it reads a FIFO just before it publishes."""
    box.index()
    (spare,) = box.store.glob("*.spare")
    spare.unlink()
    os.mkfifo(spare)
    with subprocess.Popen([box.program, "refresh"], env=box.env) as run:
        try:
            while not roots(box)[0]["refreshing_since"]:
                assert run.poll() is None
            assert roots(box)[0]["last_refresh"]["outcome"] == "done"
            assert b"running since" in box.run("status").stdout
            box.run("status", "--check", "1h")
        finally:
            run.kill()
    (root,) = roots(box)
    assert (root["last_refresh"]["outcome"], root["refreshing_since"]) == ("interrupted", None)
    assert b"interrupted" in box.run("status", "--check", "1h", status=1).stdout


def test_check_names_each_old_root_and_no_import(box):
    box.make("a/", "b/")
    box.run("status", "--check", "1h", status=2)
    box.run("import", "-", "--as", "list", input=b"/x\n")
    box.run("index", "tree/a", "tree/b")
    while time.time() < max(root["crawled"] for root in roots(box)) + 1.05:
        time.sleep(0.05)
    lines = box.run("status", "--check", "0s", status=1).stdout.decode().splitlines()
    assert [line.split()[0] for line in lines] == [f"'{box.tree}/a'", f"'{box.tree}/b'"]
    for age in ("soon", "5", "2026-01-01", "today", "-1d", ""):
        assert b"not an age" in box.run("status", "--check", age, status=2).stderr


def test_folders_that_turn_unreadable_are_warned_of_even_quietly(box):
    box.make(*(f"{folder}/{number}" for folder in "abc" for number in range(20)))
    box.index()
    try:
        for folder in "abc":
            (box.tree / folder).chmod(0)
        assert b"shrank from 64 to 4 entries" in box.run("refresh", "--quiet", preexec_fn=obey_permissions).stderr
        assert b"shrank" in box.run("status").stdout
        assert box.run("refresh", "--quiet", preexec_fn=obey_permissions).stderr == b""
    finally:
        for folder in "abc":
            (box.tree / folder).chmod(0o700)


def test_a_new_nested_root_is_pointed_out(box):
    box.make("inner/file")
    assert box.index().stderr == b""
    notice = box.run("index", "tree/inner").stderr
    assert b"nested in" in notice and b"`warpfind refresh DIR`" in notice
    assert box.run("index", "tree/inner").stderr == b""
    box.run(*advised(notice, "forget"))
    assert root_paths(box) == ["."]


@pytest.mark.parametrize("indexed_again", [False, True])
def test_a_root_that_became_a_link_moves_with_its_history(box, indexed_again):
    old, new = box.tree / "old", box.tree / "new place"
    box.make("old/first", "old/private/secret", "old/cache/")
    box.make("old/cache/CACHEDIR.TAG", data=b"Signature: 8a477f597d28d172789f06886806bc55")
    box.run("index", old, "--keep", "5", "--exclude", old / "private", "--exclude-caches")
    box.run("refresh")
    (before,) = roots(box)
    old.rename(new)
    old.symlink_to(new)
    box.make("new place/second")
    message = box.run("refresh", status=3).stderr
    assert b"through a link" in message and b"through a link" in box.run("status").stdout
    if indexed_again:
        message = box.run("index", old).stderr
        assert b"twice" in message
    box.run(*advised(message, "--moved-from"))
    (after,) = roots(box)
    assert (after["id"], after["path"], after["history"]) == (before["id"], str(new), 1)
    assert box.find("type:file") == ["new place/first", "new place/second"]
    assert box.run("diff").stdout == b"+ %s/second\n" % bytes(new)
    box.run("verify")

    old.unlink()
    old.mkdir()
    box.run("index", old)
    assert root_paths(box) == ["new place", "old"]


def test_a_move_that_makes_no_sense_changes_nothing(box):
    box.make("a/", "b/")
    box.run("index", "tree/a", "tree/b")
    box.run("refresh")
    box.run("import", "-", "--as", "list", input=b"/x\n")
    before = roots(box)
    for arguments, complaint in [
        (["tree/b", "--moved-from", "tree/a"], b"is a root already"),
        (["tree", "--moved-from", "list"], b"not a root that can be moved"),
        (["tree", "--moved-from", "nothing"], b"not a root"),
        (["missing", "--moved-from", "tree/a"], b"No such file"),
        (["tree/a", "tree/b", "--moved-from", "tree/a"], b"one folder"),
    ]:
        assert complaint in box.run("index", *arguments, status=2).stderr
    assert [(root["id"], root["path"]) for root in roots(box)] == [(root["id"], root["path"]) for root in before]


def test_status_lists_links_to_folders_that_no_root_holds(box):
    outside = box.folder / "outside"
    (outside / "folder").mkdir(parents=True)
    (outside / "file").touch()
    box.make("inner/")
    links = {
        "away": "../outside/folder",
        "inner/up": "..",
        "file": outside / "file",
        "broken": "/no/such",
        "p": "/proc",
    }
    for name, target in links.items():
        (box.tree / name).symlink_to(target)
    box.index()
    assert roots(box)[0]["outside_links"] == [{"path": f"{box.tree}/away", "target": f"{outside}/folder"}]
    assert b"%s/away -> %s/folder\n" % (bytes(box.tree), bytes(outside)) in box.run("status").stdout
    box.run("index", outside)
    assert b"away" not in box.run("status").stdout


def test_a_path_typed_through_a_link_finds_what_lies_there(box):
    box.make("real/sub/file", "real/sub/other", f"copy{box.tree}/real/sub/file", "plain/link/sub/file")
    (box.tree / "link").symlink_to("plain/../real")
    (box.home / "data").symlink_to(box.tree / "link")
    (box.home / "loop").symlink_to("loop")
    box.index()
    for term in (f"{box.tree}/link/sub/fi", "~/data/sub/file", "./tree/link/*/f*", "path:~/data/*le"):
        assert box.find(term) == ["real/sub/file"], term
    assert box.find(f"{box.tree}/link") == ["link"] and box.find("link/sub/file") == ["plain/link/sub/file"]
    assert box.find("~/loop/file") == []


@pytest.mark.parametrize("lock", ["eCryptfs", "not mounted", "no home"])
def test_a_quiet_refresh_says_nothing_while_the_home_is_locked(box, lock):
    del box.env["WARPFIND_STORE"]
    if lock == "eCryptfs":
        (box.home / ".ecryptfs").symlink_to("/home/.ecryptfs/user/.ecryptfs")
    elif lock == "no home":
        box.home.rmdir()
    assert box.run("refresh", "--quiet", status=3).stderr == b""
    assert b"no snapshot" in box.run("refresh", status=2).stderr
    assert b"no snapshot" in box.run("refresh", "--quiet", "--store", "mistyped", status=2).stderr
