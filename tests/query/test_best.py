"""--sort best, as the manual words it. tests/reference/ holds the engines to it on large stores."""

import os
import time

import pytest

DAY = 86400


def check_order(box, query, *names, options=()):
    """Each name is newer than the one before, so that recency alone would turn the order round."""
    box.make(*names)
    for place, name in enumerate(names):
        os.utime(box.tree / name, (0, time.time() - 1000 + place))
    box.index()
    assert box.find("--sort", "best", *options, query) == list(names)
    assert box.find("--sort", "-best", *options, query) == list(reversed(names))


def test_the_file_that_was_meant(box):
    box.make("Documents/resume.pdf", "Pictures/", "src/app/test/results.txt", ".cache/thumbnails/resume.pdf.png")
    box.make(".bashrc", "src/app/bashrc.in/x", "src/bashrc", "src/node_modules/res")
    box.index()
    assert box.find("--sort", "best", "res") == [
        "Documents/resume.pdf",
        "src/app/test/results.txt",
        "Pictures",
        "src/node_modules/res",
        ".cache/thumbnails/resume.pdf.png",
    ]
    assert box.find("--sort", "best", "bashrc")[0] == ".bashrc"


@pytest.mark.parametrize(
    "query,names",
    [
        ("tax", ["a/b/c/Tax.tar.gz", "a/b/taxes.pdf", "a/myTax", "syntax"]),
        ("TAX", [".tax", "a/b/tax.old.pdf", "a/PDFTax", "MYTAX"]),
        ("2024", ["a/b/2024", "a/tax2024", "120245"]),
        ("resume", ["a/b/Résumé.pdf", "a/résumé-old.pdf", "présumé"]),
        ("notes.txt", ["a/b/notes.txt", "a/notes.txt.bak", "notes.txt2"]),
        ("report annual", ["a/b/Annual Report.doc", "a/annual-report-draft.doc", "biannual-report.doc"]),
        ("main !old", ["a/b/main.c", "a/main_test.c", "domain.c"]),
        ("abbr:usrctl", ["a/b/usrctl.c", "a/user_control.c", "house_or_castle.c"]),
        ("fuzzy:receive", ["a/b/x-receive-y", "a/recieve.c", "we-recieve-it.c"]),
        ("b/main", ["a/b/main.c", "b/mainly.c"]),
    ],
)
def test_the_fit_of_the_name_outweighs_depth_and_time(box, query, names):
    check_order(box, query, *names)


def test_a_word_that_is_only_in_the_path_fits_worst(box):
    check_order(box, "tax pdf", "a/b/tax.pdf", "a/syntax.pdf", "tax/return.pdf", options=["-p"])


def test_shallow_and_then_recent_and_an_empty_query_by_time(box):
    ages = {"new": 1, "old": 9, "a/newest": 0, "a/wrong-clock": -400, ".git/newer": 0}
    for name, days in ages.items():
        box.make(name + ".x")
        os.utime(box.tree / (name + ".x"), (0, time.time() - days * DAY))
    box.index()
    assert box.find("--sort", "best", "ext:x") == [name + ".x" for name in ages]
    listed = box.find("--sort", "best")
    assert listed[:4] == ["a/newest.x", "new.x", "old.x", "a/wrong-clock.x"]
    assert listed[-2:] == [".git/newer.x", ".git"]


def test_opened_files_come_first_unless_they_are_clutter_or_history_is_off(box):
    box.make("log", "a/catalog", "a/b/dialog", ".cache/log")
    box.index()
    record = box.home / ".local/state/warpfind/opened"
    record.parent.mkdir(parents=True)
    opened = [".cache/log", "gone/log", "a/b/dialog", "a/catalog"]
    record.write_text(
        "junk\0" + "".join(f"{int(time.time())} 1000 {box.tree / name}\0" for name in opened) + "1 1 /cut"
    )
    assert box.find("--sort", "best", "log") == ["a/b/dialog", "a/catalog", "log", ".cache/log"]
    settings = box.folder / "config"
    settings.write_text("[browse]\nhistory = no\n")
    assert box.find("--sort", "best", "log", env={"WARPFIND_CONFIG": str(settings)})[0] == "log"
