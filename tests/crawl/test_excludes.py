"""How the globs of --exclude are read."""

import os
import unicodedata

import pytest


def test_excludes_are_resolved_as_the_root_is(box):
    box.make("real/Private/a", "real/Also/b", "real/Too/c.o", "real/public")
    (box.tree / "link").symlink_to("real")
    globs = [f"{box.tree}/link/Private", "link/Also/", f"{box.tree}//link/../link/T*/*.o"]
    result = box.run("index", "link", *(f"--exclude={glob}" for glob in globs), cwd=box.tree)
    assert box.find("depth:>0") == ["real/public", "real/Too"] and result.stderr == b""


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_excludes_ignore_unicode_form(box, form):
    other = "NFD" if form == "NFC" else "NFC"
    box.make(*(unicodedata.normalize(other, name) for name in ("Privé/a", "Café/Été/b", "Café/c")), "Prive")
    box.index(*(unicodedata.normalize(form, f"--exclude={glob}") for glob in ("Privé", "Café/É*")))
    assert [os.path.basename(path) for path in box.find("type:file")] == ["c", "Prive"]


def test_an_exclude_that_cannot_match_gets_a_warning(box):
    box.make("a[1]/x")
    for glob in (
        "{a,b}",
        "*.{o,so}",
        "/node_modules",
        "/else/*/x",
        "a//b",
        "a/../b",
        "!a",
        f"{box.tree}/a[1]",
        "~root/a",
    ):
        assert b"will hardly match" in box.index("--exclude", glob).stderr, glob
    for glob in "absent", "\\{a,b}", f"{box.tree}/absent", "/*/x", "./tree/b/", f"{box.tree.parent}/*/x", "a/.b":
        assert box.index("--exclude", glob).stderr == b"", glob
