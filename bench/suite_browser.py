"""The browser on a pseudo-terminal of 200x50: from a key press to the last byte of the screen that answers it.
The order is the browser's usual one, `best`.

The terminal's own drawing is not included. To measure one engine on any store:

    python3 bench/suite_browser.py --engine gpu --store DIR
"""

import argparse
import fcntl
import os
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import corpus
from harness import Bench, WrongAnswer

COLUMNS, ROWS = 200, 50
QUIET = 0.004  # seconds without output that end a frame
PATIENCE = 60

# Each is typed key by key, and deleted again.
TEXT_TERMS = ["libssl", "config", "readme", "kubernetes", "stdio.h", ".html", "python test", "index"]
OTHER_NAME_TERMS = ["*.tar.*", "lib*.so.?", "re:^lib.*[0-9]$", "re:[0-9a-f]{16}", "fuzzy:libarchvie", "ext:png,svg"]
# These come to match no name, so that the browser tries paths, abbreviations and typos in turn.
WIDENED_TERMS = ["share vim syntax", "kubrnetes", "reciept.pdf", "libarchvie"]

TOKEN = re.compile(r"\x1b\[([?\d;]*)([@-~])|\x1b[()].|\x1b.|([^\x00-\x1f]+)|.", re.DOTALL)


class StatusLine:
    """Follows the cursor through what ncurses sends to screen-256color, and keeps the text of one row."""

    def __init__(self) -> None:
        self.x = self.y = 0
        self.cells = [" "] * COLUMNS

    def __str__(self) -> str:
        return "".join(self.cells)

    def feed(self, output: bytes) -> None:
        for token in TOKEN.finditer(output.decode(errors="replace")):
            if token[3]:
                self.put(token[3])
                self.x += len(token[3])
            elif token[2] and token[2] not in "mhlr":
                self.control(token[2], [int(number or 0) for number in f"{token[1].lstrip('?')};".split(";")])
            else:
                self.x = {"\r": 0, "\b": self.x - 1, "\t": self.x // 8 * 8 + 8}.get(token[0], self.x)
                self.y += {"\n": 1, "\x1bM": -1}.get(token[0], 0)

    def put(self, text: str, replacing: int | None = None) -> None:
        if self.y == ROWS - 2:
            self.cells[self.x : self.x + (len(text) if replacing is None else replacing)] = text
            self.cells = (self.cells + [" "] * COLUMNS)[:COLUMNS]

    def control(self, letter: str, numbers: list[int]) -> None:
        count = numbers[0] or 1
        self.y = {"H": count - 1, "d": count - 1, "A": self.y - count, "B": self.y + count}.get(letter, self.y)
        columns = {"H": (numbers[1] or 1) - 1, "G": count - 1, "C": self.x + count, "D": self.x - count}
        self.x = columns.get(letter, self.x)
        if letter == "P":
            self.put("", replacing=count)
        elif letter == "@":
            self.put(" " * count, replacing=0)


class Browser:
    def __init__(self, terminal: int, pid: int) -> None:
        self.terminal, self.pid = terminal, pid
        self.status = StatusLine()

    def frame(self, seconds: float) -> float | None:
        """Reads the next frame, and gives the time of its last byte."""
        output, last = b"", None
        while select.select([self.terminal], [], [], QUIET if output else seconds)[0]:
            try:
                output += os.read(self.terminal, 1 << 16)
            except OSError:
                raise WrongAnswer(f"the browser ended: {output[-300:]!r}") from None
            last = time.perf_counter()
        self.status.feed(output)
        return last

    def wait(self, holds: Callable[[str], bool]) -> float:
        while last := self.frame(PATIENCE):
            if holds(str(self.status)):
                return last
        raise WrongAnswer(f"the browser stays at {str(self.status).strip()!r}")

    def press(self, keys: str, holds: Callable[[str], bool]) -> float:
        """The milliseconds until the status line, which is drawn after the rows, is as expected."""
        self.rest()
        start = time.perf_counter()
        os.write(self.terminal, keys.encode())
        return (self.wait(holds) - start) * 1000

    def rest(self, seconds: float = 0.035) -> None:
        """Lets the preview come, as it does between the keys of a fast typist."""
        while self.frame(seconds):
            pass

    def cpu_ms(self) -> float:
        return (
            sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{self.pid}/task").glob("*/schedstat")) / 1e6
        )


@contextmanager
def browser(bench: Bench, store: Path, engine: str) -> Iterator[Browser]:
    ours, theirs = os.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
    command = bench.warpfind(store, "browse", "--engine", engine)
    env = {**bench.env, "TERM": "screen-256color"}
    env.update({name: value for name, value in os.environ.items() if name.startswith("TERMINFO")})
    with subprocess.Popen(command, env=env, stdin=theirs, stdout=theirs, stderr=theirs) as child:
        os.close(theirs)
        try:
            yield Browser(ours, child.pid)
        finally:
            os.close(ours)


def count_of(bench: Bench, store: Path, query: str) -> int | None:
    """What the command line counts on the CPU engine, or None for a half-typed query."""
    printed = bench.output(bench.warpfind(store, "query", "--engine", "cpu", "-c", "--", query), ok=(0, 1, 2))
    return int(printed) if printed else None


def widened_count_of(bench: Bench, store: Path, query: str) -> int | None:
    """The count of the first reading of the query's plain words that matches anything."""
    for field in ("", "path:", "abbr:", "fuzzy:"):
        if count := count_of(bench, store, " ".join(field + word for word in query.split())):
            break
    return count


def shows(count: int | None) -> Callable[[str], bool]:
    return lambda status: status.startswith(f" {count:,} of ")


def type_and_delete(
    bench: Bench, store: Path, running: Browser, query: str, widens: bool = False
) -> list[tuple[float, str]]:
    """Times the keys that change the count, since only their answers can be told from the screen before."""
    counts = [(widened_count_of if widens else count_of)(bench, store, query[:size]) for size in range(len(query) + 1)]
    steps = [(query[size - 1], size) for size in range(1, len(query) + 1)]
    steps += [("\x7f", size) for size in reversed(range(len(query)))]
    shown, times = counts[0], []
    for key, size in steps:
        if counts[size] in (None, shown):
            running.press(key, lambda _: True)
        else:
            shown = counts[size]
            times.append((running.press(key, shows(shown)), query[:size]))
    return times


def report_keys(bench: Bench, what: str, times: list[tuple[float, str]], target: float | None) -> None:
    times = sorted(times)
    bench.figure(f"{what}: median of {len(times)} keys", times[len(times) // 2][0], "ms")
    bench.figure(f"{what}: 95th percentile", times[(len(times) * 95 + 99) // 100 - 1][0], "ms", at_most=target)
    bench.figure(f"{what}: slowest, at `{times[-1][1]}`", times[-1][0], "ms")


def measure(bench: Bench, store: Path, engine: str) -> None:
    total = count_of(bench, store, "")
    name, on_gpu = engine.upper(), engine == "gpu"
    starts = []
    for _ in range(5):
        start = time.perf_counter()
        with browser(bench, store, engine) as running:
            starts.append((running.wait(shows(total)) - start) * 1000)
    bench.figure(f"{name}: start to the first page of {total:,} entries", statistics.median(starts), "ms", at_most=50)
    with browser(bench, store, engine) as running:
        running.wait(lambda status: f"· {name} " in status)
        text = [key for query in TEXT_TERMS for key in type_and_delete(bench, store, running, query)]
        report_keys(bench, f"{name}, text terms", text, 8 if on_gpu else 33)
        other = [key for query in OTHER_NAME_TERMS for key in type_and_delete(bench, store, running, query)]
        report_keys(bench, f"{name}, other name terms", other, 8 if on_gpu else None)
        widened = [key for query in WIDENED_TERMS for key in type_and_delete(bench, store, running, query, widens=True)]
        report_keys(bench, f"{name}, words that widen", widened, None)
        bench.figure(f"{name}: End", running.press("\x1bOF", lambda status: f"row {total:,} " in status), "ms")
        running.rest(0.3)
        before = running.cpu_ms()
        running.rest(1)
        bench.figure(f"{name}: processor time in an idle second", running.cpu_ms() - before, "ms", at_most=1)


def run(bench: Bench) -> None:
    store = corpus.store(bench)
    measure(bench, store, "cpu")
    if bench.output(bench.warpfind(store, "query", "--engine", "gpu", "-c", "libssl"), ok=(0, 1, 2)):
        measure(bench, store, "gpu")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--engine", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--store", type=Path, required=True)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parent.parent / "build")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.build.resolve(), Path(scratch), Path(scratch))
        measure(bench, arguments.store.resolve(), arguments.engine)
    return 0


if __name__ == "__main__":
    sys.exit(main())
