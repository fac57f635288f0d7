"""Stored text on the Linux source, beside csearch and rg: whole process, warm cache, any case, listing the files."""

import json
import time
from pathlib import Path

import corpus
from harness import Bench, Command

# warpfind's term, the peers' regex, and the least ratios to csearch and to rg.
SEARCHES: list[tuple[str, str, float | None, float]] = [
    ("text:O_TMPFILE", "O_TMPFILE", 3, 50),
    ("text:wireguard", "wireguard", 3, 50),
    ("text:bogomips", "bogomips", 3, 50),
    ("text:zswap", "zswap", 3, 50),
    ("text:deprecated", "deprecated", 2.5, 2.5),
    ("text:return", "return", 2.5, 2.5),
    ("text:re:[0-9]{4}-[0-9]{2}-[0-9]{2}", "[0-9]{4}-[0-9]{2}-[0-9]{2}", None, 1),
]


def build(bench: Bench, command: Command) -> tuple[float, float]:
    """The milliseconds and the peak MB of one run."""
    report = bench.scratch / "peak"
    start = time.monotonic()
    bench.output([bench.peer("time"), "-f", "%M", "-o", report, *command], ok=(0,))
    return (time.monotonic() - start) * 1000, int(report.read_text()) * 1024 / 1e6


def measure_building(bench: Bench, tree: Path, store: Path) -> None:
    bench.output([bench.peer("rg"), "-uuu", "-c", "warms the cache", tree])
    ours, peak = build(bench, bench.warpfind(store, "index", "--text", tree))
    theirs, _ = build(bench, [bench.peer("cindex"), tree])
    bench.ratio("`index --text`", ours, "cindex", theirs, 1)
    bench.figure("its peak memory", peak, "MB", at_most=500)
    text = json.loads(bench.output(bench.warpfind(store, "status", "--json")))["roots"][0]["text"]
    bench.figure(
        f"stored, of {text['bytes'] / 1e6:,.0f} MB of text", 100 * text["size"] / text["bytes"], "%", at_most=30
    )
    names = bench.scratch / "names"
    bench.output(bench.warpfind(names, "index", tree), ok=(0,))
    turns = [[bench.time(bench.warpfind(each, "refresh")) for each in (store, names)] for _ in range(5)]
    with_text, without = (sorted(times)[2] for times in zip(*turns, strict=True))
    bench.ratio("a refresh with nothing changed", with_text, "without text", without, 1 / 1.2)


def measure(bench: Bench, tree: Path) -> None:
    store = bench.scratch / "store"
    bench.env["CSEARCHINDEX"] = str(bench.scratch / "csearchindex")
    measure_building(bench, tree, store)
    clutter = set(bench.output(bench.warpfind(store, "query", "is:clutter")).splitlines())
    for term, regex, over_csearch, over_rg in SEARCHES:
        ours = bench.warpfind(store, "query", term)
        csearch = [bench.peer("csearch"), "-i", "-l", regex]
        rg: Command = [bench.peer("rg"), "--no-ignore", "-i", "-l", regex, tree]
        found = set(bench.output(ours).splitlines())
        bench.check(found == set(bench.output(rg).splitlines()) - clutter, f"the files of `{term}`")
        # cindex leaves out files with long lines or many trigrams.
        listed = set(bench.output(csearch).splitlines()) - clutter
        bench.check(listed <= found, f"csearch's files of `{term}`")
        what = f"`{term}`, {len(found):,} files"
        missed = f", which misses {len(found - listed)}" if listed != found else ""
        times = bench.time_both(ours, csearch)
        bench.ratio(what, times[0], f"csearch{missed}", times[1], over_csearch)
        times = bench.time_both(ours, rg)
        bench.ratio(what, times[0], "rg", times[1], over_rg)


def run(bench: Bench) -> None:
    with corpus.linux_source(bench) as tree:
        measure(bench, tree)
