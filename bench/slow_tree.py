"""Trees on a FUSE file system that delays each call, as a network does. slow_fs.c serves them."""

import subprocess
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from harness import Bench, Command, MissingPeer, join

DELAY_MICROSECONDS = 1500
CANNOT_MOUNT = 77


@dataclass
class Folder:
    files: int
    folders: list["Folder"] = field(default_factory=list)

    def entries(self) -> int:
        return 1 + self.files + sum(folder.entries() for folder in self.folders)

    def lines(self) -> bytes:
        text, waiting = [], deque([self])
        while waiting:
            folder = waiting.popleft()
            text.append(b"%d %d\n" % (len(folder.folders), folder.files))
            waiting.extend(folder.folders)
        return b"".join(text)


def even(levels: int, width: int) -> Folder:
    """Each folder has 20 files."""
    return Folder(20, [even(levels - 1, width) for _ in range(width if levels else 0)])


def mount_point(bench: Bench) -> Path:
    (bench.scratch / "slow").mkdir(exist_ok=True)
    return bench.scratch / "slow"


def run_on(bench: Bench, tree: Folder, command: Command) -> tuple[float, bytes]:
    """The milliseconds and the output of one run, on a new mount, so that nothing is cached."""
    server: Command = [bench.build / "bench/slow_fs", mount_point(bench), str(DELAY_MICROSECONDS)]
    result = subprocess.run([*server, *command], input=tree.lines(), env=bench.env, capture_output=True, check=False)
    if result.returncode == CANNOT_MOUNT:
        raise MissingPeer("this user may not mount FUSE")
    bench.check(result.returncode == 0, f"{join(command)} exits {result.returncode}: {result.stderr[-500:]!r}")
    return float(result.stderr.split()[-1]), result.stdout
