"""A server whose GPU fails, with a stand-in for the CUDA module."""

import json
import shutil
import subprocess
import time

import pytest


class Server:
    def __init__(self, box):
        self.box = box
        self.faults = box.folder / "gpu"
        for folder in ("gpu", "bin", "lib/warpfind"):
            (box.folder / folder).mkdir(parents=True)
        shutil.copy(box.build / "tests/failing_gpu.so", box.folder / "lib/warpfind/warpfind-cuda.so")
        box.program = shutil.copy(box.program, box.folder / "bin")
        box.env["GPU_FOLDER"] = str(self.faults)
        box.index()
        self.process = None

    def start(self, *options):
        self.process = subprocess.Popen([self.box.program, "serve", *options], env=self.box.env, stderr=subprocess.PIPE)

    def until(self, condition):
        """Gives what `status` says of the server, once that has loaded all it can and the condition holds."""
        deadline = time.monotonic() + 60
        while True:
            state = json.loads(self.box.run("status", "--json").stdout)["server"]
            if state and state.get("loading") is False and condition(state):
                return state
            assert self.process.poll() is None and time.monotonic() < deadline, state
            time.sleep(0.02)

    def stop(self):
        self.process.terminate()
        return self.process.communicate()[1]

    def add_import(self, name):
        self.box.run("import", "-", "--as", name, input=b"/x\n")

    def uploads(self):
        log = self.faults / "log"
        return len(log.read_text().splitlines()) if log.exists() else 0


@pytest.fixture
def server(box):
    made = Server(box)
    yield made
    if made.process:
        made.process.kill()
        made.process.wait()


def test_after_a_sticky_error_it_restarts_once_and_then_tells_the_truth(box, server):
    server.start("--watch")
    server.until(lambda state: state["resident"] == 1)
    before = server.uploads()
    (server.faults / "suspended").touch()
    server.until(lambda state: state["resident"] == 1 and server.uploads() > before)

    (server.faults / "suspended").touch()
    server.until(lambda state: state["engine"] == "cpu" and state["resident"] == 0)
    assert b"restart" in box.run("status").stdout
    box.make("new")
    server.until(lambda state: box.find() == [".", "new"])
    assert server.stop().count(b"starting again") == 1 and server.process.returncode == 0


def test_a_card_that_runs_no_kernel_is_refused_before_any_upload(box, server):
    (server.faults / "no-code").touch()
    assert b"unsupported toolchain" in box.run("serve", "--engine", "gpu", status=2).stderr
    server.start()
    server.add_import("later")
    assert server.until(lambda state: state["snapshots"] == 2)["engine"] == "cpu"
    assert b"unsupported toolchain" in box.run("status").stdout and server.uploads() == 0


def test_a_snapshot_whose_upload_failed_is_not_sent_at_each_change(server):
    (server.faults / "no-upload").touch()
    server.start()
    server.until(lambda state: server.uploads())
    (server.faults / "no-upload").unlink()
    server.add_import("later")
    assert server.until(lambda state: state["snapshots"] == 2)["resident"] == 1


def test_unified_transfer_needs_concurrent_access(box, server):
    (server.faults / "no-managed").touch()
    assert b"--transfer pinned" in box.run("query", "--engine", "gpu", "--transfer", "unified", status=2).stderr
    assert not json.loads(box.run("status", "--json", "--transfer", "unified").stdout)["gpu"]["available"]
