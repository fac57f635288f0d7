"""`warpfind dupes`."""

import json
import os
import random
from collections import defaultdict

from archive_makers import make_zip


def groups(box, *arguments):
    result = box.run("dupes", *arguments, status=None)
    assert result.returncode == (0 if result.stdout else 1), result.stderr
    text = result.stdout.decode().replace(f"{box.tree}/", "")
    return [group.split("\n") for group in text.split("\n\n")[:-1]]


def test_groups_come_with_the_most_waste_first(box):
    box.make("pair10", "pair9", data=b"x" * 100)
    box.make("d/three", "three1", "three2", data=b"y" * 60)
    box.make("tie1", "tie2", data=b"z" * 100)
    box.make("alone", data=b"w" * 100)
    box.index()
    assert groups(box) == [["d/three", "three1", "three2"], ["pair9", "pair10"], ["tie1", "tie2"]]
    assert b"320 bytes" in box.run("dupes").stderr
    assert groups(box, "-n", "1", "!d/three") == [["pair9", "pair10"]]
    assert groups(box, "alone|tie1") == []
    assert groups(box, "content:z") == [["tie1", "tie2"]]
    assert box.run("dupes", "-c").stdout == b"3\n"
    result = box.run("dupes", "-0q", "tie")
    assert (result.stdout, result.stderr) == (f"{box.tree}/tie1\0{box.tree}/tie2\0\0".encode(), b"")
    group = json.loads(box.run("dupes", "--json", "three").stdout)
    assert (group["size"], group["count"], group["wasted"]) == (60, 3, 120)
    assert [file["name"] for file in group["files"]] == ["three", "three1", "three2"]


def test_members_empty_files_and_links_are_no_duplicates(box):
    box.make("empty1", "empty2")
    box.make("linked", data=b"one file")
    box.make("b", "c", data=b"two files")
    box.make("x.zip", data=make_zip([("m", b"one file"), ("n", b"one file")]))
    os.link(box.tree / "linked", box.tree / "linked-again")
    os.link(box.tree / "c", box.tree / "a")
    (box.tree / "symbolic").symlink_to("./linked")
    box.index("--archives")
    assert groups(box) == [["a", "b"]]


def test_files_are_compared_as_they_are_now(box):
    box.make("changed", "gone", "grown1", "grown2", "pipe", "same1", "same2", data=b"before")
    box.index()
    box.make("changed", data=b"after!")
    box.make("grown1", "grown2", data=b"before and after")
    for name in ("gone", "pipe"):
        (box.tree / name).unlink()
    os.mkfifo(box.tree / "pipe")
    assert groups(box) == [["grown1", "grown2"], ["same1", "same2"]]
    assert b"1 file could not be read" in box.run("dupes").stderr


def test_one_byte_anywhere_tells_files_apart(box):
    chance = random.Random(3)
    by_contents = defaultdict(list)
    for size in (1, 4096, 8191, 8192, 131_073, 2_097_151, 2_200_000):
        for base in (chance.randbytes(size), bytes(size)):
            places = {min(place, size - 1) for place in (0, 4095, 4096, 1 << 17, 1 << 20, size)}
            for place in [None, None, size - 1, *places]:
                data = base if place is None else base[:place] + bytes([base[place] ^ 1]) + base[place + 1 :]
                name = f"f{sum(map(len, by_contents.values())):03}"
                box.make(name, data=data)
                by_contents[data].append(name)
    box.index()
    assert sorted(groups(box)) == sorted(names for names in by_contents.values() if len(names) > 1)


def test_holes_equal_zeros_and_are_not_read(box):
    for name, size, place in [
        ("huge1", 1 << 40, 1 << 39),
        ("huge2", 1 << 40, 1 << 39),
        ("huge3", 1 << 40, (1 << 39) + (1 << 17)),
        ("sparse", 3 << 20, 2_500_000),
    ]:
        with open(box.tree / name, "wb") as file:
            file.seek(place)
            file.write(b"data")
            file.truncate(size)
    box.make("plain", data=(box.tree / "sparse").read_bytes())
    box.index()
    assert groups(box) == [["plain", "sparse"], ["huge1", "huge2"]]


def test_the_waste_is_what_deleting_would_free(box):
    for name, size in [("hollow1", 1 << 30), ("hollow2", 1 << 30), ("sparse1", 1 << 29), ("sparse2", 1 << 29)]:
        with open(box.tree / name, "wb") as file:
            file.write(b"x" * 65536 * name.startswith("sparse"))
            file.truncate(size)
    box.make("held1", "held2", "held3", data=b"ten bytes.")
    box.make("whole1", "whole2", data=b"seven..")
    for name in ("held1", "held2"):
        os.link(box.tree / name, box.folder / name)
    for name in ("whole1", "whole2"):
        os.link(box.tree / name, box.tree / f"{name} again")
    box.index()
    found = [json.loads(line) for line in box.run("dupes", "--json").stdout.splitlines()]
    taken = (box.tree / "sparse1").stat().st_blocks * 512
    expected = [("sparse1", taken), ("held1", 10), ("whole1", 7), ("hollow1", 0)]
    assert [(group["files"][0]["name"], group["wasted"]) for group in found] == expected
    assert b"would free 0 bytes" in box.run("dupes", "hollow").stderr
