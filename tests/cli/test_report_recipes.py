"""The recipes of docs/reports.md, on a site of many users."""

import csv
import os
import random
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from naive_reports import DAY, each_inode_once, found, make_site, totals


def recipes(box, heading):
    """The blocks of code under a heading, for the box's tree."""
    section = (box.source / "docs/reports.md").read_text().split("\n## " + heading)[1].split("\n## ")[0]
    return [re.sub("/scratch|/projects", str(box.tree), code) for code in re.findall(r"```sh\n(.*?)```", section, re.S)]


def shell(box, code):
    for program in "jq", "perl", "setpriv":
        if program in code and not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    result = subprocess.run(["sh", "-ec", code], env=box.env, cwd=box.folder, capture_output=True, text=True)
    assert result.returncode == 0, result
    return result.stdout


@pytest.fixture
def site(box):
    make_site(box, random.Random(3))
    box.index()
    return box


@pytest.fixture
def open_box(box):
    """Its tree is one that other users can reach."""
    if os.geteuid() != 0:
        pytest.skip("only root can act as other users")
    with tempfile.TemporaryDirectory() as folder:
        box.tree = Path(folder).resolve()
        box.tree.chmod(0o755)
        yield box


def test_a_purge_deletes_only_what_was_announced_and_still_qualifies(open_box):
    box = open_box
    doomed = ["ann/old", "ann/with\ttab\nand newline", "bob/$(old)"]
    spared = ["ann/keep/old", "ann/read", "bob/rewritten", "bob/given", "bob/exempted later"]

    def make(*names, days=200):
        box.make(*names, data=b"x")
        for path in (box.tree / name for name in names):
            os.utime(path, (time.time() - days * DAY,) * 2)
            for owned in path, path.parent:
                os.chown(owned, 70001 if "ann" in path.parts else 70002, 80001)

    make(*doomed, *spared)
    make("ann/young", days=3)
    (box.folder / "exempt.txt").write_text(f"{box.tree}/ann/keep\n")
    box.index()
    announce, delete = recipes(box, "Purge")
    shell(box, announce)
    assert sorted(os.listdir(box.folder / "lists")) == ["70001", "70002"]
    assert (box.folder / "lists/70001").read_text() == "".join(
        f"{box.tree}/{name}\0" for name in sorted([*doomed[:2], "ann/read"])
    )
    make("bob/unannounced")
    box.run("refresh")
    os.utime(box.tree / "ann/read", (time.time(), time.time() - 200 * DAY))
    (box.tree / "bob/rewritten").write_bytes(b"y")
    os.chown(box.tree / "bob/given", 70001, -1)
    (box.folder / "exempt.txt").write_text(f"{box.tree}/ann/keep\n{box.tree}/bob/exempted later\n")
    shell(box, delete)
    left = {os.path.relpath(file.path, box.tree) for file in found(box.tree)}
    assert left == {*spared, "ann/young", "bob/unannounced"}


def test_the_bill(site):
    rows = list(csv.reader(shell(site, recipes(site, "A monthly bill")[0]).splitlines()))
    expected = totals(each_inode_once(found(site.tree)), "folder:1,user", usage=True)
    assert {(project, user): (int(count), int(size)) for project, user, count, size, _ in rows} == expected
    assert all(float(price) == round(int(size) / 2**30 * 0.02, 2) for *_, size, price in rows)


def test_the_age_by_size_table(site):
    (_, *sizes), *rows = (line.split() for line in shell(site, recipes(site, "An age")[0]).splitlines())
    cells = {(age, size): int(cell) for age, *row in rows for size, cell in zip(sizes, row, strict=True) if cell != "0"}
    assert cells == {labels: count for labels, (count, _) in totals(found(site.tree), "age,size").items()}


def test_growth(site):
    site.make("projects/new", data=os.urandom(50000))
    site.run("refresh")
    new = site.tree / "projects/new"
    assert shell(site, recipes(site, "Growth")[0]).splitlines()[1:] == [f"{new.owner()},1,{new.stat().st_blocks * 512}"]


def test_the_metrics(site):
    shell(site, recipes(site, "Metrics")[0])
    expected = {"# TYPE warpfind_used_bytes gauge", "# TYPE warpfind_files gauge", "warpfind_fresh 1"}
    for (user, idle), (count, size) in totals(each_inode_once(found(site.tree)), "user,idle", usage=True).items():
        labels = f'{{user="{user}",idle="{idle}"}}'
        expected |= {f"warpfind_used_bytes{labels} {size}", f"warpfind_files{labels} {count}"}
    assert set((site.folder / "warpfind.prom").read_text().splitlines()) == expected


def test_the_questions(site):
    page = (site.source / "docs/reports.md").read_text().replace("/projects/alpha", str(site.tree))
    commands = re.findall(r"\? \| `(.*)` \|", page)
    assert commands and all(shell(site, command)[0].isdigit() for command in commands)
