"""The suite on the corpus as it is, in a process that stays up."""

import corpus
import resident
from harness import Bench

SORT_KEYS = ["path", "name", "ext", "size", "modified", "changed", "created", "rank", "best"]


def run(bench: Bench) -> None:
    filtered = [resident.Query("lib size:>10K", sign + key) for key in SORT_KEYS for sign in ("", "-")]
    result = resident.measure(bench, corpus.store(bench), resident.SUITE + filtered)
    count = len(resident.SUITE)
    resident.report(bench, result._replace(timings=result.timings[:count]))
    resident.compare_with_pcre(bench, corpus.store(bench), result, at_least=50)
    if result.card:
        slowest = max(result.timings[count:], key=lambda timing: timing.gpu)
        bench.figure(f"the slowest sort key either way: {slowest.query}", slowest.gpu, "ms", at_most=1)
