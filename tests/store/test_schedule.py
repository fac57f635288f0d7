"""`schedule`, with a stand-in for crontab(1) that keeps the table in a file."""

import re
import shutil
import subprocess

import pytest
from on_terminal import on_terminal

CRONTAB = """#!/bin/sh
if [ -n "$FAILING" ] && [ "$FAILING" = "$1" ]; then echo "you are not allowed" >&2; exit 1; fi
case $1 in
-l) if [ -e "$TABLE" ]; then cat "$TABLE"; else echo "no crontab for you" >&2; exit 1; fi ;;
-) cat >"$TABLE" ;;
*) exit 9 ;;
esac
"""

OTHERS = b"MAILTO=me\n\n# caf\xe9\n5 4 * * * backup 100\\% # warpfind schedule\n0 0 * * * warpfind refresh /mine\n"


@pytest.fixture
def table(box):
    (box.home / "crontab").write_text(CRONTAB)
    (box.home / "crontab").chmod(0o700)
    box.env.update(PATH=f"{box.home}:{box.env['PATH']}", TABLE=str(box.home / "table"))
    return box.home / "table"


def test_the_line_is_added_replaced_and_removed_and_others_stay(box, table):
    box.run("schedule", "off")
    lines = {when: box.run("schedule", when, "--print").stdout for when in ("hourly", "daily")}
    assert not table.exists()
    assert re.match(rb"\d+ \* \* \* \* /", lines["hourly"]) and re.match(rb"\d+ \d+ \* \* \* /", lines["daily"])
    box.run("schedule", "daily")
    assert table.read_bytes() == lines["daily"]
    table.write_bytes(OTHERS[:-1])
    for _ in range(2):
        assert box.run("schedule", "hourly").stdout == b""
        assert table.read_bytes() == OTHERS + lines["hourly"]
    table.write_bytes(lines["hourly"] * 2 + OTHERS + b"#" + lines["hourly"])
    box.run("schedule", "daily")
    assert table.read_bytes() == lines["daily"] + OTHERS + b"#" + lines["hourly"]
    box.run("schedule", "off")
    assert table.read_bytes() == OTHERS + b"#" + lines["hourly"]


def test_each_store_has_its_own_line(box, table):
    box.run("schedule", "daily", "--store", "other")
    other = table.read_bytes()
    box.run("schedule", "hourly")
    assert table.read_bytes().count(b"\n") == 2
    box.run("schedule", "off", "--store", "./store/")
    assert table.read_bytes() == other


def as_cron_reads(command, halves_backslashes):
    """A bare % ends the command. Debian's cron also makes one backslash of two."""
    pieces = re.findall(r"\\.|.", command)
    assert "%" not in pieces
    return "".join(piece[1] if piece == r"\%" or (piece == r"\\" and halves_backslashes) else piece for piece in pieces)


def test_the_line_refreshes_a_store_at_an_awkward_path(box, table):
    folder = box.folder / r"""it's "100%" $HOME `x` \% \\ #; é"""
    (folder / "bin").mkdir(parents=True)
    box.program = shutil.copy(box.program, folder / "bin")
    box.env["WARPFIND_STORE"] = str(folder / "store\\")
    box.index()
    box.run("schedule", "hourly")
    command = table.read_text().rstrip("\n").split(" ", 5)[5]
    env = {"HOME": str(box.home), "LOGNAME": "you", "PATH": "/usr/bin:/bin", "SHELL": "/bin/sh"}
    for number, script in enumerate([command, as_cron_reads(command, False), as_cron_reads(command, True)]):
        box.make(f"new{number}")
        result = subprocess.run(["/bin/sh", "-c", script], env=env, cwd=box.home, capture_output=True, check=True)
        assert result.stdout + result.stderr == b""
        assert box.find(f"new{number}") == [f"new{number}"]


@pytest.mark.parametrize(
    ("arguments", "env", "words"),
    [
        (["weekly"], {}, "hourly, daily or off"),
        (["daily", "--store", "two\nlines"], {}, "newline"),
        (["daily"], {"FAILING": "-l"}, "not allowed"),
        (["daily"], {"FAILING": "-"}, "not allowed"),
        (["daily"], {"PATH": "/nowhere"}, "install cron"),
    ],
)
def test_a_failure_leaves_the_table_alone(box, table, arguments, env, words):
    table.write_bytes(OTHERS)
    assert words in box.run("schedule", *arguments, env=env, status=2).stderr.decode()
    assert table.read_bytes() == OTHERS


def test_a_daily_refresh_at_a_chosen_time(box, table):
    for time, fields in (("03:30", b"30 3"), ("0:00", b"0 0"), ("23:59", b"59 23")):
        box.run("schedule", "daily", "--at", time)
        assert table.read_bytes().startswith(fields + b" * * * /") and table.read_bytes().count(b"\n") == 1
    for time in ("24:00", "3:60", "3", "3:5", "noon", "", " 3:30", "3:30pm", "1:02:03"):
        assert b"not a time of day" in box.run("schedule", "daily", "--at", time, status=2).stderr
    assert b"daily" in box.run("schedule", "hourly", "--at", "03:30", status=2).stderr
    assert table.read_bytes().startswith(b"59 23")


def test_control_characters_reach_a_pipe_and_no_terminal(box):
    command = ["schedule", "daily", "--print", "--store", box.folder / "a\x1b[2Jb"]
    assert b"a\x1b[2Jb" in box.run(*command).stdout
    shown = on_terminal(box, *command)
    assert b"\x1b" not in shown and b"[2Jb" in shown


def test_the_line_is_silent_while_a_program_in_the_home_is_locked_away(box):
    box.program = shutil.copy(box.program, box.home)
    box.index()
    box.make("new")
    command = box.run("schedule", "hourly", "--print").stdout.split(b" ", 5)[5]
    subprocess.run(["sh", "-c", command], env=box.env, check=True)
    assert box.find() == [".", "new"]
    box.home.rename(box.folder / "locked")
    assert subprocess.run(["sh", "-c", command], env=box.env, capture_output=True, check=True).stderr == b""
