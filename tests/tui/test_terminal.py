"""Odd terminals, odd names, signals and job control."""

import os
import random
import re
import signal
import unicodedata
from pathlib import Path

import pytest


@pytest.fixture
def tree(box):
    box.make("one.txt", "two.txt")
    box.index()
    return box


def width(text):
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("options", [[], ["--preview", "yes"]])
def test_tiny_sizes_and_back(tree, browse, options):
    screen = browse("txt", *options)
    before = screen.wait("2 of 3", *(["Modified  "] if options else []))
    for columns, rows, text in [
        (80, 1, "> txt"),
        (10, 24, "one.txt"),
        (10, 2, "▸ one.txt"),
        (1, 1, ""),
        (30, 9, "2 of"),
    ]:
        screen.resize(columns, rows).press("Down", "F1", "F1", "Up").wait(text)
    screen.resize(200, 50).wait_for(lambda lines: lines[1] == "─" * 200 and "2 of 3" in lines[48])
    screen.resize(80, 24).wait_for(lambda lines: lines == before)


def test_wide_and_combining_characters_keep_the_columns(box, browse):
    kinds = [
        "日本語のファイル",
        "😀🎉",
        "e\u0301a\u0308",
        "한글" * 30,
        "x" + "漢" * 30,
        "👩\u200d💻❤\ufe0f👍🏽",
        "plain",
    ]
    box.make(*(f"{number:02}{kinds[number % len(kinds)]}" for number in range(60)), data=b"1234567")
    box.index()
    screen = browse("type:file")
    for keys, row in [([], 1), (["Down"] * 25, 26), (["End"], 60), (["PPage"], 41), (["Up"] * 20, 21)]:
        lines = screen.press(*keys).wait_for(
            lambda lines, row=row: lines[22].endswith(f"row {row}") and f"▸ {row - 1:02}" in "".join(lines)
        )
        for line in lines[3:22]:
            assert width(line) == 80 and width(line[: re.search(r"7  \d{4}-", line).start()]) == 59, line
    screen.type(" 日本").wait("9 of 61")
    screen.press("BSpace", "BSpace").wait("60 of 61")
    drawn = screen.lines()
    screen.press("F1").wait("Queries")
    screen.press("F1", "C-l").wait_for(lambda lines: lines[:22] == drawn[:22])


@pytest.mark.parametrize(
    "env", [{"LC_ALL": "C"}, {"LC_ALL": None, "TERM": None}, {"LC_ALL": "no_NE", "TERM": "unheard-of"}]
)
def test_names_show_without_a_locale(box, browse, env):
    box.make("Straße 日本.txt", "other")
    box.index()
    screen = browse(env=env)
    screen.wait("3 of 3")
    screen.type("ße").wait("> ße ", "▸ Straße 日本.txt")


def test_unsafe_names_and_contents_never_reach_the_terminal(box, browse):
    box.make("a\x1b[2Jb", "new\nline", "rtl\u202etxt", b"caf\xe9", data=b"\x1b]0;title\x07text\n")
    box.index()
    screen = browse("type:file", "--preview", "yes", size=(140, 24))
    lines = screen.wait("4 of 5", "\ufffd]0;title\ufffdtext")
    assert all(name.startswith("$'") and name.endswith("'") and name.isascii() for name in screen.names(lines)[:4])
    assert "$'new\\nline'" in "".join(lines) and screen.format("pane_title") != "title"


def test_colours(tree, browse):
    def row(env):
        screen = browse("t", "-s", "path", env=env)
        screen.wait("3 of 3")
        return screen.lines("-e")[4]

    assert "\x1b[35mone." in row({"LS_COLORS": "*.txt=35"})
    assert "\x1b[38;5;208mt" in row({})
    assert not re.search(r"\x1b\[(\d+;)*3[0-8]", plain := row({"NO_COLOR": "1"})) and re.search(r"4mt", plain)


def test_a_closed_terminal_ends_the_browser(tree, browse, tmux):
    for within in [[], ["sh", "-c", 'trap "" HUP; exec "$@"', "sh"]]:
        screen = browse(within=within)
        screen.wait("3 of 3")
        pid = screen.pid
        tmux("kill-session", "-t", f"={screen.name}")
        screen.until(lambda pid=pid: not is_running(pid))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_restores_the_terminal(tree, browse, number):
    screen = browse()
    screen.wait("3 of 3")
    os.kill(screen.pid, number)
    assert screen.status() == 128 + number


def test_suspending_and_resuming(tree, shell):
    shell.wait("ready$")
    shell.type("warpfind browse --engine cpu txt\r").wait("2 of 3")
    shell.press("C-z").wait("Stopped", without="2 of 3")
    shell.resize(100, 30).type("echo cooked-$((6 * 7))\r").wait("cooked-42")
    shell.type("fg\r").wait_for(lambda lines: "2 of 3" in lines[28])
    shell.press("Down").wait_cursor("two.txt")
    shell.press("Escape").wait("cooked-42")
    shell.type('echo "[$(warpfind browse --pick one)]"\r').wait("1 of 3")
    shell.press("Enter").wait("one.txt]")


def test_a_suspended_browser_can_be_killed(tree, shell):
    shell.wait("ready$")
    shell.type("sh -c 'echo $$ >pid; exec warpfind browse --engine cpu'\r").wait("3 of 3")
    shell.press("C-z").wait("Stopped")
    pid = int((tree.folder / "pid").read_text())
    os.kill(pid, signal.SIGTERM)
    os.kill(pid, signal.SIGCONT)
    shell.until(lambda: not is_running(pid))


def test_random_keys_clicks_and_sizes(box, browse):
    box.make(*(f"d{n % 5}/e{n % 3}/{name}{n}" for n in range(40) for name in ("é", "日本\n", "a.")), data=b"a\n")
    box.index()
    (box.folder / "config").write_text("[keys]\nEsc = none\nF10 = none\n")
    programs = [f"--{program}=true" for program in ("opener", "editor", "pager")]
    screen = browse(*programs, env={"WARPFIND_CONFIG": box.folder / "config"})
    screen.wait("141 of 141")
    keys = [*'ad1 (|"*é\t\r\x7f\x01\x05\x0b\x10\x12\x14\x15\x15\x15\x17\x19\x1f', "content:a", "\x1b[99;9x", "\x1b[<0;"]
    keys += [f"\x1b{letter}" for letter in "01234567cnpru?<>"] + [
        f"\x1b[{end}" for end in [*"ABBBCDZ", "5~", "6~", "1;3A", "1;2B"]
    ]
    for seed in range(6 * int(os.environ.get("WARPFIND_TEST_ROUNDS", 1))):
        chance = random.Random(seed)
        clicks = [f"\x1b[<{b};{chance.randrange(90)};{chance.randrange(26)}M" for b in (0, 0, 0, 0, 2, 64, 65)]
        screen.resize(chance.choice([1, 9, 30, 80, 150]), chance.choice([1, 3, 8, 24]))
        screen.type("".join(chance.choices(keys + clicks, k=60))).resize(80, 24)
        screen.type(f"  \x05\x15round{seed}").wait(f"round{seed} ")


def test_a_dumb_terminal_is_pointed_to_query(tree, browse):
    screen = browse(env={"TERM": "dumb"})
    assert screen.status() == 2 and "warpfind query" in screen.errors()


@pytest.mark.parametrize("options", [[], ["--pick"]])
def test_no_terminal_is_pointed_to_query(tree, options):
    result = tree.run("browse", *options, status=2, start_new_session=True)
    assert b"warpfind query" in result.stderr and not result.stdout


def test_an_idle_browser_waits_with_no_timeout(tree, browse):
    screen = browse("--preview", "yes", "-s", "path")
    screen.wait("3 of 3", "2 items")
    seen = []

    def has_rested():
        tasks = Path(f"/proc/{screen.pid}/task").glob("*/status")
        seen.append(sorted(line for task in tasks for line in task.read_text().splitlines() if "ctxt" in line))
        return len(seen) >= 8 and all(counts == seen[-1] for counts in seen[-8:])

    if tree.sanitized:
        pytest.skip("a sanitizer may have a thread of its own")
    screen.until(has_rested)
