"""Stored text on the Linux source, beside csearch and rg: whole process, warm cache, any case, listing the files."""

import json
import random
import re
import statistics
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
RARE_WORDS = 41
RARE_FILES = 50  # a rare word is in at most this many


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


def draw_rare_words(bench: Bench, tree: Path, store: Path) -> list[str]:
    """Each is any word of 5 to 16 letters or underscores in any file, and is kept if it is rare."""
    chance = random.Random(1)
    files = sorted(path for path in tree.rglob("*") if path.is_file())
    words: list[str] = []
    while len(words) < RARE_WORDS:
        if found := sorted(set(re.findall(rb"\b[A-Za-z][A-Za-z_]{4,15}\b", chance.choice(files).read_bytes()))):
            word = chance.choice(found).decode()
            if 0 < int(bench.output(bench.warpfind(store, "query", "-c", f"text:{word}"))) <= RARE_FILES:
                words.append(word)
    return words


class Race:
    """Checks that all three find the same files, and times them."""

    def __init__(self, bench: Bench, tree: Path, store: Path, term: str, regex: str) -> None:
        clutter = set(bench.output(bench.warpfind(store, "query", "is:clutter")).splitlines())
        ours = bench.warpfind(store, "query", term)
        csearch = [bench.peer("csearch"), "-i", "-l", regex]
        rg: Command = [bench.peer("rg"), "--no-ignore", "-i", "-l", regex, tree]
        found = set(bench.output(ours).splitlines())
        bench.check(found == set(bench.output(rg).splitlines()) - clutter, f"the files of `{term}`")
        # cindex leaves out files with long lines or many trigrams.
        listed = set(bench.output(csearch).splitlines()) - clutter
        bench.check(listed <= found, f"csearch's files of `{term}`")
        self.files = len(found)
        self.missed = len(found - listed)
        self.beside = {"csearch": bench.time_both(ours, csearch), "rg": bench.time_both(ours, rg)}


def measure_rare_words(bench: Bench, tree: Path, store: Path) -> None:
    races = [Race(bench, tree, store, f"text:{word}", word) for word in draw_rare_words(bench, tree, store)]
    times = [race.beside["csearch"][0] for race in races]
    bench.figure(f"{RARE_WORDS} random rare words, the median", statistics.median(times), "ms")
    bench.figure("the slowest", max(times), "ms")
    for peer, at_least in (("csearch", 3), ("rg", 50)):
        ratios = [theirs / ours for ours, theirs in (race.beside[peer] for race in races)]
        bench.figure(f"times as fast as {peer}, the median", statistics.median(ratios), "x", at_least=at_least)
        bench.figure("the least", min(ratios), "x")
        bench.figure(f"at least {at_least} times as fast", sum(ratio >= at_least for ratio in ratios), "words")
        bench.figure("slower", sum(ratio < 1 for ratio in ratios), "words")


def measure(bench: Bench, tree: Path) -> None:
    store = bench.scratch / "store"
    bench.env["CSEARCHINDEX"] = str(bench.scratch / "csearchindex")
    measure_building(bench, tree, store)
    for term, regex, over_csearch, over_rg in SEARCHES:
        race = Race(bench, tree, store, term, regex)
        what = f"`{term}`, {race.files:,} files"
        missed = f", which misses {race.missed}" if race.missed else ""
        ours, theirs = race.beside["csearch"]
        bench.ratio(what, ours, f"csearch{missed}", theirs, over_csearch)
        ours, theirs = race.beside["rg"]
        bench.ratio(what, ours, "rg", theirs, over_rg)
    measure_rare_words(bench, tree, store)


def run(bench: Bench) -> None:
    with corpus.linux_source(bench) as tree:
        measure(bench, tree)
