"""`warpfind locate` beside plocate with the same flags, and rare names from a cold cache."""

import os
import statistics
from pathlib import Path

import corpus
from harness import Bench, Command

RARE = [["libssl"], ["-i", "libssl"], ["qwertz"], ["-b", "kubernetes"], ["stdio.h"]]
COMMON = [["config"], ["-i", "readme"], [".html"], ["python3"]]
COLD = ["libssl", "qwertz", "kubernetes", "stdio.h", "zlib.h", "nginx.conf", "tcpdump", "xeyes", "fstab", "bashrc"]


def warm(bench: Bench, flags: list[str], at_least: float) -> None:
    ours, theirs = bench.warpfind(corpus.store(bench), "locate", *flags), corpus.plocate(bench, *flags)
    found = sorted(bench.output(ours).splitlines())
    what = f"`locate {' '.join(flags)}`"
    bench.check(found == sorted(bench.output(theirs).splitlines()), f"the paths of {what}")
    ours_ms, theirs_ms = bench.time_both(ours, theirs)
    bench.ratio(f"{what}, {len(found):,} paths", ours_ms, "plocate", theirs_ms, at_least)


def evict(files: list[Path]) -> list[str | Path]:
    os.sync()
    return ["sh", "-c", 'for file; do dd if="$file" iflag=nocache count=0 status=none; done', "sh", *files]


def cold(bench: Bench) -> None:
    """On copies, so that the other parts keep their warm cache."""
    bench.output(["cp", "-a", corpus.store(bench), corpus.plocate_database(bench), bench.scratch], ok=(0,))
    store, database = bench.scratch / "store", bench.scratch / "plocate.db"
    evicting = evict([*store.glob("*.snapshot"), database])
    ratios = []
    for word in COLD:
        peer: Command = [bench.peer("plocate"), "-d", database, "-b", "-i", word]
        commands = bench.warpfind(store, "query", word), peer
        found, expected = (sorted(bench.output(command).splitlines()) for command in commands)
        bench.check(found == expected, f"the paths of `{word}`")
        turns = [[bench.time(command, 0, evicting, 5) for command in commands] for _ in range(3)]
        ours, theirs = map(statistics.median, zip(*turns, strict=True))
        bench.ratio(f"`{word}`, {len(found)} paths, index evicted", ours, "plocate", theirs, 1)
        ratios.append(theirs / ours)
    bench.figure("the median of those", statistics.median(ratios), "times as fast", at_least=1.2)


def run(bench: Bench) -> None:
    for flags in RARE:
        warm(bench, flags, 2)
    for flags in COMMON:
        warm(bench, flags, 8)
    cold(bench)
