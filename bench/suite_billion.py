"""The suite on a GPU, on eight snapshots that hold a billion entries."""

import resident
from harness import Bench


def run(bench: Bench) -> None:
    resident.need_gpu(bench)
    with resident.scaled(bench, 8) as store:
        result = resident.measure(bench, store, resident.SUITE)
    resident.report(bench, result, median=24, slowest=130)
    for timing in result.timings:
        if timing.query in resident.REPORTS:
            bench.figure(str(timing.query), timing.gpu, "ms", at_most=25)
    bench.figure(
        "device memory at its peak, scratch included",
        result.device_bytes / result.entries,
        "bytes an entry",
        at_most=64,
    )
