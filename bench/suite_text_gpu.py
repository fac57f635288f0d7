"""Regexes over text that is resident on the GPU, beside ripgrep on all of the host's cores.

The text is that of the UTF-8 files in /usr, each once. For the larger sizes it is repeated with another first line, so
that every text is distinct, in files of at least 256 KiB.
"""

import json
import os
import shutil
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import resident
from harness import Bench, MissingPeer

GB = 10**9
JOINED_SIZE = 256 << 10
LARGEST_FILE = 8 << 20
REGEXES = [
    "[0-9]{4}-[0-9]{2}-[0-9]{2}",
    "[0-9a-f]{31}",
    "^[a-z]+ *= *[0-9]+$",
    "(copy|move).*(from|into).*buffer",
    "import.*from.*;$",
    r"\bmutex_[a-z]+\b",
    "[a-z]+@[a-z]+[.](com|org|net)",
    "[aeiou][a-j]{8}[0-9]{3}",  # hundreds of states
]
PHRASE = "deprecated"


def read_texts() -> list[bytes]:
    texts: dict[bytes, None] = {}
    size = 0
    for folder, _, names in os.walk("/usr"):
        for path in (Path(folder, name) for name in sorted(names)):
            if size >= GB:
                return list(texts)
            if path.is_symlink() or not os.access(path, os.R_OK) or path.stat().st_size > LARGEST_FILE:
                continue
            data = path.read_bytes()
            if b"\0" not in data and b"\r" not in data and data not in texts and is_utf8(data):
                texts[data] = None
                size += len(data)
    return list(texts)


def is_utf8(data: bytes) -> bool:
    return data.isascii() or data.decode(errors="replace").encode() == data


def join_small(texts: list[bytes]) -> list[bytes]:
    joined = [bytearray()]
    for text in texts:
        if len(joined[-1]) >= JOINED_SIZE:
            joined.append(bytearray())
        joined[-1] += text
    return [bytes(text) for text in joined]


def write_tree(tree: Path, texts: list[bytes], size: int) -> None:
    def write_folder(number: int) -> None:
        folder = tree / str(number)
        folder.mkdir(parents=True)
        for index in range(1000 * number, min(1000 * (number + 1), count)):
            with (folder / f"{index}.txt").open("wb") as file:
                file.writelines([b"%d\n" % index, texts[index % len(texts)]])

    count = written = 0
    while written < size:
        written += len(texts[count % len(texts)])
        count += 1
    with ThreadPoolExecutor() as pool:
        list(pool.map(write_folder, range(-(-count // 1000))))


def measure(bench: Bench, tree: Path, texts: list[bytes], size: int) -> list[resident.Timing]:
    store = tree.with_name("store")
    write_tree(tree, texts, size)
    start = time.monotonic()
    bench.output(bench.warpfind(store, "index", "--text", tree), ok=(0,))
    seconds = time.monotonic() - start
    text = json.loads(bench.output(bench.warpfind(store, "status", "--json")))["roots"][0]["text"]
    bench.check(text["bytes"] > 0.99 * size, "not all of the text is stored")
    bench.figure(f"indexing {text['bytes'] / GB:.3g} GB in {text['files']:,} files", seconds, "s")
    terms = [*(f'text:re:"{regex}"' for regex in REGEXES), f"text:{PHRASE}"]
    timings = resident.measure(bench, store, [resident.Query(term) for term in terms]).timings
    shutil.rmtree(store)
    return timings


def time_rg(bench: Bench, regex: str, tree: Path) -> tuple[int, float]:
    times = []
    for _ in range(3):
        start = time.monotonic()
        count = bench.output([bench.peer("rg"), "-uu", "-i", "-l", regex, tree]).count(b"\n")
        times.append((time.monotonic() - start) * 1000)
    return count, statistics.median(times)


def run(bench: Bench) -> None:
    status = bench.warpfind(bench.scratch / "none", "status", "--json")
    if not json.loads(subprocess.run(status, env=bench.env, capture_output=True, check=False).stdout)["gpu"][
        "available"
    ]:
        raise MissingPeer("no GPU can be used")
    texts = read_texts()
    with resident.ram_folder(44 * GB) as folder:
        tree = folder / "tree"
        for regex, timing in zip([*REGEXES, PHRASE], measure(bench, tree, texts, GB), strict=True):
            count, theirs = time_rg(bench, regex, tree)
            # rg sees the bytes, and not their NFKC form.
            bench.check(abs(count - timing.matches) <= count / 200, f"rg finds {count} files for {timing}")
            bench.ratio(
                f"1 GB, {timing.query}: {timing.matches:,}", timing.gpu, "rg", theirs, None if regex == PHRASE else 200
            )
            bench.figure("the same with `--engine auto`", timing.auto, "ms")
        shutil.rmtree(tree)
        for timing in measure(bench, tree, join_small(texts), 32 * GB):
            bench.figure(f"32 GB, {timing.query}: {timing.matches:,}", timing.gpu, "ms", at_most=16)
            bench.figure("the same on the CPU engine", timing.cpu, "ms")
