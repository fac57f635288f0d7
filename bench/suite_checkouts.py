"""What ignore files and excludes cost a crawl: the Linux source, with each folder in drivers/ as one more checkout."""

import statistics
from pathlib import Path

import corpus
from harness import Bench, Command

EXCLUDES = [form.format(n) for n in range(25) for form in ("cache{}", "*.tmp{}", "out{}/*.o", "**/gen{}/**/*.bin")]


def make_checkouts(bench: Bench, top: Path) -> int:
    """Debian's copy of the top .gitignore ends with lines that ignore everything."""
    rules = "".join(line for line in (top / ".gitignore").read_text().splitlines(keepends=True) if line != "/*\n")
    checkouts = [top, *(folder for folder in (top / "drivers").iterdir() if folder.is_dir())]
    for folder in checkouts:
        bench.output([bench.peer("git"), "init", "-q", folder], ok=(0,))
        (folder / ".gitignore").write_text(rules)
        (folder / "built.o").touch()
    return len(checkouts)


def run(bench: Bench) -> None:
    store = bench.scratch / "store"
    with corpus.linux_source(bench) as top:
        count = make_checkouts(bench, top)
        plain = bench.warpfind(store, "index", top)
        commands: list[Command] = [
            [*plain, *(f"--exclude={glob}" for glob in EXCLUDES)],
            [bench.peer("du"), "-s", top],
            plain,
        ]
        turns = [[bench.time(command, 0, ["rm", "-rf", store]) for command in commands] for _ in range(5)]
        excluding, du, ours = map(statistics.median, zip(*turns, strict=True))
        ignored = int(bench.output(bench.warpfind(store, "query", "-c", "is:ignored", "exact:built.o")))
        bench.check(ignored == count, "each checkout's rules are obeyed")
    bench.ratio(f"a tree of {count} checkouts", ours, "du", du, 1)
    bench.figure(f"the same with {len(EXCLUDES)} excludes, over without", excluding / ours, "times", at_most=1.3)
