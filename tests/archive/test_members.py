"""Listings of archives, and `cat`."""

import bz2
import gzip
import json
import os
import random
import select
import shutil
import struct
import subprocess
import tarfile
import time
import zipfile
import zlib
from pathlib import Path

import pytest
from archive_makers import (
    MODIFIED,
    make_ar,
    make_cpio,
    make_deb,
    make_locked_7z,
    make_rar,
    make_raw_zip,
    make_rpm,
    make_tar,
    make_zip,
)
from helper_spy import Spy, relocate

FILES = [("a.txt", b"alpha\n"), ("docs/deep/b.bin", random.Random(1).randbytes(150_000)), ("docs/none", b"")]
needs_bsdtar = pytest.mark.skipif(not shutil.which("bsdtar"), reason="bsdtar is not installed")


def index(box, archives, *options):
    for name, data in archives.items():
        box.make(name, data=data)
    box.index("--archives", *options)


def members(box, name, *terms):
    return [os.path.relpath(path, box.tree / name) for path in box.paths(f"in:{box.tree / name}", *terms)]


def cat(box, name, status=0):
    result = box.run("cat", box.tree / name, status=status)
    return result.stderr.decode() if status else result.stdout


def notes(box):
    (root,) = json.loads(box.run("status", "--json").stdout)["roots"]
    return {os.path.basename(note["path"]): note["reason"] for note in root["skipped"]}


def check_files(box, name, files):
    rows = box.rows(f"in:{box.tree / name}", "type:file")
    assert [(row["path"], row["size"], row["modified"], row["member"]) for row in rows] == [
        (str(box.tree / name / member), len(data), MODIFIED, True) for member, data in files
    ]
    assert box.run("cat", *(row["path"] for row in rows)).stdout == b"".join(data for _, data in files)


def test_formats_give_their_members_with_size_time_and_bytes(box):
    archives = {
        **{f"x.{extension}": make_zip(FILES) for extension in ("zip", "JAR", "whl", "apk", "docx")},
        "bzip2.zip": make_zip(FILES, zipfile.ZIP_BZIP2),
        **{f"x.tar.{compression}": make_tar(FILES, compression) for compression in ("gz", "bz2", "xz")},
        "x.tar": make_tar(FILES, form=tarfile.GNU_FORMAT),
        "x.tgz": make_tar(FILES, "gz"),
        "x.cpio": make_cpio(FILES),
        "x.rpm": make_rpm(FILES),
        "x.rar": make_rar(FILES),
        "really-a-zip.cbr": make_zip(FILES),
    }
    flat = [("one.o", b"odd"), ("two.o", b"even")]
    index(box, {**archives, "x.deb": make_deb(FILES), "libx.a": make_ar(flat), "not-by-name.bin": make_zip(FILES)})
    for name in archives:
        check_files(box, name, FILES)
    check_files(box, "x.deb/data.tar.xz", FILES)
    check_files(box, "libx.a", flat)
    assert members(box, "x.zip", "type:dir") == ["docs", "docs/deep"]
    assert members(box, "not-by-name.bin") == []
    assert notes(box) == {}


@needs_bsdtar
def test_listings_equal_bsdtars(box):
    source = box.folder / "source"
    for name, data in FILES:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_bytes(data)
        os.utime(source / name, (MODIFIED, MODIFIED))
    names = [f"x.{end}" for end in ("7z", "iso", "cpio", "zip", "tar.zst", "tar.lz4", "tar.lz", "tar.lzma", "tar.Z")]
    for name in names:
        subprocess.run(["bsdtar", "-caf", box.tree / name, "-C", source, "."], check=True, env=box.env)
    index(box, {"x.rpm": make_rpm(FILES), "x.rar": make_rar(FILES)})
    for name in [*names, "x.rpm", "x.rar"]:
        listed = subprocess.run(["bsdtar", "-tf", box.tree / name], check=True, capture_output=True, text=True).stdout
        expected = {os.path.normpath(line) for line in listed.splitlines()} - {"."} | {"docs", "docs/deep"}
        assert members(box, name) == sorted(expected), name
        check_files(box, name, FILES)


def test_terms_and_sorts_take_members_and_totals_do_not(box):
    archive = make_zip([*FILES, (".git/HEAD", b"x")])
    index(box, {"x.zip": archive, "a.txt": b"12"})
    assert box.find("ext:txt", "--sort", "-size") == ["x.zip/a.txt", "a.txt"]
    assert box.find("is:member", "size:>1K") == ["x.zip/docs/deep/b.bin"]
    assert box.find("x.zip/docs/*", "is:empty") == ["x.zip/docs/none"]
    assert box.find("is:hidden") == ["x.zip/.git", "x.zip/.git/HEAD"]
    assert box.find("!is:member", "type:file") == ["a.txt", "x.zip"]
    assert box.rows("depth:0")[0]["size"] == len(archive) + 2
    box.index("--no-archives")
    assert box.find("is:member") == []


def test_archives_nest_two_levels(box):
    third = make_zip([("bottom", b"unseen")])
    second = make_tar([("3.zip", third), ("leaf", b"deep")], "gz")
    first = make_zip([("lib/2.tgz", second), ("fake.zip", b"just text")])
    index(box, {"0.tar": make_tar([("1.jar", first)])})
    assert members(box, "0.tar", "type:file") == [
        "1.jar",
        "1.jar/fake.zip",
        "1.jar/lib/2.tgz",
        "1.jar/lib/2.tgz/3.zip",
        "1.jar/lib/2.tgz/leaf",
    ]
    assert cat(box, "0.tar/1.jar/lib/2.tgz/leaf") == b"deep"
    assert cat(box, "0.tar/1.jar/lib/2.tgz/3.zip") == third
    assert "partial" in notes(box)["0.tar"]
    assert "2 levels" in notes(box)["0.tar"]


def test_awkward_names_stay_beneath_their_archive_and_the_last_wins(box):
    awkward = [("../x", b"1"), ("/x", b"22"), ("./x", b"333"), ("d//../y", b"4"), ("..", b"5"), ("x", b"last")]
    inner = [("i.zip", make_zip([("old", b"o")])), ("i.zip", make_zip([("new", b"n")]))]
    plain = [("j.zip", make_zip([("gone", b"g")])), ("j.zip", b"")]
    index(box, {"a.tar": make_tar(awkward + inner + plain), "a.zip": make_zip(awkward + inner + plain)})
    for name in ("a.tar", "a.zip"):
        assert members(box, name) == ["d", "d/y", "i.zip", "i.zip/new", "j.zip", "x"]
        assert cat(box, f"{name}/x") == b"last"
    assert [row["size"] for row in box.rows("exact:x")] == [4, 4]
    assert box.find("content:333", "exact:x") == []


def test_excludes_drop_members(box):
    inner = make_zip([("a.o", b""), ("by/path", b""), ("by/other", b"")])
    listed = [(".git/HEAD", b""), ("implied/a.o", b""), ("late/a.o", b""), ("late", (tarfile.DIRTYPE, ""))]
    archive = make_tar([*listed, ("void", (tarfile.DIRTYPE, "")), ("i.zip", inner), ("gone.zip", inner)])
    globs = [".git", "*.o", "gone.zip", f"{box.tree}/x.tar/i.zip/by/path"]
    index(box, {"x.tar": archive}, *(f"--exclude={glob}" for glob in globs))
    assert members(box, "x.tar") == ["i.zip", "i.zip/by", "i.zip/by/other", "implied", "late", "void"]
    assert members(box, "x.tar", "type:dir", "!is:empty") == ["i.zip/by", "implied", "late"]
    assert members(box, "x.tar", "type:dir", "modified:>2000") == ["late", "void"]


def test_links_and_special_members(box):
    tar = [
        ("file", b"shared"),
        ("hard", (tarfile.LNKTYPE, "./file")),
        ("file", (tarfile.LNKTYPE, "file")),
        ("soft", (tarfile.SYMTYPE, "/etc/passwd")),
        ("pipe", (tarfile.FIFOTYPE, "")),
        ("loose", (tarfile.LNKTYPE, "nothing")),
    ]
    cpio = make_cpio([("a", b""), ("b", b""), ("c", b"shared")], links=3)
    index(box, {"l.tar": make_tar(tar), "l.cpio": cpio})
    whole = ["l.cpio/a", "l.cpio/b", "l.cpio/c", "l.tar/file", "l.tar/hard"]
    assert box.find("is:member", "size:6") == whole
    assert box.find("is:member", "content:shared") == whole
    assert [cat(box, name) for name in whole] == [b"shared"] * 5
    assert box.find("type:link,fifo") == ["l.tar/pipe", "l.tar/soft"]
    assert "symbolic link" in cat(box, "l.tar/soft", 2)
    assert "missing" in cat(box, "l.tar/loose", 2)


@pytest.mark.parametrize(
    ("charset", "name"), [("CP437", "café/Größe.txt"), ("CP866", "папка/привет.txt"), ("CP932", "表/日本語ソ.txt")]
)
def test_legacy_names_are_kept_and_converted(box, charset, name):
    archives = {
        "old.zip": make_raw_zip([(name.encode(charset), b"old")]),
        "new.zip": make_zip([("日本語.txt", b"new")]),
        "dos.zip": make_raw_zip([(name.replace("/", "\\").encode(charset), b"dos")]),
    }
    index(box, archives)
    assert members(box, "old.zip", "type:file") == [os.fsdecode(name.encode(charset))]
    assert cat(box, "old.zip/" + os.fsdecode(name.encode(charset))) == b"old"
    assert members(box, "new.zip") == ["日本語.txt"]
    box.index("--archive-charset", charset)
    assert box.find("is:member", "type:file") == [f"dos.zip/{name}", "new.zip/日本語.txt", f"old.zip/{name}"]
    assert cat(box, f"old.zip/{name}") == b"old"
    assert box.find("is:member", "content:old") == [f"old.zip/{name}"]


def test_a_name_that_only_claims_to_be_utf8_is_not_dropped(box):
    index(box, {"a.zip": make_raw_zip([(b"caf\xe9", b"data")], flags=0x800)})
    (name,) = members(box, "a.zip")
    assert cat(box, f"a.zip/{name}") == b"data"
    assert b"unknown charset" in box.run("index", box.tree, "--archive-charset", "nonsense", status=2).stderr


def test_what_is_no_archive_has_no_members_and_starts_no_program(box):
    trap = box.folder / "trap"
    trap.mkdir()
    for program in ("lzop", "lrzip", "grzip"):
        (trap / program).write_text(f"#!/bin/sh\nmkdir {trap}/started\n")
        (trap / program).chmod(0o700)
    box.env["PATH"] = f"{trap}:{box.env['PATH']}"
    fakes = {
        "csv.tar": b"name,size\nfile,12\n" * 100,
        "mtree.tar": b"#mtree\n./file type=file\n",
        "random.tar": random.Random(2).randbytes(5000),
        "a.tar.lzo": b"\x89LZO\0\r\n\x1a\n" + bytes(200),
        "a.tar.lrz": b"LRZI\0\6" + bytes(200),
        "a.tar.grz": b"GRZipII\0\2\4:)" + bytes(200),
    }
    index(box, {**fakes, "empty.zip": b""})
    assert box.find("is:member") == []
    assert notes(box).keys() == fakes.keys()
    assert not (trap / "started").exists()


def test_encrypted_archives_are_marked(box):
    index(box, {"a.zip": make_raw_zip([(b"secret.txt", bytes(range(40)))], flags=1), "b.7z": make_locked_7z()})
    assert box.find("is:member") == ["a.zip/secret.txt"]
    assert [name for name, reason in notes(box).items() if "encrypted" in reason] == ["a.zip", "b.7z"]
    assert "encrypted" in cat(box, "a.zip/secret.txt", 2)
    assert b"1 file could not be read" in box.run("query", "is:member", "content:x", status=1).stderr


def test_truncated_archives_keep_the_members_so_far(box):
    tar, zipped = make_tar(FILES, form=tarfile.USTAR_FORMAT), make_zip(FILES)
    cuts = {"data.tar": tar[:9000], "data.zip": zipped[:9000], "data.tgz": gzip.compress(tar)[:100_000]}
    between = {"header.tar": tar[:1100], "edge.tar": tar[:1024]}
    index(box, {**cuts, **between})
    for name in cuts:
        assert members(box, name, "type:file") == ["a.txt", "docs/deep/b.bin"]
        assert "cannot read" in cat(box, f"{name}/docs/deep/b.bin", 2)
    for name in between:
        assert members(box, name) == ["a.txt"]
    assert all(cat(box, f"{name}/a.txt") == b"alpha\n" for name in [*cuts, *between])
    assert {name for name, reason in notes(box).items() if "partial" in reason} == {*cuts, *between}


def test_cat_explains_what_it_cannot_print(box):
    flipped = make_raw_zip([(b"m", b"some data")]).replace(b"some", b"same")
    box.make("a.zip", data=make_zip(FILES))
    box.make("flipped.zip", data=flipped)
    box.make("plain", data=b"\0\xff\n")
    os.mkfifo(box.tree / "pipe")
    (box.tree / "link.zip").symlink_to("a.zip")
    assert cat(box, "plain") == b"\0\xff\n"
    assert box.run("cat", "link.zip/./a.txt", cwd=box.tree).stdout == b"alpha\n"
    for name, reason in [
        ("missing", "No such file"),
        ("pipe", "not a regular file"),
        ("", "folder"),
        ("plain/x", "Not a directory"),
        ("a.zip/docs", "folder"),
        ("a.zip/nothing", "no such member"),
        ("flipped.zip/m", "CRC"),
    ]:
        assert reason in cat(box, name, 2)
    assert box.run("cat", "missing", "plain", cwd=box.tree, status=2).stdout == b"\0\xff\n"
    with open(box.tree / "plain", "ab") as itself:
        box.run("cat", box.tree / "plain", stdout=itself, status=2)
    with open("/dev/full", "wb") as full:
        box.run("cat", box.tree / "a.zip/a.txt", stdout=full, status=2)


def test_cat_streams_the_last_of_two_large_members(box):
    large = bytes(33 << 20) + b"end"
    with open(box.tree / "large.tar", "wb") as archive:
        for ending in (b"old", b"end"):
            header = tarfile.TarInfo("m")
            header.size = len(large)
            archive.write(header.tobuf())
            archive.seek(len(large) - 3, os.SEEK_CUR)
            archive.write(ending.ljust(512, b"\0"))
        archive.write(bytes(1024))
    assert cat(box, "large.tar/m") == large


@needs_bsdtar
def test_sparse_members(box):
    for name, size in (("small", 1 << 20), ("huge", 1 << 40)):
        with open(box.folder / name, "wb") as file:
            file.seek(size // 2)
            file.write(b"needle")
            file.truncate(size)
    subprocess.run(["bsdtar", "-cf", box.tree / "s.tar", "-C", box.folder, "small", "huge"], check=True, timeout=20)
    box.index("--archives")
    assert cat(box, "s.tar/small") == (box.folder / "small").read_bytes()
    assert box.find("is:member", "content:needle", "!content:absent") == ["s.tar/huge", "s.tar/small"]
    assert [row["line"] for row in box.rows("--lines", "exact:huge", "content:needle")] == [1]


def test_memory_is_limited(box):
    if box.sanitized:
        pytest.skip("a sanitized helper has no limit on memory")

    def with_dictionary(code):
        data = bytearray(make_tar(FILES, "xz"))
        data[16] = code  # in the first block's header, which ends in its checksum
        data[20:24] = struct.pack("<I", zlib.crc32(data[12:20]))
        return bytes(data)

    modest, greedy = with_dictionary(28), with_dictionary(38)  # 64 MiB and 2 GiB
    outer = make_tar([("before", b""), ("greedy.txz", greedy), ("later", b"")])
    index(box, {"modest.txz": modest, "greedy.txz": greedy, "outer.tar": outer})
    check_files(box, "modest.txz", FILES)
    assert members(box, "greedy.txz") == []
    assert members(box, "outer.tar") == ["before", "greedy.txz", "later"]
    assert {name for name, reason in notes(box).items() if "limit of 2 GiB" in reason} == {"greedy.txz", "outer.tar"}
    assert "limit of 2 GiB" in cat(box, "greedy.txz/a.txt", 2)


def member_frame(name, flags=0):
    layout = (Path(__file__).parents[2] / "index-format/layout.h").read_text()
    facts = layout[: layout.index("\n    COLUMN_DEPTH,")].split("COLUMN_FLAGS,")[1].count("\n    COLUMN_") + 1
    payload = struct.pack(f"<{facts}qQ", flags, *[0] * (facts - 1), len(name)) + name
    return struct.pack("<II", 1, len(payload)) + payload


def test_a_crash_or_nonsense_costs_one_listing(box):
    answers = {
        "crash.zip": member_frame(b"first"),
        "huge.zip": struct.pack("<II", 1, 1 << 30),
        "nul.zip": member_frame(b"a\0b"),
        "type.zip": member_frame(b"a", 7),
        "deep.zip": member_frame(b"a", 1 << 10) * 5,
    }
    Spy(box, answers)
    index(box, {name: make_zip(FILES) for name in ["before.zip", *answers, "later.zip"]})
    assert members(box, "crash.zip") == ["first"]
    assert len(members(box, "before.zip")) == len(members(box, "later.zip")) == 5
    found = notes(box)
    assert "crashed" in found.pop("crash.zip")
    assert len(found) == 4
    assert all("malformed" in reason for reason in found.values())
    assert "malformed" in cat(box, "crash.zip/first", 2)


def test_a_crash_during_a_long_request_costs_one_archive(box):
    more_than_a_socket_holds = [(f"{number:04000}", b"needle") for number in range(250)]
    index(box, {"crash.zip": make_zip(more_than_a_socket_holds), "fine.zip": make_zip([("m", b"needle")])})
    Spy(box, {"crash.zip": b""})
    result = box.run("query", "is:member", "content:needle")
    assert result.stdout == os.fsencode(f"{box.tree}/fine.zip/m\n")
    assert b"250 files could not be read" in result.stderr


def test_a_helper_inside_a_bomb_ends_with_the_program(box):
    header = tarfile.TarInfo("bomb")
    header.size = 1 << 42
    box.make("bomb.tbz", data=bz2.compress(header.tobuf()) + bz2.compress(bytes(8 << 20)) * 100_000)
    with subprocess.Popen([box.program, "cat", box.tree / "bomb.tbz/other"], env=box.env) as program:
        try:
            children = Path(f"/proc/{program.pid}/task/{program.pid}/children")
            if not children.exists():
                pytest.skip("the kernel does not list a process's children")
            # Until it has used a fifth of a second of its own.
            while (
                not (helper := children.read_text().strip())
                or int(Path(f"/proc/{helper}/stat").read_text().split()[13]) < 20
            ):
                assert program.poll() is None
                time.sleep(0.02)
            ended = os.pidfd_open(int(helper))
        finally:
            program.kill()
    assert select.select([ended], [], [], 30)[0]
    os.close(ended)


def test_a_missing_helper_is_an_error_that_keeps_the_snapshot(box):
    index(box, {"a.zip": make_zip(FILES)})
    helper = relocate(box)
    box.make("b.zip", data=make_zip(FILES))
    assert b"warpfind-unpack" in box.run("refresh", status=2).stderr
    helper.symlink_to("/bin/false")
    assert b"does not start" in box.run("refresh", status=2).stderr
    assert box.find("a.txt") == ["a.zip/a.txt"]


def test_the_program_does_not_link_libarchive(box):
    assert b"libarchive.so" not in box.program.read_bytes()


def test_a_refresh_reopens_only_what_may_have_changed(box):
    spy = Spy(box)
    archives = {"same.deb": make_deb(FILES), "changed.zip": make_zip([("1", b"")]), "cut.tar": make_tar(FILES)[:2000]}
    for name, data in archives.items():
        box.make(name, data=data)
    time.sleep(int(time.time()) + 2.05 - time.time())  # so that the archives are clearly older than the crawl
    box.make("fresh.zip", data=make_zip([("1", b"")]))
    box.index("--archives")
    assert spy.requests() == ["changed.zip", "cut.tar", "fresh.zip", "same.deb"]
    before = box.rows("is:member", "!path:.zip"), notes(box)
    for name in ("changed.zip", "fresh.zip"):
        times = (box.tree / name).stat()
        box.make(name, data=make_zip([("2", b"")]))
        os.utime(box.tree / name, ns=(times.st_atime_ns, times.st_mtime_ns))
    box.run("refresh")
    assert spy.requests() == ["changed.zip", "fresh.zip"]
    assert box.find(".zip/") == ["changed.zip/2", "fresh.zip/2"]
    assert (box.rows("is:member", "!path:.zip"), notes(box)) == before
    box.run("verify")


def test_a_refresh_around_unchanged_archives_equals_a_fresh_index(box):
    spy = Spy(box)
    inner = make_zip([(".dot/in", b""), ("Été10", b"1"), ("ete9", b"22"), ("only/a.o", b"")])
    for name in ("a.tar", ".hidden/b.tar", "deep/er/c.tar", "gone/d.tar", "z.tar"):
        box.make(name, data=make_tar([*FILES, ("i.zip", inner), (f"only in {Path(name).stem}", b"")]))
    box.make("old.zip", data=make_raw_zip([("é".encode("cp437"), b"")]))
    box.make("a.txt", "deep/leaves", "none")
    time.sleep(int(time.time()) + 2.05 - time.time())  # so that the archives are clearly older than the crawl
    options = ("--archives", "--archive-charset", "CP437", "--exclude=*.o")
    box.index(*options)
    spy.requests()
    shutil.rmtree(box.tree / "gone")
    for name in ("a.txt", "deep/leaves"):
        (box.tree / name).unlink()
    box.make("0", "b.bin", "deep/er/ETE9", "deep/new/été10", "zz")
    box.make("new.zip", data=inner)
    box.run("refresh")
    assert spy.requests() == ["new.zip"]
    box.run("verify")
    fresh = {"WARPFIND_STORE": str(box.folder / "fresh")}
    box.run("index", box.tree, *options, env=fresh)
    for terms in (["--sort", "path"], ["--sort", "name"], ["is:hidden"], ["is:empty"], ["depth:>3"], ["ete"]):
        assert box.rows(*terms) == box.rows(*terms, env=fresh) != []


def test_a_search_reads_an_archive_once(box):
    spy = Spy(box)
    files = [(f"{number:03}", b"x" * number + b"\nneedle" * (number % 2)) for number in range(400)]
    index(box, {"a.tgz": make_tar(files, "gz"), "b.zip": make_zip(files), "unread.zip": make_zip([("z", b"needle")])})
    spy.requests()
    assert len(box.find("re:^[0-9]+$", "content:needle", "--sort", "size")) == 400
    assert spy.requests() == ["a.tgz", "b.zip"]
    lines = box.run("query", "--lines", "a.tgz/", "content:needle").stdout.decode().splitlines()
    assert lines == [f"{box.tree}/a.tgz/{number:03}:2:needle" for number in range(1, 400, 2)]
    assert len(spy.requests()) == 3
