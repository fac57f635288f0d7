"""Options from the configuration file, options that are given twice, and the short forms that plocate takes."""

import json
import re

import pytest
from archive_makers import make_zip
from stored import roots


def configure(box, text):
    (box.home / "config").write_text(text)
    box.env["WARPFIND_CONFIG"] = str(box.home / "config")


@pytest.fixture
def files(box):
    box.make("a.txt", "b.txt", "c.o", "private/key", data=b"needle")
    box.make("x.zip", data=make_zip([("member", b"")]))
    return box


def test_every_option_of_every_command_is_a_known_setting(box):
    """A value of the wrong kind shows that the setting is read, and stops the command before it does anything."""
    commands = re.findall(r"^  ([a-z]+)  ", box.run("--help").stdout.decode(), re.M)
    for command in set(commands) - {"locate"}:
        help = box.run(command, "--help").stdout.decode()
        names = re.findall(r"^  (?:-\w, |    )--([a-z-]+)", help, re.M)
        flags = re.findall(r"^  (?:-\w, |    )--([a-z-]+)  ", help, re.M)
        for section in (command, "defaults"):
            valued = [name for name in names if name not in flags]
            configure(box, f"[{section}]\n" + "".join(f"{name} = ?\n" for name in valued + flags[:1]))
            if not flags:
                continue
            operands = ["x"] if re.search(r"\] [A-Za-z]", help.splitlines()[0]) else []
            message = box.run(command, *operands, status=2).stderr.decode()
            assert message.count("\n") == 1 and f"line {len(valued) + 2}: '{flags[0]}' takes yes or no" in message


def test_index_takes_its_options_from_the_file(files):
    configure(files, "[index]\nexclude = *.o\nexclude = private\narchives = yes\nkeep = 30\n")
    assert files.index("-q").stderr == b""
    assert files.find("type:file") == ["a.txt", "b.txt", "x.zip", "x.zip/member"]
    assert '"keep":30' in json.dumps(roots(files)[0], separators=(",", ":"))
    files.index("--no-archives", "--exclude", "a.txt")
    assert files.find("type:file") == ["b.txt", "c.o", "private/key", "x.zip"]


def test_a_configured_exclude_joins_the_remembered_ones(files):
    files.index("--exclude", "private", "--archives")
    configure(files, "[index]\nexclude = *.o\narchives = no\n")
    for _ in range(2):
        files.index()
        assert files.find("type:file") == ["a.txt", "b.txt", "x.zip"]
    assert json.dumps(roots(files)[0]).count("*.o") == 1
    files.index("--no-exclude", "--archives")
    assert files.find("type:file", "!txt") == ["c.o", "private/key", "x.zip", "x.zip/member"]


def test_the_command_line_beats_the_section_and_that_beats_the_defaults(files):
    files.index()
    configure(files, "limit = 3\ncsv = yes\n[query]\nlimit = 1\njson = yes\n")
    assert [json.loads(line)["name"] for line in files.run("query", "txt").stdout.splitlines()] == ["a.txt"]
    assert files.find("txt") == ["a.txt"]
    assert files.find("txt", "--no-limit") == files.find("txt", "-n", "5") == ["a.txt", "b.txt"]
    assert files.run("query", "txt", "--efu").stdout.startswith(b"Filename,")
    assert files.run("query", "txt", "-c").stdout == b"2\n"
    assert files.run("locate", "-c", "txt").stdout == b"2\n"


def test_lines_as_a_default_is_for_queries_that_have_lines(files):
    files.index()
    configure(files, "[query]\nlines = yes\n")
    assert files.run("query", "a.txt", "content:needle").stdout.endswith(b"a.txt:1:needle\n")
    assert files.run("query", "a.txt").stdout.endswith(b"a.txt\n")
    assert files.run("query", "-c", "txt", "content:needle").stdout == b"2\n"


def test_nothing_that_is_given_is_dropped_silently(files):
    files.index()
    assert b"'bogus' is not one of" in files.run("query", "--color", "bogus", "--color", "never", status=2).stderr
    for option, first, last in [("--color", "always", "never"), ("--limit", "many", "1"), ("--sort", "size", "name")]:
        result = files.run("query", "txt", option, first, option, last)
        assert result.stdout == files.run("query", "txt", option, last).stdout
        assert result.stderr.decode() == f"warpfind: {option} is given again, so '{first}' is ignored\n"
    assert files.run("query", "txt", "-n", "1", "-n", "1", "-l", "-l").stderr == b""
    configure(files, "[query]\nlimit = 2\nlimit = 1\ncsv = yes\njson = yes\n")
    result = files.run("query", "txt")
    assert json.loads(result.stdout)["name"] == "a.txt"
    assert b"line 2: limit is set again on line 3" in result.stderr and b"line 4: csv is ignored" in result.stderr


def test_locate_takes_the_start_of_a_long_option(files):
    files.index()
    assert files.run("locate", "--basen", "--ign", "--c", "--lim=5", "TREE").stdout == b"1\n"
    assert files.run("locate", "--e", "--nu", "--regex", "(a|z).txt$").stdout.endswith(b"/a.txt\0")
    assert files.run("locate", "--vers").stdout == files.run("--version").stdout
    for ambiguous in ("--reg", "--li"):
        assert b"unknown option" in files.run("locate", ambiguous, "txt", status=1).stderr
    assert b"unknown option" in files.run("query", "--lon", status=2).stderr
