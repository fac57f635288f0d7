"""is:ignored against git itself, and is:clutter."""

import os
import random
import shutil
import subprocess
import zipfile

import pytest

ROUNDS = int(os.environ.get("WARPFIND_TEST_ROUNDS", "1"))
TAG = b"Signature: 8a477f597d28d172789f06886806bc55"
NAMES = ["a", "b", "ab", "a.o", "B", "c d", "e ", "#f", "!g", "h*", "[i]", "é", "x\\", "-", "long" * 20]
PIECES = ["*", "*", "?", "a*", "*.o", "a**b", "[ab]", "[!a]", "[^a-b]*", "[b-a]", "[[:upper:]]", "[]i[]*", "[a-]"]
PIECES += ["[a", "[[:no:]]", "??", "[é][é]", "\\a", "*\\", "long" * 19 + "*"]


def git(box, folder, *arguments, **options):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    return subprocess.run(["git", "-C", folder, *arguments], env=box.env, capture_output=True, check=False, **options)


def random_pattern(chance):
    def piece():
        name = chance.choice(NAMES)
        escaped = "".join("\\" + letter if letter in "\\*[#! " else letter for letter in name)
        return chance.choice([name, escaped, escaped, "**", chance.choice(PIECES), chance.choice(PIECES)])

    path = "/".join(piece() for _ in range(chance.choice([1, 1, 1, 2, 2, 3])))
    return chance.choice(["", "", "", "!", "!", "/", "!/"]) + path + chance.choice(["", "", "", "/", "  ", "\r"])


def write_patterns(chance, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [random_pattern(chance) for _ in range(chance.choice([1, 2, 4, 12]))]
    path.write_bytes((chance.choice(["", "\ufeff"]) + "\n".join(lines) + chance.choice(["", "\n"])).encode())


def grow(box, chance, folder, owner, depth, owned):
    """Fills a folder, and lists its entries under the work tree that they belong to."""
    if not owner or chance.random() < 0.04:
        git(box, folder, "init", "-q", "--template=")
        write_patterns(chance, folder / ".git/info/exclude")
        owner = folder
    if chance.random() < 0.5:
        write_patterns(chance, folder / ".gitignore")
    for name in chance.sample(NAMES, 5):
        owned.setdefault(owner, []).append(folder / name)
        if depth < 3 and chance.random() < 0.5:
            (folder / name).mkdir()
            grow(box, chance, folder / name, owner, depth + 1, owned)
        elif chance.random() < 0.1:
            (folder / name).symlink_to(".")
        else:
            (folder / name).touch()


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_ignored_equals_git(box, seed):
    chance, owned = random.Random(seed), {}
    (box.home / ".config/git").mkdir(parents=True)
    (box.home / ".config/git/ignore").write_text("ab\n")
    for number in range(10):
        box.make(f"{number}/")
        grow(box, chance, box.tree / str(number), None, 0, owned)
    expected = set()
    for top, paths in owned.items():
        asked = b"".join(b"./" + os.fsencode(path.relative_to(top)) + b"\0" for path in paths)
        answer = git(box, top, "check-ignore", "-z", "--stdin", "--no-index", input=asked)
        assert answer.returncode in (0, 1), answer.stderr
        expected |= {str(top / os.fsdecode(path)) for path in answer.stdout.split(b"\0")[:-1]}
    everything = {str(path) for paths in owned.values() for path in paths}
    assert len(everything) / 10 < len(expected) < len(everything) * 0.9
    box.index()
    assert set(box.paths("is:ignored")) & everything == expected


def test_where_the_patterns_come_from(box):
    box.make(*(f"{top}/{name}" for top in ("main", "plain") for name in ("x.global", "x.info", "X.CASE", "x.kept")))
    (box.tree / "plain/.gitignore").write_text("*\n")
    (box.home / ".gitconfig").write_text("[user]\nname = A\nemail = a@example.org\n[include]\n\tpath = more\n")
    (box.home / "more").write_text('[Core]\n  excludesFile = "~/my ignores" ; a comment\n')
    (box.home / "my ignores").write_text("*.global\n*.kept\n")
    main = box.tree / "main"
    git(box, main, "init", "-q")
    git(box, main, "config", "core.ignorecase", "true")
    (main / ".git/info/exclude").write_text("*.info\n*.case\n!*.kept\n")
    git(box, main, "commit", "--allow-empty", "-m", "first")
    git(box, main, "worktree", "add", "../linked")
    box.make("linked/y.info", "linked/y.kept")
    box.index()
    assert box.find("is:ignored") == ["linked/y.info", "main/X.CASE", "main/x.global", "main/x.info"]


def test_a_root_inside_a_work_tree(box):
    box.make(".git/", "sub/a.o", "sub/deep/b", "sub/c", "out/d")
    (box.tree / ".gitignore").write_text("*.o\n/sub/deep/\nout\n")
    box.run("index", box.tree / "sub", box.tree / "out")
    assert box.find("is:ignored") == ["out", "out/d", "sub/a.o", "sub/deep", "sub/deep/b"]
    assert box.find("!is:clutter") == ["out", "sub", "sub/c"]


def test_what_clutter_is(box):
    box.make("plain/a", ".hid/a", "node_modules/m/a", "p/__pycache__/a", "env/pyvenv.cfg", "env/lib/a")
    box.make("files/node_modules", "fake/CACHEDIR.TAG", "repo/.git/", "repo/out/inner/.git/", "repo/out/inner/a")
    box.make("cache/CACHEDIR.TAG", "cache/a", data=TAG)
    (box.tree / "repo/.gitignore").write_text("out/\n")
    for name in "plain/p.zip", "repo/r.zip":
        with zipfile.ZipFile(box.tree / name, "w") as archive:
            archive.writestr("m", "")
            archive.writestr("node_modules/n", "")
    kept = [".", "fake", "fake/CACHEDIR.TAG", "files", "files/node_modules", "p", "plain", "plain/a", "plain/p.zip"]
    kept += ["plain/p.zip/m", "repo"]
    box.index("--archives")
    assert box.find("!is:clutter") == [*kept, "repo/r.zip", "repo/r.zip/m"]
    assert box.find("is:ignored") == ["repo/out", "repo/out/inner"]
    (box.tree / "repo/.gitignore").write_text("out/\n*.zip\n")
    box.index("--exclude-caches")
    box.run("refresh")
    assert box.find("!is:clutter") == kept
    assert box.find("is:ignored", "exact:m") == ["repo/r.zip/m"]


@pytest.mark.parametrize("name", [".config", "node_modules", "env"])
def test_the_root_is_never_clutter(box, name):
    box.make(f"{name}/a", f"{name}/pyvenv.cfg")
    box.run("index", box.tree / name)
    assert box.find("is:clutter") == [] and len(box.find("!is:clutter")) == 3


def test_an_import_knows_clutter_by_name(box):
    box.run("import", "-", "--as", "list", input=b"/a/node_modules/b\n/a/.c/d\n/a/e\n")
    assert box.paths("is:clutter") == ["/a/.c", "/a/.c/d", "/a/node_modules", "/a/node_modules/b"]


def test_ignore_files_cannot_hold_up_a_crawl(box):
    box.make(".git/info/", "fifo/a", "link/a", "huge/first", "huge/last", "stars/" + "a" * 200)
    os.mkfifo(box.tree / "fifo/.gitignore")
    os.mkfifo(box.tree / ".git/info/exclude")
    (box.tree / ".git/config").write_text("[core]\nexcludesfile = /dev/zero\n[include]\npath = config\npath = config\n")
    (box.home / "all").write_text("*\n")
    (box.tree / "link/.gitignore").symlink_to(box.home / "all")
    (box.tree / "huge/.gitignore").write_text("first\n" + "# filler\n" * 40000 + "last\n")
    (box.tree / "stars/.gitignore").write_text("*a" * 30 + "b\n" + "*a" * 100 + "b\n")
    box.index()
    assert box.find("is:ignored") == ["huge/first"]
    assert b"256 KiB" in box.run("status", "--all").stdout


def test_a_snapshot_of_1_0_says_to_refresh(box):
    box.store.mkdir(mode=0o700)
    subprocess.run(["bsdtar", "-xf", box.source / "tests/release/keys-1.tar.xz", "-C", box.store], check=True)
    for query in "is:ignored", "!is:clutter":
        assert b"no marks for ignored files; run `warpfind refresh`" in box.run("query", query, status=None).stderr
    assert box.run("query", "!is:hidden").stderr == b""
