"""Who sees what through a shared server, and that nothing else shows."""

import json
import os
import random
import re
import shutil
import subprocess

import pytest
from sharing import (
    ANN,
    BOB,
    ROOT,
    ROUNDS,
    User,
    check_listings_equal_find,
    give_random_access,
    grow,
    random_query,
    random_user,
    set_acl,
    zip_bytes,
)


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_a_listing_equals_what_find_reaches(site, seed):
    check_listings_equal_find(site, random.Random(seed), "cpu")


def may(user, flag, path):
    return subprocess.run(["test", flag, path], check=False, **user.options).returncode == 0


def replace_what_is_hidden(site, user, chance):
    """Empties or refills each folder and archive that is closed to the user, and keeps all that stat() shows them."""
    outside = site.box.folder / "outside"
    outside.mkdir()
    reached = [site.tree / name for name in site.reach(user)]
    closed = [path for path in reached if path.is_dir() and not (may(user, "-r", path) and may(user, "-x", path))]
    for number, folder in enumerate(closed):
        before = folder.stat()
        for child in list(folder.iterdir()):
            child.rename(outside / f"{number}-{child.name}")  # so a hard link's count stays
        if chance.random() < 0.5:
            grow(chance, folder, 20, archives=True)
            (folder / "pyvenv.cfg").touch()
            (folder / ("a" * 40 + "!")).touch()
        os.utime(folder, ns=(before.st_atime_ns, before.st_mtime_ns))
    for archive in (path for path in reached if path.suffix == ".zip" and not may(user, "-r", path)):
        before = archive.stat()
        archive.write_bytes(b"x" * before.st_size)
        os.utime(archive, ns=(before.st_atime_ns, before.st_mtime_ns))
    return closed


def outcome(site, user, socket, query):
    """Changing a folder's contents moves its ctime, which no one can set back and anyone can stat()."""
    result = site.run(user, "--stats", *query, socket=socket)
    errors = re.sub(rb'"ms":[\d.]+', b"", result.stderr).replace(bytes(socket), b"")
    return re.sub(rb'"(changed|ctime)":\d+', b"", result.stdout), errors, result.returncode


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_nothing_depends_on_what_is_hidden(site, seed):
    chance = random.Random(seed)
    folders = grow(chance, site.tree, 300, archives=True)
    os.sync()
    for path in [site.tree, *site.tree.rglob("*")]:  # a later access time than the other two is left alone
        os.utime(path, (4_000_000_000, path.stat().st_mtime))
    user = random_user(chance)
    sockets = [site.box.folder / name for name in ("first", "second")]
    site.index("--archives", "--store", f"{sockets[0]}.store")
    closed = replace_what_is_hidden(site, user, chance)
    site.index("--archives", "--store", f"{sockets[1]}.store")
    for socket in sockets:
        site.serve("--store", f"{socket}.store", socket=socket)
    assert closed and outcome(site, ROOT, sockets[0], ["-c"]) != outcome(site, ROOT, sockets[1], ["-c"])
    queries = [["--json"], ["--total", "--usage"], ["is:empty"], ["is:clutter"], ["-c", "re:^(a+)+\\1$"], ["pyvenv"]]
    queries += [[f"{field}:{folder}"] for field in ("in", "parent") for folder in chance.sample(folders, 6)]
    (site.box.folder / "list").write_text("".join(f"{folder}\n" for folder in folders[1:]))
    queries += [["inlist:list"], ["--fields", "path,links,entries,allocated,inode"], ["--recheck", "is:empty"]]
    for query in [*queries, *(random_query(chance) for _ in range(40))]:
        assert outcome(site, user, sockets[0], query) == outcome(site, user, sockets[1], query), query


def rows_of(site, user):
    rows = map(json.loads, site.run(user, "--json").stdout.splitlines())
    return {os.path.relpath(row["path"], site.tree): row for row in rows}


def test_totals_count_only_what_is_seen(site):
    site.box.make("a-private/big", "shared/own", data=b"x" * 1000)
    site.box.make("a-private/linked", data=b"x" * 50)
    site.box.make("void/")
    for name in ("first", "second"):
        os.link(site.tree / "a-private/linked", site.tree / "shared" / name)
    for name in ("a-private", "void"):
        (site.tree / name).chmod(0o700)
    site.index()
    site.serve()
    sizes = {name: row["size"] for name, row in rows_of(site, ANN).items() if row["type"] == "dir"}
    assert sizes == {".": 1050, "a-private": None, "shared": 1050, "void": None}
    assert site.find(ANN, "entries:6") == ["."] and site.find(ANN, "is:empty") == []
    assert site.run(ANN, "--total", "--usage").stdout.split()[0] == b"2"
    assert rows_of(site, ROOT)["."]["size"] == 2050 and site.find(ROOT, "is:empty") == ["void"]


def test_members_are_for_those_who_may_read_the_archive(site):
    site.box.make("open.zip", "closed.zip", "lent.zip", data=zip_bytes("in/side.txt"))
    (site.tree / "closed.zip").chmod(0o600)
    set_acl(
        site.tree / "lent.zip", [("owner", 6), ("owning group", 0), ("other", 0), ("mask", 4), ("user", 4, ANN.uid)]
    )
    site.index("--archives")
    site.serve()
    assert site.find(ANN, "side") == ["lent.zip/in/side.txt", "open.zip/in/side.txt"]
    assert site.find(BOB, "side") == site.find(BOB, "is:member", "content:inside") == ["open.zip/in/side.txt"]
    assert len(site.find(BOB, "ext:zip")) == 3


def test_a_regex_that_gives_up_tells_nothing(site):
    slow = "re:^(a+)+\\1$"
    site.box.make("private/" + "a" * 40 + "!", "aa")
    (site.tree / "private").chmod(0o700)
    site.index()
    site.serve()
    assert site.find(ANN, slow) == ["aa"] and site.find(ANN, "!" + slow) == [".", "private"]
    assert b"gave up" in site.run(ROOT, slow, status=2).stderr


def test_the_folders_above_a_root_and_only_shared_roots_count(site):
    site.box.make("above/root/file", "unshared/file")
    site.box.run("index", site.tree / "unshared")
    site.box.run("import", "-", "--as", "list", input=b"/listed/file\n")
    site.serve()
    assert b"no shared root" in site.run(ROOT, "file", status=2).stderr
    os.chown(site.tree / "above", 0, ANN.gid)
    (site.tree / "above").chmod(0o710)
    site.box.run("index", "--shared", site.tree / "above/root")
    assert site.find(ROOT, "file") == site.find(ANN, "file") == ["above/root/file"]
    assert site.find(User(BOB.uid, BOB.gid, (*range(1000, 1200), ANN.gid)), "file") == ["above/root/file"]
    assert site.find(BOB) == []
    site.box.run("refresh", status=None)
    assert b"--shared" in site.box.run("status").stdout and site.find(ANN, "file") == ["above/root/file"]
    site.box.run("index", "--no-shared", site.tree / "above/root")
    site.run(ANN, "file", status=2)


def test_refreshing_one_folder_takes_in_its_permissions_and_those_above(site):
    site.box.make("above/root/parent/folder/file")
    root = site.tree / "above/root"
    site.box.run("index", "--shared", root)
    site.serve()
    for path, user in ((root / "parent", ANN), (root.parent, BOB)):
        assert site.find(user, "exact:file")
        set_acl(path, [("owner", 7), ("owning group", 5), ("other", 5), ("mask", 5), ("user", 0, user.uid)])
        site.box.run("refresh", root / "parent/folder")
        assert not site.find(user, "exact:file")


def test_a_nested_root_shows_once(site):
    site.box.make("inner/private/file", "inner/file")
    (site.tree / "inner/private").chmod(0o700)
    site.box.run("index", "--shared", site.tree, site.tree / "inner")
    site.serve()
    assert site.find(ANN) == [".", "inner", "inner/file", "inner/private"]


def test_a_shared_root_stores_no_text(site):
    site.box.make("file.txt", data=b"words")
    site.box.run("index", "--shared", "--text", site.tree, status=2)
    site.box.index("--text")
    assert b"stores no text" in site.box.run("index", "--shared", site.tree, status=2).stderr
    site.index("--no-text")
    assert b"stores no text" in site.box.run("index", "--text", site.tree, status=2).stderr


@pytest.mark.skipif(not shutil.which("bindfs"), reason="bindfs is not installed")
def test_only_the_owner_sees_into_a_mount_whose_daemon_decides(site):
    site.box.make("file")
    os.chown(site.tree, ANN.uid, ANN.gid)
    (mount := site.box.folder / "mount").mkdir()
    script = 'bindfs --no-allow-other "$1" "$2" || exit 77; "$0" index --shared "$2"; umount "$2"'
    command = ["unshare", "-m", "sh", "-c", script, site.box.program, site.tree, mount]
    result = subprocess.run(command, env=site.box.env, capture_output=True, check=False)
    if result.returncode:
        pytest.skip(f"cannot mount: {result.stderr}")
    assert b"only the owner and root see inside" in result.stderr
    site.serve()
    assert [len(site.find(user, "exact:file")) for user in (ROOT, ANN, BOB)] == [1, 1, 0]


def test_the_watcher_hides_and_shows(site):
    site.box.make("above/root/folder/file")
    site.box.run("index", "--shared", site.tree / "above/root")
    site.serve("--watch")
    everyone = [("owner", 7), ("owning group", 5), ("other", 5), ("mask", 5)]
    for path in (site.tree / "above/root/folder", site.tree / "above/root", site.tree / "above"):
        path.chmod(0o700)
        site.until(lambda: not site.find(ANN, "exact:file"))
        set_acl(path, [*everyone, ("user", 0, BOB.uid)])
        site.until(lambda: site.find(ANN, "exact:file"))
        assert not site.find(BOB, "exact:file")


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_a_watched_tree_answers_as_a_fresh_crawl_does(site, seed):
    chance = random.Random(seed)
    grow(chance, site.tree, 200, archives=True)
    site.index("--archives")
    (site.box.home / ".config/warpfind").mkdir(parents=True)
    (site.box.home / ".config/warpfind/config").write_text(f"[watch]\nfold-at = {[10**6, 20][seed % 2]}\n")
    site.serve("--watch")
    fresh = site.box.folder / "fresh"
    site.serve("--store", f"{fresh}.store", socket=fresh)
    users = [random_user(chance) for _ in range(4)]

    def differences():
        site.index("--archives", "--store", f"{fresh}.store")
        for user in users:
            for query in (["-l"], ["--sort", "-entries"], ["--usage", "--group-by", "folder"]):
                watched, crawled = (site.run(user, *query, socket=name).stdout for name in (site.socket, fresh))
                if watched != crawled:
                    return user, query, set(watched.splitlines()) ^ set(crawled.splitlines())
        return None

    for _ in range(2):
        folders = sorted(path for path in site.tree.rglob("*") if path.is_dir())
        files = sorted(path for path in site.tree.rglob("*.c"))
        for path in chance.sample(folders, 8) + sorted(site.tree.rglob("*.zip"))[:2]:
            give_random_access(chance, path)
        grow(chance, chance.choice(folders), 15, archives=True)
        for path in chance.sample(files, 3):
            os.link(path, chance.choice(folders) / f"link{chance.randrange(10**6)}")
        moved = chance.choice(folders)
        moved.rename(
            chance.choice([path for path in [site.tree, *folders] if not path.is_relative_to(moved)]) / "moved"
        )
        site.until(lambda: not differences(), differences)
