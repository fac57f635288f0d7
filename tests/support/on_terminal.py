"""Runs warpfind, or a shell, on a terminal."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import tty


def run_on_terminal(box, *arguments, status=0, env=None):
    """As box.run(), with a terminal as standard output."""
    reader, writer = pty.openpty()
    tty.setraw(writer)
    environment = {**box.env, "TERM": "xterm", **(env or {})}
    streams = {"stdin": subprocess.DEVNULL, "stdout": writer, "stderr": subprocess.PIPE}
    with subprocess.Popen([box.program, *arguments], env=environment, **streams) as child:
        os.close(writer)
        output = b""
        try:
            while block := os.read(reader, 65536):
                output += block
        except OSError:  # how Linux says that the other end has closed
            pass
        os.close(reader)
        messages = child.stderr.read()
    assert child.returncode == status, messages
    return subprocess.CompletedProcess(child.args, status, output, messages)


def on_terminal(box, *arguments, **options):
    """What warpfind prints, as bytes."""
    return run_on_terminal(box, *arguments, **options).stdout


class Shell:
    """An interactive shell on a terminal of its own, for a `with` block."""

    def __init__(self, box, *command):
        self.terminal, inside = pty.openpty()
        fcntl.ioctl(inside, termios.TIOCSWINSZ, struct.pack("4H", 24, 200, 0, 0))
        self.process = subprocess.Popen(
            command,
            stdin=inside,
            stdout=inside,
            stderr=inside,
            cwd=box.tree,
            env={**box.env, "TERM": "xterm", "LC_ALL": "C.UTF-8"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(inside)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.terminal)
        self.process.kill()
        self.process.wait()

    def type(self, keys, until):
        """Sends keys, and gives what the terminal shows from then until the text `until` has come."""
        os.write(self.terminal, keys.encode())
        shown = b""
        while until.encode() not in shown:
            assert select.select([self.terminal], [], [], 30)[0], (until, shown)
            shown += os.read(self.terminal, 65536)
            if shown.endswith(b"\x1b[0c"):  # fish 4 waits to be told what the terminal is
                os.write(self.terminal, b"\x1b[?1;2c")
        return shown.decode(errors="replace")
