"""What a test can see of its store."""

import json
import os
import re
import shlex


def roots(box, status=0, **options):
    return json.loads(box.run("status", "--json", status=status, **options).stdout)["roots"]


def root_paths(box):
    """Each root's path relative to the tree, with a question mark after one that is offline."""
    return [os.path.relpath(root["path"], box.tree) + "?" * root["offline"] for root in roots(box)]


def skipped(box):
    """The reason for each path that any root skipped."""
    notes = [note for root in roots(box) for note in root["skipped"]]
    return {os.path.relpath(note["path"], box.tree): note["reason"] for note in notes}


def snapshot_file(box):
    (file,) = box.store.glob("*.snapshot")
    return file


def contents(folder):
    """Every file beneath a folder, with its bytes, but for the outcomes, which a failed refresh changes too."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".outcome"}


def advised(message, option):
    """The arguments of the command in a message that has this option."""
    return shlex.split(re.search(rf"`warpfind ([^`]*{option}[^`]*)`", message.decode())[1])
