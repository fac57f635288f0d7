"""Regexes, typos and path terms on the corpus beside plocate and fzf: whole process, CPU engine, output to a pipe."""

import random
import re

import corpus
from harness import Bench
from suite_locate import check_paths

REGEXES = [r"^lib.*\.so(\.[0-9]+)+$", "[0-9a-f]{16}", "(read|write|open)[_-]?(file|dir)"]

# warpfind's command and arguments, plocate's arguments, and the least ratio. Both print every match.
PRINTED: list[tuple[list[str], list[str], float]] = [
    (["query", "path:python3", "path:test"], ["-i", "python3", "test"], 5),
    (["query", "share/doc/libssl"], ["-i", "share/doc/libssl"], 1),
    (["query", "path:/usr/*/libssl*.a"], ["-i", "/usr/*/libssl*.a"], 1),
    (["locate", "*.desktop"], ["*.desktop"], 1),
]


def occurs_within(word: str, text: str, limit: int) -> bool:
    """The textbook's table for edits with swaps, a column for each character of the text."""
    before = last = list(range(len(word) + 1))
    for at, character in enumerate(text):
        column = [0]
        for row, wanted in enumerate(word):
            edits = min(last[row] + (wanted != character), last[row + 1] + 1, column[row] + 1)
            if row and at and (word[row - 1], wanted) == (character, text[at - 1]):
                edits = min(edits, before[row - 1] + 1)
            column.append(edits)
        if column[-1] <= limit:
            return True
        before, last = last, column
    return False


def compare_typos(bench: Bench, word: str, meant: str) -> None:
    """fzf looks for a subsequence of the path, so the answers differ by design. Ours is checked by the table."""
    ours = corpus.query(bench, f"fuzzy:{word}")
    found = bench.output(ours).splitlines()
    names = {path.rpartition(b"/")[2].decode().lower() for path in found}
    bench.check(all(occurs_within(word, name, 2) for name in names), f"a name is too far from `{word}`")
    bench.check(set(bench.output(corpus.query(bench, meant)).splitlines()) <= set(found), f"`{word}` misses `{meant}`")
    theirs = ["sh", "-c", 'exec "$0" -f "$1" <"$2"', bench.peer("fzf"), word, str(corpus.paths(bench))]
    bench.ratio(f"`fuzzy:{word}`, {len(found):,} paths", bench.time(ours), "fzf -f", bench.time(theirs), 20)


def many_words(bench: Bench) -> None:
    """Words from the corpus's own names, as many as a query has room for."""
    pick = random.Random(1)
    names = {path.rpartition(b"/")[2] for path in corpus.paths(bench).read_bytes().splitlines()}
    chosen = pick.sample(sorted(name.decode() for name in names if name.isascii()), 500_000)
    words = set(pick.sample(sorted({word for name in chosen for word in re.findall("[a-z]{6}", name)}), 580))
    store, listed = bench.scratch / "names", bench.scratch / "list"
    listed.write_text("".join(f"/{name}\0" for name in chosen))
    bench.output(bench.warpfind(store, "import", listed, "--format", "null", "--as", "names"), ok=(0,))
    command = bench.warpfind(store, "query", "-c", f"re:({'|'.join(sorted(words))})")
    expected = sum(any(name[at : at + 6] in words for at in range(len(name))) for name in map(str.lower, chosen))
    bench.check(int(bench.output(command)) == expected, "the count of the regex of many words")
    bench.figure("a regex of 580 words over 500,000 names", bench.time(command), "ms", at_most=300)


def run(bench: Bench) -> None:
    for regex in REGEXES:
        term, arguments = f"re:{regex}", ["-b", "-i", "--regex", regex]
        ours, theirs = corpus.query(bench, "-c", term), corpus.plocate(bench, "-c", *arguments)
        count = int(bench.output(ours))
        bench.check(count == int(bench.output(theirs)), f"the count of `{term}`")
        bench.ratio(f"count of `{term}`, {count:,}", bench.time(ours), "plocate", bench.time(theirs), 40)

    for words, arguments, target in PRINTED:
        ours = bench.warpfind(corpus.store(bench), *words, "--engine", "cpu")
        theirs = corpus.plocate(bench, *arguments)
        what = f"`{' '.join(words).removeprefix('query ')}`"
        count = check_paths(bench, bench.output(ours), bench.output(theirs), what)
        ours_ms, theirs_ms = bench.time_both(ours, theirs)
        bench.ratio(f"{what}, {count:,} paths", ours_ms, "plocate", theirs_ms, target)

    compare_typos(bench, "libarchvie", "libarchive")
    many_words(bench)
