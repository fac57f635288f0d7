"""What the watcher sends to the disk while one log is written all the time. It takes half an hour, mostly asleep.

Each store has an ext4 of its own on a loop device, whose counter has the journal too.
"""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import Bench, MissingPeer
from suite_watch import touch_all, watching

FOLDERS, FILES = 2000, 100
OTHER_CHANGES = 50_000
MINUTES = 30
APPENDS_A_SECOND = 10


@contextmanager
def own_disk(bench: Bench, place: Path) -> Iterator[Path]:
    image = place.with_suffix(".img")
    place.mkdir()
    with open(image, "wb") as file:
        file.truncate(256 << 20)
    bench.output([bench.peer("mkfs.ext4"), "-q", "-b", "4096", "-E", "lazy_itable_init=0,lazy_journal_init=0", image])
    if subprocess.run(["mount", "-o", "loop", image, place], capture_output=True, check=False).returncode:
        raise MissingPeer("this user may not mount a loop device")
    try:
        yield place
    finally:
        bench.output(["umount", place])


def bytes_written(bench: Bench, place: Path) -> int:
    bench.output(["sync", "--file-system", place])
    device = place.stat().st_dev
    return 512 * int(Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat").read_text().split()[6])


def make_tree(top: Path) -> list[Path]:
    files = [top / str(folder) / f"file{number}" for folder in range(FOLDERS) for number in range(FILES - 1)]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    return files


def run(bench: Bench) -> None:
    cases = {"one busy log": 0, f"the same after {OTHER_CHANGES:,} other changes": OTHER_CHANGES}
    with ExitStack() as stack:
        disks, logs = [], []
        for changes in cases.values():
            disks.append(stack.enter_context(own_disk(bench, bench.scratch / f"disk{changes}")))
            top, store = bench.scratch / f"tree{changes}", disks[-1] / "store"
            files = make_tree(top)
            logs.append(stack.enter_context(open(top / "busy.log", "ab", buffering=0)))
            bench.output(bench.warpfind(store, "index", top))
            stack.enter_context(watching(bench, store, "inotify"))
            if changes:
                touch_all(bench, store, files[::3][:changes])
        before = [bytes_written(bench, disk) for disk in disks]
        end = time.monotonic() + 60 * MINUTES
        while time.monotonic() < end:
            for log in logs:
                log.write(b"one more line\n")
            time.sleep(1 / APPENDS_A_SECOND)
        time.sleep(1)
        for what, disk, log, start in zip(cases, disks, logs, before, strict=True):
            query = bench.warpfind(disk / "store", "query", "-c", "exact:busy.log", f"size:{log.tell()}")
            bench.check(int(bench.output(query)) == 1, "the log's size shows after a second")
            rate = (bytes_written(bench, disk) - start) / 1e6 * 60 / MINUTES
            bench.figure(f"{FOLDERS * FILES:,} entries, {what}", rate, "MB an hour", at_most=50)
