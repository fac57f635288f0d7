"""index, refresh, status and forget on plain folders."""

import ctypes
import fcntl
import os
import resource
import shutil
import signal
import stat
import subprocess
import time

import pytest
from on_terminal import on_terminal
from stored import contents, root_paths, roots, skipped, snapshot_file


def test_off_a_terminal_a_run_is_silent_and_the_store_private(box):
    box.make("a/b")
    for command in (["index", box.tree], ["refresh"], ["verify"]):
        result = box.run(*command, umask=0)
        assert result.stdout + result.stderr == b""
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in [box.store, *box.store.rglob("*")]}
    assert modes == {(True, 0o700), (False, 0o600)}
    assert b"3 entries" in on_terminal(box, "refresh")


def test_refresh_needs_no_environment(box):
    box.index()
    box.make("new")
    subprocess.run([box.program, "refresh", "--store", box.store], env={}, cwd="/", check=True)
    assert box.find("new") == ["new"]


@pytest.mark.parametrize(
    ("env", "option", "expected"),
    [
        ({"WARPFIND_STORE": ""}, [], "home/.local/share/warpfind"),
        ({"WARPFIND_STORE": "", "XDG_DATA_HOME": "relative"}, [], "home/.local/share/warpfind"),
        ({"WARPFIND_STORE": "", "XDG_DATA_HOME": "{}/home/data"}, [], "home/data/warpfind"),
        ({"WARPFIND_STORE": "home/mine", "XDG_DATA_HOME": "{}/data"}, [], "home/mine"),
        ({}, ["--store", "home/deep/er/"], "home/deep/er"),
    ],
)
def test_the_home_folder_is_indexed_without_the_store(box, env, option, expected):
    env = {name: value.format(box.folder) for name, value in env.items()}
    box.run("index", *option, env=env)
    box.run("refresh", *option, env=env)
    store = box.folder / expected
    assert len(list(store.glob("*.snapshot"))) == 1
    above = [str(path) for path in reversed(store.parents) if path.is_relative_to(box.home)]
    assert box.paths(*option, env=env) == above


def test_a_root_is_the_real_path_and_links_are_not_followed(box):
    box.make("real/file")
    (box.tree / "link").symlink_to("real")
    (box.tree / "real/loop").symlink_to("..")
    os.mkfifo(box.tree / "real/fifo")
    box.run("index", "tree/link/", "tree/real/../real")
    assert root_paths(box) == ["real"]
    assert box.find() == ["real", "real/fifo", "real/file", "real/loop"]


@pytest.mark.parametrize(
    ("glob", "gone"),
    [
        ("build", ["build", "build/x.o", "src/build"]),
        ("Build", []),
        ("uil", []),
        ("*.o", ["build/x.o", "src/y.o"]),
        ("src/build", ["src/build"]),
        ("./tree/build", ["build", "build/x.o"]),
        ("/**/src/*", ["src/build", "src/y.o"]),
    ],
)
def test_excludes(box, glob, gone):
    box.make("build/x.o", "rebuild", "src/build", "src/y.o")
    box.index("--exclude", glob)
    box.run("refresh", cwd="/")
    everything = [".", "build", "build/x.o", "rebuild", "src", "src/build", "src/y.o"]
    assert box.find() == [path for path in everything if path not in gone]


def test_index_replaces_the_options_given_and_keeps_the_others(box):
    expected = {"exclude": [], "exclude_caches": False, "archives": False, "archive_charset": None}
    expected.update(one_file_system=False, keep=1, text=False, shared=False, jobs=None, max_rate=None)
    for arguments, changes in [
        ([], {}),
        (["--exclude", "a", "--exclude", "b", "--keep", "3"], {"exclude": ["a", "b"], "keep": 3}),
        (["--archives", "--archive-charset", "CP437"], {"archives": True, "archive_charset": "CP437"}),
        (["-x", "--exclude-caches"], {"one_file_system": True, "exclude_caches": True}),
        (["--jobs", "3", "--max-rate", "9000"], {"jobs": 3, "max_rate": 9000}),
        (["--exclude", "c"], {"exclude": ["c"]}),
        (["--no-exclude", "--no-archives"], {"exclude": [], "archives": False}),
        (["--no-one-file-system", "--no-exclude-caches"], {"one_file_system": False, "exclude_caches": False}),
        (["--archive-charset", ""], {"archive_charset": None}),
    ]:
        box.index(*arguments)
        box.run("refresh")
        expected.update(changes)
        assert [root["options"] for root in roots(box)] == [expected]


def test_caches_are_left_out_on_request(box):
    box.make("cache/CACHEDIR.TAG", data=b"Signature: 8a477f597d28d172789f06886806bc55\n")
    box.make("cache/blob", "fake/CACHEDIR.TAG", "fake/blob")
    box.index("--exclude-caches")
    assert box.find("blob") == ["fake/blob"]
    assert list(skipped(box)) == ["cache"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["index", "nowhere"], "No such file"),
        (["index", "tree/file"], "Not a directory"),
        (["index", ""], "empty"),
        (["index", "store"], "never indexed"),
        (["index", "tree", "--keep", "-1"], "--keep"),
        (["index", "tree", "--exclude", ""], "empty"),
        (["index", "tree", "--archive-charset", "klingon"], "klingon"),
        (["index", "tree", "--archives", "--no-archives"], "--no-archives"),
        (["index", "tree", "--store", "tree/file"], "cannot create the store"),
        (["refresh", "tree", "home"], "'home' is not a root"),
        (["forget", "tree", "home"], "'home' is not a root"),
        (["forget", ""], "is not a root"),
        (["refresh", "--store", "none"], "warpfind index"),
        (["verify", "--store", "none"], "warpfind index"),
    ],
)
def test_bad_input_changes_nothing(box, arguments, words):
    box.make("file")
    box.index()
    before = contents(box.folder)
    assert words in box.run(*arguments, status=2).stderr.decode()
    assert contents(box.folder) == before


def test_a_missing_root_stays_searchable_and_the_others_are_done(box):
    box.make("a/old", "b/")
    box.run("index", "tree/a", "tree/b")
    (box.tree / "a").rename(box.folder / "away")
    assert [row["offline"] for row in box.rows("old")] == [True]
    for name, command in [("one", ["refresh"]), ("two", ["index", "tree/a", "tree/b"])]:
        box.make(f"b/{name}")
        assert b"offline" in box.run(*command, status=3).stderr
        assert box.find(f"exact:{name}", "!is:offline") == [f"b/{name}"]
    assert box.run("refresh", "--quiet", status=3).stderr == b""
    box.run("refresh", "tree/b")
    assert box.find("is:offline") == ["a", "a/old"]
    (box.folder / "away").rename(box.tree / "a")
    assert root_paths(box) == ["a", "b"]


@pytest.mark.parametrize("command", [["refresh"], ["refresh", "tree"], ["index", "tree"]])
def test_a_nested_root_answers_for_its_subtree_until_it_is_deleted(box, command):
    box.make("in/x.o", "in/y", "z.o")
    box.index()
    box.run("index", "tree/in", "--exclude", "*.o")
    assert box.find() == [".", "in", "in/y", "z.o"]
    shutil.rmtree(box.tree / "in")
    box.run(*command)
    assert box.find() == [".", "z.o"]
    assert len({path.name[:16] for path in box.store.rglob("*.s*")}) == 1


def test_another_store_is_left_out(box):
    box.make("file")
    box.index("--store", "tree/other")
    box.index()
    assert box.find() == [".", "file", "other"] and b"a warpfind store" in box.run("status").stdout
    assert b"never indexed" in box.run("index", "tree/other", status=2).stderr


def test_forget_by_path_name_and_id(box):
    box.make("a/", "b/", "c/")
    box.run("index", "tree/a", "tree/b", "tree/c")
    box.run("import", "-", "--as", "list", input=b"/x\n")
    box.run("refresh")
    assert [(root["imported"], root["offline"]) for root in roots(box)] == [(False, False)] * 3 + [(True, True)]
    (box.tree / "a").rmdir()
    box.run("forget", "tree/a/", "list")
    box.run("forget", roots(box)[0]["id"])
    assert box.find() == ["c"]
    box.run("forget", box.tree / "c")
    assert roots(box) == []
    assert {path.name for path in contents(box.store)} == {"lock", "publish.lock"}


def test_status(box):
    box.make("a/b")
    box.index("--exclude", "*.o")
    (root,) = roots(box)
    assert (root["path"], root["entries"], root["size"]) == (str(box.tree), 3, snapshot_file(box).stat().st_size)
    assert 0 <= root["age"] < 600
    text = box.run("status").stdout.decode()
    for words in (str(box.tree), root["id"], "--exclude '*.o'", "server   not running", "GPU"):
        assert words in text
    with open("/dev/full", "wb") as full:
        box.run("status", stdout=full, status=2)


def without_privileges():
    """Takes the capabilities to read anything from what root runs next."""
    drop_from_bounding_set, override_and_read_search = 24, (1, 2)
    for capability in override_and_read_search:
        ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0)


def test_unreadable_folders_are_counted(box):
    box.make("open/a", *(f"shut{number}/b" for number in range(12)))
    shut = list(box.tree.glob("shut*"))
    try:
        for folder in shut:
            folder.chmod(0)
        if subprocess.run(["ls", shut[0]], preexec_fn=without_privileges, capture_output=True, check=False).stdout:
            pytest.skip("this user can read every folder")
        assert box.run("index", box.tree, preexec_fn=without_privileges).stderr == b""
        assert box.find("type:file") == ["open/a"]
        assert roots(box)[0]["unreadable"] == 12
        assert box.run("status").stdout.count(b"Permission denied") == 10
        assert box.run("status", "--all").stdout.count(b"Permission denied") == 12
        box.tree.chmod(0)
        assert b"Permission denied" in box.run("refresh", preexec_fn=without_privileges, status=2).stderr
        assert box.find("type:file", "!is:offline", preexec_fn=without_privileges) == ["open/a"]
    finally:
        for folder in [box.tree, *shut]:
            folder.chmod(0o700)


def test_files_of_another_user_are_not_called_damaged(box):
    box.index()
    for file in box.store.glob("*.s*"):
        file.chmod(0)
    if box.run("query", preexec_fn=without_privileges, status=None).returncode == 0:
        pytest.skip("this user can read every file")
    for command in ("refresh", "status"):
        result = box.run(command, preexec_fn=without_privileges, status=2)
        assert b"chown" in result.stderr and b"damaged" not in result.stdout + result.stderr


def waits_for_a_lock(child):
    """Returns once the child holds the store's lock, which it does before it waits for the lock of publishers."""
    while child.poll() is None:
        with open("/proc/locks") as locks:
            if any("->" in line and f" {child.pid} " in line for line in locks):
                return
        time.sleep(0.005)
    raise AssertionError("the run ended early")


@pytest.mark.parametrize("stop", [None, signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_one_polite_run_at_a_time_that_a_signal_stops_cleanly(box, stop):
    box.index()
    box.make("new")
    before = contents(box.store)
    with open(box.store / "publish.lock") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "env": box.env}
        restore = stop and (lambda: signal.signal(stop, signal.SIG_DFL))
        child = subprocess.Popen([box.program, "refresh"], preexec_fn=restore, **options)
        waits_for_a_lock(child)
        assert os.getpriority(os.PRIO_PROCESS, child.pid) == 19
        if shutil.which("ionice"):
            assert subprocess.check_output(["ionice", "-p", str(child.pid)]) == b"idle\n"
        for command in (["refresh"], ["index", box.tree], ["forget", box.tree]):
            assert b"lock" in box.run(*command, status=3).stderr
        assert box.find() == ["."]
        if stop:
            child.send_signal(stop)
    assert child.communicate()[0] == b""
    assert child.returncode == (-stop if stop else 0)
    assert contents(box.store) == before if stop else box.find() == [".", "new"]


def test_a_failed_write_leaves_the_old_snapshot(box):
    box.index()
    box.make("new")
    before = contents(box.store)
    result = box.run("refresh", status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)))
    assert b"cannot write" in result.stderr
    assert contents(box.store) == before


def test_queries_during_refreshes_get_a_whole_answer(box):
    box.make(*(f"a/{number}" for number in range(300)))
    box.index()
    script = 'for i in 1 2 3 4 5; do mv a b && "$0" refresh && mv b a && "$0" refresh || exit; done'
    whole = [[".", name, *(f"{name}/{number}" for number in range(300))] for name in "ab"]
    with subprocess.Popen(["sh", "-c", script, box.program], cwd=box.tree, env=box.env) as child:
        for _ in range(100):
            assert box.find() in whole
            if child.poll() is not None:
                break
    assert child.returncode == 0
