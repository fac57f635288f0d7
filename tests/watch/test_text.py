"""text: under the watcher equals a naive search of the files, before and after it has stored their text."""

import json
import os
import random

WORDS = ["apple", "pear", "plum", "quince", "sloe"]


def edit(tree, generator, serial):
    files = sorted(path for path in tree.rglob("*") if path.is_file())
    folder = generator.choice([tree, *sorted(path for path in tree.rglob("*") if path.is_dir())])
    words = " ".join(generator.choices(WORDS, k=3)) + "\n"
    action = generator.choice(["new", "new", "write", "append", "delete", "move", "folder"]) if files else "new"
    if action == "new":
        (folder / f"file{serial}").write_text(words)
    elif action in ("write", "append"):
        with generator.choice(files).open(action[0]) as file:
            file.write(words)
    elif action == "delete":
        generator.choice(files).unlink()
    elif action == "move":
        generator.choice(files).rename(folder / f"moved{serial}")
    elif folder == tree:
        (tree / f"folder{serial}").mkdir()
    else:
        folder.rename(tree / f"renamed{serial}")


def differences(box):
    texts = {str(path): " ".join(path.read_text().split()) for path in box.tree.rglob("*") if path.is_file()}
    return [
        phrase
        for phrase in ("sloe", "pear plum")
        if set(box.paths(f"text:{phrase}")) != {path for path, text in texts.items() if phrase in text}
    ]


def test_random_edits(box, watcher):
    generator = random.Random(14)
    for serial in range(60):
        edit(box.tree, generator, serial)
    watcher.index("--text")
    watcher.start("--fold-at", "40")
    for turn in range(1, 1 + 4 * int(os.environ.get("WARPFIND_TEST_ROUNDS", "1"))):
        for serial in range(20):
            edit(box.tree, generator, 100 * turn + serial)
        watcher.until(lambda: not differences(box), lambda: differences(box))
    watcher.until(lambda: json.loads(box.run("status", "--json").stdout)["roots"][0]["text"]["pending"] == 0)
    assert watcher.stop() == b""
    assert not differences(box)
    # Now no file has to be read.
    found = box.find("text:sloe")
    box.tree.rename(box.folder / "away")
    assert box.find("text:sloe") == found != []
