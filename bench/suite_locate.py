"""One-shot queries on the corpus beside plocate: whole process, CPU engine, output to a pipe."""

import subprocess
from pathlib import Path

import corpus
from harness import Bench

REGEXES = [r"^lib.*\.so(\.[0-9]+)+$", "[0-9a-f]{16}", "(read|write|open)[_-]?(file|dir)"]

# warpfind's terms, plocate's arguments, and the least ratio. Both print every match.
PRINTED: list[tuple[list[str], list[str], float]] = [
    (["qwertz"], ["-b", "-i", "qwertz"], 2),
    (["libssl"], ["-b", "-i", "libssl"], 2),
    (["kubernetes"], ["-b", "-i", "kubernetes"], 2),
    (["stdio.h"], ["-b", "-i", "stdio.h"], 2),
    (["config"], ["-b", "-i", "config"], 10),
    ([".html"], ["-b", "-i", ".html"], 6),
    (["e"], ["-b", "-i", "e"], 1),
    (["ов"], ["-b", "-i", "ов"], 1),
    (["lib", "ssl"], ["-b", "-i", "lib", "ssl"], 1),
    (["*.tar.*"], ["-b", "-i", "*.tar.*"], 1),
    (["lib*.so.?"], ["-b", "-i", "lib*.so.?"], 1),
    (["/libssl"], ["-i", "/libssl"], 1),
    (["path:python3", "path:test"], ["-i", "python3", "test"], 1),
    *(([f"re:{regex}"], ["-b", "-i", "--regex", regex], 1) for regex in REGEXES),
    ([], ["/"], 1),
]


def check_paths(bench: Bench, ours: bytes, theirs: bytes, what: str) -> int:
    """plocate does not ignore accents, so warpfind may find more, but only names that are not ASCII."""
    found, expected = set(ours.splitlines()), set(theirs.splitlines())
    bench.check(found >= expected and not any(path.isascii() for path in found - expected), f"the paths of {what}")
    return len(found)


def anonymous_peak(bench: Bench, command: list[str | Path]) -> float:
    """The private, writable memory in MB that the command needs: the least data limit that it runs in."""
    expected = bench.output(command)
    for kilobytes in (512 << step for step in range(12)):
        limited = [bench.peer("prlimit"), f"--data={kilobytes * 1024}", *command]
        if subprocess.run(limited, env=bench.env, capture_output=True, check=False).stdout == expected:
            break
    return kilobytes / 1024


def run(bench: Bench) -> None:
    for terms, arguments, target in PRINTED:
        ours, theirs = corpus.query(bench, *terms), corpus.plocate(bench, *arguments)
        what = f"`{' '.join(terms)}`" if terms else "everything"
        count = check_paths(bench, bench.output(ours), bench.output(theirs), what)
        ours_ms, theirs_ms = bench.time_both(ours, theirs)
        bench.ratio(f"{what}, {count:,} paths", ours_ms, "plocate", theirs_ms, target)

    ours, theirs = corpus.query(bench, "-c", "py"), corpus.plocate(bench, "-b", "-i", "-c", "py")
    count = check_paths(
        bench, bench.output(corpus.query(bench, "py")), bench.output(corpus.plocate(bench, "-b", "-i", "py")), "`py`"
    )
    bench.check(int(bench.output(ours)) == count, "the count of `py`")
    bench.ratio("count of `py`", bench.time(ours), "plocate", bench.time(theirs), 100)
    needed = anonymous_peak(bench, corpus.query(bench, "libssl"))
    bench.figure("`libssl`, anonymous memory, rounded up to a power of two", needed, "MB", at_most=8)
