"""Crawling a file system that takes 1.5 ms for each call, with the defaults, beside find reading the same sizes."""

import statistics

from harness import Bench
from slow_tree import Folder, even, mount_point, run_on


def run(bench: Bench) -> None:
    top = mount_point(bench)
    for name, tree in (("a tree", even(3, 9)), ("one flat folder", Folder(17_000))):
        store = bench.scratch / name
        ours = statistics.median(run_on(bench, tree, bench.warpfind(store, "index", top))[0] for _ in range(3))
        theirs, listed = run_on(bench, tree, [bench.peer("find"), top, "-type", "f", "-printf", r"%p\t%s\n"])
        found = bench.output(bench.warpfind(store, "query", "type:file", "--fields", "path,size"))
        bench.check(sorted(found.splitlines()) == sorted(listed.splitlines()), f"the files of {name}")
        bench.ratio(f"{name} of {tree.entries():,} entries", ours, "find", theirs, 20)
