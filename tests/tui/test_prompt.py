"""What the prompt does besides editing: its first text, errors and completion."""

import pytest


@pytest.fixture
def tree(box):
    box.make("tax/2024/return.pdf", "My Papers/first one/", "My Papers/fish", "aaa/")
    box.index()
    return box


@pytest.mark.parametrize("terms", [["type:dir"], ["type:dir "], ["-F", "a"]])
def test_typing_after_the_first_query_starts_a_new_word(tree, browse, terms):
    assert browse("--pick", *terms).type("tax\r").picked() == bytes(tree.tree / "tax") + b"\n"


def test_nothing_acts_on_the_old_list_under_an_error(tree, browse):
    screen = browse("--pick")
    screen.type("type:dir").wait("6 of 8")
    screen.type("tax").wait("'dirtax'")
    for key in ["Enter", "Right", "C-o", "F4", "M-t", "M-a", "M-m"]:
        screen.press(key).wait("Nothing was done, since the query has an error", "> type:dirtax")
        screen.press("C-e").wait(without="Nothing was done")
    screen.mouse(0, 5, 3, clicks=2).wait("Nothing was done")
    assert screen.press("Escape").status() == 130


def test_completion(tree, browse, configure):
    configure("[searches]\ntaxes = in:tree/tax\n")
    tree.env["HOME"], tree.env["XDG_CONFIG_HOME"] = str(tree.tree), str(tree.home / ".config")
    screen = browse().ready()
    for typed, completed in [
        ("KIN", "kind:"),
        ("a !(kind:image,vi", "a !(kind:image,video"),
        ("a|case:pat", "a|case:path:"),
        ("user:roo", "user:root"),
        ("saved:t", "saved:taxes"),
        ("in:tree/t", "in:tree/tax/"),
        ("~/my", '~/"My Papers/"'),
        ('in:~/"My Papers/"f', 'in:~/"My Papers/first one/"'),
    ]:
        screen.press("C-u").type(typed).press("C-Space").type(" ?").wait(f"> {completed} ?")
    screen.press("BSpace").wait("0 of 8", without="no snapshot")
    screen.press("C-u").type("type:f").press("C-Space").wait("> type:fi ", "file fifo")
    screen.type("l x").press("Left", "Left", "Tab").wait("> type:file x")
    screen.press("C-u").type("zz").press("M-.").wait("Nothing completes this")


def test_wf_picks(tree, browse):
    tree.program = tree.program.with_name("wf")
    assert browse("return", "--pick", command=()).press("Enter").picked() == bytes(tree.tree / "tax/2024/return.pdf\n")


def test_the_list_widens_to_paths_then_abbreviations_then_typos(box, browse, configure):
    box.make("taxes/2024/return.pdf", "UserController.java", "Quittung.pdf", data=b"x")
    box.index()
    configure("[searches]\npapers = ext:pdf\n")
    screen = browse().ready()
    for typed, how, name in [
        ("taxes 2024 pdf", "paths", "return.pdf"),
        ("usrctlj", "abbreviations", "UserController.java"),
        ("saved:papers quitutng", "typos", "Quittung.pdf"),
    ]:
        screen.press("C-u").type(typed).wait(f"> {typed} ", f" 1 of 6 · widened to {how} ", f"▸ {name} ")
    for typed in ["zqzqzq", "quittung content:absent"]:
        screen.press("C-u").type(typed).wait(f"> {typed} ", " 0 of 6", "Nothing matches", without="widened")


def test_a_query_that_was_probably_meant_is_offered(box, browse):
    box.make("DO NOT DELETE.txt", "tax (old)/form one.odt", "[Group] Show.mkv", "main.c")
    box.index()
    screen = browse().ready()
    for typed, name in [
        ("[Group]*.mkv", "[Group] Show.mkv"),
        (f"file://{box.tree}/tax%20(old)/form%20one.odt", "form one.odt"),
        ("[Absent]*.avi", None),
        ("^main\\.[ch]$", "main.c"),
    ]:
        screen.press("C-u").type(typed).wait(typed[-20:] + " ", "Nothing matches")
        if name:
            screen.wait("Press Enter to search for this instead")
            screen.press("Enter").wait_names(name)
        else:
            screen.wait(without="instead")


def test_toggles(box, browse):
    box.make("docs/note.txt", "node_modules/note.js", data=b"x" * 5000)
    with (box.tree / "sparse note").open("w") as file:
        file.truncate(1 << 30)
    box.index()
    screen = browse("note", "-s", "-size")
    screen.wait_names("sparse note", "note.txt", "note.js")
    screen.press("M-h").wait("2 of 6 · clutter hidden", without="note.js")
    screen.press("M-s").wait("Disk ▼", "▸ note.txt", without="1.0G")
    screen.press("M-s", "M-h").wait("Size ▼", "▸ sparse note", "1.0G", "3 of 6", without="clutter hidden")
    screen.press("C-u").type("docs").wait("> docs", "1 of 6")
    screen.press("M-/").wait("2 of 6 · in paths")
    browse("-p", "docs").wait("2 of 6 · in paths")


def test_a_long_query_takes_the_room_of_the_other_tabs(tree, browse):
    screen = browse().ready()
    query = "return" + " !absent" * 7
    assert screen.type(query).wait(f"> {query} ")[0].split()[-2:] == ["!absent", "Files"]
    screen.press("C-u").wait("Files  Changes  Duplicates  Usage")


def test_tab_completes_where_there_is_no_row_to_mark(tree, browse):
    browse().ready().type("in:tree/t\t").wait("> in:tree/tax/")
