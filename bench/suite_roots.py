"""How the time of a query, of `status` and of the watcher's start grows from 100 roots to 1,000."""

import json
import statistics
import subprocess
import time
from pathlib import Path

from harness import Bench
from suite_watch import wait_for

FILES = 20


def make_store(bench: Bench, count: int) -> Path:
    folders = [bench.scratch / f"roots{count}/{number}" for number in range(count)]
    for folder in folders:
        folder.mkdir(parents=True)
        for number in range(FILES):
            (folder / f"file{number}.txt").touch()
    store = bench.scratch / f"store{count}"
    bench.output(bench.warpfind(store, "index", *folders))
    found = int(bench.output(bench.warpfind(store, "query", "-c", "file7.")))
    bench.check(found == count, f"a match in each of {count} roots")
    return store


def watcher_start(bench: Bench, store: Path) -> float:
    """Until it has caught up. It is asked only when it has written its state, since `status` would compete with it."""
    state_file = store / "watch.lock"
    state_file.unlink(missing_ok=True)
    started = time.monotonic()
    with subprocess.Popen(bench.warpfind(store, "watch"), env=bench.env) as watcher:
        try:
            wait_for(bench, lambda: state_file.exists() and b"notify" in state_file.read_bytes(), "a watcher", 0.001)
            wait_for(bench, lambda: b"catching up" not in state_file.read_bytes(), "catching up", 0.001)
            elapsed = (time.monotonic() - started) * 1000
            state = json.loads(bench.output(bench.warpfind(store, "status", "--json")))["watch"]
            bench.check(state["method"] and not state["problem"], "the watcher has caught up")
        finally:
            watcher.terminate()
    return elapsed


def run(bench: Bench) -> None:
    few, many = make_store(bench, 100), make_store(bench, 1000)
    for what, command, arguments in (("a query", "query", ["file7."]), ("`status`", "status", [])):
        slow, fast = bench.time_both(*(bench.warpfind(store, command, *arguments) for store in (many, few)))
        bench.figure(f"{what}: 1,000 roots ({slow:.1f} ms) over 100", slow / fast, "times", at_most=12)
    slow, fast = (statistics.median(watcher_start(bench, store) for _ in range(5)) for store in (many, few))
    bench.figure(f"the watcher's start: 1,000 roots ({slow:.0f} ms) over 100", slow / fast, "times", at_most=12)

    query = bench.warpfind(many, "query", "file7.")
    with subprocess.Popen(bench.warpfind(many, "serve"), env=bench.env, stderr=subprocess.DEVNULL) as server:
        try:
            status = bench.warpfind(many, "status", "--json")
            wait_for(
                bench, lambda: (json.loads(bench.output(status))["server"] or {}).get("loading") is False, "a server"
            )
            served, alone = bench.time_both(query, [*query, "--engine", "cpu"])
        finally:
            server.terminate()
    bench.ratio("a query on 1,000 roots with a server", served, "without", alone, 0.9)
