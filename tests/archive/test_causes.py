"""A listing that is not whole says why, and is tried again if the cause may pass."""

import os
import random
import shutil
import signal
import subprocess
import time
import unicodedata

import pytest
from archive_makers import make_rar, make_raw_zip, make_tar, make_zip
from helper_spy import Spy
from stored import skipped

FILES = [(f"file{number}", random.Random(number).randbytes(50_000)) for number in range(4)]


@pytest.fixture
def pack(box):
    """Runs a program that packs the files into the tree."""
    source = box.folder / "source"
    source.mkdir()
    for name, data in FILES:
        (source / name).write_bytes(data)

    def run(program, *arguments):
        found = shutil.which(program, path="/usr/bin:/usr/sbin")
        if not found:
            pytest.skip(f"{program} is not installed")
        subprocess.run([found, *arguments], cwd=source, check=True, capture_output=True, env=box.env)

    return run


def test_udf_images(box, pack):
    pack("mkudffs", "--new-file", "--blocksize=2048", box.tree / "pure.iso", "500")
    pack("mkudffs", "--new-file", "--blocksize=512", "--udfrev=1.02", box.tree / "old.udf", "2000")
    pack("genisoimage", "-r", "-udf", "-o", box.tree / "both.iso", ".")
    pack("genisoimage", "-r", "-o", box.tree / "plain.iso", ".")
    box.index("--archives")
    assert {name: reason.split(",")[0] for name, reason in skipped(box).items()} == {
        "pure.iso": "not listed: it is a UDF image",
        "old.udf": "not listed: it is a UDF image",
        "both.iso": "partial listing: it is a UDF image",
    }
    assert box.find("file3") == ["both.iso/file3", "plain.iso/file3"]


def test_split_archives(box, pack):
    pack("7z", "a", "-v64k", box.tree / "x.7z", ".")
    pack("7z", "a", "-v64k", box.tree / "y.zip", ".")
    pack("7z", "a", "-v1m", box.tree / "whole.7z", ".")
    pack("zip", "-r", "-s", "64k", box.tree / "z.zip", ".")
    box.make("x.tar.gz.00", data=make_tar(FILES, "gz")[:100_000])
    volume = bytearray(make_rar(FILES[:1]))
    volume[10] = 1
    box.make("x.part1.rar", data=bytes(volume))
    box.make("y.part1.rar", data=b"Rar!\x1a\7\1\0" + bytes(4) + bytes([5, 1, 1, 0x81, 0, 1]) + bytes(40))
    box.make("outer.zip", data=make_zip([("inner.7z.001", (box.tree / "x.7z.001").read_bytes())]))
    box.index("--archives")
    reasons = skipped(box)
    parts = {"x.7z.001", "y.zip.001", "z.zip", "x.tar.gz.00", "x.part1.rar", "y.part1.rar", "outer.zip"}
    assert {name for name, reason in reasons.items() if "part of a split archive" in reason} == parts == set(reasons)
    assert len(box.find("whole.7z.001/file")) == len(FILES)


def test_zeros_in_place_of_an_archive(box):
    box.make("small.zip", "small.7z", data=bytes(2000))
    box.make("large.zip", "large.iso", "large.tar", "large.tgz", data=bytes(1 << 20))
    box.make("half.tar", data=make_tar(FILES)[:100_000] + bytes(2 << 20))
    zeros = set(os.listdir(box.tree))
    box.make("empty.tar", data=make_tar([]))
    box.make("empty.tgz", data=make_tar([], "gz"))
    box.make("empty.zip", data=make_zip([]))
    box.index("--archives")
    assert {name: "zeros" in reason for name, reason in skipped(box).items()} == dict.fromkeys(zeros, True)


def test_a_listing_that_chance_cut_off_is_tried_again(box):
    box.make("killed.zip", "crash.zip", data=make_zip(FILES))
    time.sleep(int(time.time()) + 2.05 - time.time())  # so that the archives are clearly older than the crawl
    program = box.program
    Spy(box, {"killed.zip": b"", "crash.zip": b""}, signals={"killed.zip": signal.SIGKILL})
    box.index("--archives")
    assert "was killed" in skipped(box)["killed.zip"]
    box.program = program
    box.run("refresh")
    assert box.find("file3") == ["killed.zip/file3"] and list(skipped(box)) == ["crash.zip"]


def test_cat_takes_a_name_in_any_unicode_form(box):
    forms = [unicodedata.normalize(form, "Été/한글 résumé") for form in ("NFC", "NFD")]
    for number, stored in enumerate(forms):
        box.make(f"{number}.zip", data=make_zip([(stored, b"z")]))
        box.make(f"{number}.jar", data=make_raw_zip([(stored.encode(), b"j")]))
        box.make(f"{number}.tar", data=make_tar([(stored, b"t")]))
    for archive in os.listdir(box.tree):
        paths = [box.tree / archive / typed for typed in forms]
        assert box.run("cat", *paths).stdout == 2 * box.run("cat", paths[1]).stdout == 2 * archive[2].encode()
    box.make("both.jar", data=make_raw_zip([(stored.encode(), b"%d" % n) for n, stored in enumerate(forms)]))
    assert box.run("cat", *(box.tree / "both.jar" / typed for typed in forms)).stdout == b"01"


def test_cat_reads_an_archive_once_for_all_its_members(box):
    spy = Spy(box)
    files = [(f"d/{number}", b"%d\n" % number) for number in range(200)]
    box.make("a.tgz", data=make_tar([("d/7", b"replaced"), *files, ("i.zip", make_zip(files))], "gz"))
    box.make("b.zip", data=make_zip(files))
    box.make("plain", data=b"plain\n")
    wanted = [(f"{archive}/{name}", data) for archive in ("a.tgz", "a.tgz/i.zip", "b.zip") for name, data in files]
    wanted += [("plain", b"plain\n"), wanted[0], ("a.tgz/d", b""), ("b.zip/none", b"")]
    random.Random(1).shuffle(wanted)
    result = box.run("cat", *(name for name, _ in wanted), cwd=box.tree, status=2)
    assert result.stdout == b"".join(data for _, data in wanted)
    assert sorted(result.stderr.decode().splitlines()) == [
        "warpfind: cannot read 'a.tgz/d': it is a folder",
        "warpfind: cannot read 'b.zip/none': the archive has no such member",
    ]
    assert spy.requests() == ["a.tgz", "b.zip"]
