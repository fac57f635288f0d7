"""What every test of the built program shares: a home folder, a store and a tree of its own."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from mounting import drives, namespace  # noqa: F401

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("WARPFIND_BUILD", SOURCE / "build")).resolve()


class Sandbox:
    """Runs warpfind with nothing of the real user's."""

    source = SOURCE
    build = BUILD
    program = BUILD / "bin" / "warpfind"
    sanitized = bool(os.environ.get("WARPFIND_SANITIZE"))

    def __init__(self, folder):
        self.folder = folder.resolve()
        self.home = self.folder / "home"
        self.tree = self.folder / "tree"
        self.store = self.folder / "store"
        self.home.mkdir()
        self.tree.mkdir()
        self.env = {name: value for name, value in os.environ.items() if name.endswith(("SAN_OPTIONS", "LIBRARY_PATH"))}
        self.env.update(
            PATH=f"{BUILD}/bin:/usr/bin:/bin", HOME=str(self.home), WARPFIND_STORE=str(self.store), TZ="UTC"
        )
        self.env["WARPFIND_SYSTEM_SOCKET"] = str(self.folder / "system.socket")

    def make(self, *names, data=b""):
        """Creates files in the tree, with their parents. A name that ends in a slash is a folder."""
        for name in map(os.fsdecode, names):
            path = self.tree / name
            (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
            if not name.endswith("/"):
                path.write_bytes(data)

    def run(self, *arguments, status=0, env=None, **options):
        """Runs warpfind and checks its exit status, unless that is None. The output is bytes."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.folder, "timeout": 120, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        result = subprocess.run([self.program, *arguments], env={**self.env, **(env or {})}, check=False, **options)
        assert status is None or result.returncode == status, (arguments, result.returncode, result.stderr)
        return result

    def index(self, *arguments):
        return self.run("index", self.tree, *arguments)

    def paths(self, *arguments, **options):
        """The paths that a query prints, in order."""
        result = self.run("query", "-0", *arguments, status=None, **options)
        assert result.returncode in (0, 1), result.stderr
        return [os.fsdecode(path) for path in result.stdout.split(b"\0")[:-1]]

    def find(self, *arguments, **options):
        """The same, relative to the tree."""
        return [os.path.relpath(path, self.tree) for path in self.paths(*arguments, **options)]

    def rows(self, *arguments, **options):
        """The lines of a query with --json."""
        result = self.run("query", "--json", *arguments, status=None, **options)
        assert result.returncode in (0, 1), result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path)
