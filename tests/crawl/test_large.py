"""Crawls in bounded memory, at a bounded rate, and in several goes."""

import os
import pty
import random
import re
import resource
import signal
import subprocess
import time
import zipfile

import pytest
from crawls import assert_as_an_ordinary_crawl, await_checkpoint, leftovers, make_lopsided_tree
from stored import contents, roots

ROUNDS = int(os.environ.get("WARPFIND_TEST_ROUNDS", "1"))


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))


def test_little_memory_gives_the_same_rows_and_a_full_scratch_disk_changes_nothing(box):
    """Long names fill the memory soon. With more rounds the limit is 64M."""
    options = make_lopsided_tree(box, 300)
    scale, memory = (1, "32M") if ROUNDS == 1 else (ROUNDS, "64M")
    box.make("long/first")
    for number in range(30000 * scale):
        if number % 30000 == 0:
            box.make(f"long/{number}", data=b"x")
        os.link(box.tree / f"long/{number - number % 30000}", box.tree / f"long/{number:x>250}")
    for archive_number in range(4):
        with zipfile.ZipFile(box.tree / f"{archive_number}.zip", "w") as archive:
            for number in range(1200 * scale):
                archive.writestr(f"{number:y>3500}", "")
    box.index("--memory", memory, *options)
    assert_as_an_ordinary_crawl(box, *options)
    box.make("empty/new")
    box.run("refresh", "tree/empty", "--memory", memory)
    assert_as_an_ordinary_crawl(box, *options)

    before = contents(box.store)
    failure = box.run("refresh", "--memory", memory, "--scratch", box.home, status=2, preexec_fn=limit_file_size).stderr
    assert b"the scratch folder '%s'" % bytes(box.home) in failure and b"--scratch" in failure
    assert contents(box.store) == before and not any(box.home.iterdir())


def test_an_import_spills_into_a_store_that_is_not_there_yet(box):
    paths = b"".join(b"/%d/%0250d\n" % (number % 7, number) for number in range(40000))
    failure = box.run("import", "-", "--as", "a", "--memory", "32M", input=paths, status=2, preexec_fn=limit_file_size)
    assert b"the scratch folder '%s'" % bytes(box.store) in failure.stderr
    box.run("import", "-", "--as", "a", "--memory", "32M", input=paths)
    assert sorted(box.run("query", "type:file").stdout.splitlines()) == sorted(paths.splitlines())


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("--memory=1M", b"32M or more"),
        ("--memory=lots", b"--memory"),
        ("--scratch=missing", b"No such file"),
        ("--scratch=/dev/null", b"Not a directory"),
        ("--jobs=5000", b"--jobs"),
        ("--max-rate=-1", b"--max-rate"),
    ],
)
def test_bad_limits_are_refused_at_once(box, option, complaint):
    assert complaint in box.run("index", "tree", option, status=2).stderr and not box.store.exists()


def test_the_rate_is_remembered_and_shown_with_the_time_left(box):
    box.make(*map(str, range(200)))
    box.index("--jobs", "7", "--max-rate", "100000")
    box.index("--max-rate", "400")
    assert b"--jobs 7 --max-rate 400" in box.run("status").stdout
    reader, writer = pty.openpty()
    box.run("refresh", stderr=writer, env={"TERM": "xterm"})
    shown = os.read(reader, 65536)
    os.close(reader)
    os.close(writer)
    rates = re.findall(rb"reading [0-9]+ entries, ([0-9]+) a second, about [0-9]+s left: ", shown)
    assert rates and int(rates[-1]) <= 440 and roots(box)[0]["last_refresh"]["ms"] >= 450
    box.index("--jobs", "0", "--max-rate", "0")
    assert (roots(box)[0]["options"]["jobs"], roots(box)[0]["options"]["max_rate"]) == (None, None)


def interrupt(box, *arguments, stop=signal.SIGKILL, later=0.0):
    with subprocess.Popen([box.program, *arguments], env=box.env, cwd=box.folder) as crawl:
        await_checkpoint(box, crawl)
        time.sleep(later)
        crawl.send_signal(stop)
    assert crawl.returncode == -stop


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_first_crawl_that_is_killed_twice_goes_on_with_its_options(box, seed):
    dice = random.Random(seed)
    options = [*make_lopsided_tree(box, 1500 + seed), "--shared"]
    scratch = box.tree / "empty"
    interrupt(box, "index", "tree", "--max-rate", "200", "--scratch", scratch, *options, later=dice.random())
    assert b"`warpfind refresh --resume`" in box.run("status").stdout and leftovers(scratch)
    assert b"other options" in box.run("index", "tree", "--resume", "--no-archives", status=2).stderr
    interrupt(box, "refresh", "--resume", later=1 + dice.random())
    assert box.run("index", "--resume", "--max-rate", "0").stderr == b""
    assert not leftovers(scratch, box.store) and box.find("warpfind-crawl") == []
    os.utime(scratch, (0, 0))
    box.run("refresh", scratch)
    assert_as_an_ordinary_crawl(box, *options)


def test_a_resumed_crawl_does_not_start_again_unless_it_must(box):
    names = [f"{folder}/{number}" for folder in range(40) for number in range(25)]
    box.make(*names)
    box.index()
    interrupt(box, "index", "tree", "--max-rate", "200", stop=signal.SIGTERM)
    box.make(*names, data=b"x")
    copies = {name: box.folder / name for name in ("damaged", "forgotten", "plain")}
    for copy in copies.values():
        subprocess.run(["cp", "-a", box.store, copy], check=True)
    resume = ["index", "tree", "--resume", "--max-rate", "0"]
    box.run(*resume)
    assert 0 < len(box.find("type:file", "size:0")) < len(names) == len(box.find("type:file"))
    assert b"no saved crawl" in box.run(*resume).stderr and box.find("type:file", "size:0") == []

    (journal,) = copies["damaged"].glob("*/0.runs")
    journal.write_bytes(journal.read_bytes().replace(b"tree", b"tref"))
    assert b"started again from the beginning" in box.run(*resume, "--store", "damaged").stderr
    box.run("refresh", "--store", "plain")
    box.run("forget", "tree", "--store", "forgotten")
    assert not leftovers(box.store, *copies.values())
    assert [len(box.find("size:1", "--store", name)) for name in ("damaged", "plain")] == [len(names)] * 2
