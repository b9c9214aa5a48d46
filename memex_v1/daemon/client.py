"""The hook client: posts stdin to the daemon and prints the reply.

This runs on every tool call, under `python -I -S`, and its imports would be most of its cost:
`socket` and `json` alone double it. So it stands outside the package, uses only the interpreter's
own C modules and never decodes the payload. Whatever is not a plain reply goes to `recovery`.
"""

import _socket
import sys
import time

if sys.platform == "win32":
    from os import _exit, chdir, stat
else:
    from posix import _exit, chdir, stat

TYPE_CHECKING = False  # importing `typing` would cost more than everything else here
if TYPE_CHECKING:
    from typing import NoReturn

SOCKET = "daemon.sock"
MAX_PAYLOAD = 32 * 2**20

# Seconds from the start of the hook.
GUARD_TIMEOUT = 2.3  # the daemon has replied by now, if only to say that the guard is late
REPLY_TIMEOUT = 2.55  # so silence until now means that the daemon itself is stuck
HOOK_TIMEOUT = 2.9

_PREPARE_SECONDS = 0.7

# What became of a request: the daemon's HTTP status, or a stand-in where it gave none.
OK = 200
GAVE_WAY = 409
TOO_LARGE = 413
UNREACHABLE = -1  # no daemon read the request, so it is safe to send again
SILENT = -2
DIED = -3

Reply = tuple[int, bytes]


def main(home: str, host: str) -> "NoReturn":
    """Exits 0 whatever happens: hosts read some other codes as a denial."""
    try:
        started = time.time() - time.process_time()
        _exit_at(started + HOOK_TIMEOUT)
        payload = sys.stdin.buffer.read()
        sent = time.time()
        status, body = send(home, host, payload, started)
        if status != OK:
            _find_package()
            from memex_v1.daemon.recovery import recover

            body = recover(home, host, payload, started, sent, (status, body))
        sys.stdout.buffer.write(body)
        sys.stdout.buffer.flush()
    finally:
        _exit(0)


def send(home: str, host: str, payload: bytes, started: float) -> Reply:
    if len(payload) > MAX_PAYLOAD:
        return TOO_LARGE, b""
    try:
        chdir(home)
        headers = f"Memex-Stamp: {stamp()}\r\nMemex-Deadline: {started + GUARD_TIMEOUT}\r\n"
    except OSError:
        return UNREACHABLE, b""
    return exchange(f"POST /hook/{host}", headers, payload, started + REPLY_TIMEOUT)


def stamp() -> str:
    """Names this installation. Any upgrade or reinstall writes the file anew."""
    path = __file__.encode(sys.getfilesystemencoding(), sys.getfilesystemencodeerrors())
    return f"{path.hex()}-{stat(__file__).st_ctime_ns}"


def package_root() -> str:
    """The folder that holds `memex_v1`."""
    return __file__[: -len("/memex_v1/daemon/client.py")]


def exchange(route: str, headers: str, body: bytes, until: float) -> Reply:
    """One HTTP request to the daemon of the current directory.

    A socket's path may have only about 100 bytes, and a relative one always fits.
    """
    try:
        connection, credentials = _connect(until)
    except OSError:
        return UNREACHABLE, b""
    head = f"{route} HTTP/1.1\r\n{credentials}{headers}Content-Length: {len(body)}\r\n\r\n"
    try:
        connection.sendall(head.encode() + body)
        _prepare_if_slow(connection, until - _PREPARE_SECONDS)
        return _receive(connection, until)
    except TimeoutError:
        return SILENT, b""
    except OSError:  # a reset: the other end closed with the request unread
        return UNREACHABLE, b""
    finally:
        connection.close()


def _connect(until: float) -> tuple[_socket.socket, str]:
    """A connection, and the headers that admit a request on it."""
    if sys.platform != "win32":
        try:
            return _dial(_socket.AF_UNIX, SOCKET, until), "Host: memex\r\n"
        except OSError:
            pass
    _find_package()
    from memex_v1.daemon.loopback import Loopback

    loopback = Loopback.published()
    return _dial(_socket.AF_INET, loopback.address, until), loopback.credentials()


def _dial(family: int, address: str | tuple[str, int], until: float) -> _socket.socket:
    connection = _socket.socket(family)
    try:
        connection.settimeout(_left(until))
        connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection


def _prepare_if_slow(connection: _socket.socket, moment: float) -> None:
    """Loads the code for giving up while there is still time.

    A stuck daemon fails many hooks at once, and they could not all load it in their last moment.
    """
    connection.settimeout(_left(moment))
    try:
        connection.recv(1, _socket.MSG_PEEK)
    except TimeoutError:
        _find_package()
        from memex_v1.daemon import (
            fail_open,  # noqa: F401
            recovery,  # noqa: F401  # noqa: F401
        )


def _receive(connection: _socket.socket, until: float) -> Reply:
    """A whole reply or none: half a JSON object must never be printed."""
    received = b""
    while True:
        connection.settimeout(_left(until))
        if not (chunk := connection.recv(65536)):
            return DIED, b""
        received += chunk
        head, complete, body = received.partition(b"\r\n\r\n")
        length = head.partition(b"\r\ncontent-length: ")[2].partition(b"\r\n")[0]
        if complete and length.isdigit() and len(body) == int(length):
            return int(head[9:12]), body


def _left(until: float) -> float:
    return min(max(until - time.time(), 0.001), HOOK_TIMEOUT)


def _find_package() -> None:
    if (root := package_root()) not in sys.path:
        sys.path.append(root)


def _exit_at(moment: float) -> None:
    """The last resort, for waits that take no timeout, such as a stdin that never ends."""
    if sys.platform == "win32":
        import _thread

        def wait() -> None:
            time.sleep(_left(moment))
            _exit(0)

        _thread.start_new_thread(wait, ())
    else:
        import _signal  # type: ignore[import-not-found]

        _signal.signal(_signal.SIGALRM, lambda *_: _exit(0))
        _signal.setitimer(_signal.ITIMER_REAL, _left(moment))
