"""Groups on the corpus beside DuckDB, which has the same rows in a table in memory, and a long exemption list."""

import csv
import itertools
import json
import os
import pwd
import random
import subprocess
import sys
import time
from pathlib import Path

import corpus
import resident
from harness import Bench, MissingPeer

DUCKDB = "duckdb==2.0.1"
SYNTHETIC_NOW = 1767225600
EXEMPTED = 100_000


def duckdb_python(bench: Bench) -> Path:
    python = bench.data / DUCKDB / "bin" / "python"
    steps: list[list[str | Path]] = [
        [sys.executable, "-m", "venv", python.parent.parent],
        [python, "-m", "pip", "install", "--quiet", DUCKDB],
    ]
    if any(subprocess.run(step, check=False).returncode for step in steps):
        raise MissingPeer("pip could not install DuckDB")
    return python


def save(bench: Bench, name: str, *arguments: str) -> Path:
    with (bench.scratch / name).open("wb") as file:
        subprocess.run(corpus.query(bench, "--csv", *arguments), env=bench.env, stdout=file, check=True)
    return bench.scratch / name


def groups_in(file: Path, user_column: int) -> set[tuple[str, ...]]:
    """Without a heading, and with users by number."""
    numbers = {user.pw_name: str(user.pw_uid) for user in pwd.getpwall()}
    with file.open(newline="") as text:
        rows = (row for row in csv.reader(text) if row[-1] != "size")
        return {
            (*row[:user_column], numbers.get(row[user_column], row[user_column]), *row[user_column + 1 :])
            for row in rows
        }


def compare_groups(bench: Bench) -> None:
    rows = save(bench, "rows.csv", "--fields", "path,type,size,uid,accessed")
    first = int(time.time()) - 1
    by_idle = groups_in(save(bench, "ours", "--group-by", "user,idle"), 0)
    nows = [str(now) for now in range(first, int(time.time()) + 1)]
    script = Path(__file__).with_name("duckdb_groups.py")
    theirs = json.loads(
        bench.output([duckdb_python(bench), script, rows, bench.scratch, str(SYNTHETIC_NOW), *nows], (0,))
    )
    idle, folder = resident.measure(bench, corpus.store(bench), resident.REPORTS).timings
    whole = bench.time(corpus.query(bench, "--csv", "--group-by", "folder:3,user"))
    bench.check(any(by_idle == groups_in(bench.scratch / f"idle-{now}.csv", 0) for now in nows), "user,idle")
    by_folder = groups_in(save(bench, "ours", "--group-by", "folder:3,user"), 1)
    bench.check(by_folder == groups_in(bench.scratch / "folder.csv", 1), "folder:3,user")
    bench.ratio("`user,idle`, the first 100 groups", idle.cpu, "DuckDB", theirs["idle"], 1)
    what = "`folder:3,user`, the first 100 groups"
    bench.ratio(what, folder.cpu, "DuckDB, with a column for that folder", theirs["folder"], 1)
    bench.ratio(what, folder.cpu, "DuckDB, from the path", theirs["folder from the path"], 1)
    what = f"`folder:3,user`, all {len(by_folder):,} groups as CSV, by a whole process"
    bench.ratio(what, whole, "DuckDB, with that column, already running", theirs["all folders"], 1)


def time_exemptions(bench: Bench) -> None:
    """Folders from all over the corpus, in no order. Those near the top would hold most of the others."""
    paths = corpus.paths(bench).read_bytes().splitlines()
    folders = [a for a, b in itertools.pairwise(paths) if b.startswith(a + b"/") and a.count(b"/") >= 5]
    chosen = [folder for folder in random.Random(1).sample(folders, len(folders)) if os.path.realpath(folder) == folder]
    (bench.scratch / "list").write_bytes(b"\n".join(chosen[:EXEMPTED]))
    exempted, inside, expected = set(chosen[:EXEMPTED]), b"\0", 0
    for path in paths:
        if path in exempted and not path.startswith(inside):
            inside = path + b"/"
        expected += (path + b"/").startswith(inside)
    term = f"inlist:{bench.scratch / 'list'}"
    bench.check(int(bench.output(corpus.query(bench, "-c", term))) == expected, "the count of the list")
    plain = corpus.query(bench, "-c", "type:file accessed:>90d")
    with_list, without = bench.time_both([*plain, f"!{term}"], plain)
    bench.figure(
        f"what an exemption list of {EXEMPTED:,} folders adds to a query", with_list - without, "ms", at_most=100
    )


def run(bench: Bench) -> None:
    time_exemptions(bench)
    compare_groups(bench)
