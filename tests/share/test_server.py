"""`serve --share` and its clients: what works through it, what is refused, and what one user can take."""

import json
import os
import random
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from sharing import ANN, BOB, ROOT, ROUNDS, TERMS, User, comparable, grow, random_query, zip_bytes

HEAD = struct.Struct("<cII")


@pytest.fixture
def served(site):
    site.box.make(*(f"d{i % 7}/file{i}.{'ch'[i % 2]}" for i in range(300)), data=b"abc")
    site.index()
    return site


def both(site, *arguments, command="query", **options):
    local = site.box.run(command, *arguments, status=None, **options)
    shared = site.run(ROOT, *arguments, command=command, **options)
    assert (comparable(shared), shared.stdout) == (comparable(local), local.stdout), arguments
    return shared.stdout


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_root_gets_what_the_store_gives(site, seed):
    chance = random.Random(seed)
    folders = grow(chance, site.tree, 400, archives=True)
    site.box.make("newyear.txt", data=b"first line\nsecond word\n")
    os.utime(site.tree / "newyear.txt", (0, 1_577_840_000))
    (site.tree / "link").symlink_to("nowhere")
    (site.box.home / ".config/warpfind").mkdir(parents=True)
    (site.box.home / ".config/warpfind/config").write_text("[searches]\nmine = *.c size:>0\n")
    site.index("--archives")
    site.serve()
    reading = ["content:word", "content:inside", "text:word", "is:broken", "target:now", "saved:mine", "in:tree"]
    reading += ["newer:tree/newyear.txt", "samefile:tree/newyear.txt", "inlist:list"]
    (site.box.folder / "list").write_text("".join(f"{path}\n" for path in ["/gone", *chance.sample(folders, 5)]))
    for term in reading:
        assert both(site, term)
    for _ in range(60):
        both(site, *random_query(chance, TERMS + reading))
    for query in (
        ["--lines", "content:second"],
        ["--lines", "text:second"],
        ["--lines", "content:inside"],
        ["-e", "x"],
    ):
        assert both(site, *query)
    (site.tree / "newyear.txt").write_text("rewritten")
    assert b"b.c" in both(site, "--recheck", "size:<20") and both(site, "--fields", "host,path,user,entries")
    assert both(site, "--csv") and both(site, "--efu") and not both(site, "in:/no/such/place")
    assert b"2019" in both(site, "--group-by", "year", "newyear", env={"TZ": "America/New_York"})
    for query in (
        ["alpha"],
        ["-i", "-b", "GAMMA*"],
        ["-c", "--regex", "a.*\\.[ch]$"],
        ["-e", "-l", "3", "src"],
        ["nothing"],
    ):
        both(site, *query, command="locate")


def test_long_listings_arrive_whole(site):
    site.box.make("many.zip", data=zip_bytes(*(f"{i % 97}/{'n' * 150}{i}" for i in range(40000))))
    site.index("--archives")
    site.serve()
    assert both(site).count(b"\n") > 40000
    both(site, "--sort", "-name", "--offset", "30000", "--json", "-n", "5000")


def test_files_are_read_as_the_caller(site):
    site.box.make("open.txt", "secret.txt", data=b"password")
    (site.tree / "secret.txt").chmod(0o600)
    site.index()
    site.serve()
    for term in ("content:password", "text:password"):
        result = site.run(ANN, "--lines", term, status=0)
        assert result.stdout == f"{site.tree}/open.txt:1:password\n".encode()
        assert b"1 file could not be read" in result.stderr


def test_what_needs_snapshots_is_refused_by_name(served):
    served.serve()
    for command in ("diff", "dupes"):
        assert f"{command} does not work with --connect".encode() in served.run(ANN, command=command, status=2).stderr
    assert b"--at does not work" in served.run(ANN, "--at", "today", status=2).stderr
    assert b"--connect and --host" in served.run(ANN, "--host", "a", status=2).stderr


def test_a_user_with_no_store_asks_the_system(served):
    box = served.box
    own = {"env": {"WARPFIND_STORE": str(box.folder / "none")}, **ANN.options}
    assert b"no snapshot yet" in box.run("query", "file1.h", status=2, **own).stderr
    assert b"no shared server answers" in box.run("query", "--system", status=2, **own).stderr
    served.serve(socket=box.env["WARPFIND_SYSTEM_SOCKET"])
    wanted = f"{served.tree}/d1/file1.h\n".encode()
    for arguments in (["query", "file1.h"], ["query", "--system", "file1.h"], ["locate", "file1.h"]):
        assert box.run(*arguments, **own).stdout == wanted
    assert b"no snapshot yet" in box.run("query", "--store", box.folder / "none", status=2, **own).stderr
    assert b"diff does not work through" in box.run("diff", status=2, **own).stderr
    assert not json.loads(box.run("query", "--stats", "-c").stderr)["server"]


def lend_store(site, user):
    """As the system's units have it: root writes the store, and the server reads it as a member of its group."""
    site.box.store.mkdir()
    os.chown(site.box.store, 0, user.gid)
    site.box.store.chmod(0o2750)
    (place := site.box.folder / "run").mkdir()
    os.chown(place, user.uid, user.gid)
    return place / "socket"


def test_a_server_needs_no_privilege_and_its_clients_check_it(site):
    site.box.make("private/file", "open/file")
    os.chown(site.tree / "private", ANN.uid, ANN.gid)
    (site.tree / "private").chmod(0o700)
    daemon = User(61099, 62099)
    site.socket = lend_store(site, daemon)
    site.index()
    site.serve(user=daemon)
    assert site.find(ANN, "file") == ["open/file", "private/file"] and site.find(BOB, "file") == ["open/file"]
    site.box.run("query", "file", status=2, **BOB.options)
    site.serve("--watch", socket=site.box.folder / "watching")
    site.box.make("private/later")
    site.until(lambda: site.find(ANN, "later"))
    site.socket.parent.chmod(0o777)
    assert b"is not trusted" in site.run(ANN, "file", status=2).stderr
    assert site.find(daemon, "file") == ["open/file"]


def test_the_socket_replaces_only_a_dead_one(served):
    box = served.box
    served.socket.write_text("mine")
    assert b"is not a socket" in box.run("serve", "--share", served.socket, status=2).stderr
    served.socket.unlink()
    first = served.serve()
    box.run("serve", "--share", served.socket, status=3)
    first.kill()
    first.wait()
    served.serve()
    assert served.find(ANN, "file1.h")
    for bad in (["--user-memory", "lots"], ["--query-seconds", "0"], ["--user-connections", "-1"]):
        assert bad[0].encode() in box.run("serve", "--share", "other", *bad, status=2).stderr


def test_damage_is_named_without_its_place(served):
    served.box.make("other/file")
    served.box.run("index", "--shared", served.box.home)
    largest = max(served.box.store.glob("*.snapshot"), key=lambda path: path.stat().st_size)
    largest.write_bytes(b"broken" * 1000)
    served.serve()
    result = served.run(ANN, status=2)
    assert result.stdout == f"{served.box.home}\n".encode() and b"is left out" in result.stderr
    assert b"store" not in result.stderr and b"tree" not in result.stderr


def number(value):
    bits, data = value << 1, b""
    while bits >= 128:
        data, bits = data + bytes([bits & 127 | 128]), bits >> 7
    return data + bytes([bits])


def text(data):
    return number(len(data)) + data + b"\0"


def packet(kind, body):
    return HEAD.pack(kind, 1, len(body)) + body


def start(*program, options=0):
    return packet(b"s", number(0) + number(options) + text(b"path") + text(b"") + b"".join(program))


def leaf(kind, source=b"", column=b"flags"):
    return text(kind) + number(0) + text(source) + text(column) + number(0) + number(0)


def receive(client):
    """The type and the body of the next packet that is no heartbeat, or None at the end."""
    try:
        while head := client.recv(HEAD.size, socket.MSG_WAITALL):
            kind, _, size = HEAD.unpack(head)
            if kind != b".":
                return kind, client.recv(size, socket.MSG_WAITALL)
    except ConnectionResetError:
        pass
    return None


@pytest.fixture
def connect(site):
    """Connects as root, so that the limits met are not those of the users who then search."""
    clients = []

    def dial():
        clients.append(client := socket.socket(socket.AF_UNIX))
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 60, 0))
        client.connect(str(site.socket))
        return client, receive(client)

    yield dial
    for client in clients:
        client.close()


def test_a_request_is_checked_before_it_is_used(served, connect):
    served.serve()
    client, _ = connect()
    refusals = {
        start(leaf(b"content", b"abc")): b"reads no files",
        start(leaf(b"text", b"abc")): b"reads no files",
        start(leaf(b"broken", b"x")): b"reads no files",
        start(text(b"true"), options=1): b"malformed",
        start(leaf(b"range", column=b"acl")): b"field",
        start(leaf(b"later")): b"no term of the kind",
        start(text(b"and")): b"malformed",
        packet(b"r", number(3) + number(0) + number(1) + number(0)): b"malformed",
        packet(b"z", b""): b"malformed",
    }
    for request, reason in refusals.items():
        client.sendall(request)
        kind, body = receive(client)
        assert kind == b"F" and reason in body
    client.sendall(start(text(b"true")))
    assert receive(client)[0] == b"A"


def test_a_client_that_stalls_floods_or_sends_garbage_costs_only_itself(served, connect):
    served.serve("--user-connections", "6", "--user-memory", "4M")
    chance = random.Random(1)
    for garbage in (
        b"GET / HTTP/1.1\r\n",
        HEAD.pack(b"s", 1, 1 << 31),
        HEAD.pack(b"s", 1, 5 << 20),
        chance.randbytes(99),
    ):
        client, _ = connect()
        client.sendall(garbage)
        assert receive(client)[0] == b"F" and receive(client) is None
    connect()[0].sendall(start(text(b"true"))[:12])
    deaf, _ = connect()
    deaf.setblocking(False)
    rows = start(text(b"true")) + packet(b"r", number(0) + number(0) + number(300) + number(1))
    with pytest.raises(BlockingIOError):
        while True:
            deaf.send(rows * 100)
    greetings = [connect()[1] for _ in range(8)]
    assert [kind for kind, _ in greetings] == [b"H"] * 4 + [b"F"] * 4
    assert b"6 connections" in greetings[-1][1] and b"6 connections" in served.run(ROOT, status=2).stderr
    assert served.run(ANN, "-c", "file", status=0).stdout == b"300\n"


def test_memory_is_limited_for_each_user(served, connect):
    served.serve("--user-memory", "600K")
    for _ in range(2):
        client, _ = connect()
        client.sendall(start(text(b"true")))
        assert receive(client)[0] == b"A"
    assert b"limit of 600K" in served.run(ROOT, status=2).stderr
    assert served.find(ANN, "file1.h")
    client.close()
    served.until(lambda: served.run(ROOT).returncode == 0)


def test_a_slow_query_is_ended_while_others_are_answered(site):
    site.box.make("quick", *(f"{'a' * 30}!{i}" for i in range(2000)))
    site.index()
    site.serve("--query-seconds", "1")
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(site.run, ANN, "re:^(a+)+\\1$", status=2)
        assert site.find(BOB, "quick") == ["quick"]
        assert b"longer than its limit of 1 second" in slow.result().stderr


def test_many_users_at_once_each_get_their_own(site):
    users = [User(61100 + i, 62100) for i in range(64)]
    for user in users:
        site.box.make(f"{user.uid}/file")
        os.chown(site.tree / str(user.uid), user.uid, user.gid)
        (site.tree / str(user.uid)).chmod(0o700)
    site.index()
    site.serve()
    with ThreadPoolExecutor(len(users)) as pool:
        found = list(pool.map(lambda user: site.find(user, "exact:file"), users))
    assert found == [[f"{user.uid}/file"] for user in users]
