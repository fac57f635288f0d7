"""The commands of the README and of the table for users of other tools, as they stand there."""

import os
import re
import shutil
import subprocess
import time

import pytest
from document_makers import make_docx
from schedulers import Schedulers


def shell(box, code, program="bash"):
    result = subprocess.run([program, "-c", code], env=box.env, cwd=box.home, capture_output=True, text=True)
    assert result.returncode == 0, result
    return result.stdout


def commands(box, heading):
    return re.search(rf"## {heading}\n\n```sh\n(.*?)```", (box.source / "README.md").read_text(), re.S)[1].splitlines()


@pytest.fixture
def installed(box):
    """After the README's first two lines for a desktop. Gives the other lines."""
    schedulers = Schedulers(box)
    del box.env["WARPFIND_STORE"]
    box.env["PATH"] = (
        f"{box.home}/.local/bin:{schedulers.folder}:{os.path.dirname(shutil.which('cmake'))}:/usr/bin:/bin"
    )
    (box.home / "build").symlink_to(box.build)
    for name, data in {
        "Invoice 7.pdf": b"",
        "receipt.png": b"",
        "lease.docx": make_docx("the security deposit"),
    }.items():
        (box.home / name).write_bytes(data)
    with open(box.home / "film.mkv", "wb") as film:
        film.truncate(1 << 40)
    install, setup, *queries = commands(box, "Your own files")
    shell(box, f"{install}\n{setup}")
    assert schedulers.units()
    return queries


def test_your_own_files(box, installed):
    found = [shell(box, query).splitlines()[0].rpartition("/")[2] for query in installed]
    assert found == ["Invoice 7.pdf", "lease.docx", "receipt.png", "film.mkv"]
    assert (box.home / ".local/share/warpfind").stat().st_mode & 0o077 == 0


def test_the_lines_for_shells_work_after_that_install(box, installed):
    lines = re.findall(
        r"^\| (\w+) \| `~/.*?` \| `(.*?)` \| `(.*?)` \|", (box.source / "docs/recipes.md").read_text(), re.M
    )
    assert [program for program, _, _ in lines] == ["bash", "zsh", "fish"]
    for program, source, bind in lines:
        if shutil.which(program):
            assert "function" in shell(box, f"{source}; {bind}; type warpfind_insert", program)


def test_a_storage_site(box):
    box.make("alpha/old", "alpha/kept/old", "beta/new", data=b"x")
    for name in "alpha/old", "alpha/kept/old":
        os.utime(box.tree / name, (time.time() - 100 * 86400,) * 2)
    with open(box.tree / "beta/huge.log", "wb") as log:
        log.truncate(2 << 30)
    (box.home / "exempt.txt").write_text(f"{box.tree}/alpha/kept\n")
    box.env["WARPFIND_SSH"] = """sh -c 'shift; exec sh -c "$*"' ssh"""
    lines = [line.replace("/projects", str(box.tree)) for line in commands(box, "A storage site")]
    _, usage, purge, logs = (shell(box, line).splitlines() for line in lines)
    assert sorted(row.split("\t")[::2] for row in usage) == [["2", f"{box.tree}/{name}"] for name in ("alpha", "beta")]
    assert purge == [f"{box.tree}/alpha/old"]
    assert logs == [f"{host}:{box.tree}/beta/huge.log" for host in ("web1", "web2")]


def test_the_table_for_users_of_other_tools(box):
    box.tree = box.home
    box.make("work/report.pdf", "work/old.log", data=bytes(2 << 20))
    box.make("img1.jpg", "src/test/", "UserController.java", "tax/2024.pdf", "README", "run")
    os.utime(box.home / "work/old.log", (0, 0))
    (box.home / "run").chmod(0o700)
    box.index()
    lines = re.findall(r"\| `((?:wf|warpfind) .*)` \|\n", (box.source / "docs/comparison.md").read_text())
    found = [shell(box, line).rstrip().rpartition(f"{box.home}/")[2] for line in lines]
    report = "work/report.pdf"
    assert found == [
        report,
        "img1.jpg",
        report,
        "src/test",
        "UserController.java",
        "tax/2024.pdf",
        "work/old.log",
        "run",
        "README",
    ]
