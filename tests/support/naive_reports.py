"""Groups worked out from what GNU find prints."""

import bisect
import grp
import os
import pwd
import subprocess
import time
from collections import namedtuple

DAY = 86400
TYPES = dict(zip("flpsbc", ["file", "link", "fifo", "socket", "block", "char"], strict=True))
SIZES = ["0", "<4K", "<64K", "<1M", "<16M", "<256M", "<4G", "<64G", ">=64G"], [1] + [4096 << 4 * n for n in range(7)]
AGES = ["<1d", "<7d", "<30d", "<90d", "<180d", "<1y", "<3y", ">=3y"], [n * DAY for n in (1, 7, 30, 90, 180, 365, 1095)]

File = namedtuple("File", "type inode blocks size user group modified accessed depth path")


def found(root, *conditions):
    """All that is no folder."""
    printed = "%y %D:%i %b %s %U %G %Ts %As %d %p\\0"
    command = ["find", root, "-xdev", *conditions, "!", "-type", "d", "-printf", printed]
    lines = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout.split(b"\0")[:-1]
    rows = (os.fsdecode(line).split(" ", 9) for line in lines)
    return [File(kind, inode, *map(int, numbers), path) for kind, inode, *numbers, path in rows]


def each_inode_once(files):
    """At its first path, for names whose order is that of their bytes."""
    return list({file.inode: file for file in sorted(files, key=lambda f: f.path.split("/"), reverse=True)}.values())


def owner(number, look_up):
    try:
        return look_up(number)[0]
    except KeyError:
        return str(number)


def label(file, key, now):
    name, _, depth = key.partition(":")
    if name == "folder":
        return file.path.rsplit("/", max(1, file.depth - int(depth or file.depth)))[0]
    if name in ("age", "idle"):
        return AGES[0][bisect.bisect(AGES[1], now - (file.modified if name == "age" else file.accessed))]
    return {
        "ext": lambda: os.path.basename(file.path)[1:].partition(".")[2].rpartition(".")[2].lower(),
        "type": lambda: TYPES[file.type],
        "user": lambda: owner(file.user, pwd.getpwuid),
        "group": lambda: owner(file.group, grp.getgrgid),
        "year": lambda: str(time.gmtime(file.modified).tm_year),
        "size": lambda: SIZES[0][bisect.bisect(SIZES[1], file.size)],
    }[name]()


def totals(files, keys, usage=False):
    """The count and the bytes, by the tuple of labels."""
    now = time.time()
    groups = {}
    for file in files:
        labels = tuple(label(file, key, now) for key in keys.split(",") if key)
        count, size = groups.get(labels, (0, 0))
        groups[labels] = count + 1, size + (file.blocks * 512 if usage else file.size)
    return groups


def printed(box, keys, *arguments, command="query"):
    """The same, as warpfind prints it to a pipe."""
    output = box.run(command, "-0", *(["--group-by", keys] if keys else ["--total"]), *arguments).stdout
    rows = [os.fsdecode(line).split("\t") for line in output.split(b"\0")[:-1]]
    groups = {tuple(labels): (int(count), int(size)) for count, size, *labels in rows}
    assert len(groups) == len(rows)
    return groups


def make_site(box, random):
    """Projects of many users, with sparse files and two backups made of hard links. Only root can give files away."""
    now = time.time()
    for number in range(240):
        parts = [f"p{random.randrange(4)}", *(f"d{random.randrange(3)}" for _ in range(random.randrange(4)))]
        path = box.tree.joinpath("projects", *parts, f"f{number:03}{random.choice(['', '.dat', '.Txt', '.tar.gz'])}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(random.choice([0, 1, 4095, 4096, 20000])))
        if number % 9 == 0:
            os.truncate(path, random.choice([1 << 16, 1 << 20, (1 << 32) - 1, 1 << 36]))
        os.utime(path, tuple(now - (int(2 ** random.uniform(-1, 11)) + 0.5) * DAY for _ in range(2)))
        if os.geteuid() == 0:
            os.chown(path, random.choice([0, *range(70001, 70012)]), random.randrange(80001, 80004))
    (box.tree / "projects" / "latest").symlink_to("p0")
    for backup in ("backup1", "weekly"):
        subprocess.run(["cp", "-al", box.tree / "projects", box.tree / backup], check=True)
