"""A running `warpfind watch`, and the comparison of its store with a fresh crawl."""

import json
import shutil
import signal
import subprocess
import time

import pytest
from ending import end

PATIENCE = 40
# Besides every entry's facts: what only a filter, an order or a group shows.
QUERIES = [
    ["--json"],
    ["is:empty"],
    ["is:clutter", "!is:ignored"],
    ["is:hidden", "--sort", "-size,name"],
    ["depth:>=2", "--sort", "-modified", "--offset", "3"],
    ["--json", "--group-by", "folder"],
]


class Watcher:
    def __init__(self, box):
        self.box = box
        self.process = None
        self.index_options = []
        self.preexec = None

    def index(self, *options):
        self.index_options = options
        self.box.run("index", self.box.tree, *options, preexec_fn=self.preexec)

    def start(self, *options, audit=False, wait=True):
        """Without the audit, which would hide a change that the events had missed."""
        self.process = subprocess.Popen(
            [self.box.program, "watch", *options, *([] if audit else ["--no-audit"])],
            env=self.box.env,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            preexec_fn=self.preexec,
        )
        if wait:
            self.until(lambda: (state := self.state()) and state["method"] and not state["problem"])

    def stop(self, how=signal.SIGTERM):
        """Gives what it printed."""
        process, self.process = self.process, None
        messages = end(process, PATIENCE, how)
        assert process.returncode == (-how if how == signal.SIGKILL else 0), messages
        return messages

    def state(self):
        return json.loads(self.box.run("status", "--json", status=None).stdout)["watch"]

    def until(self, condition, explain=str):
        """Waits for a condition. The pauses grow, as each look costs several processes."""
        deadline, pause = time.monotonic() + PATIENCE, 0.02
        while not condition():
            assert self.process.poll() is None, self.process.stderr.read()
            assert time.monotonic() < deadline, explain()
            time.sleep(pause)
            pause = min(pause * 1.5, 1)

    def answer(self, store, query):
        return self.box.run("query", "--store", store, *query, status=None).stdout.splitlines()

    def assert_current(self):
        fresh = self.box.folder / "fresh"

        def difference():
            """Crawls each time, as the disk may allocate a file's blocks late."""
            shutil.rmtree(fresh, ignore_errors=True)
            self.box.run("index", "--store", fresh, self.box.tree, *self.index_options, preexec_fn=self.preexec)
            for query in QUERIES:
                watched, crawled = self.answer(self.box.store, query), self.answer(fresh, query)
                if watched != crawled:
                    return query, sorted(set(watched) ^ set(crawled))[:12]
            return None

        self.until(lambda: not difference(), difference)

    def file(self, suffix):
        """The store's snapshot or overlay, or None."""
        return next(self.box.store.glob(f"*.{suffix}"), None)


@pytest.fixture
def watcher(box):
    watcher = Watcher(box)
    yield watcher
    if watcher.process:
        assert watcher.stop() == b""
