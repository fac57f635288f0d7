"""Every hint is given for its slip, and its own suggestion finds what was meant."""

import re
import shlex
import shutil
import subprocess

import pytest
from on_terminal import run_on_terminal

from tests.conftest import SOURCE, Sandbox

WINDOWS_FILE = r"C:\Users\Ann Lee\budget.xlsx"
WINDOWS_WORD = r"C:\Temp\install.log"


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    box = Sandbox(tmp_path_factory.mktemp("hints"))
    box.make("docs/report.pdf", "docs/tax (old) 2024/form 1.odt", "pics/img7.jpg", "src/main.c", "src/main.h")
    box.make("[Group] Show 01.mkv", "DO NOT DELETE.txt", "bin/userctl", "build1/", "build2")
    box.make("log/kernel.txt", data=b"error: disk full\n")
    box.make("big.bin", data=bytes(3 << 20))
    box.index()
    box.run("import", "-", "--as", "pc", input=f"{WINDOWS_FILE}\n{WINDOWS_WORD}\n".encode())
    return box


def found(box, command):
    """The names that a suggested command prints when a shell runs it. It must draw no hint of its own."""
    result = subprocess.run(["sh", "-c", command], env=box.env, capture_output=True, text=True, check=False)
    assert result.returncode == 0 and "did you mean" not in result.stderr, command
    return sorted(re.split(r"[/\\]", path)[-1] for path in result.stdout.splitlines())


def suggested(message):
    return re.search(r"nothing matched; (.*)\. Try: (wf .*)", message).groups()


# The function of the table that answers, the word, and the names that were meant. They are hinted whatever matches.
AT_ONCE = [
    ("correct_field", "extension:pdf", ["report.pdf"]),
    ("correct_field", "exatc:main.c", ["main.c"]),
    ("correct_colon", "size>2M", ["big.bin", "tree"]),
    ("correct_group", "OR(report)", ["report.pdf"]),
    ("correct_list", "ext:pdf|jpg", ["img7.jpg", "report.pdf"]),
    ("correct_extension", "ext:*.pdf", ["report.pdf"]),
    ("correct_extension", "ext:pd*", ["report.pdf"]),
    ("correct_name_with_slash", "re:docs/rep", ["report.pdf"]),
    ("correct_glob_braces", "*.{c,h}", ["main.c", "main.h"]),
    ("correct_closing_slash", "build*/", ["build1"]),
    ("correct_drive", WINDOWS_WORD, ["install.log"]),
]

# The same with the arguments as a shell hands them over. They are hinted when nothing matches.
UNMATCHED = [
    ("correct_file_address", ["file://{tree}/docs/tax%20(old)%202024/form%201.odt"], ["form 1.odt"]),
    ("correct_braces", ["main.{{c,h}}"], ["main.c", "main.h"]),
    ("correct_regex", ["pdf$"], ["report.pdf"]),
    ("correct_regex", [r"src/.*\.c"], ["main.c"]),
    ("correct_regex", ["content:disk.*full"], ["kernel.txt"]),
    ("correct_backslashes", [r"Temp\install", "!nothing"], ["install.log"]),
    ("correct_brackets", ["[Group]*.mkv"], ["[Group] Show 01.mkv"]),
    ("correct_class", ["img[0-9].jpg"], ["img7.jpg"]),
    ("correct_operator", ["main && .c"], ["main.c"]),
    ("correct_operator", ["userctl", "or", "img7"], ["img7.jpg", "userctl"]),
    ("correct_dash", ["--", "main", "-.c"], ["main.h"]),
    ("read_arguments_whole", ["content:disk full"], ["kernel.txt"]),
    ("read_arguments_whole", ["ext:odt", "{tree}/docs/tax (old) 2024/form 1.odt"], ["form 1.odt"]),
    ("read_arguments_whole", ["DO NOT DELETE.txt", "ext:txt"], ["DO NOT DELETE.txt"]),
    ("read_arguments_whole", [WINDOWS_FILE], ["budget.xlsx"]),
    ("read_all_literally", ["{tree}/docs/tax", "(old)", "2024/form", "1.odt"], ["form 1.odt"]),
    ("read_corrected", ["^user", "&&", "ctl$"], ["userctl"]),
]

# These are offered only on a terminal.
WIDER = [
    ("read_in_paths", ["docs", "report"], ["report.pdf"]),
    ("read_as_abbreviations", ["usrctl"], ["userctl"]),
    ("read_with_typos", ["reprot"], ["report.pdf"]),
]


def table():
    """The reason in each row of the two tables, by the row's function."""
    text = (SOURCE / "src/query/hints.c").read_text() + (SOURCE / "src/query/readings.c").read_text()
    return dict(re.findall(r'^    \{((?:correct|read)_\w+), \w+, (?:"(.*)"|NULL)\},$', text, re.M))


def test_each_row_of_the_tables_has_an_example():
    assert {row for row, _, _ in AT_ONCE + UNMATCHED + WIDER} == set(table())


@pytest.mark.parametrize(("row", "word", "meant"), AT_ONCE)
def test_a_slip_is_hinted_at_once(box, row, word, meant):
    before = "exact:none " if row == "correct_group" else ""
    message = box.run("query", before + word, status=None).stderr.decode()
    reason, correction = re.match(r"warpfind: (.*); did you mean (.*)\?\n", message).groups()
    assert reason == table()[row]
    assert found(box, shlex.join(["wf", before + correction])) == meant


@pytest.mark.parametrize(("row", "arguments", "meant"), UNMATCHED)
def test_nothing_matches_and_the_suggestion_does(box, row, arguments, meant):
    result = box.run("query", *(argument.format(tree=box.tree) for argument in arguments), status=1)
    reason, command = suggested(result.stderr.decode())
    assert not result.stdout and table()[row] in (reason, "")
    assert found(box, command) == meant


@pytest.mark.parametrize(("row", "arguments", "meant"), WIDER)
def test_a_terminal_is_offered_wider_readings(box, row, arguments, meant):
    assert box.run("query", *arguments, status=1).stderr == b""
    reason, command = suggested(run_on_terminal(box, "query", *arguments, status=1).stderr.decode())
    assert reason == table()[row]
    assert found(box, command) == meant


def test_no_reading_is_offered_that_matches_nothing_either(box):
    for arguments in (["exe$"], ["content:disk empty"], ["a && zzz"], ["-F", "pdf$"]):
        assert b"nothing matched" not in box.run("query", *arguments, status=1).stderr, arguments


def test_unknown_fields(box):
    assert b"no field 'width'" in box.run("query", "width:>3000", status=2).stderr
    assert b"artist: is not a field" in box.run("query", "artist:bach", status=1).stderr
    assert b"artist: is not a field" in box.run("query", "main", "!artist:bach").stderr
    assert box.run("query", "main|artist:bach").stderr == b""


def test_a_terminal_is_told_that_the_index_is_old(tmp_path):
    own = Sandbox(tmp_path)
    own.make("file")
    if not shutil.which("faketime") or own.sanitized:
        pytest.skip("it needs faketime, and no sanitizer")
    subprocess.run(["faketime", "-f", "-3d", own.program, "index", own.tree], env=own.env, check=True)
    assert b"is 3 days old; run `warpfind refresh`" in run_on_terminal(own, "query", "qqq", status=1).stderr
    assert own.run("query", "qqq", status=1).stderr == run_on_terminal(own, "query", "file").stderr == b""
