"""Importing the corpus beside plocate-build, and how time and memory grow with the list."""

import itertools
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import corpus
from harness import Bench, Command, join


class Cost(NamedTuple):
    ms: float
    peak_bytes: int


def cost(bench: Bench, command: Command) -> Cost:
    """One run. GNU time starts it, as a child of Python would inherit Python's own peak."""
    report = bench.scratch / "peak"
    started = time.monotonic()
    result = subprocess.run([bench.peer("time"), "-f", "%M", "-o", report, *command], env=bench.env, check=False)
    ms = (time.monotonic() - started) * 1000
    bench.check(result.returncode == 0, f"{join(command)} exits {result.returncode}")
    return Cost(ms, int(report.read_text()) * 1024)


def import_cost(bench: Bench, listing: Path, entries: int, runs: int, *options: str) -> Cost:
    """The median of some imports, each into a new store."""
    store = bench.scratch / "store"
    costs = []
    for _ in range(runs):
        shutil.rmtree(store, ignore_errors=True)
        os.sync()
        costs.append(cost(bench, bench.warpfind(store, "import", listing, "--as", "list", *options)))
    bench.check(int(bench.output(bench.warpfind(store, "query", "-c"))) == entries, f"the entries of {listing.name}")
    return sorted(costs)[runs // 2]


def list_of(bench: Bench, entries: int) -> Path:
    """The start of the corpus, which is repeated under further top folders until there is enough of it."""
    listing = bench.scratch / f"{entries}.txt"
    with listing.open("wb") as out:
        left = entries
        for copy in itertools.count():
            if left == 0:
                break
            top = b"/copy%d" % copy
            with corpus.paths(bench).open("rb") as paths:
                for line in itertools.islice(itertools.chain([b"\n"], paths), left):
                    out.write(top + line)
                    left -= 1
    return listing


def run(bench: Bench) -> None:
    paths = corpus.paths(bench)
    with paths.open("rb") as lines:
        entries = sum(1 for _ in lines)
    ours = import_cost(bench, paths, entries, 3)
    builder = bench.peer("plocate-build", "/usr/sbin/plocate-build")
    theirs = cost(bench, [builder, "-p", "-l", "no", paths, bench.scratch / "plocate.db"])
    bench.ratio(f"import of {entries:,} paths", ours.ms, "plocate-build", theirs.ms, 2)
    bench.figure("its peak memory", ours.peak_bytes / entries, "bytes an entry", at_most=150)

    small, large = (import_cost(bench, list_of(bench, size), size, 3) for size in (10**6, 10**7))
    bench.figure("import of 10M entries over 1M, time", large.ms / small.ms, "times", at_most=12)
    bench.figure("import of 10M entries over 1M, memory", large.peak_bytes / small.peak_bytes, "times", at_most=12)
