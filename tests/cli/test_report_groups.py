"""--group-by, --total, --usage and --group-sort."""

import base64
import os
import random
import subprocess
import tarfile
import time

import pytest
from naive_reports import each_inode_once, found, make_site, printed, totals
from on_terminal import on_terminal

GROUPINGS = ["", "ext,type", "group,year", "user,idle", "folder:2,user", "age,size", "folder,folder:0,folder:3"]


def out(box, *arguments, status=0):
    return box.run("query", *arguments, status=status).stdout.decode()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def few(box):
    box.make("a.txt", data=bytes(3000))
    box.make("b.txt", "sub/plain", data=bytes(10))
    box.make("sub/c.jpg", data=bytes(5000))
    box.index()
    return box


def test_groups_of_a_site_equal_find_with_a_nested_root_an_overlay_and_a_server(box):
    make_site(box, random.Random(1))
    box.index()
    for keys in GROUPINGS:
        assert printed(box, keys) == totals(found(box.tree), keys), keys
        assert printed(box, keys, "--usage") == totals(each_inode_once(found(box.tree)), keys, usage=True), keys
    assert printed(box, "user,size", "--usage", "-e") == printed(box, "user,size", "--usage")

    inner = box.tree / "weekly"
    box.run("index", inner)
    with subprocess.Popen([box.program, "serve", "--watch"], env=box.env, stderr=subprocess.DEVNULL) as server:
        try:
            next(box.tree.glob("backup1/p1/f*")).unlink()
            box.make("projects/p1/new/last.dat", data=bytes(70000))
            wait_until(lambda: b'"server":true' in box.run("query", "--stats", "f", status=None).stderr)
            outer = found(box.tree, "!", "-path", f"{inner}/*")
            wait_until(lambda: printed(box, "") == totals(found(box.tree), ""))
            for keys in GROUPINGS:
                assert printed(box, keys) == totals(outer + found(inner), keys), keys
                once = each_inode_once(outer) + found(inner)
                assert printed(box, keys, "--usage") == totals(once, keys, usage=True), keys
        finally:
            server.terminate()


def test_the_usage_of_usr_equals_the_blocks_that_find_reports(box):
    root = "/usr" if "WARPFIND_TEST_ROUNDS" in os.environ else "/usr/bin"
    box.run("index", "-x", root, status=None)
    files = found(root)
    assert printed(box, "", "--usage") == totals({file.inode: file for file in files}.values(), "", usage=True)
    assert printed(box, "folder:2,size,type") == totals(files, "folder:2,size,type")


def test_usage_leaves_out_members(box):
    box.make("inside", data=bytes(50000))
    with tarfile.open(box.tree / "all.tar", "w") as archive:
        archive.add(box.tree / "inside", "inside")
    box.index("--archives")
    assert printed(box, "")[()][0] == 3
    assert printed(box, "", "--usage") == totals(found(box.tree), "", usage=True)
    assert out(box, "--usage") == out(box, "--usage", "--total")


def test_orders_and_limits(few):
    assert out(few, "--group-by", "ext") == "1\t5000\tjpg\n2\t3010\ttxt\n1\t10\t\n"
    assert out(few, "--group-by", "ext", "--group-sort", "count") == "2\t3010\ttxt\n1\t10\t\n1\t5000\tjpg\n"
    assert out(few, "--group-by", "ext", "--group-sort", "label", "--offset", "1", "-n", "1") == "1\t5000\tjpg\n"
    few.make("empty")
    os.utime(few.tree / "a.txt", (0, time.time() - 10 * 86400))
    os.utime(few.tree / "b.txt", (0, 0))
    few.run("refresh")
    for key, labels in ("size", ["0", "<4K", "<64K"]), ("age", ["<1d", "<30d", ">=3y"]):
        assert [row["group"] for row in few.rows("--group-by", key, "--group-sort", "label")] == labels


def test_formats(few):
    assert out(few, "--total") == "4\t8020\n"
    assert out(few, "--total", "nothing", status=1) == "0\t0\n"
    assert out(few, "--total", "--csv") == "count,size\n4,8020\n"
    assert few.rows("--total") == [{"group": None, "count": 4, "size": 8020}]
    assert few.rows("--group-by", "ext,size", "-n", "1") == [{"group": ["jpg", "<64K"], "count": 1, "size": 5000}]
    assert out(few, "--group-by", "folder:1,size", "--csv", "jpg").splitlines() == [
        "folder:1,size_class,count,size",
        f"{few.tree}/sub,<64K,1,5000",
    ]
    few.make(b"odd.\xff")
    few.run("refresh")
    assert list(map(base64.b64decode, few.rows("--group-by", "ext,type", "odd")[0]["group_base64"])) == [
        b"\xff",
        b"file",
    ]


def test_the_table_has_shares_of_all_groups(few):
    assert on_terminal(few, "query", "--color", "never", "--group-by", "ext,size", "-n", "2").decode().splitlines() == [
        "files    size   share                ext  size",
        "    1    4.9K   62.3%  ████████████  jpg  <64K",
        "    2    2.9K   37.5%  ███████▎      txt  <4K",
        "    4    7.8K                        in all",
    ]
    assert on_terminal(few, "query", "--total").split() == [b"files", b"size", b"4", b"7.8K"]


def test_no_option_is_dropped_in_silence(few):
    assert out(few, "--group-by", "ext", "--group-by", "type") == out(few, "--group-by", "ext,type,EXT")
    for arguments, status, message in [
        (["--group-by", "folder", "-s", "name"], 0, "--sort does not order groups"),
        (["--total", "-l"], 0, "--long does nothing"),
        (["--group-sort", "count"], 0, "--group-sort does nothing"),
        (["--color", "bogus", "--color", "never"], 2, "bogus"),
        (["--group-by", "ext,type,user,size"], 2, "at most 3 keys"),
        (["--group-by", "ext,"], 2, "is not a key"),
        (["--group-by", "user:2"], 2, "is not a key"),
        (["--group-by", "folder:-1"], 2, "is not a depth"),
        (["--group-by", "ext", "--total"], 2, "do not go together"),
        (["--total", "-c"], 2, "do not go together"),
    ]:
        assert message in few.run("query", *arguments, status=status).stderr.decode(), arguments
