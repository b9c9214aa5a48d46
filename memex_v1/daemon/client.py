"""The hook client: posts stdin to the daemon and prints the reply.

This runs on every tool call, under `python -I -S`, and its imports would be most of its cost:
`socket` and `json` alone double it. So it runs as a lone module, uses only the interpreter's own C
modules and never decodes the payload. It imports from the package only if a request fails or there
is no Unix socket.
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

_PRELOAD_SECONDS = 0.7  # before the reply timeout
_RETRY_INTERVAL = 0.05
_DOCTOR = "Run `memex v1 doctor` if this happens again."

# What became of a request: the daemon's HTTP status, or a stand-in where it gave none.
OK = 200
OUTDATED = 409  # the daemon is of another installation, and is exiting
TOO_LARGE = 413
UNREACHABLE = -1  # no daemon read the request, so it is safe to send again
TIMED_OUT = -2
DIED = -3


def main(home: str, host: str) -> "NoReturn":
    """Handle one hook, and exit with 0 whatever happens: hosts read some codes as a denial."""
    try:
        started = time.time() - time.process_time()
        _exit_at(started + HOOK_TIMEOUT)
        payload = sys.stdin.buffer.read()
        try:
            output = _deliver(home, host, payload, started)
        except Exception as error:
            _find_package()
            from memex_v1.daemon.fail_open import report_unchecked

            output = report_unchecked(home, payload, started, error)
        sys.stdout.buffer.write(output)
        sys.stdout.buffer.flush()
    finally:
        _exit(0)


def _deliver(home: str, host: str, payload: bytes, started: float) -> bytes:
    """Get the guard's reply, starting a daemon if need be. Raises MemexError if there is none."""
    first_sent = last_sent = time.time()
    status, body = send(home, host, payload, started)
    if status == OK:
        return body

    _find_package()
    from memex_v1.daemon import process
    from memex_v1.util.errors import MemexError

    deadline = started + GUARD_TIMEOUT
    while status in (UNREACHABLE, OUTDATED) and time.time() < deadline:
        process.ensure_started(home, deadline)
        time.sleep(_RETRY_INTERVAL)
        last_sent = time.time()
        status, body = send(home, host, payload, started)

    if status == OK:
        return body
    if status == TOO_LARGE:
        limit = MAX_PAYLOAD >> 20
        raise MemexError(f"its payload is over the limit of {limit} MB. Others are unaffected.")
    if status == DIED:
        raise MemexError(f"the daemon died. The next hook starts a new one. {_DOCTOR}")
    if status in (TIMED_OUT, UNREACHABLE, OUTDATED):
        if process.kill_if_stuck(home, SOCKET, last_sent if status == TIMED_OUT else first_sent):
            raise MemexError(f"the daemon did not answer and is being replaced. {_DOCTOR}")
        raise MemexError(f"the daemon was slow to start. {_DOCTOR}")
    raise MemexError(body.decode(errors="replace"))


def send(home: str, host: str, payload: bytes, started: float) -> tuple[int, bytes]:
    if len(payload) > MAX_PAYLOAD:
        return TOO_LARGE, b""
    try:
        chdir(home)
        headers = f"Memex-Stamp: {install_stamp()}\r\nMemex-Deadline: {started + GUARD_TIMEOUT}\r\n"
    except OSError:
        return UNREACHABLE, b""
    return request(f"POST /hook/{host}", headers, payload, started + REPLY_TIMEOUT)


def install_stamp() -> str:
    """Identify this installation. Any upgrade or reinstall writes this file anew."""
    path = __file__.encode(sys.getfilesystemencoding(), sys.getfilesystemencodeerrors())
    return f"{path.hex()}-{stat(__file__).st_ctime_ns}"


def request(route: str, headers: str, body: bytes, deadline: float) -> tuple[int, bytes]:
    """Make one HTTP request to the daemon of the current directory. Returns status and body.

    A socket's path may have only about 100 bytes, and a relative one always fits.
    """
    try:
        connection, credentials = _connect(deadline)
    except OSError:
        return UNREACHABLE, b""
    head = f"{route} HTTP/1.1\r\n{credentials}{headers}Content-Length: {len(body)}\r\n\r\n"
    try:
        connection.sendall(head.encode() + body)
        _preload_if_slow(connection, deadline - _PRELOAD_SECONDS)
        return _receive(connection, deadline)
    except TimeoutError:
        return TIMED_OUT, b""
    except OSError:  # a reset: the other end closed with the request unread
        return UNREACHABLE, b""
    finally:
        connection.close()


def _connect(deadline: float) -> tuple[_socket.socket, str]:
    """Return a connection, and the headers that authenticate a request on it."""
    if sys.platform != "win32":
        try:
            return _dial(_socket.AF_UNIX, SOCKET, deadline), "Host: memex\r\n"
        except OSError:
            pass
    _find_package()
    from memex_v1.daemon.loopback import Loopback

    loopback = Loopback.published()
    return _dial(_socket.AF_INET, loopback.address, deadline), loopback.credentials()


def _dial(family: int, address: str | tuple[str, int], deadline: float) -> _socket.socket:
    connection = _socket.socket(family)
    try:
        connection.settimeout(_time_left(deadline))
        connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection


def _preload_if_slow(connection: _socket.socket, moment: float) -> None:
    """Import `fail_open` if the reply has not begun by `moment`, while there is still time.

    A stuck daemon fails many hooks at once, and they could not all load it in their last moment.
    """
    connection.settimeout(_time_left(moment))
    try:
        connection.recv(1, _socket.MSG_PEEK)
    except TimeoutError:
        _find_package()
        from memex_v1.daemon import fail_open  # noqa: F401


def _receive(connection: _socket.socket, deadline: float) -> tuple[int, bytes]:
    """Read a whole reply or none: half a JSON object must never be printed."""
    received = b""
    while True:
        connection.settimeout(_time_left(deadline))
        if not (chunk := connection.recv(65536)):
            return DIED, b""
        received += chunk
        head, complete, body = received.partition(b"\r\n\r\n")
        length = head.partition(b"\r\ncontent-length: ")[2].partition(b"\r\n")[0]
        if complete and length.isdigit() and len(body) == int(length):
            return int(head[9:12]), body


def _time_left(deadline: float) -> float:
    return min(max(deadline - time.time(), 0.001), HOOK_TIMEOUT)


def _find_package() -> None:
    if (root := __file__[: -len("/memex_v1/daemon/client.py")]) not in sys.path:
        sys.path.append(root)


def _exit_at(moment: float) -> None:
    """Set a timer that ends the process, for waits that take no timeout, as on stdin."""
    if sys.platform == "win32":
        import _thread

        def wait() -> None:
            time.sleep(_time_left(moment))
            _exit(0)

        _thread.start_new_thread(wait, ())
    else:
        import _signal  # type: ignore[import-not-found]

        _signal.signal(_signal.SIGALRM, lambda *_: _exit(0))
        _signal.setitimer(_signal.ITIMER_REAL, _time_left(moment))
