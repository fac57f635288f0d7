"""index --text: what is stored, what a refresh reads again, and what crashes and damage leave."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from document_makers import make_docx, make_locked_pdf, make_pdf
from ending import end

needs_pdftotext = pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")


def summary(box):
    return json.loads(box.run("status", "--json").stdout)["roots"][0]["text"]


def segments(box):
    return sorted(box.store.glob("*.text/*.segment"))


def holds(box, word):
    """Texts as short as these are stored unpacked."""
    return any(word in file.read_bytes() for file in box.store.rglob("*") if file.is_file())


def wrap_pdftotext(box, script):
    """A pdftotext that first runs a script, which like it can only read."""
    program = box.home / "pdftotext"
    program.write_text(f'#!/bin/sh\n{script}\nexec {shutil.which("pdftotext")} "$@"\n')
    program.chmod(0o700)
    return {"PATH": f"{box.home}:/usr/bin:/bin"}


@pytest.fixture
def stored(box):
    box.make("a/lease.docx", "b/copy.docx", data=make_docx("security deposit"))
    box.make("a/log.gz", data=gzip.compress(b"first\ndeposit paid\n"))
    box.make("b/plain.txt", data=b"quixotic\n")
    box.make("node_modules/note", ".cache/note", data=b"deposit in clutter\n")
    box.index("--text")
    return box


def test_it_counts_sorts_pages_and_groups(stored):
    assert stored.run("query", "-c", "text:deposit").stdout == b"3\n"
    assert stored.find("text:deposit", "--sort", "-name", "--offset", "1") == ["a/lease.docx", "b/copy.docx"]
    assert [(row["group"], row["count"]) for row in stored.rows("text:deposit", "--group-by", "ext")] == [
        ("docx", 2),
        ("gz", 1),
    ]
    assert stored.find("text:paid|content:quixotic") == ["a/log.gz", "b/plain.txt"]
    assert summary(stored)["files"] == 4 and not holds(stored, b"in clutter")


def test_it_answers_as_of_the_last_refresh(stored):
    stored.make("b/plain.txt", data=b"deposit\n")
    assert stored.find("text:quixotic") == ["b/plain.txt"]
    assert stored.find("-e", "text:quixotic", "content:deposit") == ["b/plain.txt"]
    stored.run("refresh")
    assert stored.find("text:quixotic") == [] and "b/plain.txt" in stored.find("text:deposit")


def test_an_absent_drive_keeps_its_text(stored):
    stored.tree.rename(stored.folder / "away")
    stored.run("refresh", status=None)
    assert stored.run("query", "--lines", "text:paid").stdout.decode() == f"{stored.tree}/a/log.gz:2:deposit paid\n"
    assert stored.run("cat", "--text", stored.tree / "a/lease.docx").stdout == b"security deposit\n"


def test_roots_with_and_without_text_answer_together(stored):
    (stored.home / "note").write_text("deposit")
    stored.run("index", stored.home)
    assert stored.find("text:deposit", "!text:security") == ["../home/note", "a/log.gz"]


def test_deleted_text_leaves_the_disk_and_the_history(stored):
    assert holds(stored, b"quixotic")
    (stored.tree / "b/plain.txt").unlink()
    stored.run("refresh")
    assert list(stored.store.glob("history/*")) and not holds(stored, b"quixotic")
    assert len(stored.find("text:deposit")) == 3


@pytest.mark.parametrize("command", [["forget"], ["index", "--no-text"]])
def test_removing_the_text(stored, command):
    stored.run(*command, stored.tree)
    assert not list(stored.store.glob("*.text"))


@needs_pdftotext
def test_only_what_changed_is_extracted(box):
    box.make("folder/old.pdf", data=make_pdf(["cover"], ["deposit"]))
    box.index("--text")
    before = segments(box)
    box.run("refresh")
    assert segments(box) == before
    (box.tree / "folder").rename(box.tree / "moved")
    box.make("new.pdf", data=make_pdf(["deposit"]))
    box.run("refresh", env=wrap_pdftotext(box, "exit 1"))
    assert [(row["name"], row["page"]) for row in box.rows("--lines", "text:deposit")] == [("old.pdf", 2)]


@needs_pdftotext
def test_status_says_why_and_pdfs_are_read_once_they_can_be(box):
    box.make("lease.pdf", data=make_pdf(["deposit"]))
    box.make("locked.pdf", data=make_locked_pdf())
    assert b"install poppler-utils" in box.run("index", "--text", box.tree, env={"PATH": str(box.home)}).stderr
    assert f"{box.tree}/lease.pdf: pdftotext is missing" in box.run("status").stdout.decode()
    assert box.find("text:deposit") == ["lease.pdf"]
    assert b"install poppler-utils" in box.run("query", "text:deposit", env={"PATH": str(box.home)}, status=1).stderr
    box.run("refresh")
    assert box.find("text:deposit", env={"PATH": str(box.home)}) == ["lease.pdf"]
    assert summary(box)["unreadable_paths"] == [{"path": f"{box.tree}/locked.pdf", "reason": "it is encrypted"}]
    assert b"`warpfind status` lists them" in box.run("query", "text:secret", status=1).stderr


@needs_pdftotext
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_names_come_first_and_an_interruption_keeps_the_text(box, how):
    box.make("early.txt", data=b"deposit\n")
    box.make("slow.pdf", data=make_pdf(["deposit"]))
    os.mkfifo(gate := box.home / "gate")
    env = box.env | wrap_pdftotext(box, f"read line <{gate}") | {"WARPFIND_THREADS": "1"}
    run = subprocess.Popen([box.program, "index", "--text", box.tree], env=env, stderr=subprocess.PIPE)
    with gate.open("w"):
        assert box.find("text:deposit") == ["early.txt", "slow.pdf"]
        box.run("index", box.home)
        end(run, 30, how)
    box.run("forget", box.home)
    assert summary(box)["files"] == (how == signal.SIGINT)
    assert box.find("text:deposit") == ["early.txt", "slow.pdf"]
    box.run("refresh")
    assert (summary(box)["files"], summary(box)["pending"]) == (2, 0)


@pytest.mark.parametrize("suffix", ["segment", "catalog"])
def test_damage_is_never_a_wrong_answer_and_a_refresh_mends_it(stored, suffix):
    right = stored.run("query", "text:deposit").stdout
    for place in (0, 70, 110, 170, -1, "cut", "gone"):
        [file] = stored.store.glob(f"*.text/*.{suffix}")
        data = bytearray(file.read_bytes())
        if place == "gone":
            file.unlink()
        elif place == "cut":
            file.write_bytes(data[:-9])
        else:
            time.sleep(0.005)  # a tick of the file system's clock
            data[place] ^= 1
            file.write_bytes(data)
        result = stored.run("query", "text:deposit", status=None)
        assert result.stdout == right or (result.returncode == 2 and b"warpfind refresh" in result.stderr), place
        assert len(stored.find("ext:docx")) == 2
        stored.run("verify", status=0 if (suffix, place) == ("catalog", "gone") else 2)
        stored.run("refresh")
        stored.run("verify")
        assert stored.run("query", "text:deposit").stdout == right and summary(stored)["pending"] == 0


@needs_pdftotext
def test_pdftotext_can_neither_write_nor_make_a_socket(box):
    if box.sanitized:
        pytest.skip("the helper has no filter under a sanitizer")
    box.make("lease.pdf", data=make_pdf(["deposit"]))
    probe = "import socket; print('started', flush=True); socket.socket(); print('succeeded')"
    env = wrap_pdftotext(box, f'(: >{box.home}/written)\n{sys.executable} -I -S -c "{probe}"')
    assert box.run("cat", "--text", "tree/lease.pdf", env=env).stdout.split() == [b"started", b"deposit"]
    assert not (box.home / "written").exists()


def test_the_server_follows_the_text(stored):
    server = subprocess.Popen([stored.program, "serve"], env=stored.env, stderr=subprocess.PIPE)
    try:
        assert b"serving" in server.stderr.readline()
        for count in (3, 4):
            stats = json.loads(stored.run("query", "--stats", "text:deposit").stderr)
            assert (stats["server"], stats["matches"]) == (True, count)
            stored.make("new", data=b"deposit")
            stored.run("refresh")
    finally:
        end(server, 30)
