"""More roots than a process may have open files."""

import json
import os
import resource
import subprocess
import time

LIMIT, COUNT = (1024, 5000) if int(os.environ.get("WARPFIND_TEST_ROUNDS", "1")) > 1 else (128, 150)


def few_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (LIMIT, LIMIT))


def await_status(box, process, part, ready):
    while not ready(json.loads(box.run("status", "--json").stdout)[part] or {}):
        assert process.poll() is None
        time.sleep(0.1)


def test_every_command_works(box):
    """The long run has 5,000 roots under a hard limit of 1,024."""
    box.make(*(f"{number}/file" for number in range(COUNT)))

    def run(*arguments):
        result = box.run(*arguments, preexec_fn=few_files, timeout=900)
        assert result.stderr == b""
        return result.stdout.splitlines()

    run("index", *(f"tree/{number}" for number in range(COUNT)))
    box.make(*(f"{number}/new" for number in range(COUNT)))
    run("refresh")
    assert len(run("query", "--sort", "name", "file")) == len(run("diff")) == COUNT
    assert len(json.loads(run("status", "--json")[0])["roots"]) == COUNT
    run("verify")
    with subprocess.Popen([box.program, "serve", "--watch"], env=box.env, preexec_fn=few_files) as server:
        try:
            await_status(box, server, "watch", lambda watch: watch.get("method") and not watch["problem"])
            box.make("7/live")
            while not box.find("exact:live", preexec_fn=few_files):
                assert server.poll() is None
            jobs = json.loads(box.run("status", "--json").stdout)["server"]["searches"]
            assert len(run("query", "file")) == COUNT
            # A round trip for each small root would take longer than the search.
            assert json.loads(box.run("status", "--json").stdout)["server"]["searches"] == jobs + 1
        finally:
            server.terminate()
    run("forget", "tree/0")
    assert run("query", "-c", "file") == [b"%d" % (COUNT - 1)]
