"""text:, --lines and cat --text on each format, and on files that cannot be read."""

import bz2
import gzip
import lzma
import os
import shutil
import subprocess
from email.message import EmailMessage

import pytest
from document_makers import make_docx, make_locked_pdf, make_package, make_pdf

needs_pdftotext = pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
SENTENCE = "Die Kaution, the security deposit, beträgt zwölfhundert Euro für die schöne Wohnung in der Bahnhofstraße.\n"


def add(box, files):
    for name, data in files.items():
        box.make(name, data=data)


def mail(encoding, attachment=None):
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë <zoe@example.org>", "Grüße aus Köln"
    message.set_content("x" * 50 + " " + SENTENCE, cte=encoding)
    if attachment:
        message.add_attachment(attachment, "application", "octet-stream", filename="lease.docx")
    return message.as_bytes()


def test_each_format_is_found_by_its_words(box):
    page = (
        "<html><style>p{color:teal}</style><p class=teal>" + SENTENCE.replace("ö", "&ouml;") + "<script>teal()</script>"
    )
    docx = make_docx("the secu", "rity dep", "osit: zwölfhundert")
    files = {
        "utf8.txt": SENTENCE.encode(),
        "decomposed": SENTENCE.replace("ö", "o\u0308").replace(" dep", "\r\n\t dep").encode(),
        "windows.txt": SENTENCE.encode("cp1252"),
        "wide.txt": SENTENCE.encode("utf-16"),
        "log.gz": gzip.compress(SENTENCE.encode()),
        "log.bz2": bz2.compress(SENTENCE.encode()),
        "runs.docx.xz": lzma.compress(docx),
        "runs.docx": docx,
        "page.html": page.replace("rity", "<b>rity</b>").encode(),
        "printable.eml": mail("quoted-printable"),
        "base64.eml": mail("base64", make_docx("attached clause")),
    }
    if shutil.which("zstd"):
        files["log.zst"] = subprocess.run(["zstd"], input=SENTENCE.encode(), capture_output=True, check=True).stdout
    add(box, files)
    box.make("program", data=b"\x7fELF\0security deposit")
    box.make(".cache/note", "node_modules/note", data=SENTENCE.encode())
    box.index()
    for term in ("text:security deposit", 'text:"SECURITY   Deposit"', "text:zwolfhundert", "case:text:zwölfhundert"):
        assert sorted(box.find(term)) == sorted(files), term
    for term in ("text:teal", "text:rPr", "text:ouml", "text:Content-Transfer", "case:text:zwolf"):
        assert box.find(term) == [], term
    assert box.find("text:grusse aus koln") == ["base64.eml", "printable.eml"]
    assert box.find("text:attached clause") == ["base64.eml"]
    assert box.find("text:re:security$") == ["decomposed"]
    assert box.run("query", "-c", "text:deposit").stderr == b""
    assert box.run("cat", "--text", "tree/windows.txt", "tree/log.gz").stdout.decode() == 2 * SENTENCE
    assert b"it has no text" in box.run("cat", "--text", "tree/program", status=2).stderr


def test_other_charsets(box):
    russian = "Договор аренды квартиры подписан вчера, залог возвращается после выезда жильца.\n"
    japanese = "この契約では、敷金は退去のときに返されます。よろしくお願いします。\n"
    add(box, {name: russian.encode(name) for name in ("cp1251", "koi8-r")})
    add(box, {name: japanese.encode(name) for name in ("euc-jp", "shift_jis")})
    box.index()
    assert box.find("text:ЗАЛОГ") == ["cp1251", "koi8-r"]
    assert box.find("text:敷金") == ["euc-jp", "shift_jis"]


@needs_pdftotext
def test_a_pdf_has_ligatures_line_breaks_and_pages(box):
    box.make("lease.pdf", data=make_pdf(["Cover"], ["the \1nal security", "deposit is due"]))
    box.index()
    assert box.find("case:text:final security deposit") == ["lease.pdf"]
    [row] = box.rows("--lines", "text:security deposit")
    assert (row["page"], row["text"]) == (2, "the final security")


def test_lines_and_other_terms(box):
    add(box, {"a.txt": b"one\r\nred apple\r\npear\n", "b.gz": gzip.compress(b"Apple\n"), "c.txt": b"pear\n"})
    box.index()
    printed = box.run("query", "--lines", "text:apple", "!text:plum").stdout.decode()
    assert printed == f"{box.tree}/a.txt:2:red apple\n{box.tree}/b.gz:1:Apple\n"
    assert box.find("text:re:apple$", "content:pear") == ["a.txt"]
    assert box.find(r"text:re:apple\npear") == ["a.txt"]
    assert box.find("type:file", "!text:apple") == ["c.txt"]
    assert box.find("text:pear|ext:gz", "--sort", "-name") == ["c.txt", "b.gz", "a.txt"]
    assert b"cannot see the words of 1 document," in box.run("query", "content:plum", status=1).stderr
    assert box.run("query", "ext:txt", "content:plum", status=1).stderr == b""


BAD_FILES = {
    "cut.docx": (make_docx("secret")[:60], "damaged"),
    "cut.gz": (gzip.compress(b"secret\n" * 100)[:20], "damaged"),
    "locked.docx": (b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"),
    "locked.odt": (make_package({"META-INF/manifest.xml": "<encryption-data/>", "content.xml": "\0"}), "encrypted"),
    "locked.pdf": (make_locked_pdf(), "encrypted"),
    "scan.pdf": (make_pdf([]), "no text layer"),
    "torn.pdf": (b"%PDF-1.4 secret", "damaged"),
}


@needs_pdftotext
def test_a_bad_file_costs_only_itself(box):
    add(box, {name: data for name, (data, _) in BAD_FILES.items()} | {"whole.docx": make_docx("secret")})
    box.index()
    result = box.run("query", "text:secret")
    assert result.stdout.decode() == f"{box.tree}/whole.docx\n"
    assert f"{len(BAD_FILES)} files could not be read" in result.stderr.decode()
    for name, (_, reason) in BAD_FILES.items():
        assert reason in box.run("cat", "--text", box.tree / name, status=2).stderr.decode(), name


def test_a_huge_text_is_cut(box):
    box.make(
        "huge.gz", data=gzip.compress(b"first\n") + 65 * gzip.compress(b"filler.\n" * 2**17) + gzip.compress(b"last\n")
    )
    result = box.run("cat", "--text", "tree/huge.gz", status=2)
    assert result.stdout.startswith(b"first\n") and len(result.stdout) == 64 << 20
    assert b"only the first 64 MiB" in result.stderr


def test_entities_are_not_followed(box):
    (box.home / "private").write_text("classified")
    prolog = f'<!DOCTYPE d [<!ENTITY x SYSTEM "file://{box.home}/private">]>'
    box.make("entity.docx", data=make_docx("before", "&x;", prolog=prolog))
    box.make("entity.xhtml", data=f"{prolog}<html><p>before &x;</p></html>".encode())
    (box.tree / "link.txt").symlink_to(box.home / "private")
    box.index()
    assert box.find("text:before") == ["entity.docx", "entity.xhtml"]
    assert box.find("text:classified") == []


@needs_pdftotext
def test_a_missing_pdftotext_is_named(box):
    box.make("lease.pdf", data=make_pdf(["deposit"]))
    box.index()
    result = box.run("query", "text:deposit", env={"PATH": str(box.home)}, status=1)
    assert b"pdftotext is missing; install poppler-utils" in result.stderr
    assert box.find("text:deposit") == ["lease.pdf"]


MARKDOWN = "---\ntitle: Lease\n---\n\n# Terms\n\nThe secu**rity** *deposit* of the café is [final](https://example.org/teal).\n"


def check_written(box, names):
    box.index()
    assert box.find("text:security deposit of the cafe is final") == sorted(names)
    assert box.find("text:re:xmlns|schemas|style|teal|[<>]") == []
    assert box.run("query", "-c", "text:deposit").stderr == b""


@pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not installed")
def test_documents_that_pandoc_writes(box):
    names = [f"lease.{extension}" for extension in ("docx", "odt", "pptx", "epub", "html")]
    for name in names:
        subprocess.run(["pandoc", "-s", "-o", box.tree / name], input=MARKDOWN.encode(), env=box.env, check=True)
    check_written(box, names)


@needs_pdftotext
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_documents_that_libreoffice_writes(box):
    (box.home / "lease.txt").write_text("\ufeff" + "Word " * 13 + "security deposit of the café is final\n")
    (box.home / "lease.csv").write_text("Item,Note\nsecurity,deposit of the cafe is final\n")
    jobs = [("txt", "pdf"), ("csv", "xlsx")]
    if "WARPFIND_TEST_ROUNDS" in os.environ:
        jobs += [("txt", "docx"), ("txt", "odt"), ("csv", "ods")]
    for source, target in jobs:
        command = ["soffice", "--headless", "--convert-to", target, "--outdir", box.tree, box.home / f"lease.{source}"]
        subprocess.run(command, env=box.env, capture_output=True, check=True)
    check_written(box, [f"lease.{target}" for _, target in jobs])
