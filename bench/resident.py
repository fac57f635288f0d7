"""The fixed suite of queries, timed in a process that stays up, at any scale. resident.c does the timing."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import corpus
from harness import Bench, MissingPeer

PAGES = ["first", "middle", "last"]
COPIES = 16
RAM_DISK = Path(os.environ.get("WARPFIND_RAM_DISK", "/dev/shm"))


class Query(NamedTuple):
    terms: str
    order: str = ""
    page: str = "first"  # or middle, last, or the keys to group by

    def __str__(self) -> str:
        sort = f" by `{self.order}`" if self.order else ""
        page = f", {self.page} page" if self.page in PAGES else f", grouped by {self.page}"
        return (f"`{self.terms}`" if self.terms else "everything") + sort + ("" if self.page == "first" else page)


class Timing(NamedTuple):
    query: Query
    matches: int
    gpu: float
    cpu: float
    auto: float


class Result(NamedTuple):
    timings: list[Timing]
    entries: int
    device_bytes: int
    card: str  # empty without a GPU


REPORTS = [Query("", "", "user,idle"), Query("", "", "folder:3,user")]
SHORT_WORDS = [Query("py", "-size"), Query("mp3", "-size")]  # a common one and a rare one
EIGHT_WORDS = Query("mp3|ogg|flac|wav|opus|m4a|aac|wma", "-size")
BACK_REFERENCE = Query(r"re:(..)\1\1")  # only PCRE2 decides it, so it stays out of the median and the slowest

SUITE = [
    Query("libssl"),
    Query("config"),
    Query(".html", "name"),
    Query("e"),
    Query("ов"),
    Query("*.tar.*", "-size"),
    Query("lib*.so.?", "ext"),
    Query("/libssl"),
    Query("path:python3 path:test"),
    Query("include*/**/*.h"),
    Query(r"re:^lib.*\.so(\.[0-9]+)+$"),
    Query("re:[0-9a-f]{16}"),
    Query("re:(read|write|open)[_-]?(file|dir)"),
    Query("fuzzy:libarchvie", "rank"),
    Query("type:file size:>10M", "-size"),
    Query("modified:2020-03", "-modified"),
    Query("lib ssl"),
    Query("(readme|license) !ext:gz,html size:>1K", "changed"),
    Query("kind:image", "-created"),
    Query("", "-modified"),
    Query("", "-path", "last"),
    Query("py", "size", "middle"),
    Query("", "", "ext"),
    Query("size:>1M", "", "folder"),
    Query("", "best"),
    Query("conf", "best"),
    Query("python test", "best"),
    *REPORTS,
    # Harder kinds: several terms on paths or names, look-ahead, long counted gaps, and orders that read the names.
    Query("path:usr path:lib path:python"),
    Query(r"path:re:/(doc|man)s?/.*\.gz$"),
    Query("/usr/share/icons", "-size"),
    Query("**/tests/**/*.json", "-modified"),
    Query("!path:include !path:examples !path:lib ext:cpp,hpp"),
    EIGHT_WORDS,
    Query(r"re:^(?!test).*\.py$"),
    Query("re:^(?=.*_)(?=.*[0-9]).{30,}$"),
    Query("re:e.{18}x"),
    Query("fuzzy:main", "rank"),
    Query("a", "name", "middle"),
    *SHORT_WORDS,
    Query("lib", "accessed"),
    BACK_REFERENCE,
]


def measure(bench: Bench, store: Path, queries: list[Query], gpu_memory: int = 0) -> Result:
    lines = "".join(f"{terms}\t{order}\t{'' if page in PAGES else '='}{page}\n" for terms, order, page in queries)
    command: list[str | Path] = [bench.build / "bench" / "resident", store, str(gpu_memory)]
    process = subprocess.run(command, input=lines.encode(), env=bench.env, capture_output=True, check=False)
    bench.check(process.returncode == 0, process.stderr.decode(errors="replace"))
    *rows, (entries, device_bytes, card) = (line.split("\t") for line in process.stdout.decode().splitlines())
    timings = [Timing(query, int(row[0]), *map(float, row[1:])) for query, row in zip(queries, rows, strict=True)]
    return Result(timings, int(entries), int(device_bytes), card)


def report(bench: Bench, result: Result, median: float | None = None, slowest: float | None = None) -> None:
    for query, matches, gpu, cpu, _ in result.timings:
        if result.card:
            bench.ratio(f"{query}: {matches:,}", gpu, "CPU engine", cpu)
        else:
            bench.figure(f"{query}: {matches:,}, CPU engine", cpu, "ms")
    if result.card:
        where = f"{result.entries:,} entries, {result.card}"
        times = [timing.gpu for timing in result.timings if timing.query != BACK_REFERENCE]
        bench.figure(f"median query, {where}", statistics.median(times), "ms", at_most=median)
        bench.figure("slowest query", max(times), "ms", at_most=slowest)
        bench.figure("all queries, the faster engine for each", sum(min(t.gpu, t.cpu) for t in result.timings), "ms")
        bench.figure("all queries, `--engine auto`", sum(timing.auto for timing in result.timings), "ms")
        worst = max(result.timings, key=lambda timing: timing.auto / timing.cpu)
        bench.ratio(f"`--engine auto` at its worst: {worst.query}", worst.auto, "CPU engine", worst.cpu, 1 / 1.1)
        on_gpu = {timing.query: timing.gpu for timing in result.timings}
        for word in SHORT_WORDS:
            bench.ratio("eight words joined by OR", on_gpu[EIGHT_WORDS], f"`{word.terms}`", on_gpu[word], 1 / 1.5)


def compare_with_pcre(bench: Bench, store: Path, result: Result, at_least: float | None) -> None:
    for timing in result.timings:
        if result.card and timing.query.terms.startswith("re:") and timing.query != BACK_REFERENCE:
            count, milliseconds = bench.output(
                [bench.build / "bench" / "pcre_scan", store, timing.query.terms[3:]]
            ).split()
            bench.check(int(count) == timing.matches, f"the count of {timing.query}")
            bench.ratio(str(timing.query), timing.gpu, "PCRE2's JIT on all cores", float(milliseconds), at_least)


def gpu_query(bench: Bench, store: Path) -> list[str | Path]:
    return bench.warpfind(store, "query", "--engine", "gpu", "-n", "100", "libssl")


def need_gpu(bench: Bench) -> None:
    if subprocess.run(
        gpu_query(bench, corpus.store(bench)), env=bench.env, capture_output=True, check=False
    ).returncode:
        raise MissingPeer("no GPU can be used")


@contextmanager
def ram_folder(needed: float) -> Iterator[Path]:
    """An empty folder on the RAM disk, with room for this many bytes."""
    if shutil.disk_usage(RAM_DISK).free < needed:
        raise MissingPeer(f"{RAM_DISK} needs {needed / 1e9:.0f} GB free")
    with tempfile.TemporaryDirectory(prefix="warpfind-", dir=RAM_DISK) as folder:
        yield Path(folder)


@contextmanager
def scaled(bench: Bench, snapshots: int) -> Iterator[Path]:
    """A store on the RAM disk with this many snapshots, each of COPIES copies of the corpus."""
    source = corpus.store(bench)
    needed = sum(file.stat().st_size for file in source.glob("*.snapshot")) * COPIES * snapshots * 1.1
    with ram_folder(needed) as folder:
        store = folder / "store"
        start = time.monotonic()
        bench.output([bench.build / "bench" / "scale", source, store, str(COPIES), str(snapshots)], ok=(0,))
        bench.figure("generating the snapshots", time.monotonic() - start, "s")
        yield store
