"""Previews, other programs, archives and content search."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

WIDE = (160, 30)


def test_previews(box, browse):
    box.make("a.txt", data=b"first\tline\r\nsecond line\n" + b"".join(b"more %d\n" % n for n in range(100)))
    box.make("b.bin", data=b"\0\1ELF")
    box.make("c/inner.txt", "e.txt", data="sixteen bits".encode("utf-16"))
    os.mkfifo(box.tree / "d.fifo")
    os.symlink("d.fifo", box.tree / "f.link")
    box.make("g.txt", "h.txt")
    box.index()
    (box.tree / "g.txt").unlink()
    (box.tree / "h.txt").unlink()
    os.mkfifo(box.tree / "h.txt")
    screen = browse("depth:1", size=WIDE)
    screen.wait("1  first   line", "2  second line", "814 bytes", "-rw-", "On disk", "Accessed", "Inode")
    screen.press(*["S-Down"] * 4).wait("more 20", without="1  first")
    for text in ["00 01 45 4c 46", "inner.txt", "A named pipe", "sixteen bits", "Target", "No such file", "regular"]:
        screen.press("Down").wait(text)
    screen.press("F2").wait(without="Access")


def test_a_low_preview_has_two_details_on_a_line(box, browse):
    box.make("folder/a.txt", data=b"the text")
    os.link(box.tree / "folder/a.txt", box.tree / "folder/b.txt")
    box.index()
    screen = browse("txt", "--preview", "yes")
    lines = screen.wait("1  the text", f"{(box.tree / 'folder/a.txt').stat().st_ino}, with 2 links")
    assert any("Size      8 bytes" in line and "On disk" in line for line in lines)
    screen.press("C-u").type("folder").wait("Entries   2")


@pytest.mark.parametrize("key, variable", [("F4", "EDITOR"), ("F3", "PAGER")])
def test_names_reach_programs_as_arguments(box, browse, recorder, key, variable):
    names = ["$(touch x); 'a b'.txt", "-rf\n*.txt"]
    box.make(*names)
    box.index()
    screen = browse("txt", env={variable: f"{recorder} --wait 'two words'"})
    screen.press("Tab", "Tab", key)
    arguments = screen.wait_file(box.folder / "record").decode().split("\0")[:-1]
    assert arguments == ["--wait", "two words", *(str(box.tree / name) for name in names)]
    screen.press("M-u").wait("2 of 3", without="marked")


def test_the_editor_gets_the_terminal_also_when_picking(box, browse):
    box.make("a.txt")
    box.index()
    editor = """sh -c 'printf "name? "; read -r line; echo "$line" >"$0"; printf "more? "; read -r line'"""
    screen = browse("--pick", "txt", env={"EDITOR": editor})
    screen.press("F4").wait("name?")
    screen.type("typed\r").wait("more?")
    screen.press("C-c").wait("1 of 2")
    assert (box.tree / "a.txt").read_text() == "typed\n"
    assert screen.press("Enter").picked() == bytes(box.tree / "a.txt") + b"\n"


def test_enter_runs_xdg_open(box, browse, recorder):
    box.make("a.txt")
    box.index()
    screen = browse("txt", env={"PATH": f"{box.folder}/bin"})
    screen.press("Enter").wait("'xdg-open' is not installed")
    (box.folder / "bin").mkdir()
    (box.folder / "bin/xdg-open").write_text(f'#!/bin/sh\nPATH=/usr/bin:/bin {recorder} "$@"; exit 4\n')
    (box.folder / "bin/xdg-open").chmod(0o755)
    screen.press("Enter").wait("'xdg-open' failed with status 4")
    assert screen.wait_file(box.folder / "record") == bytes(box.tree / "a.txt") + b"\0"


def test_archives_are_stepped_into_previewed_and_opened(box, browse, recorder):
    with zipfile.ZipFile(box.tree / "pack.zip", "w") as archive:
        archive.writestr("docs/inner.txt", "words inside\n")
    box.index("--archives")
    (box.folder / "tmp").mkdir()
    screen = browse("pack", "--opener", recorder, size=WIDE, env={"TMPDIR": box.folder / "tmp"})
    screen.wait("1 item")
    screen.press("Enter").wait_cursor("docs/")
    screen.press("Enter").wait("▸ inner.txt", "1  words inside")
    copy = Path(os.fsdecode(screen.press("Enter").wait_file(box.folder / "record")[:-1]))
    assert (copy.name, copy.read_text(), copy.stat().st_mode & 0o777) == ("inner.txt", "words inside\n", 0o400)
    (private,) = (box.folder / "tmp").iterdir()
    assert private in copy.parents and private.stat().st_mode & 0o777 == 0o700
    assert screen.press("Escape").status() == 0 and not private.exists()


def test_content_search_shows_the_matching_line(box, browse):
    box.make("a.txt", data=b"filler\n" * 2000 + b"x" * 5000 + b" the Needle here\n")
    box.make(*(f"b{number}.txt" for number in range(300)), data=b"hay\n")
    box.make("c.txt", data=b"needle too\n")
    box.index()
    screen = browse("content:needle", size=WIDE)
    screen.wait("2 of 303", "Matching lines", "2,001  …", "the Needle here")
    screen.press("Down").wait("1  needle too")


@pytest.mark.parametrize(
    "key, name, before, after",
    [("F4", "vim", ["+3"], ""), ("F3", "less", ["+3"], ""), ("F4", "code", ["--goto"], ":3"), ("F3", "cat", [], "")],
)
def test_the_editor_and_the_pager_open_at_the_matching_line(box, browse, recorder, key, name, before, after):
    box.make("a.txt", data=b"one\ntwo\na needle\nneedle\n")
    box.index()
    program = shutil.copy(recorder, box.folder / name)
    screen = browse("content:needle", "--editor", program, "--pager", program)
    screen.wait("1 of 2")
    assert screen.press(key).wait_file(box.folder / "record").decode().split("\0")[:-1] == [
        *before,
        f"{box.tree}/a.txt{after}",
    ]


def test_a_link_to_a_folder_is_previewed_and_entered(box, browse, recorder):
    box.make("real/inner.txt")
    (box.home / "outside.txt").touch()
    for name, target in {"1.link": "real", "2.link": box.home, "3.link": "real/inner.txt", "4.link": "gone"}.items():
        (box.tree / name).symlink_to(target)
    box.index()
    screen = browse("link", "-s", "name", "--opener", recorder, size=WIDE)
    for key in ["Right", "Enter"]:
        screen.wait("▸ 1.link", "1 item", "inner.txt")
        screen.press(key).type("inn").wait("> inn", "▸ inner.txt", "1 of")
        screen.press("M-Left")
    screen.press("Down", "Right").wait("A folder that is not indexed", "outside.txt", "run: warpfind index")
    assert screen.press("Down", "Enter").wait_file(box.folder / "record") == bytes(box.tree / "3.link") + b"\0"
    screen.press("Down", "Right").wait("'4.link' leads nowhere")


def test_an_archive_is_previewed_though_the_index_lacks_its_members(box, browse):
    with zipfile.ZipFile(box.tree / "a.zip", "w") as archive:
        archive.writestr("docs/inner.txt", "x" * 2048)
    box.make("b.zip", data=b"only text")
    box.index()
    screen = browse("zip", "-s", "name", size=WIDE)
    screen.wait("1 member", "2.0K      docs/inner.txt")
    screen.press("Down").wait("1  only text")


def test_the_users_previewer(box, browse):
    previewer = box.folder / "previewer"
    previewer.write_text(r"""#!/bin/sh
        case $2 in
        *.paint) printf '\033]0;title\a\033[2J\033[31mred\033[39m %s %sx%s' "$1" "$COLUMNS" "$LINES" ;;
        *.slow) sleep 600 & echo $! >"$0.pid"; wait ;;
        *.endless) yes ;;
        *.failing) echo "cannot show it" >&2; exit 1 ;;
        esac""")
    previewer.chmod(0o755)
    box.make("f1.paint", "f2.slow", "f3.endless", "f4.failing", "f5.other", data=b"plain")
    box.index()
    screen = browse("type:file", "-s", "name", "--previewer", f"{previewer} 'two words'", size=WIDE)
    screen.wait("red two words 54x", without="title")
    assert "\x1b[31mred" in "".join(screen.lines("-e"))
    sleeper = Path(f"/proc/{int(screen.press('Down').wait_file(box.folder / 'previewer.pid'))}/cwd")
    screen.press("Down").wait("│ y\n")
    screen.until(lambda: not sleeper.exists())
    screen.press("Down").wait("cannot show it", "1  plain")
    screen.press("Down").wait("1  plain", without="cannot show it")


@pytest.fixture
def dead_drive(box):
    """A command line that runs the rest with a FUSE mount at tree/slow which never answers, in its own namespace."""
    box.make("slow/file.txt", "z.txt", *(f"a{number}.txt" for number in range(100)), data=b"needle\n")
    box.index()
    mount = 'exec 9<>/dev/fuse && mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 dead "$0" && exec "$@"'
    command = ["unshare", "--mount", "--propagation", "private", "sh", "-c", mount, box.tree / "slow"]
    if subprocess.run([*command, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this user may not mount FUSE in a namespace of its own")
    return command


def test_a_dead_drive_blocks_neither_input_nor_exit(box, browse, dead_drive):
    screen = browse("file|z.txt", "-s", "path", size=WIDE, within=dead_drive)
    screen.wait("2 of 104", "Reading…")
    screen.press("F4").wait("Opening")
    screen.press("C-c", "Down").wait("1  needle")
    screen.type(f" in:{box.tree}/slow/beneath").wait("Searching")
    screen.press("C-w").wait("2 of 104", without="Searching")
    screen.press("C-u").type("content:needle").wait("+ of 104", "Reading files: ", "a0.txt")
    screen.press("C-c").wait("cancelled")
    screen.press("C-u").type("z.txt").wait("1 of 104")
    assert screen.press("Escape").status() == 0
