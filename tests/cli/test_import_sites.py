"""The lists that storage sites make. Those of find, ncdu and gdu come from the real programs."""

import bz2
import gzip
import hashlib
import json
import lzma
import os
import shutil
import stat
import struct
import subprocess

import pytest

NOON = 1773576000  # 2026-03-15T12:00:00Z
EVERY_FIELD = "path,type,size,allocated,modified,accessed,changed,mode,uid,gid,user,group,inode,links"


def load(box, listing, *options, **run_options):
    data = listing if isinstance(listing, bytes) else listing.encode()
    return box.run("import", "-", "--as", "list", *options, input=data, **run_options).stderr.decode(errors="replace")


def table(box, fields, *query):
    return [tuple(row[field] for field in fields.split(",")) for row in box.rows("--fields", fields, *query)]


def output_of(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout


@pytest.fixture
def crawl(box):
    """Makes a tree, and gives the function that reads a crawl of it. Later queries see only the import."""
    box.make("a/one two.txt", "a/b/ tab\tname", b"a/caf\xe9", 'a/"q" \\ \x01', data=b"x" * 5000)
    box.make("empty/", "zero", "new\nline")
    os.link(box.tree / "a/one two.txt", box.tree / "z link")
    os.symlink("a", box.tree / "symbolic")
    os.mkfifo(box.tree / "pipe")
    with open(box.tree / "sparse", "wb") as file:
        file.truncate(10**9)
    # An access time that is ahead does not move when a folder is listed.
    for number, path in enumerate([box.tree, *box.tree.rglob("*")]):
        os.utime(path, (2**31 + number, NOON - number), follow_symlinks=False)
    store = ("--store", box.folder / "crawled")
    box.index(*store)
    return lambda fields, *query: table(box, fields, *store, f"in:{box.tree}", *query)


@pytest.mark.parametrize("separator", [" ", "\\t"])
def test_find_gives_what_a_crawl_gives(box, crawl, separator):
    cells = separator.join(
        ["%y", "%s", "%b", "%T@", "%A@", "%C@", "%m", "%U", "%G", "%u", "%g", "%i", "%n", "%D", "%p"]
    )
    listing = output_of("find", box.tree, "-printf", cells + "\\0")
    columns = "type,size,blocks,modified,accessed,changed,mode,uid,gid,user,group,inode,links,-,path"
    assert load(box, listing, "-0", "--columns", columns) == ""
    assert table(box, EVERY_FIELD, f"in:{box.tree}") == crawl(EVERY_FIELD)


@pytest.mark.parametrize(
    ("command", "fields", "query"),
    [
        (["ncdu", "-0", "-e", "-o", "-"], "path,type,size,allocated,modified,mode,uid,gid", ""),
        (["ncdu", "-0", "-e", "-o", "-"], "path,links", "!type:dir"),
        (["ncdu", "-0", "-o", "-"], "path,size,allocated", ""),
        (["gdu", "-o", "-"], "path,size,modified", "type:file size:>0 !caf"),
    ],
)
def test_ncdu_gives_what_a_crawl_gives(box, crawl, command, fields, query):
    load(box, output_of(*command, box.tree, env=box.env))
    assert table(box, fields, f"in:{box.tree}", query) == crawl(fields, query)


def test_ncdu_marks_what_it_could_not_read(box):
    export = """[1,2,{"other":[{"name":"no entry"}]},
        [{"name":"/top","extra":{"name":"no entry","asize":[7]}},
         {"name":"mount","excluded":"otherfs"}, [{"name":"shut","read_error":true}], {"name":"f","asize":3}]]"""
    assert load(box, export) == ""
    expected = [("/top", "dir", 3), ("/top/f", "file", 3), ("/top/mount", "dir", None), ("/top/shut", "dir", None)]
    assert table(box, "path,type,size") == expected


def test_columns_with_padding_dates_and_names(box):
    listing = "  12  4 2026-03-15 12:00:00 ann /a b\r\n\n 7 0 2026-03-15 4711 /c\r\n"
    assert load(box, listing, "--columns", "size, kilobytes, mtime, user") == ""
    assert table(box, "path,size,allocated,modified,uid,user") == [
        ("/a b", 12, 4096, NOON, None, "ann"),
        ("/c", 7, 0, NOON - 12 * 3600, 4711, "4711"),
    ]
    load(box, "domain users\t\t/a\tb\n", "--columns", "group,size,path")
    assert table(box, "path,group,size") == [("/a\tb", "domain users", None)]


def test_the_names_of_owners_are_the_lists(box):
    box.make("local")
    box.index()
    mine = os.getuid()
    load(box, f"{mine} ann lab 5 /x/a\n4711 bob lab 7 /x/b\n", "--columns", "uid,user,group,size")
    box.run("import", "-", "--as", "other", "--columns", "user,size", input=b"bob 11 /y/b\ncy 13 /y/c\n")
    assert box.paths("user:ann") == ["/x/a"]
    assert box.paths("user:bob,cy") == ["/x/b", "/y/b", "/y/c"]
    assert box.paths("group:lab") == ["/x/a", "/x/b"]
    assert box.paths("user:4711") == ["/x/b"]
    local_name = table(box, "user", "exact:local")[0][0]
    assert box.paths(f"user:{local_name}", "type:file") == [str(box.tree / "local")]
    groups = box.run("query", "--group-by", "user").stdout.decode().splitlines()
    assert groups == ["2\t18\tbob", "1\t13\tcy", "1\t5\tann", f"1\t0\t{local_name}"]
    assert b" ann " in box.run("query", "-l", "/x/a").stdout
    assert b"nobody-here" in box.run("query", "user:nobody-here", status=2).stderr


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("/fs/a -- b\\nc\\\\d", []),
        ("%2Ffs%2Fa%20--%20b%0Ac%5Cd", []),
        ("/fs/a%20--%20b%0Ac%5Cd", ["--escape", "percent"]),
    ],
)
def test_a_gpfs_policy_list(box, path, options):
    listing = f"4711 65537 0  12 4 2026-03-15 12:00:00.123456 -rw-r----- -- {path}\n"
    columns = ("--columns", "size,kilobytes,accessed,mode")
    assert load(box, listing, "--format", "gpfs", *columns, *options, env={"TZ": "Asia/Tokyo"}) == ""
    assert table(box, "path,inode,size,allocated,accessed,mode", "type:file") == [
        ("/fs/a -- b\nc\\d", 4711, 12, 4096, NOON, "0640")
    ]


def test_a_gpfs_list_says_what_it_leaves(box):
    warnings = load(box, "1 2 0 gold -- /a%20b\n", "--format", "gpfs")
    assert "--escape percent" in warnings and "'gold' are ignored" in warnings
    assert box.paths() == ["/a%20b"]


def dwalk(entries, count=None, version=4):
    data = struct.pack(">7Q", version, 1, 8, 1, 16, len(entries) if count is None else count, 24)
    data += struct.pack(">8sQ", b"ann", 4711) + struct.pack(">16sQ", b"lab", 42)
    for path, mode, size in entries:
        data += struct.pack(">24s10Q", path, mode, 4711, 42, NOON + 2, 9, NOON, 9, NOON + 1, 9, size)
    return data


def test_dwalk(box):
    entries = [(b"/w/d/f\n", stat.S_IFREG | 0o4640, 5), (b"/w/l", stat.S_IFLNK | 0o777, 1), (b"/w", stat.S_IFDIR, 4096)]
    assert load(box, dwalk(entries), "--format", "dwalk") == ""
    assert table(box, "path,type,size,mode,user,group,modified,changed,accessed", "user:ann") == [
        (*start, "ann", "lab", NOON, NOON + 1, NOON + 2)
        for start in [("/w", "dir", 6, "0000"), ("/w/d/f\n", "file", 5, "4640"), ("/w/l", "link", 1, "0777")]
    ]


def write_inventory(box, *parts, **changes):
    files = []
    for number, rows in enumerate(parts):
        data = gzip.compress(rows.encode())
        box.make(f"data/{number}.csv.gz", data=data)
        files.append({"key": f"logs/b/all/data/{number}.csv.gz", "MD5checksum": hashlib.md5(data).hexdigest()})
    schema = "Bucket, Key, IsLatest, IsDeleteMarker, Size, LastModifiedDate, StorageClass"
    manifest = {"sourceBucket": "b", "fileFormat": "CSV", "fileSchema": schema, "files": files, **changes}
    box.make("today/manifest.json", data=json.dumps(manifest, indent=2).encode())
    return box.tree / "today/manifest.json"


def s3_row(key, size, latest="true", deleted="false"):
    return f'"b","{key}","{latest}","{deleted}","{size}","2026-03-15T12:00:00.000Z","STANDARD"\n'


def test_an_s3_inventory(box):
    first = s3_row("d/caf%C3%A9+1%2B1.txt", 5) + s3_row("d/caf%C3%A9+1%2B1.txt", 9, latest="false") + s3_row("e/", 0)
    second = s3_row("gone", "", deleted="true") + s3_row("d//x", 2) + s3_row("d/x", 3) + s3_row("../up", 4)
    warnings = box.run("import", write_inventory(box, first, second), "--as", "list").stderr
    assert b"'StorageClass'" in warnings and b"left out: 2" in warnings
    assert sorted(table(box, "path,size,modified", "type:file")) == [
        (f"s3://b/{key}", size, NOON) for key, size in [("../up", 4), ("d//x", 2), ("d/café 1+1.txt", 5), ("d/x", 3)]
    ]
    assert table(box, "path,size", "type:dir", "parent:s3://b", "exact:d|exact:e") == [
        ("s3://b/d", 10),
        ("s3://b/e", 0),
    ]
    assert box.paths("s3://b/d/caf") == box.paths("in:s3://b/d/", "ext:txt") == ["s3://b/d/café 1+1.txt"]


def test_empty_names_keep_their_place_among_several_inventories(box):
    for name, keys in ("one", ["d//x", "d/y", "d///z"]), ("two", ["d/a", "d//y", "e"]):
        box.run("import", write_inventory(box, "".join(s3_row(key, 1) for key in keys)), "--as", name)
    expected = [f"s3://b/{key}" for key in ("d///z", "d//x", "d//y", "d/a", "d/y", "e")]
    assert [box.paths("type:file", "--offset", str(at), "-n", "1")[0] for at in range(6)] == expected


def test_a_bad_inventory_changes_nothing(box):
    load(box, "/kept\n")
    good = s3_row("a", 1)
    for rows, changes, message in [
        (good + s3_row("%zz", 1), {}, "0.csv.gz', line 2: '%zz' is not a URL-encoded key"),
        (good + '"b","short"\n', {}, "line 2: the row has 2 cells"),
        (s3_row("a", "big"), {}, "line 1: size 'big'"),
        (good, {"fileFormat": "Parquet"}, "only CSV"),
        (good, {"fileSchema": "Size"}, "lacks Bucket or Key"),
        (good, {"files": [{"key": "0.csv.gz", "MD5checksum": "0" * 32}]}, "checksum"),
        (good, {"files": [{"key": "9.csv.gz", "MD5checksum": ""}]}, "'9.csv.gz' is not in"),
    ]:
        assert (
            message
            in box.run("import", write_inventory(box, rows, **changes), "--as", "list", status=2).stderr.decode()
        )
    assert box.paths() == ["/kept"]


@pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lzma.compress, lambda data: output_of("zstd", "-c", input=data)]
)
def test_a_compressed_list(box, compress):
    paths = [f"/many/{number:06}" for number in range(30000)]
    half = "".join(f"{path}\n" for path in paths[:15000]), "\n".join(paths[15000:])
    packed = b"".join(compress(part.encode()) for part in half)
    assert load(box, packed) == ""
    assert "cannot decompress" in load(box, packed[:-100], status=2)
    assert box.paths("type:file") == paths


def test_a_bad_list_names_the_place_and_changes_nothing(box):
    load(box, "/kept\n")
    entry = (b"/a", stat.S_IFREG, 1)
    for listing, options, message in [
        ("1 /a\n/b\n", "--columns size", "line 2: the row has too few cells"),
        ("1 /a\nx /b\n", "--columns links", "line 2: links 'x' is not a whole number"),
        (f"{2**60} /a\n", "--columns blocks", "line 1: blocks"),
        ("1 /a\0x /b\0", "-0 --columns size", "path 2: size 'x'"),
        ("a\x1b[2Jb /a\n", "--columns user", "line 1: user"),
        ("1 /a\n", "--columns colour", "'colour' is not a column"),
        ("1 /a\n", "--columns size,,path", "'' is not a column"),
        ("/a 1\n", "--columns path,size", "has to be the last"),
        ("1 1 /a\n", "--columns size,bytes", "size is named twice"),
        ("1 /a\n", "--columns size --format ncdu", "does not go with"),
        ("/a\n", "--escape percent", "only with --format gpfs"),
        ("1 2 0 -- /a\n1 2 -- /b\n", "--format gpfs", "line 2: the row is not an inode"),
        ("1 2 0 5 -- /a\n", "--format gpfs --columns size,uid", "line 1: the row shows 1 fields"),
        ("1 2 0 -- %2Fa%2\n", "--format gpfs", "line 1: '%2Fa%2' has a %"),
        ('[1,2,{},\n[{"name":"/a"},\n{"name":"b"', "", "line 3: the JSON is damaged or cut short"),
        ('[1,2,{},\n[{"name":"/a"},\n{"asize":1}]]', "", "line 3: an entry has no name"),
        ('[1,2,{},[{"name":"/a"},{"name":"../b"}]]', "", "'../b' is not a name"),
        ('[1,2,{},[{"name":"/a"},{"name":"b","asize":-1}]]', "", "asize '-1'"),
        ('[1,2,{},[{"name":"/a"},[]]]', "", "no object of its own"),
        ('[2,0,{},[{"name":"/a"}]]', "--format ncdu", "only version 1"),
        ('{"name":"/a"}', "--format ncdu", "not an export of ncdu"),
        ("/a\n", "--format s3", "not an inventory's manifest.json"),
        (dwalk([entry], count=2), "--format dwalk", "cut short after 1 entries"),
        (dwalk([entry] * 2, count=1), "--format dwalk", "goes on after"),
        (dwalk([entry], version=3), "--format dwalk", "not in version 4"),
        (dwalk([entry, (b"", 0, 0)]), "--format dwalk", "path 2: the entry is damaged"),
        (dwalk([entry]), "", "add --format dwalk"),
        ("1 2 0 -- /a\n", "", "add --format gpfs"),
    ]:
        assert message in load(box, listing, *options.split(), status=2), listing
    assert box.paths() == ["/kept"]


@pytest.mark.parametrize(
    "command",
    [
        *["ls -lR", "ls -l", "ls -lisR a", "ls -R", 'ls -R "$PWD"', "find . -ls", "du -a", "du -ah $PWD"],
        *["tar -cf - . | tar -tvf -", "find . -printf '%s %p\\n'", "find . -type f -exec md5sum {} +"],
    ],
)
def test_a_listing_for_people_is_refused(box, command):
    box.make("a/one", "a/b/two", "three")
    listing = output_of("sh", "-c", command, cwd=box.tree)
    assert "--format lines" in load(box, listing, status=2)
    load(box, listing, "--format", "lines")


@pytest.mark.parametrize(
    "listing",
    [
        "名前,パス,サイズ\na.txt,C:\\x,12\n",
        "パス\t更新日時\nx\\a.txt\t2026/03/15 12:00\nx\\b.txt\t2026/03/16 12:00\n",
        "Datei;Größe\na.txt;12\nb.txt;7\n",
        " Directory of C:\\x\r\n\r\n03/15/2026  12:00 PM    <DIR>          .\r\n03/15/2026  12:00 PM   1,234 a.txt\r\n",
        ".\n├── a\n│   └── one\n└── three\n",
    ],
)
def test_a_table_with_no_known_heading_is_refused(box, listing):
    assert "--format lines" in load(box, listing, status=2)


def test_names_that_only_look_like_a_listing(box):
    for names in (
        ["Smith, John.txt", "Miller, Ann.txt", "Jones, Bo.txt"],
        ["01 Intro.mp3", "02 Song.mp3", "2026-03-15 12.00.05.jpg"],
        ["a.c,v", "b.c,v"],
        ["notes:", "other"],
        ["2024 taxes/a.pdf", "2024 taxes/b.pdf"],
    ):
        assert load(box, "\n".join(names), "--base", "/") == ""
        assert sorted(box.paths("type:file")) == sorted(f"/{name}" for name in names)


def test_ignored_columns_are_named_with_advice_that_holds(box):
    warning = load(box, "path,SizeMB,サイズ,Colour\n/a,105,1,red\n")
    assert all(f"'{name}'" in warning for name in ("SizeMB", "サイズ", "Colour")) and "as in 105 MB" in warning
    assert table(box, "size") == [(None,)]
    load(box, "path,size\n/a,105 MB\n")
    assert table(box, "size") == [(105 * 2**20,)]


def test_a_heading_that_means_something_else_costs_only_its_column(box):
    assert "line 2: links 'see page 3'" in load(
        box, "path,size,Links,LastAccessTime\n/a,1,see page 3,2026-03-15 12:00\n"
    )
    assert table(box, "size,links,accessed") == [(1, None, NOON)]


@pytest.mark.parametrize("header", ["Name,Path", "Path,Name"])
def test_a_file_named_as_its_folder_loses_no_row(box, header):
    rows = [("a.py", "C:\\src\\app"), ("app", "C:\\src\\app")]
    load(box, "\n".join([header, *(",".join(row if header[0] == "N" else row[::-1]) for row in rows)]))
    assert box.paths("type:file") == ["C:\\src\\app\\a.py", "C:\\src\\app\\app"]


def test_earlier_imports_are_kept_for_diff(box):
    load(box, "1 /a\n2 /b\n", "--columns", "size", "--keep", "7")
    load(box, "5 /b\n3 /c\n", "--columns", "size")
    assert box.run("diff").stdout == b"- /a\nM /b\n+ /c\n"
    assert box.run("diff", "--by-folder").stdout and box.run("diff", "--group-by", "ext").stdout
    assert box.paths("--at", "2020") == ["/a", "/b"]
    load(box, "/d\n", "--keep", "0")
    assert not list(box.store.glob("history/*"))
