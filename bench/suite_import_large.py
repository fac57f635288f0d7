"""A list far larger than the memory that its import may take. It needs about 20 GB of disk."""

import shutil

from harness import Bench
from suite_import import import_cost, list_of

ENTRIES = 127_000_000
MEMORY = 2 << 30


def run(bench: Bench) -> None:
    store = bench.scratch / "store"
    costs = []
    for entries, runs in (ENTRIES // 10, 3), (ENTRIES, 1):
        listing = list_of(bench, entries)
        costs.append(import_cost(bench, listing, entries, runs, "--memory", str(MEMORY)))
        listing.unlink()
        bench.output(bench.warpfind(store, "verify"), ok=(0,))
        size = sum(file.stat().st_size for file in store.glob("*.snapshot"))
        shutil.rmtree(store)
        bench.figure(f"import of {entries:,} paths with `--memory 2G`", costs[-1].ms / 1000, "s")
        bench.figure("its peak memory", costs[-1].peak_bytes / 2**20, "MiB", at_most=MEMORY / 2**20)
        bench.figure("its snapshot", size / entries, "bytes an entry")
    bench.figure("ten times the entries, time", costs[1].ms / costs[0].ms, "times", at_most=12)
