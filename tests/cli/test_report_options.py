"""--fields, --recheck, --at, and diff's --group-by and --metadata."""

import json
import os
import random
import shutil
import tarfile
import time

import pytest
from naive_reports import DAY, each_inode_once, found, make_site, printed, totals

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")


def out(box, *arguments, status=0, command="query"):
    return box.run(command, *arguments, status=status).stdout.decode()


def age(box, *names, days=200):
    for name in names:
        os.utime(box.tree / name, (time.time() - days * DAY,) * 2)


def test_fields(box):
    box.make("dir/a,b", data=b"12345")
    os.link(box.tree / "dir/a,b", box.tree / "twin")
    os.utime(box.tree / "twin", (86400, 0))
    box.index()
    twin = box.tree / "twin"
    status, user, group = twin.stat(), twin.owner(), twin.group()
    assert box.rows("--fields", "inode,links,accessed,entries", "--fields", "USER,group,host", "twin") == [
        {"inode": status.st_ino, "links": 2, "accessed": 86400, "entries": None}
        | {"user": user, "group": group, "host": None}
    ]
    assert (
        out(box, "--csv", "--fields", "size,name,entries", "a,b|exact:dir") == 'size,name,entries\n5,dir,1\n5,"a,b",\n'
    )
    assert out(box, "--fields", "user,accessed,path", "twin") == f"{user}\t1970-01-02T00:00:00Z\t{twin}\n"
    assert out(box, "-0", "--fields", "name,size", "type:file") == "a,b\t5\0twin\t5\0"
    assert list(box.rows("--fields", "name", "--lines", "content:23", "twin")[0]) == ["name", "line", "text"]
    for arguments in ["colour"], ["size,"], ["size,size"], ["size", "-l"], ["size", "-c"], ["size", "--total"]:
        assert b"--fields" in box.run("query", "--fields", *arguments, status=2).stderr


def test_recheck_drops_what_no_longer_matches(box):
    names = ["kept", "read", "rewritten", "given", "deleted", "now-a-folder", "swapped/file", "emptied/file"]
    box.make(*names, data=b"x")
    age(box, *names)
    box.index()
    query = f"type:file accessed:>90d modified:>90d user:{os.getuid()}"
    os.utime(box.tree / "read", (time.time(), (box.tree / "read").stat().st_mtime))
    (box.tree / "rewritten").write_bytes(b"y")
    if os.geteuid() == 0:
        os.chown(box.tree / "given", 70001, -1)
    else:
        (box.tree / "given").unlink()
    (box.tree / "deleted").unlink()
    (box.tree / "now-a-folder").unlink()
    (box.tree / "now-a-folder").mkdir()
    age(box, "now-a-folder")
    (box.tree / "swapped").rename(box.folder / "elsewhere")
    (box.tree / "swapped").symlink_to(box.folder / "elsewhere")
    shutil.rmtree(box.tree / "emptied")
    assert len(box.find(query)) == len(names)
    assert box.find("--recheck", query) == box.find("--recheck", query, "content:x") == ["kept"]
    assert box.run("query", "--recheck", "--total", query).stdout == b"1\t1\n"
    assert box.find("--recheck", "rewritten (modified:>90d OR size:1)") == ["rewritten"]


def test_recheck_of_folders_members_and_lists(box):
    box.make("hollow/", "filled/", "big/file", data=bytes(9000))
    for name in "same.tar", "changed.tar":
        with tarfile.open(box.tree / name, "w") as archive:
            archive.add(box.tree / "big/file", "member")
    box.index("--archives")
    box.make("filled/new")
    age(box, "changed.tar")
    assert box.find("--recheck", "is:empty") == ["hollow"]
    assert box.find("--recheck", "big size:9000") == ["big"]
    assert box.find("--recheck", "member") == ["same.tar/member"]
    box.run("import", "-", "--as", "list", input=f"{box.tree}/big/file\n/no/such/file\n".encode())
    assert box.find("--recheck", "is:offline file") == ["big/file"]


def test_at_searches_what_diff_would_compare_with(box):
    box.make("first")
    box.index()
    crawled = time.time()
    time.sleep(1.05 - crawled % 1)  # into the next second, also by a coarse clock
    (box.tree / "first").rename(box.tree / "second")
    box.run("refresh")
    then = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(crawled))
    assert box.find("--at", then, "type:file") == ["first"]
    assert out(box, "--since", then, command="diff") == f"- {box.tree}/first\n+ {box.tree}/second\n"
    assert box.find("--at", "today", "type:file") == ["second"]
    early = box.run("query", "--at", "2001", "first")
    assert b"has no snapshot that old" in early.stderr
    assert b"--at" in box.run("query", "--at", "soon", status=2).stderr


def test_growth_by_group_is_the_difference_of_the_totals(box):
    chance = random.Random(2)
    make_site(box, chance)
    box.index()
    before = found(box.tree)
    for file in chance.sample(before, 60):
        action = chance.randrange(3)
        if action == 0:
            os.unlink(file.path)
        elif action == 1 and file.type == "f":
            os.truncate(file.path, chance.randrange(1 << 20))
        elif os.geteuid() == 0:
            os.chown(file.path, 70099, 80001, follow_symlinks=False)
    box.make("projects/fresh/new.dat", data=bytes(5000))
    box.run("refresh")
    after = found(box.tree)
    for keys in "", "user", "folder:2,size", "ext,group,age":
        for usage in False, True:
            old, new = (totals(each_inode_once(files) if usage else files, keys, usage) for files in (before, after))
            growth = {
                labels: tuple(
                    now - then for now, then in zip(new.get(labels, (0, 0)), old.get(labels, (0, 0)), strict=True)
                )
                for labels in old | new
                if old.get(labels) != new.get(labels)
            }
            assert printed(box, keys, *["--usage"] * usage, command="diff") == growth, keys
    deltas = [int(line.split("\t")[1]) for line in out(box, "--group-by", "user", command="diff").splitlines()]
    assert deltas == sorted(deltas, reverse=True)
    assert json.loads(out(box, "--group-by", "ext", "--json", "new.dat", command="diff")) == {
        "group": "dat",
        "count_delta": 1,
        "size_delta": 5000,
    }
    assert out(box, "--total", "--csv", "nothing", command="diff", status=1) == "count_delta,size_delta\n0,0\n"


@needs_root
def test_metadata_changes_are_reported_only_on_request(box):
    box.make("folder/", "given", "opened", "read")
    (box.tree / "opened").chmod(0o600)
    box.index()
    (box.tree / "folder").chmod(0o711)
    (box.tree / "opened").chmod(0o666)
    os.chown(box.tree / "given", -1, 80001)
    os.utime(box.tree / "read", ns=(0, (box.tree / "read").stat().st_mtime_ns))
    box.run("refresh")
    assert out(box, command="diff", status=1) == ""
    assert out(box, "--metadata", command="diff") == "".join(
        f"M {box.tree}/{n}\n" for n in ("folder", "given", "opened")
    )
    change = json.loads(out(box, "--metadata", "--json", "perm:600", command="diff"))
    assert (change["mode"], change["was"]) == ("0666", {"mode": "0600", "uid": 0, "gid": 0})
