"""`setup`, with stand-ins for systemctl and crontab."""

import codecs
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from schedulers import Schedulers


@pytest.fixture
def schedulers(box):
    (box.home / "lease.txt").write_text("the security deposit\n")
    return Schedulers(box)


def stores_text(box):
    return json.loads(box.run("status", "--json").stdout)["roots"][0]["text"] is not None


def test_a_service_is_started_and_removed(box, schedulers):
    said = box.run("setup", "--dry-run").stdout.decode()
    assert "Would index" in said and "Would write and start" in said
    assert not box.store.exists() and not schedulers.units() and schedulers.calls() == []
    for _ in range(2):
        box.run("setup")
    (unit,) = schedulers.units()
    assert f'ExecStart="{box.program}" watch --store "{box.store}"\n' in unit.read_text()
    assert schedulers.calls() == ["--user daemon-reload", f"--user enable --now {unit.name}"] * 2
    assert box.paths("text:deposit") == [str(box.home / "lease.txt")] and stores_text(box)
    assert b"Would stop" in box.run("setup", "--undo", "--dry-run").stdout and unit.exists()
    box.run("setup", "--undo")
    assert schedulers.calls()[4:] == [f"--user disable --now {unit.name}", "--user daemon-reload"]
    assert not unit.exists() and not schedulers.table.exists() and box.paths("lease")


def test_the_settings_of_index_hold(box, schedulers):
    (box.home / "Private").mkdir()
    box.env["WARPFIND_CONFIG"] = str(box.folder / "config")
    (box.folder / "config").write_text("[index]\nexclude = Private\ntext = no\n")
    assert b"text" not in box.run("setup", "-n").stdout.split(b" into ")[0]
    box.run("setup")
    assert box.paths("Private|lease") == [str(box.home / "lease.txt")] and not stores_text(box)


def test_systemd_reads_any_store_name(box, schedulers):
    store = box.folder / '50% of "$HOME" \\ é\n'
    box.run("setup", "--store", store)
    (unit,) = schedulers.units()
    word = re.search(r'--store "(.*)"$', unit.read_text(), re.M)[1]
    assert '"' not in word and "%%" in word and "$$" in word
    assert codecs.escape_decode(word.replace("%%", "%").replace("$$", "$"))[0] == bytes(store)
    if shutil.which("systemd-analyze"):
        checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, check=False)
        assert unit.name.encode() not in checked.stdout + checked.stderr


def test_without_systemd_cron_does_it(box, schedulers):
    box.env["FAILING"] = "show-environment"
    schedulers.table.write_text("5 4 * * * backup\n")
    assert b"Would add a line" in box.run("setup", "-n").stdout
    assert schedulers.table.read_text() == "5 4 * * * backup\n"
    box.run("setup")
    assert schedulers.table.read_bytes() == b"5 4 * * * backup\n" + box.run("schedule", "hourly", "--print").stdout
    box.run("setup", "--undo")
    assert schedulers.table.read_text() == "5 4 * * * backup\n" and not schedulers.units()


def test_a_failure_is_told_and_leaves_the_index(box, schedulers):
    assert b"refused" in box.run("setup", env={"FAILING": "enable"}, status=2).stderr
    assert not schedulers.units() and box.paths("lease")
    assert b"neither systemd nor cron" in box.run("setup", env={"PATH": str(box.tree)}, status=2).stderr
    box.run("setup", "--undo", env={"PATH": str(box.tree)})


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_line_for_the_shell_names_its_file(box, schedulers, shell):
    said = box.run("setup", "--dry-run", env={"SHELL": f"/usr/bin/{shell}"}).stdout.decode()
    _, file = shlex.split(re.search(r"source .*", said)[0])
    assert Path(file).samefile(box.source / f"packaging/shell/key-bindings.{shell}")
