"""A store of each released format version must give the same answers in every later release.

version-N.tar.xz is the store as that release wrote it: a root with members of archives, an earlier snapshot and an
overlay, whose drive is gone, and an import. From version 2 it also has stored text, and a shared root with ACLs.
version-N.json has the answers. Neither is ever changed. A later release
may add members to a JSON line, so only the recorded ones are compared.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest
from sharing import ANN, BOB, open_site
from stored import contents
from unprivileged import obey_permissions

HERE = Path(__file__).parent
ANSWERS = pytest.mark.parametrize("answers", sorted(HERE.glob("version-*.json")), ids=lambda file: file.stem)
PRESENT_VERSION = 2


def unpack(box, file):
    box.store.mkdir(mode=0o700)
    with open(file, "rb") as packed:
        subprocess.run(["bsdtar", "-x", "--no-same-owner", "-C", box.store], stdin=packed, check=True)
    assert list(box.store.glob("*.overlay"))


def versions(box):
    return {file.read_bytes()[16] for file in box.store.glob("*.snapshot")}


def check_answers(box, answers, **options):
    box.run("verify", **options)
    for case in json.loads(answers.read_text()):
        lines = os.fsdecode(box.run(*case["arguments"], status=case["status"], **options).stdout).splitlines()
        if "--json" in case["arguments"]:
            found = [json.loads(line) for line in lines]
            lines = [{name: row[name] for name in old} for row, old in zip(found, case["lines"], strict=True)]
        assert lines == case["lines"], case["arguments"]


@ANSWERS
def test_a_released_store_gives_its_answers(box, answers):
    unpack(box, answers.with_suffix(".tar.xz"))
    check_answers(box, answers)
    assert versions(box) == {PRESENT_VERSION}
    upgraded = contents(box.store)
    check_answers(box, answers)
    assert contents(box.store) == upgraded


@ANSWERS
def test_a_read_only_store_gives_them_and_stays_as_it_is(box, answers):
    unpack(box, answers.with_suffix(".tar.xz"))
    before = contents(box.store)
    for folder in (box.store / "history", box.store):
        folder.chmod(0o500)
    check_answers(box, answers, preexec_fn=obey_permissions)
    assert contents(box.store) == before


@ANSWERS
def test_a_store_on_a_full_disk_gives_them_and_is_upgraded_later(box, answers):
    unpack(box, answers.with_suffix(".tar.xz"))
    before = contents(box.store)
    # In a mount namespace: the store on a tmpfs with one free page, and afterwards a copy of what is there.
    script = """cp -a "$0" "$0.kept"
        mount -t tmpfs -o size=1m,mode=700 none "$0" && cp -a "$0.kept/." "$0" || exit 77
        cat /dev/zero > "$0/filler" 2> /dev/null; truncate -s -4096 "$0/filler"
        warpfind query --json && rm "$0/filler" && cp -a "$0" "$0.after"
    """
    full = subprocess.run(
        ["unshare", "-m", "sh", "-c", script, box.store], env=box.env, capture_output=True, check=False
    )
    if full.returncode == 77 or full.stderr.startswith(b"unshare"):
        pytest.skip("this user may not mount a tmpfs")
    assert (full.returncode, full.stderr) == (0, b"")
    after = box.folder / "store.after"
    assert all((after / path.relative_to(box.store)).read_bytes() == data for path, data in before.items())
    assert not list(after.glob("*.tmp"))
    assert full.stdout == box.run("query", "--json").stdout


def test_the_acls_of_a_released_store_still_decide(box):
    with open_site(box) as site:
        unpack(site.box, HERE / "version-2.tar.xz")
        site.tree = "/srv/release/shared"
        site.serve()
        assert site.find(ANN, "type:file") == ["for-ann/plan.txt", "open/notice.txt"]
        assert site.find(BOB, "type:file") == ["open/notice.txt"]


def test_names_whose_keys_have_changed_outlast_the_upgrade(box):
    """keys-1.tar.xz is a store of 1.0.0 whose overlay changes folders that the wider keys put in another order."""
    unpack(box, HERE / "keys-1.tar.xz")
    names = ["", "/Ærø", "/Ærø/kept", "/Ærø/ø", "/Ærø/ø/kept", "/Ærø/ø/new", "/Łódź", "/Łódź/kept", "/Łódź/new", "/m"]
    names += ["/m/kept", "/ＵＳＢ", "/ＵＳＢ/kept", "/z"]
    assert box.paths() == [f"/srv/keys{name}" for name in names]
    assert box.paths("lodz/new") == ["/srv/keys/Łódź/new"]
    changes = box.run("diff", status=None).stdout.decode().splitlines()
    assert [line.split()[-1] for line in changes] == [
        f"/srv/keys/{name}" for name in ("Ærø/ø/new", "Łódź/new", "ＵＳＢ/gone", "z")
    ]
    box.run("verify")
