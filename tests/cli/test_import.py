"""Lists of every form, as programs write them and as people save them."""

import io
import os
import signal
import subprocess
import zipfile

import pytest

NOON = 1773576000  # 2026-03-15T12:00:00Z
FILETIME = (NOON + 11644473600) * 10**7
EFU = "Filename,Size,Date Modified,Date Created,Attributes\n"


def load(box, listing, *options, **run_options):
    data = listing if isinstance(listing, bytes) else listing.encode()
    return box.run("import", "-", "--as", "list", *options, input=data, **run_options).stderr.decode()


def facts(box, *fields):
    return [tuple(row[field] for field in fields) for row in box.rows()]


def saved_forms(text):
    """The same text from editors, shells and spreadsheets."""
    crlf = text.replace("\n", "\r\n")
    yield from (text, text.rstrip("\n"), crlf, text.replace("\n", "\r"), text.replace("\n", "\r\n", 1))
    yield "\n" + text.replace("\n", "\n\n") + "  \n"
    for encoding in "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252":
        yield crlf.encode(encoding)


def test_paths_in_any_order(box):
    listing = "/b/x/../y.txt\n/a//deep/./file\n/\n/b/y.txt\n/empty/\n/empty\n/a\n/../up\nrelative/z\n"
    assert "line 9: unlike others" in load(box, listing, "--base", "/b")
    assert facts(box, "path", "type") == [
        *[("/a", "dir"), ("/a/deep", "dir"), ("/a/deep/file", "file"), ("/b", "dir"), ("/b/relative", "dir")],
        *[("/b/relative/z", "file"), ("/b/y.txt", "file"), ("/empty", "dir"), ("/up", "file")],
    ]
    assert set(facts(box, "size", "modified", "mode", "offline")) == {(None, None, None, True)}


def test_relative_paths_start_from_the_list(box):
    box.make("lists/names", data=b"./one\n../two\nback\\slash\n")
    box.run("import", "tree/lists/names", "--as", "list")
    assert box.find("type:file") == ["lists/back\\slash", "lists/one", "two"]
    load(box, "one\n", cwd=box.tree)
    assert box.find("type:file") == ["one"]
    load(box, "sub\\one\r\n..\\..\\two\\\r\n", "--base", "D:\\photos")
    assert box.paths() == ["D:", "D:\\photos", "D:\\photos\\sub", "D:\\photos\\sub\\one", "D:\\two"]


def test_nul_separated_paths_keep_every_byte(box):
    paths = [b"/ a ", b'/"b"', b"/caf\xe9", b"/cr\r", b"/x\ny\nz\nw\nv\nu\nt\n"]
    assert load(box, b"\0".join(paths) + b"\0") == ""
    assert box.paths() == list(map(os.fsdecode, paths))
    load(box, "/one\0/two\0\n")
    assert box.paths() == ["/one", "/two"]
    load(box, "a\0b\0c\0d\0", "--base", "/")
    assert box.paths() == ["/a", "/b", "/c", "/d"]
    load(box, ".\0./a\0./b\0", "--base", "/")
    assert box.paths() == ["/a", "/b"]
    load(box, "a\0b\0c/d\0e\0", "--base", "/", "--format", "null")
    assert box.paths("type:file") == ["/a", "/b", "/c/d", "/e"]
    load(box, "/not-these".encode("utf-16-le"))
    assert box.paths() == ["/not-these"]


def test_paths_that_look_like_headings(box):
    for paths in ["[", "a", "file", "z"], ["File", "name", "size"], ["a", "filename"], ["/a", "/b,name,size", "/c"]:
        assert load(box, "\n".join(paths), "--base", "/") == ""
        assert box.paths() == [os.path.join("/", path) for path in paths]


def test_names_beside_whole_paths(box):
    assert load(box, "FullName,BaseName\n/a/b.txt,b\n/a/c.tar.gz,c.tar\n") == ""
    assert box.paths("type:file") == ["/a/b.txt", "/a/c.tar.gz"]
    assert load(box, "path,name\n/a\\,a\\\n") == ""
    assert box.paths() == ["/a\\"]


def test_an_owner_beyond_32_bits_is_nobody(box):
    load(box, f"path,uid,gid\n/a,{2**32},{2**32}\n")
    assert box.run("query", "-l").stdout.split()[1:3] == [b"4294967296"] * 2


def test_windows_paths(box):
    load(box, '"C:\\Users\\Ann\\a b.txt"\r\n\\\\nas\\share\\dir\\\r\nC:\\\r\n\\\\?\\E:\\long   \r\n')
    assert box.paths("type:file") == ["\\\\?\\E:\\long", "C:\\Users\\Ann\\a b.txt"]
    assert box.paths("users/ann/") == ["C:\\Users\\Ann\\a b.txt"]
    assert box.paths("exact:dir", "type:dir") == ["\\\\nas\\share\\dir"]
    load(box, "C:/x/one\nC:\\x\\two\nC:/x/y/z\nC:/x\\zz\n")
    assert box.paths("in:C:/x") == ["C:/x/one", "C:\\x\\two", "C:/x/y", "C:/x/y/z", "C:\\x\\zz"]


def test_a_path_list_as_people_save_it(box):
    powershell = "\r\nFullName   \r\n--------   \r\nC:\\caf\xe9\\\u20ac.txt\r\nC:\\x, y    \r\n\r\n".encode("utf-16")
    for listing in *saved_forms("C:\\caf\xe9\\\u20ac.txt\nC:\\x, y\n"), powershell:
        load(box, listing)
        assert box.paths("type:file") == ["C:\\caf\xe9\\\u20ac.txt", "C:\\x, y"], listing


def test_a_table_as_people_save_it(box):
    clean = f'path,size,modified\n"/caf\xe9, ""x""",1234,{NOON}\n/d/,,\n'
    name = '"/caf\xe9, ""x"""'
    for listing in (
        *saved_forms(clean),
        f"sep=;\npath;size;modified\n{name};1.234;15.03.2026 12:00\n;;\n/d/;;\n",
        'Modified\tPATH\tSize (bytes)\n2026-03-15 12:00:00\t/caf\xe9, "x"\t1234\n\t/d/\n',
        "My files,,\n# saved by hand\n\n Path , Size , Modified ,\n---,---,---\n"
        f"{name} , 1234, {NOON},\n/d/,n/a,\nTotal,1234\n",
        '#TYPE System.IO.FileInfo\n"Mode","Name","FullName","Length","LastWriteTime"\n'
        f'"-a----","caf\xe9, ""x""",{name},"1234","3/15/2026 12:00:00 PM"\n"d-----","d","/d",,\n',
        'Name,Path,Size,Date Modified,Attributes\n"caf\xe9, ""x""",/,"1,234",2026-03-15 12:00,A\nd,/,,,HD\n',
        f'folder,filename,size,mtime,type\n/,"caf\xe9, ""x""",1234,{NOON}.75,f\n/,d,,,d\n',
        f"{EFU}{name},1234,{FILETIME},,32\n\ufeff{EFU}/d,,0,,16\n",
    ):
        load(box, listing)
        assert facts(box, "path", "type", "size", "modified") == [
            ('/caf\xe9, "x"', "file", 1234, NOON),
            ("/d", "dir", None, None),
        ], listing


@pytest.mark.parametrize(
    ("column", "value", "spellings"),
    [
        ("size", 1234567, ["1234567.0", "1,234,567", "1.234.567,00", "1 234 567", "1\xa0234\xa0567", "1.234567E+6"]),
        ("size", 1536, ["1.5K", "1,5 KB", "1536 bytes", "1,536 B"]),
        ("modified", NOON, ["2026-03-15T12:00:00Z", "2026-03-15 17:30+05:30", "2026-03-15t07:00:00.999-0500"]),
        ("modified", NOON, ["2026/03/15 13:00", "15/03/2026 1:00 pm", "15 Mar 2026 13:00", "March 15, 2026 13:00"]),
        ("modified", NOON, [NOON * 10**3, NOON * 10**6, NOON * 10**9, FILETIME + 9999999, "2026-03-15+13:00:00.5"]),
        ("modified", 1782856800, ["2026-07-01", "1.7.2026", "2026-06-30 22:00 UTC"]),
        ("modified", 1782856800, ["7/1/2026 12:00 AM", "6/30/2026 10:00 PM GMT"]),
        ("modified", -2, ["-2", "-1.5", "1969-12-31T23:59:58Z"]),
        ("mode", "2644", ["2644", "102644", "-rw-r-Sr--", "2644.0"]),
        ("type", "link", ["L", "Symbolic Link"]),
    ],
)
def test_spellings_of_values(box, column, value, spellings):
    rows = "".join(f'/{number},"{cell}"\n' for number, cell in enumerate(spellings))
    load(box, f"path,{column}\n{rows}", env={"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"})
    assert facts(box, column) == [(value,)] * len(spellings)


def test_options_settle_what_is_ambiguous(box):
    for order, month in ("dmy", "2026-04"), ("mdy", "2026-03"):
        load(box, "path,modified\n/a,03/04/2026\n", "--date-order", order)
        assert box.paths(f"modified:{month}") == ["/a"]
    assert load(box, "C:\\\u0444\u0430\u0439\u043b\r\n".encode("cp866"), "--encoding", "cp866") == ""
    assert box.paths("type:file") == ["C:\\\u0444\u0430\u0439\u043b"]
    load(box, "path,size\n", "--format", "lines", "--base", "/")
    assert box.paths() == ["/path,size"]


def test_guesses_are_told(box):
    for listing, warning, path in [
        (b"/a\n/caf\xe9\n", "line 2: $'/caf", os.fsdecode(b"/caf\xe9")),
        (b"path,size\n/caf\xe9,1\n", "line 2: this is not UTF-8, and is read as Windows-1252", "/caf\xe9"),
        ("/a \n", "line 1: the spaces", "/a "),
        ("/a,1\n/b,2\n", "give it a header", "/a,1"),
        ("path,size\n/a,1\n2 files,1\n", "line 3: unlike others", "/a"),
        ("path,Size (KB)\n/a,1\n", "line 1: these columns are ignored: 'Size (KB)'", "/a"),
        ("path,size\n/a,1.23457E+11\n", "line 2: size '1.23457E+11' is rounded", "/a"),
        ("path,modified\n/a,46096.5\n", "line 2: modified '46096.5' is read as Unix time", "/a"),
        ("path,modified\n/a,20260315\n", "line 2: modified '20260315' is read as Unix time", "/a"),
        ("path,modified\n/a,20260315143005\n", "if it is a date", "/a"),
        ("path,name\n/a,b\n", "line 1: the paths do not end in the names", "/a/b"),
    ]:
        assert warning in load(box, listing), listing
        assert path in box.paths()


def test_a_bad_list_names_the_line_and_loses_nothing(box):
    load(box, "/kept\n")
    for listing, message in [
        ("", "holds no paths"),
        (EFU, "holds no paths"),
        ('{"path":"/a"}\n', "is JSON"),
        ('[\r\n  {\r\n    "FullName": "/a"\r\n  }\r\n]\r\n'.encode("utf-16"), "is JSON"),
        ("/a\n/b\0c\n/d\n", "line 2: the path holds a NUL"),
        ("/a\n/" + "n" * 4097 + "\n", "line 2: "),
        ("/a\n" + "/n" * (2**19 + 1) + "\n", "line 2: it is longer than the limit of 1 MiB"),
        ("/n" * 65537, "line 1: "),
        ("/a\n/b".encode("utf-16") + b"\x00\xdc/\x00", "line 2: it is not valid in the list's encoding"),
        ("where,size,modified\n/a,1,2\n", "line 1: the header has no column 'path'"),
        ("path,size\n/a,1\n/b,c,2\n", "line 3: the row has more cells"),
        ('path,size\n"/a\nb",1\n"/c,2\n/d,3\n', "line 4: a quote opens here and is not closed"),
        ('path,size\n"/a,1\n"/b",2\n', "line 2: a quote is out of place"),
        ("path,size\n,1\n", "line 2: the row has no path"),
        ("path,size\n/a,big\n", "line 2: size 'big' is not a number of bytes"),
        ("path,size\n/a,-1\n", "line 2: size '-1'"),
        ("path,size\n/a,1.5\n", "line 2: size '1.5'"),
        (f"path,size\n/a,{2**63}\n", "line 2: size"),
        ("path,type\n/a,thing\n", "line 2: type 'thing'"),
        ("path,mode\n/a,999\n", "line 2: mode '999'"),
        ("path,modified\n/a,2026-02-29\n", "line 2: modified '2026-02-29' is not a time"),
        ("path,modified\n/a,03/04/2026\n", "line 2: modified '03/04/2026' is ambiguous; add --date-order"),
        ("path,modified\n/a,13/04/2026\n/b,04/13/2026\n", "line 3: modified"),
        (f"{EFU}/a,1,1.34180E+17,,0\n", "line 2: modified '1.34180E+17' has lost digits"),
    ]:
        assert message in load(box, listing, status=2), listing[:60]
    assert b"No such file" in box.run("import", "missing", "--as", "list", status=2).stderr
    assert "iconv -l" in load(box, "/a", "--encoding", "runes", status=2)
    assert box.paths() == ["/kept"] and len(list(box.store.glob("*.snapshot"))) == 1


def test_lines_and_characters_that_straddle_a_read(box):
    paths = [f"/\U0001f600{'x' * 200}/{number}\n\u20ac" for number in range(7000)]
    listing = "path,size\r\n" + "".join(f'"{path}",1\r\n' for path in paths)
    for encoding in "utf-8", "utf-16":
        load(box, listing.encode(encoding))
        assert box.paths("size:1") == paths


@pytest.mark.parametrize(
    ("format", "fields"),
    [
        ("--csv", "path type size allocated modified changed created mode uid gid member"),
        ("--efu", "path size modified created"),
    ],
)
def test_round_trip(box, format, fields):
    box.make("=1+1", "'=x", 'q"uo,te;', " space ", "two\r\nlines", b"caf\xe9", "caf\xe9", "back\\slash", data=b"abc")
    box.make("empty/", "folder/inside")
    os.utime(box.tree / "=1+1", (0, -310435201))
    (box.tree / "link").symlink_to("folder")
    inner = io.BytesIO()
    with zipfile.ZipFile(inner, "w") as jar, zipfile.ZipFile(box.tree / "outer.zip", "w") as outer:
        jar.writestr("A.class", "class")
        jar.close()
        outer.writestr("inner.jar", inner.getvalue())
    box.index(*(["--archives"] if "member" in fields else []))
    listing = box.run("query", format).stdout
    before = facts(box, *fields.split()), box.paths(), box.paths("type:dir")
    box.env["WARPFIND_STORE"] += "2"
    assert load(box, listing.decode()) == ""
    above = len(box.tree.parts) - 2
    assert (facts(box, *fields.split())[above:], box.paths()[above:], box.paths("type:dir")[above:]) == before


def test_imports_stand_side_by_side_and_replace_by_name(box):
    for name, listing in ("one", b"/a\n/b\n"), ("two", b"/a\n"), ("one", b"/a\n/c\n"):
        assert box.run("import", "-", "--as", name, input=listing).stdout == b""
    assert box.paths() == box.paths("is:offline") == ["/a", "/a", "/c"]


def test_a_signal_stops_an_import_that_waits_for_input(box):
    load(box, "/kept\n")
    command = [box.program, "import", "-", "--as", "list"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=box.env, bufsize=0) as child:
        child.stdin.write(b"/new\n" * 50000)  # more than a pipe holds, so the import has begun
        child.terminate()
        assert child.wait(30) == -signal.SIGTERM
    assert box.paths() == ["/kept"]
