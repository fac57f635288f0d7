"""The corpus through a shared server, for 500 users; how soon a closed folder is hidden; and a host that hangs."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path, PurePath

import corpus
from harness import Bench, MissingPeer
from suite_watch import wait_for, watching

FIRST_ID, USERS, GROUPS = 60000, 500, 50  # as in owned.c
AT_ONCE = 64
RARE_NAMES = ["qwertz", "libssl", "kubernetes", "stdio.h"]
CLOSINGS = 40


class Site:
    """A folder that other users can reach, with the program and a server's socket."""

    def __init__(self, bench: Bench, folder: Path) -> None:
        folder.chmod(0o755)
        self.bench, self.folder = bench, folder
        self.program = Path(shutil.copy(bench.program, folder))
        self.socket = folder / "socket"

    def as_user(self, number: int) -> Bench:
        bench = Bench(self.bench.build, self.bench.data, self.folder)
        bench.user, bench.group = FIRST_ID + number, FIRST_ID + number % GROUPS
        return bench

    def query(self, *arguments: str) -> list[str | Path]:
        return [self.program, "query", "--connect", self.socket, *arguments]

    @contextmanager
    def serving(self, store: Path) -> Iterator[int]:
        command = self.bench.warpfind(store, "serve", "--share", self.socket, "--engine", "cpu")
        with subprocess.Popen(command, env=self.bench.env, stderr=subprocess.PIPE) as server:
            try:
                self.bench.check(any(b"serving" in line for line in server.stderr or ()), "the server starts")
                yield server.pid
            finally:
                server.terminate()


class Oracle:
    """What a user may see, worked out from the whole store's listing."""

    def __init__(self, bench: Bench, store: Path) -> None:
        self.bench, self.store = bench, store
        rows = bench.output(bench.warpfind(store, "query", "--json", "type:dir", "!perm:-005")).splitlines()
        self.closed = {row["path"]: row for row in map(json.loads, rows)}

    def expected(self, name: str, users: list[Bench]) -> list[list[str]]:
        paths = self.bench.output(self.bench.warpfind(self.store, "query", name)).decode().splitlines()
        guards = [[self.closed[key] for key in map(str, PurePath(p).parents) if key in self.closed] for p in paths]
        return [
            [path for path, above in zip(paths, guards, strict=True) if all(admits(row, user) for row in above)]
            for user in users
        ]


def admits(folder: dict[str, int | str], user: Bench) -> bool:
    return folder["uid"] == user.user or (folder["gid"] == user.group and str(folder["mode"]).endswith("750"))


def beside_plocate(site: Site, oracle: Oracle) -> None:
    """plocate's database here asks for no check of permissions, which only spares it work."""
    database = Path(shutil.copy(corpus.plocate_database(site.bench), site.folder))
    database.chmod(0o644)
    user = site.as_user(0)
    for name in RARE_NAMES:
        found = user.output(site.query(name)).decode().splitlines()
        site.bench.check([found] == oracle.expected(name, [user]), f"the paths of `{name}`")
        ours, theirs = user.time_both(site.query(name), [user.peer("plocate"), "-d", database, "-b", "-i", name])
        site.bench.ratio(f"`{name}`, {len(found)} paths", ours, "plocate", theirs, 1)


def first_queries(site: Site) -> None:
    times = []
    for number in range(1 + AT_ONCE, USERS):
        started = time.monotonic()
        site.as_user(number).output(site.query("libssl"))
        times.append((time.monotonic() - started) * 1000)
    site.bench.figure("a user's first query, median", statistics.median(times), "ms", at_most=100)
    site.bench.figure(f"the same, slowest of {len(times)} users", max(times), "ms", at_most=100)


def all_at_once(site: Site, oracle: Oracle) -> None:
    users = [site.as_user(1 + number) for number in range(AT_ONCE)]
    started = time.monotonic()
    with ThreadPoolExecutor(AT_ONCE) as threads:
        answers = list(threads.map(lambda user: user.output(site.query("ssl")), users))
    elapsed = time.monotonic() - started
    found = [answer.decode().splitlines() for answer in answers]
    site.bench.check(found == oracle.expected("ssl", users), "what each user is given")
    what = f"{AT_ONCE} users' first query at once, with {len(set(answers))} different answers"
    site.bench.figure(what, elapsed * 1000, "ms")


def closing_a_folder(site: Site) -> None:
    """Each change follows the last at once, which is the worst case: the watch has just published."""
    bench, user, store, tree = site.bench, site.as_user(0), site.bench.scratch / "watched", site.folder / "tree"
    (tree / "folder").mkdir(parents=True)
    (tree / "folder" / "needle").touch()
    bench.output(bench.warpfind(store, "index", "--shared", tree), ok=(0,))

    def change(mode: int, shows: bool) -> float:
        started = time.monotonic()
        (tree / "folder").chmod(mode)
        wait_for(bench, lambda: bool(user.output(site.query("needle"))) == shows, "a change of mode")
        return (time.monotonic() - started) * 1000

    with watching(bench, store, "auto"), site.serving(store):
        times = [(change(0o755, True), change(0o700, False))[1] for _ in range(CLOSINGS)]
    bench.figure(f"`chmod 700` until hidden, slowest of {CLOSINGS}", max(times), "ms", at_most=1000)


def a_host_that_hangs(bench: Bench) -> None:
    command: list[str | Path] = [bench.program, "query", "--host", "stuck", "x"]
    env = {**bench.env, "WARPFIND_SSH": "sh -c 'exec sleep 60'"}
    started = time.monotonic()
    result = subprocess.run(command, env=env, capture_output=True, check=False)
    bench.check(b"stuck: it did not answer" in result.stderr, "the host is named")
    bench.figure("until a host that hangs is named", time.monotonic() - started, "s", at_most=10)


def run(bench: Bench) -> None:
    if os.geteuid() != 0:
        raise MissingPeer("only root can act as other users")
    store = bench.scratch / "store"
    bench.output([bench.build / "bench" / "owned", corpus.store(bench), store], ok=(0,))
    oracle = Oracle(bench, store)
    bench.figure("closed to most users", len(oracle.closed), "folders")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        site = Site(bench, Path(folder))
        with site.serving(store) as pid:
            beside_plocate(site, oracle)
            all_at_once(site, oracle)
            first_queries(site)
            status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
            bench.figure("the server's anonymous memory after that", int(status["RssAnon"].split()[0]) / 1024, "MB")
        closing_a_folder(site)
    a_host_that_hangs(bench)
