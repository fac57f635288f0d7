"""--host: against two sshd of the tests' own on loopback, and against stand-ins for ssh."""

import getpass
import json
import os
import random
import shutil
import socket
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest
from ending import end
from sharing import ROUNDS, TERMS, comparable, grow, random_query

SSHD = shutil.which("sshd", path="/usr/sbin:/usr/bin")
ZONES = {"a": "Pacific/Kiritimati", "b": "Pacific/Pago_Pago"}


def start_sshd(box, host, keys):
    """Gives the process and its port. As root, sshd wants a folder in /run, which it gets in a namespace of its own."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    env = {**box.env, "WARPFIND_STORE": box.folder / f"{host}.store", "TZ": ZONES[host]}
    settings = [f"ListenAddress 127.0.0.1:{port}", f"HostKey {keys}/host", f"AuthorizedKeysFile {keys}/user.pub"]
    settings += [
        "PidFile none",
        "StrictModes no",
        "PermitUserRC no",
        "AuthenticationMethods publickey",
        "LogLevel INFO",
    ]
    settings += ["SetEnv " + " ".join(f'"{name}={value}"' for name, value in env.items())]
    (config := keys / f"{host}.config").write_text("\n".join(settings) + "\n")
    command = [SSHD, "-D", "-e", "-f", config]
    if os.geteuid() == 0 and not os.path.isdir("/run/sshd"):
        command = [
            "unshare",
            "-m",
            "sh",
            "-c",
            'mount -t tmpfs none /run && mkdir /run/sshd && exec "$@"',
            "-",
            *command,
        ]
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if b"listening" not in (line := server.stderr.readline()):
        end(server, 30)
        pytest.skip(f"sshd does not start: {line}")
    return server, port


@pytest.fixture
def sshd(box):
    if not SSHD or not shutil.which("ssh"):
        pytest.skip("OpenSSH is not installed")
    servers = {}
    with tempfile.TemporaryDirectory() as folder:
        keys = Path(folder)
        for name in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / name], check=True)
        (keys / "known").write_text("tests " + (keys / "host.pub").read_text())
        lines = ["HostName 127.0.0.1", f"User {getpass.getuser()}", f"IdentityFile {keys}/user", "IdentitiesOnly yes"]
        lines += ["IdentityAgent none", "BatchMode yes", "HostKeyAlias tests", f"UserKnownHostsFile {keys}/known"]
        lines += ["KexAlgorithms curve25519-sha256"]
        try:
            for host in ZONES:
                servers[host], port = start_sshd(box, host, keys)
                lines += [f"Host {host}", f"Port {port}"]
            (keys / "config").write_text("\n".join(lines) + "\n")
            box.env["WARPFIND_SSH"] = f"ssh -F {keys}/config"
            yield servers
        finally:
            for server in servers.values():
                if server.poll() is None:
                    end(server, 30)


@pytest.fixture
def stand_in(box):
    """In place of ssh: runs the command here with the host's store, or else the script HOST.sh."""
    program = box.folder / "ssh"
    program.write_text(
        f'#!/bin/sh\ncd {box.folder}\n[ ! -e "$1.sh" ] || exec sh "$1.sh"\n'
        f'TZ={ZONES["a"]} WARPFIND_STORE="$PWD/$1.store" exec $2\n'
    )
    program.chmod(0o755)
    box.env["WARPFIND_SSH"] = str(program)


def plant(box, chance, count):
    """A tree for each host, and both in the sandbox's own store."""
    if os.geteuid() != 0:
        pytest.skip("only root can give files away")
    for host in ZONES:
        box.make(f"{host}/new year.txt", data=b"one\nsecond word\n")
        os.utime(box.tree / host / "new year.txt", (0, 1_577_836_800 - 60 * (host == "a")))
        grow(chance, box.tree / host, count, archives=True)
    os.sync()
    for host in ZONES:
        box.run("index", "--archives", "--store", f"{host}.store", box.tree / host)
    box.run("index", "--archives", *(box.tree / host for host in ZONES))


def check_equal(box, *arguments, command="query"):
    local = box.run(command, *arguments, status=None)
    merged = box.run(command, "--host", "a,b", *arguments, status=None)
    output = merged.stdout
    for host in ZONES:
        output = output.replace(f'"host":"{host}",'.encode(), b"")
        output = output.replace(f"{host}:{box.tree}/{host}".encode(), f"{box.tree}/{host}".encode())
    assert (comparable(merged), output) == (comparable(local), local.stdout), arguments
    return merged.stdout


def test_two_hosts_equal_one_store_with_both_trees(box, sshd):
    plant(box, random.Random(0), 700)
    assert check_equal(box).startswith(f"a:{box.tree}/a\n".encode())
    check_equal(box, "--sort", "-size,name", "--offset", "900", "-n", "20", "--json")
    assert check_equal(box, "-c", "modified:2019-12-31", "year") == b"1\n"
    check_equal(box, "--group-by", "year,ext")
    check_equal(box, "--lines", "content:second")
    check_equal(box, "-i", "gamma", command="locate")
    end(sshd["a"], 30)
    result = box.run("query", "--host", "a", "--host", "b", "year", status=2)
    assert result.stdout == f"b:{box.tree}/b/new year.txt\n".encode()
    assert result.stderr.startswith(b"warpfind: a: ssh: ") and b"refused" in result.stderr


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_every_query_merges_exactly(box, stand_in, seed):
    chance = random.Random(seed)
    plant(box, chance, 900)
    reading = ["content:word", "text:word", "is:broken", f"in:{box.tree}/b", "newer:tree/b", "user:root"]
    for term in reading:
        check_equal(box, term)
    for _ in range(40):
        check_equal(box, *random_query(chance, TERMS + reading))
    for order in ("path", "-name", "ext,-size", "best", "-modified"):
        for term in ("!x", "content:word"):
            check_equal(box, term, "--sort", order, "--offset", str(chance.randrange(300, 1500)), "-n", "7")
    check_equal(box, "--lines", "text:second")
    check_equal(box, "in:/no/such/place")


def test_a_path_on_several_hosts_shows_once_for_each(box, stand_in):
    box.make(*(f"f{i}" for i in range(400)), "new\nline", data=b"xy")
    for host in "ab":
        box.run("index", "--store", f"{host}.store", box.tree)
    rows = box.rows("--host", "b,a,b", "--sort", "name")
    assert [row["host"] for row in rows] == ["b", "a"] * 402 and rows[0]["path"] == f"{box.tree}/f0"
    assert box.rows("--host", "b,a", "--sort", "name", "--offset", "701", "-n", "4") == rows[701:705]
    assert box.run("query", "--host", "a,b", "--total").stdout == b"802\t1604\n"
    assert box.run("query", "--host", "a", "line").stdout == f"a:$'{box.tree}/new\\nline'\n".encode()
    assert box.paths("--host", "a", "line") == [f"a:{box.tree}/new\nline"]
    assert f"\na:{box.tree}/f399,f399,".encode() in box.run("query", "--host", "a", "--csv", "f399").stdout
    assert box.run("query", "--host", "a", "--fields", "host,name", "f399").stdout == b"a\tf399\n"
    assert box.paths("--host", "a", "--recheck", "inlist:/dev/stdin", input=b"tree/f7") == [f"a:{box.tree}/f7"]
    assert b"there is no user 'nemo'" in box.run("query", "--host", "a,b", "user:nemo", status=1).stderr
    assert b"samefile:" in box.run("query", "--host", "a", "samefile:tree/f0", status=2).stderr
    for bad in ("", "a,", "-oProxyCommand=x", "a b"):
        assert b"is not the name of a host" in box.run("query", f"--host={bad}", status=2).stderr


def test_a_host_that_fails_is_named_and_the_others_answer(box, stand_in):
    box.make("file")
    box.run("index", "--store", "good.store", box.tree)
    failure = b"\x0e\x1b[2Jbad\0"
    (box.folder / "packet").write_bytes(struct.pack("<cII", b"F", 0, len(failure)) + failure)
    scripts = {
        "hangs": ("exec sleep 60", b"did not answer within 8 seconds"),
        "lacks": ("echo 'sh: warpfind: not found' >&2", b"warpfind: not found"),
        "chatty": ("echo Welcome to this machine; exec cat", b"login script"),
        "hostile": ("cat packet; exec cat", b"\\e[2Jbad"),
        "empty": (None, b"no snapshot yet"),
    }
    for host, (script, _) in scripts.items():
        if script:
            (box.folder / f"{host}.sh").write_text(script)
    result = box.run("query", "--host", ",".join([*scripts, "good"]), "file", status=2)
    assert result.stdout == f"good:{box.tree}/file\n".encode() and b"\x1b" not in result.stderr
    said = dict(line.split(b": ", 2)[1:] for line in result.stderr.splitlines())
    assert set(said) == {host.encode() for host in scripts}
    assert all(reason.replace(b"\\e", b"") in said[host.encode()] for host, (_, reason) in scripts.items()), said
    assert box.run("locate", "--host", "lacks,good", "-c", "-b", "file", status=2).stdout == b"1\n"
    assert box.run("query", "--host", "lacks,empty", status=2).stderr.count(b"\n") == 2


def test_a_host_with_no_store_asks_its_shared_server(site):
    site.box.make("file", data=b"word")
    site.index()
    site.serve(socket=site.box.env["WARPFIND_SYSTEM_SOCKET"])
    env = {"WARPFIND_SSH": "sh -c 'WARPFIND_STORE=none exec $1'"}
    for term in ("file", "content:word"):
        assert json.loads(site.box.run("query", "--host", "a", "--json", term, env=env).stdout)["name"] == "file"
    assert site.box.run("query", "--host", "a", "--lines", "content:word", env=env).stdout.endswith(b"file:1:word\n")
