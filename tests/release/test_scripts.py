"""A script written against a release keeps working.

commands.txt is a table of shell commands. printed-1.0.0.json has the output and the exit status that 1.0.0 gave for
each. A JSON line may gain members, and the wording of messages is free. To record a command that is new in the table,
run this file with WARPFIND_RECORD=1 and with WARPFIND_BUILD naming a build of that release.
"""

import json
import os
import subprocess
import zipfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PRINTED = HERE / "printed-1.0.0.json"
MOMENT = 1584282605


def read_table():
    section = None
    for line in (HERE / "commands.txt").read_text().splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif line and not line.startswith("#"):
            yield section, line


def unpack_store(box):
    box.store.mkdir(mode=0o700)
    subprocess.run(["bsdtar", "-xf", HERE / "version-1.tar.xz", "--no-same-owner", "-C", box.store], check=True)


def index_tree(box):
    box.make("a.txt", "copies/b.txt", data=b"one needle\ntwo\n")
    box.make("src/main.c", data=b"int Needle;\nint other;\n")
    box.make("src/blob.bin", data=b"\0\1needle")
    box.make("empty.txt")
    with zipfile.ZipFile(box.tree / "box.zip", "w") as archive:
        archive.writestr(zipfile.ZipInfo("inside/note.txt"), "a NEEDLE inside\n")
    for path in box.tree.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)
        os.utime(path, (MOMENT, MOMENT))
    box.index("--archives")


def only_recorded(value, recorded):
    """Drops the members that a later release has added."""
    if isinstance(value, dict) and isinstance(recorded, dict):
        return {name: only_recorded(member, recorded[name]) for name, member in value.items() if name in recorded}
    if isinstance(value, list) and isinstance(recorded, list) and len(value) == len(recorded):
        return [only_recorded(*pair) for pair in zip(value, recorded, strict=True)]
    return value


@pytest.mark.parametrize(("section", "command"), list(read_table()))
def test_a_command_prints_what_the_release_printed(box, section, command):
    {"stored": unpack_store, "live": index_tree}[section](box)
    env = {**box.env, "TREE": str(box.tree)}
    done = subprocess.run(
        ["sh", "-c", command], env=env, cwd=box.folder, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    output = done.stdout.decode(errors="surrogateescape").replace(str(box.folder), "/box")
    printed = json.loads(PRINTED.read_text())
    if os.environ.get("WARPFIND_RECORD"):
        printed.setdefault(f"{section}: {command}", [done.returncode, output])
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in printed.items())
        PRINTED.write_text("{\n" + ",\n".join(lines) + "\n}\n")

    status, expected = printed[f"{section}: {command}"]
    assert done.returncode == status, done.stderr
    assert done.stderr or status != 2
    if expected.startswith("{"):
        rows, old_rows = ([json.loads(line) for line in text.splitlines()] for text in (output, expected))
        assert only_recorded(rows, old_rows) == old_rows
    else:
        assert output == expected
