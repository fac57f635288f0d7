"""Crawling a warm tree and writing its snapshot, beside tools that only read the sizes."""

import os
import shutil
from pathlib import Path

import crawl_tree
from harness import Bench, Command


def index(bench: Bench, top: Path) -> tuple[float, Path]:
    """The time of a first `index`, and its store, which must hold the paths that find prints."""
    store = bench.scratch / "store"
    ms = bench.time(bench.warpfind(store, "index", "-x", top), 2, ["rm", "-rf", store])
    ours = bench.output(bench.warpfind(store, "query", "-0")).split(b"\0")
    theirs = bench.output(["find", top, "-xdev", "-print0"]).split(b"\0")
    bench.check(sorted(ours) == sorted(theirs), f"the paths of {top}")
    return ms, store


def peers(bench: Bench, top: Path) -> dict[str, Command]:
    return {
        "du": [bench.peer("du"), "-s", top],
        "bfs": [bench.peer("bfs"), top, "-size", "+1000G"],
        "fd": [bench.peer("fdfind", "fd"), "-u", "--size", "+1000g", ".", top],
        "ncdu": [bench.peer("ncdu"), "-0", "-o", "/dev/null", top],
    }


def run(bench: Bench) -> None:
    ours, store = index(bench, Path("/usr"))
    entries = int(bench.output(bench.warpfind(store, "query", "-c")))
    bench.ratio(f"/usr, {entries:,} entries", ours, "du", bench.time([bench.peer("du"), "-sx", "/usr"], 2), 1)
    size = sum(file.stat().st_size for file in store.glob("*.snapshot"))
    bench.figure("its snapshot", size / entries, "bytes an entry", at_most=48)

    top = crawl_tree.tree(bench.data)
    ours, store = index(bench, top)
    cores = sorted(os.sched_getaffinity(0))
    pinned = [bench.peer("taskset"), "-c", str(cores[0]), *bench.warpfind(store, "index", top)]
    alone = bench.time(pinned, 2, ["rm", "-rf", store], runs=1)
    what = "a synthetic tree of a million entries"
    bench.ratio(f"{what}, {len(cores)} cores", ours, "one core", alone, 6 if len(cores) >= 16 else None)
    shutil.rmtree(store)
    for name, command in peers(bench, top).items():
        bench.ratio(what, ours, name, bench.time(command, 2, runs=1), 1.3)
