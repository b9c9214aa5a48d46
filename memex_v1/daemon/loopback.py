"""The daemon's TCP address and token, for systems that have no Unix socket.

Any local user, and any web page, can reach a loopback port. What admits a request is the token in
the owner-only port file.
"""

from memex_v1.daemon import lock

PORT_FILE = "daemon.port"
INTERFACE = "127.0.0.1"


class Loopback:
    def __init__(self, port: int, token: str) -> None:
        self.address = (INTERFACE, port)
        self.host = f"{INTERFACE}:{port}"
        self.authorization = f"Bearer {token}"

    @classmethod
    def published(cls) -> "Loopback":
        """Read the address of the current directory's daemon. Raises OSError if none listens."""
        with open(PORT_FILE, "rb") as file:
            words = file.read().decode(errors="replace").split()
        # The port of a daemon that was killed may be anyone's by now, and must get no payload.
        if len(words) != 2 or not words[0].isdecimal() or lock.holder(lock.DAEMON) is None:
            raise ConnectionRefusedError
        return cls(int(words[0]), words[1])

    def credentials(self) -> str:
        return f"Host: {self.host}\r\nAuthorization: {self.authorization}\r\n"
