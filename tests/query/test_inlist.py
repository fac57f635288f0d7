"""How inlist: reads its file. tests/reference/ checks what the engines make of it."""

import os
import random

import pytest

KEPT = ["a", "a/deep", "a/deep/x", "b/one file"]


@pytest.fixture
def site(box):
    box.make("a/deep/x", "ab", "b/one file", "b/other", "b/new\nline", b"b/\xff")
    (box.tree / "link").symlink_to("b")
    box.index()
    return box


def listed(box, data, warning=b"", **options):
    (box.folder / "list").write_bytes(data if isinstance(data, bytes) else data.encode())
    assert box.run("query", "inlist:" + str(box.folder / "list"), status=None, **options).stderr.endswith(warning)
    return box.find("inlist:" + str(box.folder / "list"), **options)


def test_forms_of_a_list(site):
    lines = f"{site.tree}/a\n{site.tree}/b/one file\n"
    for data in [
        lines,
        lines.strip(),
        lines.replace("\n", "\r\n\r\n"),
        lines.replace("\n", "\0"),
        lines.encode("utf-8-sig"),
        lines.encode("utf-16"),
        lines + lines + f"{site.tree}/a/deep\n",
        f"{site.tree}//b/../a/\n{site.tree}/link/./one file\n",
        "./a/\nb/one file\n",
        "~/../tree/a\nb/one file\n",
    ]:
        assert listed(site, data, cwd=site.tree) == KEPT, data
    assert listed(site, b"b/new\nline\0b/\xff\0", cwd=site.tree) == ["b/new\nline", "b/\udcff"]
    assert listed(site, f"{site.tree}/link\n") == ["link"]
    assert listed(site, "/\n") == listed(site, f"{site.folder}\n") == site.find()
    assert listed(site, "") == site.find("inlist:/dev/null") == []
    assert site.find("inlist:/dev/stdin", input=lines.encode()) == KEPT
    assert site.find("!inlist:/dev/stdin", "type:file", "a|one", input=lines.encode()) == ["ab"]


def test_paths_that_no_snapshot_holds_are_counted(site):
    warning = f"no snapshot holds 2 of the paths in '{site.folder}/list', such as '{site.tree}/A'\n"
    assert listed(site, f"{site.tree}/A\n{site.tree}/ab\n/elsewhere\n", warning.encode()) == ["ab"]


def test_what_is_no_list_is_refused(site):
    os.mkfifo(site.folder / "fifo")
    (site.folder / "long").write_bytes(b"/a\n" * 1000001)
    for name, message in ("none", b"No such file"), ("tree", b"not a file"), ("fifo", b"nothing"), ("long", b"million"):
        assert message in site.run("query", "!inlist:" + name, status=2).stderr


def test_a_recheck_and_a_diff_honour_it(site):
    (site.folder / "list").write_text(f"{site.tree}/a\n")
    assert site.find("--recheck", "inlist:list") == KEPT[:3]
    site.make("a/new", "b/new")
    site.run("refresh")
    assert site.run("diff", "inlist:list").stdout.decode() == f"+ {site.tree}/a/new\n"


def test_each_of_several_lists_has_its_own_paths(site):
    (site.folder / "first").write_text(f"{site.tree}/a\n{site.tree}/ab\n")
    (site.folder / "second").write_text(f"{site.tree}/ab\n{site.tree}/link\n")
    first, second = (f"inlist:{site.folder / name}" for name in ("first", "second"))
    assert site.find(first, second) == site.find(first, second, "!content:absent") == ["ab"]
    assert site.find(second, f"!{first}") == ["link"]
    assert site.find(f"inlist:({site.folder}/second !{site.folder}/first)") == ["link"]


def test_a_long_list_in_no_order(box):
    paths = [f"/site/p{n % 7}/u{n % 101}/run{n % 13}/f{n}" for n in range(30000)]
    box.run("import", "-", "--as", "site", input="\n".join(paths).encode())
    chosen = random.Random(1).sample(paths, 20000)
    (box.folder / "list").write_text("\n".join(chosen + chosen[:50]))
    assert sorted(box.paths("inlist:list")) == sorted(chosen)


def test_a_long_list_of_folders_at_several_depths(box):
    paths = [f"/site/p{n % 3}/user{n % 499}/run{n % 31}/out{n}/f" for n in range(30000)]
    box.run("import", "-", "--as", "site", input="\n".join(paths).encode())
    draw = random.Random(2)
    chosen = [path.rsplit("/", draw.choices((1, 2, 3), (200, 20, 1))[0])[0] for path in draw.sample(paths, 12000)]
    spelt = [draw.choice((folder, folder + "/", folder.replace("/user", "/x/..//user"))) for folder in chosen]
    (box.folder / "list").write_text("\n".join(spelt))
    listed_folders = set(chosen)
    covered = [path for path in paths if any(path.rsplit("/", up)[0] in listed_folders for up in (1, 2, 3))]
    assert 12000 < len(covered) < len(paths)
    assert sorted(box.paths("inlist:list type:file")) == sorted(covered)


def test_paths_that_share_many_folders(box):
    paths = ["/site" + "/d" * depth + "/" + name for depth in range(55, 75) for name in ("f", "g", "sub/f")]
    box.run("import", "-", "--as", "site", input="\n".join(paths).encode())
    chosen = [path for path in paths if path.endswith("/f")]
    for order in chosen, chosen[::-1]:
        (box.folder / "list").write_text("\n".join(order))
        assert sorted(box.paths("inlist:list")) == sorted(chosen)
