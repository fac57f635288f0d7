"""The command line, the configuration file, and what `query` prints."""

import base64
import csv
import io
import json
import os
import re
import signal
import stat
import subprocess

import pytest
from on_terminal import on_terminal

FIELDS = "path,name,type,size,allocated,modified,changed,created,mode,uid,gid,member,offline"
UNSAFE = [b"esc\x1b[31m.txt", b"two\nlines", "rtl\u202egpj.exe".encode(), b"caf\xe9.txt", b"it's\t\\.txt"]


def out(box, *arguments, **options):
    return box.run("query", *arguments, **options).stdout.decode()


def import_numbers(box, count):
    paths = [f"/n/{number // 100}/{number}.txt" for number in range(count)]
    box.run("import", "-", "--as", "numbers", input="\n".join(paths).encode())
    return paths


def configure(box, text):
    file = box.home / ".config/warpfind/config"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())


@pytest.fixture
def three(box):
    for name, size in ("a.txt", 10), ("b.txt", 3000), ("sub/c.jpg", 200):
        box.make(name, data=b"x" * size)
    box.index()
    return box


def test_options_stand_anywhere_and_in_any_spelling(three):
    for words in (
        ["--sort", "-size", "--limit", "2", "type:file"],
        ["type:file", "--sort=-size", "--limit=2"],
        ["-s-size", "type:file", "-0n2"],
        ["-n", "9", "-n", "2", "-s", "-size", "--", "type:file"],
    ):
        assert three.find(*words, env={"POSIXLY_CORRECT": "1"}) == ["b.txt", "sub/c.jpg"]
    elsewhere = {"WARPFIND_STORE": "/nonexistent"}
    assert three.run("--store", three.store, "query", "-c", "txt", env=elsewhere).stdout == b"2\n"
    wf = subprocess.run(["wf"], env=three.env, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    assert len(wf.stdout.splitlines()) == 5


def test_exit_statuses_and_pages(three):
    assert out(three, "nothing", status=1) == ""
    assert out(three, "-c", "nothing", status=1) == "0\n"
    assert out(three, "-c", "-n", "1", "txt") == "2\n"
    for existing in [], ["-e"]:
        assert out(three, *existing, "-n", "0", "txt") == ""
        assert out(three, *existing, "--offset", "2", "txt") == ""
        assert out(three, *existing, "--offset", str(2**64 - 1), "txt") == ""
        assert out(three, *existing, "-n", "0", "nothing", status=1) == ""
        assert three.find(*existing, "--offset", "1", "txt") == ["b.txt"]
    (three.tree / "a.txt").unlink()
    assert three.find("-e", "txt") == ["b.txt"]
    assert out(three, "-e", "-n", "0", "a.txt", status=1) == ""


def test_mistakes_say_what_to_do(three):
    for words, message in [
        ([], "Usage: warpfind COMMAND"),
        (["qeury"], "did you mean `warpfind query`"),
        (["search", "x"], "did you mean `warpfind query`"),
        (["--verison"], "did you mean --version"),
        (["query", "--josn"], "did you mean --json"),
        (["query", "-json"], "did you mean --json"),
        (["query", "--group"], "did you mean --group-by"),
        (["query", "-rf"], "put -- before"),
        (["query", "--\x1b[2J"], r"$'--\e[2J'"),
        (["query", "-n"], "--limit needs a value"),
        (["query", "-n", "-1"], "--limit: '-1' is not a whole number"),
        (["query", "--offset", "9" * 20], "is more than"),
        (["query", "--count=1"], "takes no value"),
        (["query", "--sort", "colour"], "--sort: "),
        (["query", "--engine", "tpu"], "auto|cpu|gpu"),
        (["query", "--gpu-memory", "lots"], "--gpu-memory: "),
        (["query", "--json", "--csv"], "do not go together"),
        (["query", "--lines", "txt"], "content:"),
        (["query", "--store", ""], "empty"),
        (["query", "--store", "none"], "run `warpfind index` first"),
        (["import"], "FILE --as NAME"),
        (["import", "a", "b"], "'b' is one argument too many"),
        (["import", "a"], "add --as NAME"),
    ]:
        result = three.run(*words, status=2)
        assert message in result.stderr.decode().replace("\\033", "\\e").replace("\\x1b", "\\e"), words
        assert result.stdout == b""


def test_a_bad_query_is_pointed_at_and_a_slip_is_hinted(three):
    _, shown, pointer = three.run("query", "txt", "size:big", status=2).stderr.decode().splitlines()
    assert shown.index("size:") <= pointer.index("^") <= shown.index("big")
    assert b"size:" in three.run("query", "szie:1G", status=1).stderr
    assert b"/nowhere" in three.run("query", "in:/nowhere", status=1).stderr


def test_names_are_found_by_typing_them(box):
    names = ["a[1].txt", "report (1).pdf", "std::vector.3", "-rf", "n" * 255]
    box.make(
        *names, b"caf\xe9.txt", "Best\xe4tigung", "Besta\u0308tigung", "Stra\xdfe", "\u0131\u015f\u0131k", "a|b !c"
    )
    box.index()
    for name in names:
        assert box.find("--", name) == [name]
    assert box.find("-F", "a|b !c") == ["a|b !c"]
    for term in "caf", "re:^caf.*txt$":
        assert box.run("query", term).stdout == bytes(box.tree) + b"/caf\xe9.txt\n"
    assert box.find("ext:zip") == []
    for term in "Best\xe4tigung", "Besta\u0308tigung":
        assert len(box.find(term)) == 2
    for term, name in ("STRASSE", "Stra\xdfe"), ("I\u015eIK", "\u0131\u015f\u0131k"):
        bare = subprocess.run([box.program, "query", "--store", box.store, term], env={}, capture_output=True)
        assert bare.stdout.decode() == f"{box.tree}/{name}\n"


def test_unsafe_names_are_exact_in_a_pipe_and_paste_back_from_a_terminal(box):
    box.make(*UNSAFE)
    box.index()
    exact = box.run("query", "-0", "type:file").stdout
    assert sorted(exact.split(b"\0")[:-1]) == sorted(bytes(box.tree) + b"/" + name for name in UNSAFE)
    assert box.run("query", "type:file").stdout == exact.replace(b"\0", b"\n")
    assert on_terminal(box, "query", "-0", "type:file") == exact
    plain = on_terminal(box, "query", "type:file", env={"NO_COLOR": "1"})
    assert all(line.isprintable() for line in plain.decode().split("\n"))
    pasted = subprocess.run(["bash", "-c", b"printf '%s\\0' " + plain.replace(b"\n", b" ")], capture_output=True)
    assert pasted.stdout == exact
    colored = on_terminal(box, "query", "type:file", "t|e")
    assert colored != plain and re.sub(rb"\x1b\[[0-9;]*m", b"", colored) == plain
    for format in "--json", "-l", "--csv", "--efu":
        assert on_terminal(box, "query", format, env={"NO_COLOR": "1"}).decode().replace("\n", "").isprintable()


def test_colours(three):
    colors = {"LS_COLORS": "di=33:*.JPG=35:*.txt=\x1b]0;x"}
    folder = f"\x1b[33m{three.tree}/sub/\x1b[0m"
    assert on_terminal(three, "query", "jp", env=colors).decode() == (
        f"{folder}\x1b[35mc.\x1b[0m\x1b[01;04;31mjp\x1b[0m\x1b[35mg\x1b[0m\n"
    )
    assert out(three, "--color", "always", "size:10", env=colors) == f"\x1b[33m{three.tree}/\x1b[0ma.txt\n"
    assert b"\x1b" not in on_terminal(three, "query", "--color", "never")
    assert b"\x1b" not in on_terminal(three, "query", env={"TERM": "dumb"})


def test_json_and_csv_say_what_stat_says(box):
    box.make("plain", 'a,"b";c', "=SUM(A1).txt", "'+1", *UNSAFE, data=b"abc")
    (box.tree / "plain").chmod(0o4750)
    (box.tree / "link").symlink_to("plain")
    box.index()
    rows = box.rows("!type:dir")
    cells = list(csv.DictReader(io.StringIO(out(box, "--csv", "!type:dir"), newline="")))
    assert len(rows) == len(cells) == 10
    for row, cell in zip(rows, cells, strict=True):
        exact = row.pop("path_base64", "")
        path = base64.b64decode(exact) or row["path"].encode()
        facts = os.lstat(path)
        assert ",".join(row) == FIELDS and ",".join(cell) == f"{FIELDS},path_base64"
        assert row["path"] == cell["path"] == path.decode(errors="replace") and cell["path_base64"] == exact
        assert (row["size"], row["allocated"]) == (facts.st_size, facts.st_blocks * 512)
        assert (row["modified"], row["changed"]) == (facts.st_mtime_ns // 10**9, facts.st_ctime_ns // 10**9)
        assert row["mode"] == cell["mode"] == f"{stat.S_IMODE(facts.st_mode):04o}"
        assert (row["uid"], row["gid"], row["member"], row["offline"]) == (facts.st_uid, facts.st_gid, False, False)
        assert cell["name"] == ("'" if row["name"] in ("=SUM(A1).txt", "'+1") else "") + row["name"]
    assert out(box, "-l", "plain").startswith("-rwsr-x--- ")


def test_times_far_from_now(box):
    listing = "path,modified\n/new,2100-03-01T00:00:01Z\n/old,1960-02-29T23:59:59Z\n/unknown,\n"
    box.run("import", "-", "--as", "times", input=listing.encode())
    assert [row["modified"] for row in box.rows("--sort", "modified")] == [-310435201, 4107542401, None]
    assert box.paths("modified:1960") == ["/old"] and box.paths("modified:>2099") == ["/new"]
    assert ",1960-02-29T23:59:59Z," in out(box, "--csv", "old")
    assert out(box, "-l", "old", env={"TZ": "XYZ-2"}) == "-????????? -        -            - 1960-03-01 01:59 /old\n"


def test_sparse_files_and_hard_links(box):
    box.make("sparse", "linked/one", data=b"x" * 100)
    os.truncate(box.tree / "sparse", 2**40)
    os.link(box.tree / "linked/one", box.tree / "linked/two")
    box.index()
    (sparse,) = box.rows("exact:sparse")
    assert sparse["size"] == 2**40 and sparse["allocated"] < 2**20
    assert [row["size"] for row in box.rows("exact:linked|exact:one|exact:two")] == [100, 100, 100]
    assert " 1.0T " in out(box, "-l", "exact:sparse")


def test_groups(three):
    assert out(three, "--group-by", "ext") == "2\t3010\ttxt\n1\t200\tjpg\n"
    assert three.rows("--group-by", "folder", "--offset", "1") == [
        {"group": f"{three.tree}/sub", "count": 1, "size": 200}
    ]
    assert out(three, "--group-by", "type", "--csv") == "group,count,size\nfile,3,3210\n"
    assert out(three, "--group-by", "ext", "nothing", status=1) == ""


def test_stats_and_explain(three):
    stats = json.loads(three.run("query", "--stats", "-n", "1", "txt").stderr)
    assert stats.pop("ms") > 0 and stats == {"engine": "cpu", "server": False, "entries": 5, "matches": 2}
    explained = out(three, "--explain", "txt")
    assert "txt" in explained and str(three.tree) not in explained


def test_lines(box):
    box.make("a.txt", data=b"one\r\nneedle \x1b[2J\nthree\nNEEDLE")
    box.make("b.bin", data=b"\0needle\nneedle\n")
    box.make("c.txt")
    box.index()
    a, b, c = (box.tree / name for name in ("a.txt", "b.bin", "c.txt"))
    assert out(box, "--lines", "content:needle|c.txt") == (
        f"{a}:2:needle \x1b[2J\n{a}:4:NEEDLE\n{b}: binary file matches\n{c}\n"
    )
    assert out(box, "--lines", "-0", "content:three") == f"{a}\x003:three\n"
    assert [(row["name"], row["line"], row["text"]) for row in box.rows("--lines", "content:one")] == [
        ("a.txt", 1, "one")
    ]
    assert b"\x1b" not in on_terminal(box, "query", "--lines", "content:needle", env={"NO_COLOR": "1"})


def test_a_terminal_gets_the_part_of_a_long_line_around_its_match(box):
    box.make("min.js", data=("é" * 9000 + " needle " + "é" * 9000 + "\nneedle" + "x" * 400).encode())
    box.index()

    def shown(term):
        printed = on_terminal(box, "query", "--lines", term, env={"NO_COLOR": "1"}).decode()
        return [line.split(":", 2)[2] for line in printed.splitlines()]

    assert shown("content:needle") == ["…" + "é" * 39 + " needle " + "é" * 39 + "…", "needle" + "x" * 400]
    assert shown("content:re:é+") == ["é" * 250 + "…"]
    assert out(box, "--lines", "content:needle").count("é") == 18000


@pytest.mark.parametrize("threads", ["1", "5"])
def test_long_output_keeps_its_order_and_stops_when_it_cannot_go_on(box, threads):
    paths = import_numbers(box, 70000)
    box.env["WARPFIND_THREADS"] = threads
    assert box.paths("txt") == paths
    assert box.paths("txt", "--offset", "1000", "-n", "66000") == paths[1000:67000]
    for words in ["txt"], ["69999"], ["-c"], ["--help"]:
        with open("/dev/full", "wb") as full:
            assert b"No space left" in box.run("query", *words, stdout=full, status=2).stderr
    reader, writer = os.pipe()
    os.close(reader)
    assert box.run("query", stdout=writer, status=-signal.SIGPIPE).stderr == b""
    assert box.run("query", stdout=writer, restore_signals=False).stderr == b""
    os.close(writer)
    assert b"standard output" in box.run("query", preexec_fn=lambda: os.close(1), status=2).stderr


def test_damage_never_shows_as_a_line(box):
    import_numbers(box, 20000)
    whole = box.run("query", "--json").stdout
    (file,) = box.store.glob("*.snapshot")
    good = file.read_bytes()
    failures = 0
    for at in range(5000, len(good), len(good) // 12):
        file.write_bytes(good[:at] + bytes([good[at] ^ 4]) + good[at + 1 :])
        result = box.run("query", "--json", status=None)
        failures += result.returncode == 2
        assert result.stdout == whole or (result.returncode == 2 and whole.startswith(result.stdout))
    assert failures


def test_configured_defaults(three):
    configure(three, "sort = name\nlong = yes\n[query]\nsort = -size\nexisting = on\n")
    (three.tree / "a.txt").unlink()
    assert three.find("type:file") == ["b.txt", "sub/c.jpg"]
    assert three.find("type:file", "-s", "path", "--no-existing") == ["a.txt", "b.txt", "sub/c.jpg"]
    assert on_terminal(three, "query", "b.txt").startswith(b"-rw")
    assert not on_terminal(three, "query", "b.txt", "--no-long").startswith(b"-rw")

    configure(three, "store = ~/../store\n")
    assert len(three.find("txt", env={"WARPFIND_STORE": ""})) == 2
    configure(three, "store = /nonexistent\n")
    assert len(three.find("txt")) == 2


def test_configuration_as_people_save_it(three):
    clean = "# Gr\xf6\xdfe\n[query]\nsort = -size\n"
    for text in (
        clean.replace("\n", "\r\n").encode("utf-8-sig"),
        clean.replace("\n", "\r"),
        clean.encode("utf-16"),
        clean.encode("utf-16-be"),
        clean.encode("cp1252"),
        '[ Query ] ; mine\nengine=CPU\n\t SORT\xa0: "-size" # big first',
        "[query]\n#" + "x" * 5000 + "\nsort = -size  # big first\nGPU_Memory = 1G ; enough\n",
    ):
        configure(three, text)
        result = three.run("query", "type:file", "-n", "1")
        assert result.stdout.endswith(b"/b.txt\n") and result.stderr == b"", text


def test_configuration_mistakes_name_the_line(three):
    for text, status, message in [
        ("[query]\nsort -size\n", 2, "line 2: 'sort -size' is not"),
        ("\n[query\n", 2, "line 2: "),
        ("[query]\n\nsort = colour\n", 2, "line 3: sort: "),
        ("engine = tpu\n", 2, "line 1: engine: 'tpu'"),
        ("long = maybe\n", 2, "line 1: 'long' takes yes or no"),
        ("a = 1\n\0", 2, "line 2: "),
        ("[query]\nsrot = size\n", 0, "line 2: the unknown setting 'srot' is ignored; did you mean 'sort'?"),
        ("[query]\nkeep = 3\n", 0, "line 2: the unknown setting 'keep'"),
        ("[colours]\nmatch = red\n", 0, "did you mean 'colors'?"),
    ]:
        configure(three, text)
        assert message in three.run("query", "txt", status=status).stderr.decode(), text
