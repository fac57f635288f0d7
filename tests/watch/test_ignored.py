"""A watcher keeps is:ignored and is:clutter as a crawl would have them."""

import shutil
import zipfile


def test_changes_to_the_rules_are_followed(box, watcher):
    box.make(
        "repo/.git/info/", "repo/src/deep/a.o", "repo/src/b.c", "repo/out/x/y", "apart/c.o", "apart/gen/d", "env/e"
    )
    with zipfile.ZipFile(box.tree / "repo/src/pack.zip", "w") as archive:
        archive.writestr("member", "")
    watcher.index("--archives")
    watcher.start()
    repo = box.tree / "repo"

    def expect(*ignored):
        watcher.until(lambda: box.find("is:ignored") == list(ignored), lambda: box.find("is:ignored"))

    (repo / ".gitignore").write_text("*.o\n/out/\n/src/*/gen\n")
    expect("repo/out", "repo/out/x", "repo/out/x/y", "repo/src/deep/a.o")
    (repo / "src/.gitignore").write_text("!a.o\n*.zip\n")
    (repo / "out").rename(repo / "kept")
    expect("repo/src/pack.zip", "repo/src/pack.zip/member")
    (repo / "src/.gitignore").write_text("!a.o\n")
    (box.tree / "apart").rename(repo / "src/moved")
    expect("repo/src/moved/c.o", "repo/src/moved/gen", "repo/src/moved/gen/d")
    (repo / "src/moved").rename(box.tree / "node_modules")
    (repo / ".git/info/exclude").write_text("b.c\n")
    box.make("env/pyvenv.cfg")
    expect("repo/src/b.c")
    watcher.assert_current()
    (box.tree / "node_modules").rename(box.tree / "back")
    (box.tree / "env/pyvenv.cfg").unlink()
    shutil.rmtree(repo / ".git")
    box.make("back/.git/")
    (box.tree / "back/.gitignore").write_text("d\n")
    expect("back/gen/d")
    (box.home / ".config/git").mkdir(parents=True)
    (box.home / ".config/git/ignore").write_text("c.o\n")
    expect("back/c.o", "back/gen/d")
    watcher.assert_current()
