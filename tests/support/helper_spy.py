"""A copy of the program whose helper is a script, which counts its requests or misbehaves before the real one runs."""

import shutil
import sys

SCRIPT = """#!{python} -ISB
import _signal, _thread, os, socket

def relay():
    while data := near.recv(65536):
        program.sendall(data)

program = socket.socket(fileno=0)
near, far = socket.socketpair()
os.posix_spawn({real!r}, [{real!r}], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, far.fileno(), 0)])
_thread.start_new_thread(relay, ())
while True:
    data, descriptors, _, _ = socket.recv_fds(program, 65536, 1)
    if not data:
        break
    for descriptor in descriptors:
        name = os.path.basename(os.readlink(f"/proc/self/fd/{{descriptor}}"))
        with open({log!r}, "a") as log:
            print(name, file=log)
        if name in {answers!r}:
            program.sendall({answers!r}[name])
            os.kill(os.getpid(), {signals!r}.get(name, _signal.SIGUSR1))
    socket.send_fds(near, [data], descriptors)
"""


def relocate(box):
    """Makes the box run a copy of the program, and gives the place of that copy's helper."""
    top = box.folder / "installed"
    (top / "bin").mkdir(parents=True)
    (top / "lib/warpfind").mkdir(parents=True)
    box.program = shutil.copy(box.program, top / "bin")
    return top / "lib/warpfind/warpfind-unpack"


class Spy:
    """For an archive named in `answers`, the helper sends those bytes and crashes, or ends by its `signals`."""

    def __init__(self, box, answers=None, signals=None):
        self.log = box.folder / "requests"
        self.log.touch()
        real = box.build / "lib/warpfind/warpfind-unpack"
        helper = relocate(box)
        settings = {"answers": answers or {}, "signals": {name: int(code) for name, code in (signals or {}).items()}}
        helper.write_text(SCRIPT.format(python=sys.executable, real=str(real), log=str(self.log), **settings))
        helper.chmod(0o700)
        box.env["WARPFIND_THREADS"] = "1"

    def requests(self):
        """The names of the archives that were handed to a helper since the last call."""
        names = sorted(self.log.read_text().split())
        self.log.write_text("")
        return names
