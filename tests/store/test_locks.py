"""Locks that are held for too long, and stores on file systems that lack something."""

import fcntl
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from stored import roots

HOLD = "import fcntl, sys; lock = open(sys.argv[1]); fcntl.flock(lock, fcntl.LOCK_EX); print(flush=True); input()"
ELSEWHERE = b"put the store on a local disk of this machine, with --store DIR or $WARPFIND_STORE"


@contextmanager
def stopped_holder(file):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-ISc", HOLD, file], **pipes) as holder:
        holder.stdout.readline()
        holder.send_signal(signal.SIGSTOP)
        try:
            yield holder.pid
        finally:
            holder.kill()


def test_writers_give_up_on_a_stopped_holder_and_name_it(box):
    box.index()
    (box.folder / "list").write_text("/x\n")
    with stopped_holder(box.store / "publish.lock") as pid:
        runs = [
            subprocess.Popen([box.program, *command], env=box.env, cwd=box.folder, stderr=subprocess.PIPE)
            for command in (["refresh", "--quiet"], ["import", "list", "--as", "list"])
        ]
        for run in runs:
            complaint = run.communicate()[1]
            assert run.returncode == 2 and b"process %d " % pid in complaint and b"which is stopped" in complaint
        assert box.find() == ["."]
    box.run("refresh")


def test_a_run_that_holds_the_lock_shows_in_status(box):
    box.index()
    assert json.loads(box.run("status", "--json").stdout)["run"] is None
    with stopped_holder(box.store / "lock") as pid:
        name = b"process %d " % pid
        assert name in box.run("refresh", status=3).stderr and name in box.run("status").stdout
        run = json.loads(box.run("status", "--json").stdout)["run"]
        assert (run["pid"], run["stopped"]) == (pid, True)
        box.run("status", "--check", "1d")
        os.utime(box.store / "lock", (0, run["started"] - 2 * 86400))
        assert b"held the lock for 2d: " + name in box.run("status", "--check", "1d", status=1).stdout


def lack(box, call):
    options = box.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    box.env.update(LD_PRELOAD=str(box.build / "tests/poor_file_system.so"), LACKING=call, ASAN_OPTIONS=options)


@pytest.mark.parametrize("call", ["mmap", "link"])
def test_a_store_needs_neither_shared_mappings_nor_hard_links(box, call):
    lack(box, call)
    box.index()
    box.make("new")
    box.run("refresh")
    assert box.find() == [".", "new"] and roots(box)[0]["history"] == 1
    assert b"/new\n" in box.run("diff").stdout
    box.run("verify")


@pytest.mark.parametrize(("call", "command"), [("flock", "refresh"), ("flock", "serve"), ("socket", "serve")])
def test_a_store_that_cannot_work_says_where_to_go(box, call, command):
    box.index()
    lack(box, call)
    assert ELSEWHERE in box.run(command, status=2).stderr
    assert box.find() == ["."]


def test_a_server_on_another_host_is_explained(box):
    """Its lock is held, and its socket leads nowhere."""
    box.index()
    with open(box.store / "server.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert ELSEWHERE in box.run("serve", status=3).stderr
