"""The watch on a root of a million entries: how soon a change shows, what idling costs, and what an overlay does."""

import json
import os
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import crawl_tree
from harness import Bench

CHANGES = 200  # enough for the slowest to bound the 99th percentile
OVERLAY_ENTRIES = 10_000
IDLE_SECONDS = 2
QUERIES = [
    ["kubalo"],
    ["-c", "ma"],
    ["-n", "100", "ext:png", "size:>100K", "--sort", "-size"],
    ["-n", "100", "--offset", "100000", "--sort", "name", "e"],
    ["readme"],
]


def wait_for(bench: Bench, condition: Callable[[], object], what: str, pause: float = 0.005) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        bench.check(time.monotonic() < deadline, what)
        time.sleep(pause)


@contextmanager
def watching(bench: Bench, store: Path, method: str) -> Iterator[tuple[int, str]]:
    """Gives the process's id and the method that it uses, once it has caught up."""

    def state() -> dict[str, str]:
        return json.loads(bench.output(bench.warpfind(store, "status", "--json")))["watch"] or {}

    with subprocess.Popen(bench.warpfind(store, "watch", "--method", method), env=bench.env) as process:
        try:
            wait_for(bench, lambda: (now := state()).get("method") and not now["problem"], "catching up", 0.1)
            yield process.pid, state()["method"]
        finally:
            process.terminate()


def cpu_ms(pid: int) -> float:
    return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e6


def latency(bench: Bench, store: Path, change: Callable[[], object], terms: list[str], count: int) -> float:
    """From just before the change until a one-shot query that shows it has ended."""
    query = bench.warpfind(store, "query", "-c", *terms)
    started = time.monotonic()
    change()
    wait_for(bench, lambda: int(bench.output(query)) == count, f"a change to {terms}")
    return (time.monotonic() - started) * 1000


def latencies_in(bench: Bench, store: Path, folder: Path) -> list[float]:
    """Each change follows the last at once, which is the worst case: the watch has just published."""
    old, new = folder / "watched-old", folder / "watched-new"

    def create() -> None:
        old.mkdir()
        (old / "watched-file").touch()

    try:
        return [
            latency(bench, store, create, ["exact:watched-file"], 1),
            latency(bench, store, lambda: os.truncate(old / "watched-file", 77), ["watched-", "size:77"], 2),
            latency(bench, store, lambda: old.rename(new), ["watched-new/watched-file"], 1),
            latency(bench, store, lambda: shutil.rmtree(new), ["watched-"], 0),
        ]
    finally:
        shutil.rmtree(old, ignore_errors=True)
        shutil.rmtree(new, ignore_errors=True)


def after_a_quiet_spell(bench: Bench, store: Path, folder: Path) -> float:
    file = folder / "watched-file"
    time.sleep(0.5)
    try:
        return latency(bench, store, file.touch, ["exact:watched-file"], 1)
    finally:
        file.unlink()


def touch_all(bench: Bench, store: Path, files: list[Path]) -> float:
    """Gives the files a time that no other has. The milliseconds from the last until a query shows all."""
    stamp = 2**32 + random.randrange(10**9)
    for file in files:
        os.utime(file, (stamp, stamp))
    term = time.strftime("modified:%Y-%m-%dT%H:%M:%S", time.gmtime(stamp))
    return latency(bench, store, lambda: None, [term], len(files))


def compare_queries(bench: Bench, store: Path, top: Path, files: list[Path]) -> None:
    """The overlay holds files from all over the tree, and the folders above them."""
    entries: set[Path] = set()
    while len(entries) < OVERLAY_ENTRIES + len(top.parents):
        file = files.pop()
        entries.update([file, *file.parents])
    bench.output(bench.warpfind(store, "refresh"))
    with watching(bench, store, "auto"):
        touch_all(bench, store, [entry for entry in entries if entry.is_file()])
    bench.check(any(store.glob("*.overlay")), "the changes are in an overlay")
    plain = bench.scratch / "plain"
    bench.output(bench.warpfind(plain, "index", top))
    for terms in QUERIES:
        ours, theirs = (bench.warpfind(where, "query", *terms) for where in (store, plain))
        bench.check(bench.output(ours) == bench.output(theirs), f"{terms} with the overlay")
        ratio = statistics.median(bench.time(ours, 0.1) / bench.time(theirs, 0.1) for _ in range(5))
        what = f"`{' '.join(terms)}` with an overlay of {OVERLAY_ENTRIES:,} entries, over without"
        bench.figure(what, ratio, "times", at_most=1.3)


def run(bench: Bench) -> None:
    top, store = crawl_tree.tree(bench.data), bench.scratch / "store"
    dice = random.Random(1)

    def sample(kind: str, count: int) -> list[Path]:
        paths = bench.output(bench.warpfind(store, "query", f"type:{kind}")).decode().splitlines()
        return [Path(path) for path in dice.sample(paths, count)]

    for method in ("inotify", "auto"):
        bench.output(bench.warpfind(store, "index", top))
        started = time.monotonic()
        with watching(bench, store, method) as (pid, used):
            if used != "inotify" or method == "inotify":
                bench.figure(f"{used}: catching up", time.monotonic() - started, "s")
                before = cpu_ms(pid)
                time.sleep(IDLE_SECONDS)
                bench.figure(f"{used}: CPU time in {IDLE_SECONDS} idle seconds", cpu_ms(pid) - before, "ms", at_most=1)
                times = sorted(ms for place in sample("dir", CHANGES // 4) for ms in latencies_in(bench, store, place))
                bench.figure(f"{used}: change to visible, median", times[len(times) // 2], "ms", at_most=50)
                bench.figure(f"{used}: the same, slowest of {CHANGES}", times[-1], "ms", at_most=1000)
                ms = touch_all(bench, store, sample("file", OVERLAY_ENTRIES))
                what = f"{used}: {OVERLAY_ENTRIES:,} scattered changes, from the last until all are visible"
                bench.figure(what, ms, "ms", at_most=1000)
                ms = statistics.median(after_a_quiet_spell(bench, store, place) for place in sample("dir", 9))
                bench.figure(f"{used}: then a new file after a quiet spell, median", ms, "ms", at_most=50)
    compare_queries(bench, store, top, sample("file", OVERLAY_ENTRIES))
