"""Trees for large crawls, and ways to compare and to interrupt those."""

import json
import os
import random
import time
import zipfile
from itertools import zip_longest

FIELDS = "path,type,size,allocated,modified,changed,created,mode,uid,gid,entries,links,inode"
FLAGS = ["is:empty", "is:hidden", "is:clutter", "is:ignored", "is:member"]


def everything(box, store=None):
    """All that a store says of its entries, and what it says it left out."""
    env = {"WARPFIND_STORE": str(store or box.store)}
    (root, *_) = json.loads(box.run("status", "--json", env=env).stdout)["roots"]
    queries = [["--fields", FIELDS], ["--total", "--usage"], *([flag] for flag in FLAGS)]
    answers = [box.run("query", *query, env=env, status=None).stdout.splitlines() for query in queries]
    return [*answers, root["skipped"], root["unreadable_paths"]]


def assert_as_an_ordinary_crawl(box, *options):
    plain = box.folder / f"plain{time.monotonic_ns()}"
    box.index("--store", plain, *options)
    for found, wanted in zip(everything(box), everything(box, plain), strict=True):
        differing = [pair for pair in zip_longest(found, wanted) if pair[0] != pair[1]]
        assert not differing, differing[0]
    box.run("verify")


def make_lopsided_tree(box, files):
    """Most of it is one wide folder and one long branch. It has hard links across all, and something for each rule."""
    dice = random.Random(files)
    folders = ["wide"] * 20 + ["/".join(["branch"] + [f"d{level}" for level in range(depth)]) for depth in range(20)]
    names = [f"{dice.choice(folders)}/{number}.{dice.choice(['c', 'o', 'txt'])}" for number in range(files)]
    for name in names:
        box.make(name, data=b"x" * dice.randrange(40))
    for number in range(files // 10):
        os.link(box.tree / dice.choice(names), box.tree / dice.choice(folders) / f"link{number}")
    box.make("empty/", ".hidden/file", "branch/.git/HEAD", "only/left.out")
    box.make("branch/.gitignore", data=b"*.o\n")
    box.make("branch/d0/cache/CACHEDIR.TAG", data=b"Signature: 8a477f597d28d172789f06886806bc55")
    for name in ("wide/a.zip", "branch/d0/d1/b.zip"):
        with zipfile.ZipFile(box.tree / name, "w") as archive:
            archive.writestr("folder/member", "text")
    return ["--archives", "--exclude-caches", "--exclude", "*.out"]


def await_checkpoint(box, process):
    """Waits until a crawl has saved some entries."""
    while not any(crawl["entries"] for crawl in json.loads(box.run("status", "--json").stdout)["saved_crawls"]):
        assert process.poll() is None
        time.sleep(0.1)


def leftovers(*folders):
    return [path for folder in folders for pattern in ("*.resume", "warpfind-*") for path in folder.glob(pattern)]
