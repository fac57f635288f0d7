"""The suite on a GPU, on eight snapshots that hold a billion entries."""

import resident
from harness import Bench

BYTES_AN_ENTRY = 44


def run(bench: Bench) -> None:
    """The card would keep every column that a query has read, so a limit shows how much the suite needs."""
    resident.need_gpu(bench)
    with resident.scaled(bench, 8) as store:
        entries = int(bench.output(bench.warpfind(store, "query", "--engine", "cpu", "--count")))
        result = resident.measure(bench, store, resident.SUITE, gpu_memory=entries * BYTES_AN_ENTRY)
    resident.report(bench, result, median=8, slowest=25)
    for timing in result.timings:
        if timing.query in resident.REPORTS:
            bench.figure(str(timing.query), timing.gpu, "ms", at_most=25)
    what = "device memory at its peak, scratch included, with `--gpu-memory` at the target"
    bench.figure(what, result.device_bytes / result.entries, "bytes an entry", at_most=BYTES_AN_ENTRY)
