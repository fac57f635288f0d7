"""`warpfind serve` and its clients. Where there is a GPU, the server uses it."""

import json
import os
import signal
import socket
import stat
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from ending import end

HEADER = struct.Struct("<I20sII")
STATUS, RUN, PAGE, BEFORE, GROUP, ANSWER, REFUSAL, HEARTBEAT = range(8)


@pytest.fixture
def serve(box):
    servers = []

    def start(*arguments):
        server = subprocess.Popen([box.program, "serve", *arguments], env=box.env, stderr=subprocess.PIPE)
        servers.append(server)
        assert b"serving" in server.stderr.readline()
        return server

    box.make(*(f"d{i % 7}/file{i}.{'ch'[i % 2]}" for i in range(300)), data=b"abc")
    box.index()
    # Once, since a stand-in for the server has only a second to answer in.
    box.release = box.run("--version").stdout.split()[1]
    yield start
    for server in servers:
        if server.poll() is None:
            messages = end(server, 30)
            assert server.returncode == 0, messages
        server.stderr.close()


def ask(box, *arguments, status=0):
    result = box.run("query", "--stats", *arguments, status=status)
    return result.stdout, json.loads(result.stderr.splitlines()[-1])


def server_status(box):
    return json.loads(box.run("status", "--json").stdout)["server"]


def connect(box):
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(30)
    folder = os.open(box.store, os.O_PATH)
    try:
        client.connect(f"/proc/self/fd/{folder}/server.socket")
    finally:
        os.close(folder)
    return client


def message(box, kind, body=b"", version=1):
    return HEADER.pack(version, box.release, kind, len(body)) + body


def receive(peer):
    _, _, kind, size = HEADER.unpack(peer.recv(HEADER.size, socket.MSG_WAITALL))
    return kind, peer.recv(size, socket.MSG_WAITALL) if size else b""


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


QUERIES = [
    [],
    ["-c", "re:[0-9]{3}"],
    ["-s", "-name", "--offset", "300", "-n", "9"],
    ["-l", "ext:h", "d3/"],
    ["--group-by", "year"],
    ["--group-by", "folder", "-n", "2"],
    ["content:abc", "file1"],
]


def test_the_server_gives_the_answers_of_the_cpu_engine(box, serve):
    box.run("index", box.tree / "d3")
    box.run("import", "-", "--as", "list", input="".join(f"{box.tree}/d1/file{i}\n" for i in range(700)).encode())
    assert server_status(box) is None and not ask(box)[1]["server"]
    serve()
    assert server_status(box)
    for arguments in [*QUERIES, ["-s", "name", "--offset", "650", "-n", "5"]]:
        (served, stats), (alone, own_stats) = ask(box, *arguments), ask(box, "--engine", "cpu", *arguments)
        assert served == alone and stats["server"] and not own_stats["server"] and own_stats["engine"] == "cpu"


def test_a_store_with_a_long_path_has_a_server(box, serve):
    box.store = box.folder / ("long" * 40)
    box.env["WARPFIND_STORE"] = str(box.store)
    box.index()
    serve()
    assert ask(box, "file299")[1]["server"]


def test_a_store_has_one_private_server_which_clears_up(box, serve):
    server = serve()
    assert b"has a server already" in box.run("serve", status=3).stderr
    assert stat.S_IMODE((box.store / "server.socket").stat().st_mode) == 0o600
    server.terminate()
    assert server.wait(30) == 0 and not (box.store / "server.socket").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to connect as another user")
def test_another_user_gets_no_answer(box, serve):
    serve()
    request = message(box, STATUS)
    os.chmod(box.store, 0o711)
    os.chmod(box.store / "server.socket", 0o666)
    for user, answered in ((0, True), (65534, False)):
        folder = os.open(box.store, os.O_PATH)
        if not (child := os.fork()):
            try:
                os.fchdir(folder)
                os.setuid(user)
                client = socket.socket(socket.AF_UNIX)
                client.connect("server.socket")
                try:
                    client.send(request)
                    os._exit(10 + bool(client.recv(1)))
                except ConnectionError:
                    os._exit(10)
            finally:
                os._exit(1)
        os.close(folder)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 10 + answered


def test_new_snapshots_are_loaded_and_replaced_ones_let_go(box, serve):
    server = serve()
    box.make("fresh")
    box.run("refresh")
    output, stats = ask(box, "fresh")
    assert output == bytes(box.tree / "fresh") + b"\n" and stats["server"]
    box.run("forget", box.tree)
    with open(f"/proc/{server.pid}/maps") as maps:
        wait_until(lambda: maps.seek(0) or str(box.store) not in maps.read())


def test_a_dead_or_stopped_server_is_done_without(box, serve):
    box.run("index", box.tree / "d3")
    expected = ask(box, "file1")[0]
    server = serve()
    server.send_signal(signal.SIGSTOP)
    output, stats = ask(box, "file1")
    assert output == expected and not stats["server"]
    server.kill()
    server.wait()
    output, stats = ask(box, "file1")
    assert output == expected and not stats["server"] and server_status(box) is None
    serve()
    assert ask(box, "file1")[1]["server"]


def test_bad_requests_are_refused_and_the_server_lives(box, serve):
    serve()
    requests = [
        message(box, STATUS, version=2),
        message(box, PAGE, bytes(8)),
        message(box, BEFORE, bytes(64)),
        message(box, GROUP, bytes(8)),
        message(box, ANSWER),
        message(box, 99),
        message(box, RUN, b"short"),
        message(box, RUN, bytes(16) + struct.pack("<4I", 64, 0, 0, 0) + b"\xff" * 64),
        message(box, RUN)[:-4] + struct.pack("<I", 2**31),
    ]
    for request in requests:
        with connect(box) as client:
            client.sendall(request)
            assert receive(client) == (REFUSAL, b"")
    with connect(box) as idle, connect(box) as halfway:
        halfway.sendall(message(box, STATUS)[:10])
        assert ask(box, "file1")[1]["server"]
        idle.sendall(message(box, STATUS))
        assert receive(idle)[0] == ANSWER


def pretend(box, behave, *arguments):
    """Runs a query against a stand-in for the server, which `behave` plays on each connection."""
    with socket.socket(socket.AF_UNIX) as listener:
        folder = os.open(box.store, os.O_PATH)
        listener.bind(f"/proc/self/fd/{folder}/server.socket")
        os.close(folder)
        listener.listen()
        listener.settimeout(30)

        def answer():
            with listener.accept()[0] as peer:
                behave(peer)

        thread = threading.Thread(target=answer)
        thread.start()
        result = ask(box, *arguments)
        thread.join()
        return result


def recorded_request(box, *arguments):
    """The first message that a query sends."""
    requests = []

    def behave(peer):
        requests.append(message(box, *receive(peer)))
        peer.sendall(message(box, ANSWER, struct.pack("<II", 1, 0)))

    pretend(box, behave, *arguments)
    return requests[0]


@pytest.mark.parametrize("fault", ["another version", "an impossible count", "dies before the page"])
def test_the_client_answers_by_itself_after(box, serve, fault):
    expected = ask(box, "file299")[0]

    def behave(peer):
        assert receive(peer)[0] == RUN
        count = 10**9 if fault == "an impossible count" else 1
        peer.sendall(message(box, ANSWER, struct.pack("<II", count, 0), version=2 if fault == "another version" else 1))

    output, stats = pretend(box, behave, "file299")
    assert output == expected and not stats["server"]


def test_heartbeats_keep_the_client_waiting(box, serve):
    """They are all sent at once, so no delay of this process can make one late."""

    def behave(peer):
        receive(peer)
        peer.sendall(message(box, HEARTBEAT) * 1000 + message(box, ANSWER, struct.pack("<II", 42, 0)))

    output, stats = pretend(box, behave, "-c")
    assert output == b"42\n" and stats["server"]


def test_a_long_search_sends_heartbeats_and_ends_with_its_client(box, serve):
    names = "".join(f"/slow/{'a' * 21}-{i}\n" for i in range(20000))
    box.run("forget", box.tree)
    box.run("import", "-", "--as", "slow", input=names.encode())
    request = recorded_request(box, "-c", r"re:^(a+)+\1(?=\d)")
    server = serve()
    idle = set(os.listdir(f"/proc/{server.pid}/fd"))
    with connect(box) as client:
        client.sendall(request)
        assert receive(client)[0] == HEARTBEAT
    # The server closes a connection only once its thread has ended, and counts a search only if it ran to its end.
    wait_until(lambda: set(os.listdir(f"/proc/{server.pid}/fd")) <= idle)
    assert server_status(box)["searches"] == 0
    server.terminate()
    assert server.wait(30) == 0


def test_the_server_outlives_a_snapshot_that_is_cut_short(box, serve):
    request = recorded_request(box, "-c", "file1")
    server = serve("--engine", "cpu")
    (snapshot,) = box.store.glob("*.snapshot")
    os.truncate(snapshot, 5000)
    with connect(box) as client:
        client.sendall(request)
        assert receive(client)[0] == REFUSAL
    assert os.fsencode(snapshot) in box.run("query", "file1", status=2).stderr
    box.run("refresh")
    assert ask(box, "file1")[1]["server"] and server.poll() is None


def test_a_replaced_snapshot_is_not_answered_from(box, serve):
    request = recorded_request(box, "-c", "file299")
    serve()
    with connect(box) as client:
        client.sendall(request)
        assert receive(client)[0] == ANSWER
    box.run("refresh")
    with connect(box) as client:
        client.sendall(request)
        assert receive(client)[0] == REFUSAL


def test_64_clients_across_refreshes_and_a_killed_server(box, serve):
    """Every state of the tree has generation files that are all of one number, so a mixed answer shows."""

    def publish(generation):
        for old in box.tree.glob("*/generation*"):
            old.unlink()
        box.make(*(f"d{i}/generation{generation}" for i in range(7)))
        box.run("refresh")

    def client(index):
        served = 0
        while not done.is_set() or not served:
            arguments = [["generation"], ["re:^gen", "-s", "-name"], ["*ation?", "-s", "size"]][index % 3]
            output, stats = ask(box, *arguments)
            lines = output.splitlines()
            assert [line.split(b"/")[-2] for line in lines] == [b"d%d" % i for i in range(7)]
            assert len({line.split(b"/")[-1] for line in lines}) == 1
            served += stats["server"]
            # Leaves the refreshes some processor time.
            done.wait(5 if box.sanitized else 0.3)

    publish(0)
    server = serve()
    done = threading.Event()
    with ThreadPoolExecutor(64) as pool:
        clients = [pool.submit(client, index) for index in range(64)]
        try:
            for generation in range(1, 7):
                publish(generation)
                if generation == 3:
                    server.kill()
                    server.wait()
                if generation == 4:
                    serve()
        finally:
            done.set()
        for finished in clients:
            finished.result()


def test_serve_can_watch(box, serve):
    serve("--watch")
    box.make("d1/arrived")
    wait_until(lambda: box.find("arrived") == ["d1/arrived"])
    assert ask(box, "arrived")[1]["server"]
    (box.tree / "d2").rename(box.tree / "moved")
    wait_until(lambda: box.find("-s", "name", "file2.c") == ["moved/file2.c"])
    assert ask(box, "-l")[0] == ask(box, "-l", "--engine", "cpu")[0]
