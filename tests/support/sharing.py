"""A sandbox that other users can reach, its shared servers, and random trees with modes, groups and ACLs."""

import contextlib
import io
import os
import shutil
import struct
import subprocess
import tempfile
import time
import zipfile
from pathlib import Path
from typing import NamedTuple

import pytest
from ending import end

ROUNDS = int(os.environ.get("WARPFIND_TEST_ROUNDS", "1"))
UIDS, GIDS = range(61001, 61005), range(62001, 62005)
ACL_TAGS = {"owner": 1, "user": 2, "owning group": 4, "group": 8, "mask": 16, "other": 32}


class User(NamedTuple):
    uid: int
    gid: int
    groups: tuple = ()

    @property
    def options(self):
        """For subprocess."""
        return {"user": self.uid, "group": self.gid, "extra_groups": list(self.groups)}


ROOT, ANN, BOB = User(0, 0), User(UIDS[0], GIDS[0]), User(UIDS[1], GIDS[1])


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


class Site:
    def __init__(self, box):
        self.box, self.tree = box, box.tree
        self.socket = box.folder / "socket"
        self.servers = []

    def index(self, *options):
        return self.box.index("--shared", *options)

    def serve(self, *options, socket=None, engine="cpu", user=ROOT):
        command = [self.box.program, "serve", "--share", socket or self.socket, "--engine", engine, *options]
        server = subprocess.Popen(command, env=self.box.env, stderr=subprocess.PIPE, cwd="/", **user.options)
        self.servers.append(server)
        while b"serving" not in (line := server.stderr.readline()):
            assert line, "the server has ended"
        return server

    def run(self, user, *arguments, command="query", socket=None, status=None, **options):
        source = ["--connect", socket or self.socket]
        return self.box.run(command, *source, *arguments, status=status, **user.options, **options)

    def find(self, user, *arguments, **options):
        """The paths that the user is given, relative to the tree."""
        result = self.run(user, "-0", *arguments, **options)
        assert result.returncode in (0, 1), result.stderr
        return [os.path.relpath(os.fsdecode(path), self.tree) for path in result.stdout.split(b"\0")[:-1]]

    def reach(self, user):
        """What `find` reaches as the user, through folders that they can both list and enter."""
        command = ["find", self.tree, "-print0", "-type", "d", "!", "(", "-readable", "-executable", ")", "-prune"]
        found = subprocess.run(command, capture_output=True, cwd="/", check=False, **user.options).stdout
        return sorted(os.path.relpath(os.fsdecode(path), self.tree) for path in found.split(b"\0")[:-1])

    def until(self, probe, describe=str):
        deadline, pause = time.monotonic() + 30, 0.01
        while not probe():
            assert time.monotonic() < deadline, describe()
            time.sleep(pause)
            pause = min(pause * 1.5, 0.5)


@contextlib.contextmanager
def open_site(private_box):
    """The tests' own folders and the build may be closed to other users, so it has a copy of the program."""
    if os.geteuid() != 0:
        pytest.skip("only root can act as other users")
    with tempfile.TemporaryDirectory(dir="/tmp", prefix="wf") as name:
        folder = Path(name)
        folder.chmod(0o755)
        mask = os.umask(0o022)
        site = Site(type(private_box)(folder))
        try:
            for part in ("bin", "lib/warpfind"):
                shutil.copytree(site.box.build / part, folder / part, symlinks=True, copy_function=link_or_copy)
            site.box.program = folder / "bin/warpfind"
            yield site
        finally:
            os.umask(mask)
            ends = [(end(server, 30), server.returncode) for server in site.servers if server.poll() is None]
            for server in site.servers:
                server.stderr.close()
        assert all(status == 0 for _, status in ends), ends


def set_acl(path, entries):
    """Each entry is a tag, its rights, and for a named user or group its id."""
    rows = sorted((ACL_TAGS[tag], (*number, 0xFFFFFFFF)[0], rights) for tag, rights, *number in entries)
    value = b"".join(struct.pack("<HHI", tag, rights, number) for tag, number, rights in rows)
    try:
        os.setxattr(path, "system.posix_acl_access", struct.pack("<I", 2) + value)
    except OSError as error:
        pytest.skip(f"no POSIX ACLs here: {error}")


def random_user(chance):
    return User(chance.choice(UIDS), chance.choice(GIDS), tuple(chance.sample(GIDS, chance.randrange(3))))


def give_random_access(chance, path):
    def rights():
        return chance.choice([7, 7, 7, 5, 5, 5, 5, 5, 4, 1, 0])

    os.chown(path, chance.choice(UIDS), chance.choice(GIDS))
    entries = [(tag, rights()) for tag in ("owner", "owning group", "other")]
    if chance.random() < 0.4:
        entries += [("user", rights(), uid) for uid in chance.sample(UIDS, chance.randrange(3))]
        entries += [("group", rights(), gid) for gid in chance.sample(GIDS, chance.randrange(3))]
        entries.append(("mask", rights()))
    set_acl(path, entries)


def zip_bytes(*names):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in names:
            archive.writestr(zipfile.ZipInfo(name), f"inside {name}\n")
    return data.getvalue()


WORDS = ["alpha", "beta", "Gamma", "report", "café", "notes", ".hid", "src", "x"]
ENDINGS = [".c", ".h", ".txt", ".pdf", ""]


def grow(chance, top, count, archives=False):
    """Adds folders, files and hard links beneath `top`, and gives the folders."""
    folders, files = [top], []
    for _ in range(count):
        path = chance.choice(folders) / f"{chance.choice(WORDS)}{chance.randrange(10**6)}"
        kind = chance.random()
        if kind < 0.3:
            path.mkdir()
            give_random_access(chance, path)
            folders.append(path)
        elif kind < 0.45 and files:
            os.link(chance.choice(files), path)
        elif kind < 0.5 and archives:
            path.with_suffix(".zip").write_bytes(zip_bytes("a/report.txt", "b.c"))
            give_random_access(chance, path.with_suffix(".zip"))
        else:
            files.append(path := path.with_name(path.name + chance.choice(ENDINGS)))
            path.write_bytes(b"word " * chance.choice([0, 1, 50, 3000]))
            os.chown(path, chance.choice(UIDS), chance.choice(GIDS))
            os.utime(path, (seconds := chance.randrange(1_500_000_000, 1_700_000_000), seconds))
    return folders


TERMS = [
    *["alpha", "CAFE", "*.c", "a?p*", "*é*", "re:^[ab].*\\d$", "re:(.)\\1", "fuzzy:reprot", "abbr:gma", "exact:x"],
    *["path:src", "src*/*.h", "path:re:beta.*/x", "case:Gamma", "ext:c,pdf", "kind:code", "type:dir", "type:file"],
    *["size:>100", "size:0", "allocated:>8K", "entries:>3", "entries:0", "links:>1", "links:2", "depth:<3"],
    *["is:empty", "is:hidden", "is:clutter", "is:member", "modified:<2020", "perm:-040", "user:61002", "endwith:1"],
]
ORDERS = ["path", "-path", "name", "-size,name", "ext,-modified", "-entries", "allocated", "best", "rank"]
KEYS = ["ext", "type", "user", "group", "year", "folder", "folder:1", "size", "age"]


def random_query(chance, terms=TERMS):
    """The arguments of `query`."""
    words = [chance.choice(["", "", "!"]) + term for term in chance.sample(terms, chance.randrange(3))]
    words = [" OR ".join(words)] if len(words) > 1 and chance.random() < 0.4 else words
    page = chance.choice([[], [], ["-n", "5"], ["--offset", str(chance.randrange(40)), "-n", "9"]])
    shape = chance.random()
    if shape < 0.15:
        return [*words, "-c"]
    if shape < 0.45:
        keys = ",".join(chance.sample(KEYS, chance.randint(1, 2)))
        usage, order = chance.choice([[], ["--usage"]]), chance.choice(["bytes", "count", "label"])
        return [*words, "--group-by", keys, "--group-sort", order, *usage, *page[-2:]]
    return [*words, "--sort", chance.choice(ORDERS), *page, *chance.choice([[], ["--json"], ["--json"], ["-l"]])]


def comparable(result):
    """How many files a search has read by the end of a page depends on its speed, and so does the count of misses."""
    messages = result.stderr.splitlines()
    if "-n" in result.args:
        messages = [line for line in messages if b"cannot see the words" not in line and b"not be read" not in line]
    return messages, result.returncode


def check_listings_equal_find(site, chance, engine):
    grow(chance, site.tree, 250)
    site.index()
    site.serve(engine=engine)
    sizes = set()
    for user in [ROOT, *(random_user(chance) for _ in range(10))]:
        reached = site.reach(user)
        assert sorted(site.find(user)) == reached, user
        sizes.add(len(reached))
    assert len(sizes) > 3
