"""text: in the prompt, and documents in the preview."""

import gzip
import shutil

import pytest
from document_makers import make_docx, make_locked_pdf, make_pdf

WIDE = (160, 30)
needs_pdftotext = pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")


def test_a_phrase_answers_at_each_key(box, browse):
    box.make("lease.docx", data=make_docx("word " * 40 + "the security dep", "osit is due" + " soon" * 12))
    box.make("note.txt", data=b"first\nsecurity desk\n")
    box.index()
    screen = browse("-s", "name", size=WIDE)
    screen.type('text:"security de').wait(" 2 of 3", "Matching lines", "1  …word")
    screen.type("p").wait(" 1 of 3", "deposit is due", "soon soon\n")
    screen.press("BSpace").type('s"').wait("▸ note.txt", "2  security desk")


@needs_pdftotext
def test_a_pdf_shows_its_pages(box, browse):
    box.make("a.pdf", data=make_pdf(["the parties"], ["the rent"], ["the security", "deposit is due"]))
    box.make("locked.pdf", data=make_locked_pdf())
    box.index()
    screen = browse("pdf", "-s", "name", size=WIDE)
    screen.wait("Page 1", "the parties", "Page 3", without="Page 4")
    screen.press("Down").wait("encrypted")
    screen.type('text:"security deposit"').wait("p. 3  the security deposit is due")
    assert "208msecurity deposit\x1b" in "".join(screen.lines("-e"))
    screen.press("C-u").type("content:absent").wait("content: cannot see the words of 2 documents; text: can")


def test_documents_are_previewed_by_their_words(box, browse):
    box.make("1.docx", data=make_docx("a long paragraph " * 8 + "ends here"))
    box.make("2.log.gz", data=gzip.compress(b"a packed line\n"))
    box.make("3.txt", data="Die schöne Wohnung in der Bahnhofstraße kostet zwölfhundert Euro\n".encode("cp1252"))
    (box.tree / "4.link").symlink_to("1.docx")
    box.index("--archives")
    screen = browse("depth:1", "-s", "name", size=WIDE)
    for words in ["ends here", "a packed line", "schöne Wohnung", "ends here"]:
        screen.wait(words, without="Binary")
        screen.press("Down")


def test_the_editor_opens_at_a_passage_only_in_plain_text(box, browse, recorder):
    box.make("a.txt", data=b"one\ntwo\nthe Deposit\n")
    box.make("b.docx", data=make_docx("deposit"))
    box.index()
    screen = browse("text:deposit", "-s", "name", "--editor", recorder)
    screen.wait(" 2 of 3")
    record = box.folder / "record"
    assert screen.press("F4").wait_file(record) == b"+3\0" + bytes(box.tree / "a.txt") + b"\0"
    record.unlink()
    screen.wait(" 2 of 3")
    assert screen.press("Down", "F4").wait_file(record) == bytes(box.tree / "b.docx") + b"\0"
