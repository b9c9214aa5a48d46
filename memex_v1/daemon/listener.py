"""The daemon's address, published in the state folder, which is its current directory."""

import os
import secrets
import socket
import sys
from contextlib import suppress

from memex_v1.daemon import client, lock, process
from memex_v1.daemon.loopback import INTERFACE, PORT_FILE, Loopback


class Listener:
    """Only for the holder of the daemon's lock, since it removes any earlier address."""

    def __init__(self) -> None:
        process.remove_addresses(os.curdir)
        self.loopback: Loopback | None = None
        try:
            self.socket, self._file = _listen_unix(), client.SOCKET
        except OSError:
            self.socket, self._file = socket.create_server((INTERFACE, 0)), PORT_FILE
            self.loopback = _publish(self.socket.getsockname()[1])
        self._identities = {name: _identity(name) for name in (self._file, lock.DAEMON)}

    def is_current(self) -> bool:
        """False once the address or the lock was removed or replaced: no hook can rely on us."""
        return all(_identity(name) == identity for name, identity in self._identities.items())

    def withdraw(self) -> None:
        """Keeps new hooks away. Those that have connected can still be answered."""
        if _identity(self._file) == self._identities[self._file]:
            with suppress(OSError):
                os.unlink(self._file)


def _listen_unix() -> socket.socket:
    if sys.platform == "win32":
        raise OSError("Python has no Unix sockets here")
    return socket.create_server(client.SOCKET, family=socket.AF_UNIX)


def _publish(port: int) -> Loopback:
    token, draft = secrets.token_hex(32), f"{PORT_FILE}.new"
    with open(draft, "w", encoding="ascii") as file:
        file.write(f"{port} {token}\n")
    os.replace(draft, PORT_FILE)
    return Loopback(port, token)


def _identity(name: str) -> int | None:
    try:
        return os.stat(name).st_ino
    except OSError:
        return None
