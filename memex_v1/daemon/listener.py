"""Open the daemon's socket, and publish its address in the state folder (the current one)."""

import os
import secrets
import socket
import sys
from contextlib import suppress
from pathlib import Path

from memex_v1.daemon import client, lock, process
from memex_v1.daemon.loopback import INTERFACE, PORT_FILE, Loopback
from memex_v1.util.files import atomic_write


class Listener:
    """A Unix socket, or else a loopback port. It removes older addresses, so hold the lock."""

    def __init__(self) -> None:
        process.remove_addresses(os.curdir, client.SOCKET)
        self.loopback: Loopback | None = None
        try:
            self.socket, self._file = _listen_unix(), client.SOCKET
        except OSError:
            self.socket, self._file = socket.create_server((INTERFACE, 0)), PORT_FILE
            port, token = self.socket.getsockname()[1], secrets.token_hex(32)
            atomic_write(Path(PORT_FILE), f"{port} {token}\n".encode())
            self.loopback = Loopback(port, token)
        self._inodes = {name: _inode(name) for name in (self._file, lock.DAEMON)}

    def is_current(self) -> bool:
        """Whether the address and the lock are still ours. If not, no hook can rely on us."""
        return all(_inode(name) == inode for name, inode in self._inodes.items())

    def withdraw(self) -> None:
        """Remove the address. Hooks that have already connected can still be answered."""
        if _inode(self._file) == self._inodes[self._file]:
            with suppress(OSError):
                os.unlink(self._file)


def _listen_unix() -> socket.socket:
    if sys.platform == "win32":
        raise OSError("Python has no Unix sockets here")
    return socket.create_server(client.SOCKET, family=socket.AF_UNIX)


def _inode(name: str) -> int | None:
    try:
        return os.stat(name).st_ino
    except OSError:
        return None
