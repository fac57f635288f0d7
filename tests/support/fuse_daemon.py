"""The least that a FUSE daemon can be: it serves folders and empty files, and fails when it is told to."""

import errno
import os
import stat
import struct
import threading

LOOKUP, FORGET, GETATTR, STATFS, INIT, OPENDIR, READDIR, RELEASEDIR = 1, 2, 3, 17, 26, 27, 28, 29
INTERRUPT, BATCH_FORGET = 36, 42
REQUEST = struct.Struct("<IIQQ16x")


class FuseDaemon:
    """Serves `folders`, which gives the number of files in each, on a mounted descriptor of /dev/fuse."""

    def __init__(self, fd, **folders):
        self.fd = fd
        self.dying = False  # at the next request
        self.errors = {}  # by folder, the errno of its listing
        self.on_listing = lambda folder: True  # false leaves the listing unanswered
        self.paths = [None, ""]  # by node
        for folder, count in folders.items():
            self.paths += [folder, *(f"{folder}/{number}" for number in range(count))]
        threading.Thread(target=self.serve, daemon=True).start()

    def mode(self, node):
        return stat.S_IFREG | 0o644 if "/" in self.paths[node] else stat.S_IFDIR | 0o755

    def attributes(self, node):
        return struct.pack("<Q52xII20x", node, self.mode(node), 1)

    def children(self, node):
        return {
            os.path.basename(path).encode(): child
            for child, path in enumerate(self.paths)
            if path and os.path.dirname(path) == self.paths[node]
        }

    def listing(self, node, offset, size):
        body = b""
        for position, (name, child) in list(enumerate(self.children(node).items(), 1))[offset:]:
            record = struct.pack("<QQII", child, position, len(name), self.mode(child) >> 12) + name
            record += bytes(-len(record) % 8)
            if len(body) + len(record) > size:
                break
            body += record
        return body

    def answer(self, opcode, node, arguments):
        """A reply's body, or an errno."""
        if opcode == LOOKUP:
            child = self.children(node).get(arguments.rstrip(b"\0"))
            return struct.pack("<Q32x", child) + self.attributes(child) if child else errno.ENOENT
        if opcode == READDIR:
            return self.errors.get(self.paths[node]) or self.listing(node, *struct.unpack_from("<8xQI", arguments))
        if opcode == GETATTR:
            return bytes(16) + self.attributes(node)
        fixed = {INIT: struct.pack("<II56x", 7, 26), OPENDIR: bytes(16), RELEASEDIR: b"", STATFS: bytes(80)}
        return fixed.get(opcode, errno.ENOSYS)

    def serve(self):
        try:
            while (request := os.read(self.fd, 1 << 20)) and not self.dying:
                _, opcode, unique, node = REQUEST.unpack_from(request)
                if opcode == READDIR and not self.on_listing(self.paths[node]):
                    continue
                if opcode not in (FORGET, BATCH_FORGET, INTERRUPT):
                    answer = self.answer(opcode, node, request[REQUEST.size :])
                    code, body = (answer, b"") if isinstance(answer, int) else (0, answer)
                    os.write(self.fd, struct.pack("<IiQ", 16 + len(body), -code, unique) + body)
        except OSError as error:
            if error.errno not in (errno.ENODEV, errno.ENOENT, errno.ECONNABORTED):  # it was unmounted
                raise
        finally:
            os.close(self.fd)
