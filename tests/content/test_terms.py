"""content: terms, --lines and -e, on the real program."""

import os
import resource
import shutil
import subprocess
import unicodedata
from pathlib import Path

import pytest
from archive_makers import make_tar, make_zip

TEXTS = {
    "apple.c": b"red Apple\nsecond line\n",
    "both.h": b"apple and pear",
    "cafe.txt": "CAFÉ Привет".encode(),
    "empty": b"",
    "latin1.txt": b"caf\xe9 noir",
    "pear.c": b"green\npear\n",
    "program": b"\x7fELF\0\0pear\0tree\xff",
    "sixteen-be": "\ufeffwide 😀 Привет\r\n".encode("utf-16-be"),
    "sixteen-le": ("\ufeff" + "😀" * 40_000 + "\nwide 😀 pear").encode("utf-16-le"),
    "with-mark": "\ufeffmarked".encode(),
}

ROWS = [
    ("content:apple", "apple.c both.h"),
    ("case:content:Apple", "apple.c"),
    ('content:"and pear"', "both.h"),
    ("content:café", "cafe.txt"),
    ("content:cafe", ""),
    ("content:caf\udce9", "latin1.txt"),
    ("content:ПРИВЕТ", "cafe.txt sixteen-be"),
    ('content:"wide 😀"', "sixteen-be sixteen-le"),
    ("content:\ufffd", ""),
    ("content:re:^pear$", "pear.c program"),
    ("content:re:^marked", "with-mark"),
    ("content:re:green.pear", ""),
    (r"content:re:green\s+pear", ""),
    (r"content:re:green\npear", "pear.c"),
    (r"content:re:green\Rpear", "pear.c"),
    ("content:re:(?s)green.pear", "pear.c"),
    (r"content:re:ELF\x00", "program"),
    ("content:re:noir$", "latin1.txt"),
    ("case:content:re:[A-Z]pple", "apple.c"),
    ("content:apple content:pear", "both.h"),
    ("content:red|content:green", "apple.c pear.c"),
    ("content:apple !content:pear", "apple.c"),
    ("ext:c !content:pear", "apple.c"),
    ("exact:empty|content:noir", "empty latin1.txt"),
    ("(ext:c content:pear)|(ext:h !content:red)", "both.h pear.c"),
    ("!(content:e|content:a) type:file", "empty"),
]


def limited(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


@pytest.mark.parametrize("inside", ["", "all.zip/"])
def test_terms_mean_the_same_for_files_and_members(box, inside):
    for name, data in ({"all.zip": make_zip(TEXTS.items())} if inside else TEXTS).items():
        box.make(name, data=data)
    box.index("--archives")
    for query, expected in ROWS:
        assert box.find("!ext:zip", query) == [inside + name for name in expected.split()], query


def test_a_regex_reads_other_bytes_as_windows_1252(box):
    line = "Müller: 5 € netto\r\n"
    box.make("old", data=b"first\n" + line.encode("cp1252"))
    box.make("new", data=b"first\n" + line.encode())
    box.index()
    for regex in ("5.*netto", "5...netto", r"5[^x]+o\r$", r"^M\w+:", "MÜLLER", "€", r"t\nM.l", r"[^\x00-\x7f]"):
        assert box.find(f"content:re:{regex}") == ["new", "old"], regex
    assert box.find("content:re:5.....netto|content:re:Möller") == []
    printed = box.run("query", "--lines", "--color=always", "old", "content:re:5.*n").stdout
    assert printed.endswith(b"M\xfcller: \x1b[01;04;31m5 \x80 n\x1b[0metto\n")


def test_accents_are_found_in_any_unicode_form(box):
    words = ["café", "Tiếng", "한글", "がっこう", "йод"]
    forms = {form: unicodedata.normalize(form, " ".join(words)) for form in ("NFC", "NFD")}
    forms["between"] = forms["NFC"].replace("ế", "ê\u0301").replace("é", "e\u0301")
    for name, text in {**forms, "bare": "cafe Tieng かっこう иод"}.items():
        box.make(name, data=text.encode())
    box.make("edge", data=b"-" * (128 * 1024 - 4) + forms["NFD"].encode())
    box.index()
    for typed in forms.values():
        for word in [*typed.split(), typed]:
            for term in (f'content:"{word.upper()}"', f'case:content:"{word}"', f'content:re:"{word}"'):
                assert box.find(term) == ["between", "edge", "NFC", "NFD"], term
    assert box.find(r'content:re:"caf[éè] Ti.ng \w{2} "') == ["between", "edge", "NFC", "NFD"]
    assert box.find(r"content:re:e\p{M}") == ["between", "edge", "NFD"]


def test_contents_are_those_of_now_and_pages_come_in_order(box):
    names = [f"f{number}" for number in range(300)]
    box.make(*names)
    box.index()
    box.make(*names[::3], data=b"needle")
    assert box.find("content:needle") == names[::3]
    assert box.find("content:needle", "--sort", "-name", "--offset", "40", "-n", "2") == ["f177", "f174"]
    assert box.run("query", "-c", "content:needle").stdout == b"100\n"
    assert box.find("!content:needle", "type:dir") == ["."]


def test_only_files_that_can_matter_are_read_and_failures_are_counted(box):
    box.make("gone.c", "gone.h", "kept.c", data=b"needle")
    box.make("a.zip", data=make_zip([("one.c", b"needle"), ("two.c", b"needle")]))
    box.index("--archives")
    for name in ("gone.c", "gone.h"):
        (box.tree / name).unlink()
    box.make("a.zip", data=make_zip([("two.c", b"needle")]))
    assert box.find("ext:c", "content:needle") == ["a.zip/two.c", "kept.c"]
    assert b"2 files could not be read" in box.run("query", "ext:c", "content:needle").stderr
    assert box.run("query", "gone|one|content:needle").stderr == b""
    assert box.find("ext:c", "!content:needle") == ["a.zip/one.c", "gone.c"]


def test_fifos_and_links_are_never_opened(box):
    box.make("swapped", "target", data=b"needle")
    os.mkfifo(box.tree / "pipe")
    (box.tree / "link").symlink_to("target")
    box.index()
    (box.tree / "swapped").unlink()
    os.mkfifo(box.tree / "swapped")
    # Each writer waits until its FIFO is opened for reading.
    writers = [subprocess.Popen(["sh", "-c", f"echo > {box.tree / name}"]) for name in ("pipe", "swapped")]
    try:
        assert box.find("content:needle") == ["target"]
        assert [writer.poll() for writer in writers] == [None, None]
    finally:
        for writer in writers:
            writer.kill()
            writer.wait()


def test_huge_files_take_bounded_memory_and_holes_no_time(box):
    with open(box.tree / "sparse", "wb") as file:
        file.seek(1 << 39)
        file.write(b"needle")
        file.truncate(1 << 40)
    box.make("endless", data=b"start" + b"-" * (40 << 20) + b"needle")
    box.index()
    box.env["WARPFIND_THREADS"] = "1"
    bounded = {} if box.sanitized else {"preexec_fn": limited(resource.RLIMIT_DATA, 24 << 20)}
    assert box.find("content:needle", "!content:absent", **bounded) == ["endless", "sparse"]
    assert box.find("content:re:^needle$", "sparse") == ["sparse"]
    assert box.find("content:re:-ne+dle$") == ["endless"]
    assert box.find("content:re:^st.*unheard") == []
    assert b"limit of 16 MiB" in box.run("query", "content:re:^st.*needle", status=2).stderr


def test_the_parts_of_a_large_file_hold_each_line_once(box):
    edge = 8 << 20
    planted = {f"at{shift}": (edge - shift, b"\nthe needle\n") for shift in (-1, 0, 1, 2, 6, 11, 12)}
    planted["mark"] = (edge - 1, b"\n\xff\xfe\nthe needle\n")
    planted["long"] = (edge - 9, b"the " + b"-" * 200_000 + b"needle")
    planted["wide"] = (edge + 100, "\nthe needle\n".encode("utf-16-le"))
    for name, (place, data) in planted.items():
        with open(box.tree / name, "wb") as file:
            file.write("\ufefffirst".encode("utf-16-le" if name == "wide" else "utf-8"))
            file.seek(place)
            file.write(data)
            file.truncate(3 * edge)
    box.index()
    box.env["WARPFIND_THREADS"] = "3"
    assert box.find("content:re:^the.-*needle$", "content:re:^first", "!content:absent") == box.find("type:file")
    assert box.find(r"content:re:^(he|e?.needle|needle|-)|the.?$|needl$") == []
    assert box.find("type:file", "!content:needle|!content:first") == []


def test_a_limit_of_pcre2_is_an_error(box):
    box.make("slow", data=b"a" * 60 + b"!b")
    box.index()
    assert b"slow" in box.run("query", r"content:re:^(a|aa)+\1b", status=2).stderr


def test_lines(box):
    box.make("dos", data=b"one\r\nNeedle needle\r\nthread\r\n")
    box.make("far", data=b"\n" * 200_000 + b"needle")
    box.make("wide", data="\ufeff\nneedle é\n".encode("utf-16-le"))
    box.make("x.tgz", data=make_tar([("m", b"thread\nhay\nneedle\n")], "gz"))
    box.index("--archives")
    printed = box.run("query", "--lines", "content:needle|content:re:^thr|!content:hay", "content:needle").stdout
    assert printed.decode().replace(f"{box.tree}/", "").splitlines() == [
        "dos:2:Needle needle",
        "dos:3:thread",
        "far:200001:needle",
        "wide:2:needle é",
        "x.tgz/m:1:thread",
        "x.tgz/m:3:needle",
    ]


def test_existing_tests_the_entry_or_its_archive(box):
    box.make("kept", "gone", "folder/gone")
    (box.tree / "dangling").symlink_to("nowhere")
    box.make("kept.zip", "gone.zip", data=make_zip([("d/m", b"needle")]))
    box.index("--archives")
    shutil.rmtree(box.tree / "folder")
    for name in ("gone", "gone.zip"):
        (box.tree / name).unlink()
    assert box.find("-e") == [".", "dangling", "kept", "kept.zip", "kept.zip/d", "kept.zip/d/m"]
    assert box.find("-e", "exact:m", "content:needle|gone") == ["kept.zip/d/m"]
    assert box.find("-e", "gone", "!content:needle") == []


def test_five_thousand_levels_with_few_descriptors(box):
    folder = os.open(box.tree, os.O_PATH)
    for _ in range(5000):
        os.mkdir("d", dir_fd=folder)
        folder, above = os.open("d", os.O_PATH, dir_fd=folder), folder
        os.close(above)
    try:
        with open(os.open("leaf.zip", os.O_CREAT | os.O_WRONLY, dir_fd=folder), "wb") as file:
            file.write(make_zip([("member", b"needle" * 9)]))
        few = {"preexec_fn": limited(resource.RLIMIT_NOFILE, 64), "env": {"WARPFIND_THREADS": "32"}}
        box.run("index", "--archives", box.tree, **few)
        member = f"{box.tree}/{'d/' * 5000}leaf.zip/member"
        assert box.run("query", "-ec", **few).stdout == b"5003\n"
        assert box.paths("-e", "is:member", "content:needle", **few) == [member]
        assert box.run("cat", member).stdout == b"needle" * 9
    finally:
        os.close(folder)
        subprocess.run(["rm", "-rf", box.tree / "d"], check=True)


@pytest.mark.skipif(not shutil.which("rg"), reason="ripgrep is not installed")
def test_the_same_files_as_ripgrep(box):
    folder = Path("/usr/include/linux").resolve()
    box.run("index", folder)
    for term, arguments in [
        ("case:content:O_TMPFILE", ["O_TMPFILE"]),
        ("content:ioctl", ["-i", "ioctl"]),
        (r"content:re:^struct\s+\w+_info\b", ["-i", r"^struct\s+\w+_info\b"]),
        ("case:content:re:TODO|[0-9]{9}$", ["TODO|[0-9]{9}$"]),
    ]:
        theirs = subprocess.run(["rg", "-uuu", "-l", *arguments, folder], capture_output=True, text=True, check=False)
        assert sorted(box.paths("type:file", term)) == sorted(theirs.stdout.splitlines()), term
