"""Fields, words that only look like one, and the terms that find the file that was meant."""

import os

import pytest

from tests.conftest import Sandbox

CONFIG = """[searches]
pictures = ext:jpg,png
Both = saved:pictures | ext:pdf
phrase = '"tax form"'
loop = a saved:loop
bad = size:big
"""
LINKS = {
    "good": "../docs/report.pdf",
    "gone": "/no/such/Python3.11",
    "through": "../docs/report.pdf/x",
    "circle": "circle",
    "chain": "gone",
}


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    box = Sandbox(tmp_path_factory.mktemp("fields"))
    box.make("perl/Path::Tiny.3", "perl/Type::Tiny.3", "perl/File::Find.3", "perl/text::wrap", "perl/tiny/:tiny")
    box.make("docs/report.pdf", "docs/tax form.odt", "pics/report.jpg", "pics/b.png", "pics/report/", "links/")
    box.make("bin/userctl", "bin/ctluser", "bin/Über-straße", "odd/(x86)", "song.mp3", "film.mkv")
    box.make("src/a.rs", data=b"Vec::new() f(void x)")
    box.make("src/b.rs", data=b"alpha")
    for name, target in LINKS.items():
        (box.tree / "links" / name).symlink_to(target)
    (box.home / "config").write_text(CONFIG)
    box.env["WARPFIND_CONFIG"] = str(box.home / "config")
    box.index()
    return box


def names(box, *arguments):
    return sorted(os.path.basename(path) for path in box.paths(*arguments, cwd=box.tree))


ROWS = [
    ("Path::Tiny", ["Path::Tiny.3"]),
    ("Type::Tiny", ["Type::Tiny.3"]),
    ("File::Find", ["File::Find.3"]),
    ("file::find", ["File::Find.3"]),
    ("text::wrap", ["text::wrap"]),
    ("exact::tiny", [":tiny"]),
    ("content:::new", ["a.rs"]),
    ("type:file path:(docs/ OR src/)", ["report.pdf", "tax form.odt", "a.rs", "b.rs"]),
    ("path:(pics/ !report)", ["b.png"]),
    ("report !ext:(pdf,jpg)", ["report"]),
    ("ext:(pdf|png)", ["report.pdf", "b.png"]),
    ("(ext:(pdf OR png) b)", ["b.png"]),
    ("path:(case:(Path:: OR TYPE::) tiny)", ["Path::Tiny.3"]),
    ("type:file size:(>4 <6)", ["b.rs"]),
    ('content:(re:^alp.a$ OR "void x")', ["a.rs", "b.rs"]),
    ("content:(void", ["a.rs"]),
    ("path:(x86)", ["(x86)"]),
    ("re:(song|film)", ["song.mp3", "film.mkv"]),
    ("glob:(x??)", ["(x86)"]),
    ("file:report", ["report.pdf", "report.jpg"]),
    ("folder:report", ["report"]),
    ("file:(song OR pics)", ["song.mp3"]),
    ("file:re:^(song|pics)", ["song.mp3"]),
    ("pic:", ["report.jpg", "b.png"]),
    ("doc:report|video:|audio:", ["report.pdf", "film.mkv", "song.mp3"]),
    ("empty:folder:", ["report"]),
    ("regex:^song", ["song.mp3"]),
    ("infolder:src", ["a.rs", "b.rs"]),
    (f"song owner:{os.getuid()} uid:{os.getuid()} gid:{os.getgid()} !uid:{os.getuid() + 7}", ["song.mp3"]),
    (f"!uid:{os.getuid()}", []),
    ("song mtime:1h datemodified:1h ctime:1h !datecreated:>1h", ["song.mp3"]),
    ("startwith:USER", ["userctl"]),
    ("endwith:user", ["ctluser"]),
    ("endwith:*", []),
    ("report\u3000pdf", ["report.pdf"]),
    ("abbr:usrctl", ["userctl"]),
    ("abbr:übstrss", ["Über-straße"]),
    ("case:abbr:PT3", ["Path::Tiny.3"]),
    ("abbr:dcs/rprt.pdf", ["report.pdf"]),
    ("saved:pictures", ["report.jpg", "b.png"]),
    ("report saved:both", ["report.pdf", "report.jpg"]),
    ("report !saved:both", ["report"]),
    ("saved:phrase", ["tax form.odt"]),
    ("is:broken", ["gone", "through", "circle", "chain"]),
    ("type:link !is:broken", ["good"]),
    ("is:broken|content:alpha !c*", ["gone", "through", "b.rs"]),
    ("target:python", ["gone"]),
    ("case:target:python", []),
    ("target:*.pdf", ["good"]),
    ("target:/no/*", ["gone"]),
    (r"target:re:^\.\./.*x$", ["through"]),
    ("target:exact:gone", ["chain"]),
    ("target:(docs !pdf/)", ["good"]),
]


def test_forms(box):
    assert {query: names(box, query) for query, _ in ROWS} == {query: sorted(found) for query, found in ROWS}


def test_plain_words_can_match_anywhere_in_the_path(box):
    assert names(box, "docs", "report") == []
    assert names(box, "-p", "docs", "report") == names(box, "--match-path", "DOCS", "!form", "*.*") == ["report.pdf"]
    assert names(box, "-p", "pics", "exact:b.png") == ["b.png"]


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("saved:picturs", "did you mean 'pictures'?"),
        ("saved:nothing", "[searches]"),
        ("x saved:loop", "names itself"),
        ("saved:bad", "line 6"),
        ("target:ext:c", "target: does not apply to ext:"),
        ("target:re:(", "bad regular expression"),
    ],
)
def test_errors(box, query, words):
    message, shown, _ = box.run("query", query, status=2).stderr.decode().splitlines()
    assert words in message and shown.strip() == query


def test_links_are_judged_as_they_are_now(tmp_path):
    own = Sandbox(tmp_path)
    own.make("file")
    (own.tree / "link").symlink_to("file")
    own.index()
    assert own.find("is:broken") == []
    (own.tree / "file").unlink()
    assert own.find("is:broken") == own.find("target:file") == ["link"]
    (own.tree / "link").unlink()
    assert b"1 file could not be read" in own.run("query", "is:broken", status=1).stderr
