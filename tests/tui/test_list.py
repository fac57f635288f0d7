"""Searching, moving, sorting and stepping into folders."""

import base64
import os

import pytest


@pytest.fixture
def tree(box):
    for name, size, time in [
        ("b.txt", 300, 2e9),
        ("a.txt", 100, 1e9),
        ("docs/c.txt", 200, 15e8),
        ("docs/d.md", 400, 0),
    ]:
        box.make(name, data=b"x" * size)
        os.utime(box.tree / name, (time, time))
    box.index()
    return box


@pytest.fixture
def many(box):
    (box.folder / "list").write_text("".join(f"/many/file{number}\n" for number in range(1, 5001)))
    box.run("import", "list", "--as", "many")
    return box


def test_the_whole_screen(box, browse):
    (box.folder / "list.csv").write_text("path,size,modified\n/data/report.pdf,1536,1000000000\n/data/old/report 2,,\n")
    box.run("import", "list.csv", "--as", "data")
    lines = browse().type("report").wait("2 of 4")
    assert lines[:6] == [
        "> report                                      Files  Changes  Duplicates  Usage",
        "─" * 80,
        "  Name, best first        Folder                        Size  Modified",
        "▸ report.pdf              /data                         1.5K  2001-09-09 01:46",
        "  report 2                /data/old                        -  -",
        "",
    ]
    assert " ms · CPU · indexed just now " in lines[22] and lines[22].endswith("row 1")
    assert lines[23].startswith(" F1 help ") and lines[23].endswith("Esc quit")


def test_each_key_narrows_the_list(tree, browse):
    screen = browse()
    screen.wait("6 of 6")
    screen.type(".t").wait_names("a.txt", "b.txt", "c.txt")
    screen.type("xt size:>150").wait_names("b.txt", "c.txt")
    screen.type("0").wait("0 of 6", "Nothing matches")
    screen.press("C-w").wait("3 of 6")
    assert screen.press("Escape").status() == 0


def test_a_bare_command_opens_the_browser(tree, browse):
    browse(command=()).wait("6 of 6")


def test_a_half_typed_query_keeps_the_list_alive(tree, browse):
    screen = browse("txt")
    screen.wait("3 of 6")
    lines = screen.type(' "').wait("quote")
    assert screen.names(lines) == ["a.txt", "b.txt", "c.txt"]
    screen.press("Down").wait_cursor("b.txt")
    screen.press("M-3").wait_names("b.txt", "c.txt", "a.txt")
    screen.type('a."').wait("1 of 6", without="quote")


def test_a_likely_slip_gets_a_hint(tree, browse):
    assert "size:" in browse("szie:1G").wait("0 of 6")[1]


def test_moving_through_a_long_list(many, browse):
    screen = browse("file")
    for keys, name in [("End", 5000), ("PPage", 4981), ("Up", 4980), ("Home", 1), ("NPage", 20), ("Down", 21)]:
        assert f"row {name:,}" in screen.press(keys).wait_cursor(f"file{name}")[22]
    screen.press(*["Down"] * 300).wait_names(*(f"file{number}" for number in range(303, 322)))


def test_sorting_by_each_column_either_way(tree, browse):
    screen = browse("type:file")
    for key, title, order in [
        ("M-3", "Size ▼", "dbca"),
        ("M-3", "Size ▲", "acbd"),
        ("F6", "Modified ▼", "bcad"),
        ("F7", "Modified ▲", "dacb"),
        ("F6", "best first", "abcd"),
        ("F6", "Name ▲", "abcd"),
        ("M-1", "Name ▼", "dcba"),
        ("M-5", "by ext ▲", "dabc"),
        ("M-0", "best first", "abcd"),
        ("M-2", "Folder ▲", "abcd"),
        ("M-2", "Folder ▼", "dcba"),
    ]:
        screen.press(key).wait_for(
            lambda lines, title=title, order=order: (
                title in lines[2] and "".join(name[0] for name in screen.names(lines)) == order
            )
        )


def test_stepping_into_a_folder_and_back(tree, browse):
    screen = browse("type:dir")
    lines = screen.press("Enter").wait_names("docs/", "b.txt", "a.txt")
    assert "/tree 1000 " in lines[1]
    assert [line.split("%")[0][-4:] for line in lines[3:6]] == ["60.0", "30.0", "10.0"]
    assert lines[3].count("━") > lines[4].count("━") > lines[5].count("━") > 0
    screen.press("Right").wait_names("d.md", "c.txt")
    screen.type("txt").wait_names("c.txt")
    screen.press("C-u", "Left").wait_cursor("docs/")
    screen.press("Left").wait("> type:dir", "2 of 6")


def test_going_to_the_folder_of_a_row(tree, browse):
    screen = browse("c.txt")
    assert screen.names(screen.press("M-Up").wait("d.md", "▸ c.txt")) == ["d.md", "c.txt"]
    screen.press("M-Up").wait_cursor("docs/")
    screen.press("M-Up").wait("Nothing above this is indexed")


def test_windows_lists_can_be_stepped_into(box, browse):
    (box.folder / "list").write_text("C:\\Users\\a.txt\nC:\\Users\\b.txt\n")
    box.run("import", "list", "--as", "windows")
    screen = browse("--pick", "users")
    screen.press("Right").wait_names("a.txt", "b.txt")
    assert screen.press("Enter").picked() == b"C:\\Users\\a.txt\n"


def test_the_mouse(many, browse):
    screen = browse("--pick", "file")
    screen.wait("5,000 of")
    screen.mouse(0, 5, 7).wait_cursor("file5")
    screen.mouse(65, 5, 7).wait_for(lambda lines: screen.names(lines)[0] == "file4")
    screen.type("\x1b[Ma&(" * 20).wait_cursor("file64")
    screen.mouse(0, 79, 21).wait("file5000")
    screen.mouse(0, 3, 2).wait("Name ▲", "▸ file1 ")
    screen.mouse(0, 2, 0).type("!").wait("> !file", "1 of")
    screen.press("BSpace").mouse(2, 5, 4).wait("● file2 ", "1 marked")
    assert screen.press("M-u").mouse(0, 5, 9, clicks=2).picked() == b"/many/file7\n"


def test_keys_that_outrun_the_list_act_on_it(many, browse):
    assert browse("--pick").type("file49\x1b[B\x1b[B\r").picked() == b"/many/file491\n"


def test_picking_marked_rows_from_several_queries(tree, browse):
    tree.make("new\nline")
    tree.index()
    screen = browse("--pick", "-0", "txt")
    screen.press("Tab", "Tab", "Up", "BTab").wait("1 marked, 100")
    picked = screen.press("C-u").type("line\t\ry").picked()
    assert picked == bytes(tree.tree / "a.txt") + b"\0" + bytes(tree.tree / "new\nline") + b"\0"


@pytest.mark.parametrize("key", ["Escape", "C-c"])
def test_leaving_a_pick_exits_130(tree, browse, key):
    screen = browse("--pick")
    screen.wait("6 of 6")
    assert (screen.press(key).status(), screen.file("out").read_bytes()) == (130, b"")


def test_history_outlives_the_browser(tree, browse):
    for query in ["first", "second"]:
        screen = browse(query)
        screen.wait("0 of 6")
        assert screen.press("Escape").status() == 0
    assert (tree.home / ".local/state/warpfind/history").stat().st_mode & 0o777 == 0o600
    screen = browse("draft")
    for key, query in [("C-p", "second"), ("C-p", "first"), ("C-n", "second"), ("C-n", "draft")]:
        screen.press(key).wait(f"> {query} ")


def test_pasted_text_is_never_taken_for_keys(tree, browse):
    screen = browse("--pick")
    screen.wait("6 of 6")
    screen.type("\x1b[200~a\ttxt\r\x1b[201~").wait("> a txt ", "1 of 6", without="marked")


def test_a_long_query_scrolls(tree, browse):
    screen = browse()
    screen.type("start" + "-" * 100 + "end").wait("-end", without="start")
    screen.press("C-a").wait("> start-", without="end")


def test_copying_a_path(tree, browse, tmux):
    screen = browse("a.txt")
    screen.wait("1 of 6")
    screen.do("pipe-pane", f"cat >{screen.file('raw')}")
    screen.press("M-c").wait("Asked the terminal to copy")
    sequence = b"\x1b]52;c;" + base64.b64encode(bytes(tree.tree / "a.txt")) + b"\a"
    screen.until(lambda: sequence in screen.wait_file(screen.file("raw")))


def test_help_has_the_keys_and_the_query_language(tree, browse):
    screen = browse(size=(200, 60))
    screen.press("F1").wait("F5, Ctrl-R", "rebuild the snapshots", "modified:7d")
    screen.press("Escape").wait("a.txt", without="modified:7d")
    assert screen.resize(80, 24).press("F1").wait("Queries")[2] == " Queries"
    screen.press("Tab").wait("Tab queries", "move to the trash", without="Queries")
    screen.press("End").wait("undo")
