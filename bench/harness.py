"""What every part of the benchmark uses: the program, timing, checks and the table."""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

Command = Sequence[str | Path]


class MissingPeer(Exception):
    """A part cannot run on this machine. The table says so, and the other parts go on."""


class WrongAnswer(Exception):
    """No time is reported for a wrong answer."""


class Bench:
    """One run. A part is a module suite_NAME.py with a function run(bench: Bench) -> None."""

    def __init__(self, build: Path, data: Path, scratch: Path) -> None:
        self.build = build
        self.program = build / "bin" / "warpfind"
        self.data = data  # kept between runs; see corpus.py
        self.scratch = scratch  # emptied after each part
        self.env = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
        self.env.update(HOME=str(scratch), LC_ALL="C.UTF-8", TZ="UTC")
        self.missed = 0
        self.user: int | None = None  # who runs the commands, and in which one group, if not the caller
        self.group: int | None = None

    def peer(self, *names: str) -> str:
        """The path of the first of these programs that is installed."""
        for name in names:
            if path := shutil.which(name):
                return path
        raise MissingPeer(f"{names[0]} is not installed")

    def warpfind(self, store: Path, command: str, *arguments: str | Path) -> list[str | Path]:
        return [self.program, command, "--store", store, *arguments]

    def output(self, command: Command, ok: Sequence[int] = (0, 1)) -> bytes:
        """Runs a command and gives what it printed."""
        result = subprocess.run(
            command,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
            user=self.user,
            group=self.group,
            extra_groups=None if self.user is None else [],
        )
        self.check(result.returncode in ok, f"{join(command)} exits {result.returncode}: {result.stderr[-500:]!r}")
        return result.stdout

    def check(self, holds: bool, what: str) -> None:
        if not holds:
            raise WrongAnswer(what)

    def time(self, command: Command, seconds: float = 0.5, prepare: Command | None = None, runs: int = 3) -> float:
        """The median milliseconds of the whole process, with its output to a pipe, after one run to warm up.

        It runs at least `runs` times, and more for about `seconds`. `prepare` runs, untimed, before each.
        """
        times = self._hyperfine(command, prepare, 1)
        runs = max(runs, min(300, int(seconds / times[0])))
        times = sorted(self._hyperfine(command, prepare, runs))
        return times[len(times) // 2] * 1000

    def time_both(self, ours: Command, theirs: Command) -> tuple[float, float]:
        """Quick commands are timed in several turns, so that a change in the machine's load touches both."""
        turns = [(self.time(ours, 0.15), self.time(theirs, 0.15))]
        while max(turns[0]) < 50 and len(turns) < 7:
            turns.append((self.time(ours, 0.15), self.time(theirs, 0.15)))
        return statistics.median(turn[0] for turn in turns), statistics.median(turn[1] for turn in turns)

    def _hyperfine(self, command: Command, prepare: Command | None, runs: int) -> list[float]:
        with tempfile.NamedTemporaryFile(dir=self.scratch) as export:
            if self.user is not None:
                os.chown(export.name, self.user, -1)
            options = ["-N", "-i", "--output=pipe", f"--runs={runs}", f"--export-json={export.name}"]
            if prepare:
                options.append(f"--prepare={join(prepare)}")
            self.output([self.peer("hyperfine"), *options, join(command)], ok=(0,))
            return [float(time) for time in json.loads(Path(export.name).read_text())["results"][0]["times"]]

    def ratio(self, what: str, ours: float, peer: str, theirs: float, at_least: float | None = None) -> None:
        """A row with both times in milliseconds, and how many times as fast warpfind is."""
        verdict = self._verdict(f"{at_least:.3g}x", theirs / ours >= at_least) if at_least else ""
        row(what, f"{number(ours)} ms", f"{peer}: {number(theirs)} ms", f"{number(theirs / ours)}x", verdict)

    def figure(
        self, what: str, value: float, unit: str, at_most: float | None = None, at_least: float | None = None
    ) -> None:
        """A row with a figure that has no peer."""
        verdict = ""
        if at_most is not None:
            verdict = self._verdict(f"at most {at_most:g}", value <= at_most)
        elif at_least is not None:
            verdict = self._verdict(f"at least {at_least:g}", value >= at_least)
        row(what, f"{number(value)} {unit}", "", "", verdict)

    def _verdict(self, target: str, met: bool) -> str:
        self.missed += not met
        return target if met else f"{target}: MISSED"


def row(*cells: str) -> None:
    print("|", " | ".join(cell.replace("|", "\\|") for cell in cells), "|", flush=True)


def join(command: Command) -> str:
    return shlex.join(map(str, command))


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
