"""Real mounts, in a mount namespace that ends with this process. tests/conftest.py offers the fixtures to all."""

import ctypes
import os
import shutil
import subprocess

import pytest

LIBC = ctypes.CDLL(None, use_errno=True)
NEW_MOUNT_NAMESPACE = 0x20000
RECURSIVE_AND_PRIVATE = 0x4000 | 0x40000
DETACH = 2


@pytest.fixture(scope="module")
def namespace():
    if LIBC.unshare(NEW_MOUNT_NAMESPACE) or LIBC.mount(b"none", b"/", None, RECURSIVE_AND_PRIVATE, None):
        pytest.skip("this user may not make a mount namespace")


def tool(name, *arguments):
    """Runs a tool that sets the scene, or skips the test where it is missing or refused."""
    program = shutil.which(name, path="/usr/sbin:/usr/bin:/sbin:/bin")
    if not program:
        pytest.skip(f"{name} is not installed")
    result = subprocess.run([program, *arguments], capture_output=True, text=True, check=False)
    if result.returncode:
        pytest.skip(f"{name} fails here: {result.stderr.strip()}")


class Drives:
    def __init__(self, box):
        self.box = box
        self.mounted = []

    def image(self, name, *command, megabytes=2):
        file = self.box.folder / f"{name}.img"
        with open(file, "wb") as stream:
            stream.truncate(megabytes << 20)
        tool(*(command or ["mkfs.ext4", "-O", "^has_journal"]), "-q", file)
        return file

    def mount(self, source, name, *options):
        place = self.box.tree / name
        if not place.exists():
            place.mkdir(parents=True)
        tool("mount", *options, source, place)
        self.mounted.append(place)

    def mount_fuse(self, name, source=b"test"):
        """A FUSE mount that answers only if someone reads the descriptor that this returns."""
        place = self.box.tree / name
        place.mkdir(parents=True, exist_ok=True)
        if not os.access("/dev/fuse", os.R_OK | os.W_OK):
            pytest.skip("FUSE is not available")
        fd = os.open("/dev/fuse", os.O_RDWR)
        if LIBC.mount(source, bytes(place), b"fuse.test", 0, b"fd=%d,rootmode=40000,user_id=0,group_id=0" % fd):
            pytest.skip("FUSE cannot be mounted")
        self.mounted.append(place)
        return fd

    def unmount(self, name):
        self.mounted.remove(self.box.tree / name)
        assert LIBC.umount2(bytes(self.box.tree / name), DETACH) == 0


@pytest.fixture
def drives(namespace, box):
    made = Drives(box)
    yield made
    for place in reversed(made.mounted):
        LIBC.umount2(bytes(place), DETACH)
