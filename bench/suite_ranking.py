"""How often `--sort best` puts the file that was meant at the top, beside fzf. No file has been opened before."""

import os
import subprocess

import home_folder
from harness import Bench, row


def place_of(wanted: str, printed: bytes) -> int:
    paths = os.fsdecode(printed).splitlines()
    return paths.index(wanted) + 1 if wanted in paths else 1 << 30


def run(bench: Bench) -> None:
    home, store = bench.scratch / "home", bench.scratch / "store"
    home_folder.make(home)
    bench.output(bench.warpfind(store, "index", home), ok=(0,))
    prefix = os.fsencode(f"{home}/")
    everything = bench.output(bench.warpfind(store, "query", "depth:>0")).replace(prefix, b"")
    tidy = bench.output(bench.warpfind(store, "query", "depth:>0 !is:clutter|(depth:1 type:file)")).replace(prefix, b"")
    places: dict[str, list[int]] = {"best": [], "all": [], "tidy": []}
    for query, wanted in home_folder.QUERIES.items():
        bench.check((home / wanted).exists(), f"{wanted} is not in the home folder")
        ours = bench.output(bench.warpfind(store, "query", "--sort", "best", query))
        places["best"].append(place_of(wanted, ours.replace(prefix, b"")))
        for name, paths in ("all", everything), ("tidy", tidy):
            command = [bench.peer("fzf"), "--scheme=path", "--filter", query]
            theirs = subprocess.run(command, input=paths, env=bench.env, capture_output=True, check=False)
            places[name].append(place_of(wanted, theirs.stdout))
    count = len(home_folder.QUERIES)
    for what, most, target in ("first", 1, 80), ("among the first three", 3, 95):
        shares = {name: sum(place <= most for place in found) * 100 / count for name, found in places.items()}
        bench.figure(f"{what}, of {count} model-labelled queries", shares["best"], "%", at_least=target)
        bench.figure(f"{what}: `fzf --scheme=path`", shares["all"], "%")
        bench.figure(f"{what}: the same, given no clutter", shares["tidy"], "%")
    for query, place in zip(home_folder.QUERIES, places["best"], strict=True):
        if place > 1:
            row(f"`{query}`", f"place {place}", "", "", "")
