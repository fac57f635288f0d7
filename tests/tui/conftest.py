"""The browser in a real terminal: a tmux server of the tests' own, whose screen they read."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

PATIENCE = 30  # seconds; only a failing test waits that long

CONFIGURATION = """
set -g default-terminal screen-256color
set -g default-shell /bin/sh
set -g status off
set -g exit-empty off
set -g escape-time 0
set -g set-clipboard on
"""


def until(probe, describe=lambda: ""):
    """Gives what `probe` returns, as soon as that is true."""
    deadline, pause = time.monotonic() + PATIENCE, 0.005
    while not (result := probe()):
        assert time.monotonic() < deadline, describe()
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return result


class Tmux:
    def __init__(self, folder):
        (folder / "tmux.conf").write_text(CONFIGURATION)
        self.command = [shutil.which("tmux"), "-u", "-S", folder / "socket", "-f", folder / "tmux.conf"]
        self.sessions = 0

    def __call__(self, *arguments, check=True):
        env = {"LC_ALL": "C.UTF-8", "PATH": "/usr/bin:/bin"}
        result = subprocess.run([*self.command, *arguments], env=env, capture_output=True, check=False)
        assert result.returncode == 0 or not check, result.stderr
        return result.stdout.decode(errors="replace")


class Screen:
    """One terminal, running a shell script in the sandbox's folder."""

    def __init__(self, tmux, box, script, size):
        self.tmux, self.box = tmux, box
        tmux.sessions += 1
        self.name = f"s{tmux.sessions}"
        file = box.folder / f"{self.name}.sh"
        file.write_text(script.replace("@FILES@", shlex.quote(str(box.folder / self.name))))
        tmux("new-session", "-d", "-s", self.name, "-x", str(size[0]), "-y", str(size[1]), "-c", box.folder, "sh", file)

    def file(self, suffix):
        return self.box.folder / f"{self.name}.{suffix}"

    def do(self, command, *arguments):
        return self.tmux(command, "-t", f"={self.name}:", *arguments)

    def press(self, *keys):
        self.do("send-keys", *keys)
        return self

    def ready(self):
        """Waits for the first list. Until the browser runs, the terminal itself takes keys such as Ctrl-U."""
        self.wait(" ms · ")
        return self

    def type(self, text):
        return self.press("-H", *(f"{byte:x}" for byte in text.encode()))

    def mouse(self, button, x, y, clicks=1):
        """Buttons are numbered as terminals report them: 0 left, 2 right, 64 and 65 the wheel."""
        assert self.format("mouse_sgr_flag") == "1"
        return self.type(
            "".join(f"\x1b[<{button};{x + 1};{y + 1}{end}" for end in ("M" if button >= 64 else "Mm" * clicks))
        )

    def resize(self, columns, rows):
        self.do("resize-window", "-x", str(columns), "-y", str(rows))
        return self

    def format(self, name):
        return self.do("display-message", "-p", f"#{{{name}}}").strip()

    def lines(self, *options):
        """The screen between two frames of the browser, which is when its cursor is in the prompt."""
        drawing = "#{&&:#{alternate_on},#{cursor_y}}"
        command = ["-p", *options, ";", "display-message", "-p", "-t", f"={self.name}:", drawing]
        return until(
            lambda: lines[:-2] if (lines := self.do("capture-pane", *command).split("\n"))[-2] == "0" else None
        )

    def wait_for(self, holds):
        """Waits until `holds` accepts the lines of the screen, and gives them."""
        return until(lambda: lines if holds(lines := self.lines()) else None, lambda: "\n".join(self.lines()))

    def wait(self, *texts, without=None):
        def holds(lines):
            screen = "\n".join(lines)
            return all(text in screen for text in texts) and not (without and without in screen)

        return self.wait_for(holds)

    @staticmethod
    def names(lines):
        """The first column of the list."""
        return [name for line in lines[3:-2] if (name := re.split(r"  +", line[2:].strip(" │┃"))[0])]

    def wait_names(self, *names):
        return self.wait_for(lambda lines: self.names(lines) == list(names))

    def wait_cursor(self, name):
        return self.wait_for(lambda lines: any(line.startswith(f"▸ {name} ") for line in lines))

    def wait_file(self, path):
        """The contents of a file that another program writes in one piece."""
        return until(lambda: path.exists() and path.read_bytes(), lambda: "\n".join(self.lines()))

    def until(self, probe):
        return until(probe, lambda: "\n".join(self.lines()))

    @property
    def pid(self):
        return int(self.wait_file(self.file("pid")))

    def status(self):
        """Waits for the exit status, and checks that the terminal is as it was."""
        status = int(self.wait_file(self.file("status")))
        assert self.file("after").read_text() == self.file("before").read_text()
        modes = "alternate_on}#{mouse_any_flag}#{keypad_cursor_flag}#{cursor_flag"
        self.until(lambda: self.format(modes) == "0001")
        return status

    def picked(self):
        assert self.status() == 0, self.errors()
        return self.file("out").read_bytes()

    def errors(self):
        return self.file("errors").read_text()


@pytest.fixture(scope="session")
def tmux():
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    with tempfile.TemporaryDirectory() as folder:
        server = Tmux(Path(folder))
        yield server
        server("kill-server", check=False)


def environment(box, env):
    """The start of a command line that runs a program with nothing but these variables. None leaves one out."""
    values = {"TERM": "screen-256color", "LC_ALL": "C.UTF-8", **box.env, **(env or {})}
    return ["env", "-i", *(f"{name}={value}" for name, value in values.items() if value is not None)]


@pytest.fixture(autouse=True)
def same_times(box):
    """Files made for a test get one time when they are indexed, so that their order does not depend on the clock."""
    start, index = int(time.time()) - 1, box.index

    def index_at_one_time(*arguments):
        for folder, folders, files in os.walk(box.tree):
            for path in (os.path.join(folder, name) for name in folders + files):
                if start < os.lstat(path).st_mtime <= time.time():
                    os.utime(path, (start, start), follow_symlinks=False)
        return index(*arguments)

    box.index = index_at_one_time


@pytest.fixture
def browse(tmux, box):
    """Starts `warpfind browse`. A browser that still runs after the test must end cleanly when it is told to."""
    screens = []

    def start(*arguments, size=(80, 24), env=None, command=None, within=()):
        if command is None:
            command = ["browse"] if "--engine" in arguments else ["browse", "--engine", "cpu"]
        line = shlex.join(map(str, [*within, *environment(box, env), box.program, *command, *arguments]))
        output = ">@FILES@.out" if "--pick" in arguments else ""
        script = f"""
            trap : INT QUIT
            stty -g >@FILES@.before
            sh -c 'echo $$ >"$0"; exec "$@"' @FILES@.pid {line} 2>@FILES@.errors {output}
            status=$?
            stty -g >@FILES@.after
            echo $status >@FILES@.status
            exec cat
        """
        screens.append(Screen(tmux, box, script, size))
        return screens[-1]

    yield start
    for screen in screens:
        try:
            if not screen.file("status").exists() and f"{screen.name}:" in tmux("list-sessions"):
                os.kill(screen.pid, signal.SIGTERM)
                assert (screen.status(), screen.errors()) == (143, "")
        finally:
            tmux("kill-session", "-t", f"={screen.name}", check=False)


@pytest.fixture
def shell(tmux, box):
    """An interactive shell with job control."""
    line = shlex.join([*environment(box, {"PS1": "ready$ "}), "sh", "-i"])
    screen = Screen(tmux, box, f"exec {line}", (80, 24))
    yield screen
    tmux("kill-session", "-t", f"={screen.name}", check=False)


@pytest.fixture
def recorder(box):
    """A program that writes its arguments, each with a NUL, to the file `record` beside it."""
    program = box.folder / "recorder"
    program.write_text('#!/bin/sh\nprintf "%s\\0" "$@" >"$0.new" && mv "$0.new" "${0%/*}/record"\n')
    program.chmod(0o755)
    return program


@pytest.fixture
def configure(box):
    """Writes the configuration file."""

    def write(text):
        (box.home / ".config/warpfind").mkdir(parents=True, exist_ok=True)
        (box.home / ".config/warpfind/config").write_text(text)

    return write
