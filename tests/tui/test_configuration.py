"""Keys and colours from the configuration file, and the manual's account of them."""

import re

import pytest


def test_keys_colours_and_defaults(box, browse, configure):
    box.make("a.txt", "b.txt")
    box.index()
    configure(
        "[keys]\nctrl-n = down\nEsc = none\nAlt-Q = quit\n[colors]\nmatch = bright-green on #ff0000\n"
        "[browse]\nsort = -name\nhistory = no\n",
    )
    screen = browse("txt")
    screen.wait("Name ▼", "Alt-Q quit")
    screen.press("C-n").wait_cursor("a.txt")
    assert "\x1b[92m\x1b[48;5;196mtxt" in screen.lines("-e")[3]
    assert b"\nEsc = none\n" in box.run("browse", "--keys").stdout
    assert screen.press("M-Q").status() == 0 and not (box.home / ".local").exists()


@pytest.mark.parametrize(
    "text, culprit",
    [
        ("[keys]\nCtrl-1 = down", "'Ctrl-1'"),
        ("[keys]\nF9 = fly", "'fly'"),
        ("[actions]\ntrash = rm", "'trash'"),
        ("[actions]\nsend = cat | mail", "'cat | mail'"),
        ("[colors]\nsky = blue", "'sky'"),
        ("[colors]\nmatch = bold blurple", "'blurple'"),
    ],
)
def test_a_bad_setting_is_named_with_its_line(box, configure, text, culprit):
    configure(text)
    message = box.run("browse", "--pick", status=2, start_new_session=True).stderr.decode()
    assert culprit in message and re.search(r"config\D+2\b", message)


def manual_entries(box, section):
    """The tagged paragraphs of a section of warpfind.conf(5): the tag, and the first line of its text."""
    manual = (box.source / "man/warpfind.conf.5").read_text().replace("\\-", "-")
    text = manual.split(f"\n.SH {section}\n")[1].split("\n.SH ")[0]
    return re.findall(r"^\.TP\n\.BR? (\S+)(.*)$", text, re.MULTILINE)


def test_the_manual_has_each_action_with_its_keys(box):
    keys = {}
    for line in box.run("browse", "--keys").stdout.decode().splitlines()[1:]:
        key, action = line.split(" = ")
        keys.setdefault(action, []).append(key)
    assert dict(manual_entries(box, "ACTIONS")) == {action: f' " ({", ".join(all)})"' for action, all in keys.items()}


def test_the_manual_has_each_part_of_the_screen(box):
    roles = re.findall(r'\[ROLE_\w+\] = \{"(\w+)"', (box.source / "tui/theme.c").read_text())
    assert roles and [name for name, _ in manual_entries(box, "COLORS")] == roles


def test_the_printed_keys_can_be_read_back(box, configure):
    printed = box.run("browse", "--keys").stdout
    configure(printed.decode())
    assert box.run("browse", "--keys").stdout == printed
