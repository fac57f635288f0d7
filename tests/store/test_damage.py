"""A damaged store gives the right answer or an error that names the file, and `refresh` mends it."""

import ctypes
import ctypes.util
import os
import random
import struct
import subprocess
import zipfile

import pytest
from stored import advised, contents, roots, snapshot_file

QUERIES = [
    ["query", "--json"],
    ["query", "-l", "é", "--sort", "-size"],
    ["query", "-c", "ext:c", "size:>100"],
    ["query", "d3/*1*", "--sort", "name"],
    ["query", "--group-by", "ext"],
    ["diff", "--json"],
    ["query", "file123"],
]


def overwrite(file, data):
    """In place, as a failing disk would."""
    with open(file, "r+b") as stream:
        stream.write(data)
        stream.truncate()


def flipped(data, at, bit=0):
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]


def test_seeded_bit_flips_and_truncations(box):
    for number in range(1200):
        name = f"d{number % 7}/{'file' if number % 5 else 'café'}{number}.{'c' if number % 3 else 'txt'}"
        box.make(name, data=b"x" * (number % 300))
        if number == 1100:
            box.index()
    box.run("refresh")
    right = [box.run(*query).stdout for query in QUERIES]
    sound = {file: data for file, data in contents(box.store).items() if data}
    files = [snapshot_file(box)] * 7 + sorted(sound)
    dice = random.Random(5)
    refused = 0
    rounds = (200 if box.sanitized else 1000) * int(os.environ.get("WARPFIND_TEST_ROUNDS", "1"))
    for number in range(rounds):
        file = dice.choice(files)
        at = dice.randrange(len(sound[file]))
        overwrite(file, flipped(sound[file], at, dice.randrange(8)) if number % 4 else sound[file][:at])
        query = number % len(QUERIES)
        result = box.run(*QUERIES[query], status=None)
        if result.returncode == 2:
            assert file.name.encode() in result.stderr and right[query].startswith(result.stdout), number
            refused += 1
        else:
            assert (result.returncode, result.stdout) == (0, right[query]), number
        assert file.name.encode() in box.run("verify", status=2).stderr, number
        overwrite(file, sound[file])
    assert rounds // 4 < refused < rounds
    box.run("verify")


@pytest.mark.parametrize("options", [[], ["--json"], ["--sort", "-name"]])
def test_a_snapshot_cut_short_under_a_running_query(box, options):
    paths = b"".join(b"/%s/%d/file%d\n" % (b"x" * 200, number % 9, number) for number in range(100000))
    box.run("import", "-", "--as", "list", input=paths)
    right = box.run("query", *options).stdout
    file = snapshot_file(box)
    sound = file.read_bytes()
    for size in (0, 5000):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
        with subprocess.Popen([box.program, "query", *options], env=box.env, **pipes) as child:
            first = child.stdout.read(1)  # the full pipe now holds it up
            os.truncate(file, size)
            rest, complaint = child.communicate()
        assert child.returncode == 2 and file.name.encode() in complaint
        assert right.startswith(first + rest)
        overwrite(file, sound)


def test_refresh_rebuilds_whichever_byte_was_hit(box):
    box.make("kept", "left.o")
    with zipfile.ZipFile(box.tree / "a.zip", "w") as archive:
        archive.writestr("member", "")
    box.index("--exclude", "*.o", "--archives", "--keep", "4")
    box.run("refresh")
    (before,) = roots(box)
    file = snapshot_file(box)
    size = file.stat().st_size
    places = [0, 9, 16, 300, 4096, 4100, *range(5000, size, 4096), size - 1]
    damages = [lambda data, at=at: flipped(data, at) for at in places]
    damages += [lambda data: b"", lambda data: data[:4096], lambda data: bytes(size), lambda data: data + b"\0"]
    damages += [lambda data: data.replace(b"member", b"mEmber")]
    for damage in damages:
        overwrite(file, damage(file.read_bytes()))
        assert box.run("refresh").stderr == b""
        assert box.find() == [".", "a.zip", "a.zip/member", "kept"]
        box.run("verify")
    (after,) = roots(box)
    assert (after["id"], after["options"]) == (before["id"], before["options"])


def test_status_and_forget_work_on_damaged_snapshots(box):
    box.index()
    box.run("import", "-", "--as", "list", input=b"/x\n")
    for file in box.store.glob("*.snapshot"):
        overwrite(file, b"")
    assert [(root["path"], root["entries"]) for root in roots(box, 2)] == [(str(box.tree), None), ("list", None)]
    assert box.run("status", status=2).stdout.count(b"(damaged)") == 2
    box.run("forget", box.tree, "list")
    assert roots(box) == []


def test_a_damaged_snapshot_of_an_absent_drive_is_left_alone(box):
    box.index()
    overwrite(snapshot_file(box), b"half")
    box.tree.rmdir()
    assert b"damaged" in box.run("refresh", status=3).stderr
    assert snapshot_file(box).read_bytes() == b"half"


@pytest.mark.parametrize("seen_when", ["opened", "read"])
def test_the_other_roots_answer_and_an_absent_one_goes_back_to_its_history(box, seen_when):
    box.make("here/file", *(f"away/file{number}" for number in range(600)))
    box.run("index", "tree/away")
    box.make("away/later")
    box.run("refresh")
    file = snapshot_file(box)
    box.run("index", "tree/here")
    box.run("refresh", "tree/here")
    (box.tree / "away").rename(box.folder / "gone")
    data = file.read_bytes()
    overwrite(file, b"" if seen_when == "opened" else flipped(data, data.index(b"file599\0")))
    assert box.run("locate", "here/file", status=None).stdout == b"%s/here/file\n" % bytes(box.tree)
    result = box.run("query", "file", status=2)
    assert result.stdout == b"%s/here/file\n" % bytes(box.tree) and result.stderr.count(file.name.encode()) == 1
    box.run(*advised(result.stderr, "--restore"))
    assert len(box.find("file")) == 601 and box.find("later") == []
    box.run("verify")


def test_a_lost_spare_is_written_again_and_a_root_that_lost_both_says_so(box):
    box.index()
    (spare,) = box.store.glob("*.spare")
    overwrite(spare, b"")
    box.run("refresh")
    box.run("verify")
    overwrite(spare, b"")
    overwrite(snapshot_file(box), b"")
    assert f"forget {spare.stem}" in box.run("refresh", status=2).stderr.decode()
    box.index()
    box.run("verify")
    assert box.find() == ["."]


def test_a_newer_format_is_left_alone(box):
    library = ctypes.util.find_library("xxhash")
    if not library:
        pytest.skip("there is no shared xxHash library")
    checksum = ctypes.CDLL(library).XXH3_64bits
    checksum.restype = ctypes.c_uint64
    box.index()
    data = bytearray(snapshot_file(box).read_bytes())
    struct.pack_into("<I", data, 16, 99)
    struct.pack_into("<Q", data, 8, checksum(bytes(data[16:4096]), ctypes.c_size_t(4096 - 16)))
    overwrite(snapshot_file(box), data)
    before = contents(box.store)
    for command in (["query"], ["refresh"], ["index", "tree"], ["status"], ["verify"], ["diff"], ["forget", "tree"]):
        assert b"newer warpfind" in box.run(*command, status=2).stderr
        assert contents(box.store) == before
