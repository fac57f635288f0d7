"""The corpus: every path in Debian 12's file index (Contents of main, for all and amd64), with its folders.

The index is the Debian project's. It has no sizes or times: those in the corpus's snapshot are synthetic, made by
scale.c from a fixed seed. Each function makes its file the first time, and later finds it.
"""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, MissingPeer

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
SOURCE = f"deb [arch=amd64 signed-by={KEYRING}] http://deb.debian.org/debian bookworm main\n"


def _contents(bench: Bench) -> list[Path]:
    """Has apt fetch the index into a folder of its own, which leaves the system's lists alone."""
    bench.peer("apt-file")
    folder = bench.data / "apt"
    (folder / "partial").mkdir(parents=True, exist_ok=True)
    (folder / "sources.list").write_text(SOURCE)
    options = {
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": folder / "none",
        "Dir::State::Lists": folder,
        "Dir::Cache": folder,
        "APT::Sandbox::User": "root",
    }
    subprocess.run(["apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items()), "update"], check=False)
    files = sorted(folder.glob("*Contents-*"))
    if not files:
        raise MissingPeer("apt could not fetch Debian's file index")
    return files


def _listed(file: Path) -> Iterator[bytes]:
    with subprocess.Popen(["/usr/lib/apt/apt-helper", "cat-file", file], stdout=subprocess.PIPE) as reader:
        for line in reader.stdout or ():
            yield b"/" + line.rsplit(None, 1)[0]


def paths(bench: Bench) -> Path:
    """One absolute path a line, sorted bytewise, each folder just before its contents."""
    file = bench.data / "paths.txt"
    if not file.exists():
        found: set[bytes] = set()
        for contents in _contents(bench):
            for listed in _listed(contents):
                path = listed.replace(b"/", b"\0")
                while path and path not in found:
                    found.add(path)
                    path = path.rpartition(b"\0")[0]
        partial = file.with_suffix(".partial")
        partial.write_bytes(b"\n".join([*sorted(found), b""]).replace(b"\0", b"/"))
        partial.rename(file)
        shutil.rmtree(bench.data / "apt")
    return file


def plocate_database(bench: Bench) -> Path:
    file = bench.data / "plocate.db"
    if not file.exists():
        builder = bench.peer("plocate-build", "/usr/sbin/plocate-build")
        bench.output([builder, "-p", "-l", "no", paths(bench), file], ok=(0,))
    return file


def plocate(bench: Bench, *arguments: str) -> list[str | Path]:
    """A plocate command on the corpus."""
    return [bench.peer("plocate"), "-d", plocate_database(bench), *arguments]


def store(bench: Bench) -> Path:
    """A store with the corpus as its one snapshot."""
    folder = bench.data / "store"
    if not list(folder.glob("*.snapshot")):
        plain = bench.scratch / "plain"
        bench.output(bench.warpfind(plain, "import", paths(bench), "--as", "paths"), ok=(0,))
        bench.output([bench.build / "bench" / "scale", plain, folder], ok=(0,))
        shutil.rmtree(plain)
    return folder


def query(bench: Bench, *arguments: str) -> list[str | Path]:
    """A query on the corpus, on the CPU engine."""
    return bench.warpfind(store(bench), "query", "--engine", "cpu", *arguments)


@contextlib.contextmanager
def linux_source(bench: Bench) -> Iterator[Path]:
    """The tree of Debian's linux-source-6.1. It lies outside any git work tree, where all of it would be clutter."""
    archive = Path("/usr/src/linux-source-6.1.tar.xz")
    if not archive.exists():
        raise MissingPeer("linux-source-6.1 is not installed")
    with tempfile.TemporaryDirectory() as folder:
        bench.output(["tar", "-xf", archive, "-C", folder], ok=(0,))
        os.sync()
        yield Path(folder) / "linux-source-6.1"
