"""The hook client: posts stdin to the daemon and prints the reply.

This runs on every tool call, under `python -I -S`, and its imports would be most of its cost:
`socket` and `json` alone double it. So it runs as a lone module, uses only the interpreter's own C
modules and never decodes the payload. It imports from the package only if a request fails or is
slow, or there is no Unix socket.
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
GUARD_TIMEOUT = 2.3  # after this, the guard keeps its reply for the agent's next hook
REPLY_TIMEOUT = 2.55  # so the hook waits no longer
HOOK_TIMEOUT = 2.9
_DETACH_TIMEOUT = 1.0  # after which a sender takes the request over
_SENDER_TIMEOUT = 300

_RETRY_INTERVAL = 0.05
_PROBE_SECONDS = 1.0
_DOCTOR = "Run `memex v1 doctor` if this happens again."

# What became of a request: the daemon's HTTP status, or a stand-in where it gave none.
OK = 200
OUTDATED = 409  # the daemon is exiting, as for another installation, and has left the request alone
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
        request = _post(home, host, payload, started)
        status, output = request.wait(started + _DETACH_TIMEOUT)
        if status != OK:
            _find_package()
            from memex_v1.daemon.sender import Sender

            def deliver() -> bytes:
                return _deliver(request, home, host, payload, started)

            sender = Sender(home, payload, started, started + REPLY_TIMEOUT, deliver)
            output = sender.run(started + GUARD_TIMEOUT, request.descriptor)
        sys.stdout.buffer.write(output)
        sys.stdout.buffer.flush()
    finally:
        _exit(0)


def _deliver(request: "Request", home: str, host: str, payload: bytes, started: float) -> bytes:
    """Get the guard's reply, starting or replacing the daemon if need be, or raise MemexError."""
    from memex_v1.daemon import process
    from memex_v1.daemon.watchdog import Watchdog
    from memex_v1.util.errors import MemexError

    watchdog, receiver = Watchdog(home, SOCKET), process.pid(home)
    while time.time() < started + _SENDER_TIMEOUT:
        status, body = request.wait(time.time() + _PROBE_SECONDS)
        if status in (UNREACHABLE, OUTDATED):
            process.ensure_started(home)
            watchdog.kill_if_stuck()
            time.sleep(_RETRY_INTERVAL)
            request, receiver = _post(home, host, payload, started), process.pid(home)
        elif status == TIMED_OUT:
            if is_answering():
                watchdog.heard()
                is_replaced = process.pid(home) != receiver
            else:
                is_replaced = watchdog.kill_if_stuck()
            if is_replaced and request.wait(0)[0] == TIMED_OUT:
                request.end(UNREACHABLE)  # what has the request is no daemon of this folder
        elif status == OK:
            return body
        elif status == TOO_LARGE:
            limit = MAX_PAYLOAD >> 20
            raise MemexError(f"its payload is over the limit of {limit} MB. Others are unaffected.")
        elif status == DIED:
            raise MemexError(f"the daemon died. The next hook starts a new one. {_DOCTOR}")
        else:
            raise MemexError(body.decode(errors="replace"))
    raise MemexError(f"it had no answer in {_SENDER_TIMEOUT} seconds. Run `memex v1 stop`.")


def send(home: str, host: str, payload: bytes, started: float) -> tuple[int, bytes]:
    """Post a hook's payload once, and return the status and the body of the reply."""
    return _post(home, host, payload, started).finish(started + REPLY_TIMEOUT)


def _post(home: str, host: str, payload: bytes, started: float) -> "Request":
    request = Request()
    if len(payload) > MAX_PAYLOAD:
        return request.end(TOO_LARGE)
    try:
        chdir(home)
        headers = f"Memex-Stamp: {install_stamp()}\r\nMemex-Deadline: {started + GUARD_TIMEOUT}\r\n"
    except OSError:
        return request.end(UNREACHABLE)
    return request.begin(f"POST /hook/{host}", headers, payload)


def ask_health(deadline: float) -> tuple[int, bytes]:
    return Request().begin("GET /health", "", b"").finish(deadline)


def is_answering() -> bool:
    return ask_health(time.time() + _PROBE_SECONDS)[0] == OK


def install_stamp() -> str:
    """Identify this installation. Any upgrade or reinstall writes this file anew."""
    path = __file__.encode(sys.getfilesystemencoding(), sys.getfilesystemencodeerrors())
    return f"{path.hex()}-{stat(__file__).st_ctime_ns}"


class Request:
    """One HTTP request to the daemon of the current directory. A wait for it can be resumed.

    A socket's path may have only about 100 bytes, and a relative one always fits.
    """

    def __init__(self) -> None:
        self._connection: _socket.socket | None = None
        self._unsent, self._received = memoryview(b""), b""
        self._result = UNREACHABLE, b""

    @property
    def descriptor(self) -> int:
        return self._connection.fileno() if self._connection else -1

    def begin(self, route: str, headers: str, body: bytes) -> "Request":
        try:
            self._connection, credentials = _connect(time.time() + _PROBE_SECONDS)
        except OSError:
            return self
        head = f"{route} HTTP/1.1\r\n{credentials}{headers}Content-Length: {len(body)}\r\n\r\n"
        self._unsent = memoryview(head.encode() + body)
        return self

    def end(self, status: int, body: bytes = b"") -> "Request":
        if self._connection:
            self._connection.close()
        self._connection, self._result = None, (status, body)
        return self

    def wait(self, deadline: float) -> tuple[int, bytes]:
        """Return the status and the whole body, or no body: half of it must never be printed."""
        try:
            while connection := self._connection:
                connection.settimeout(_time_left(deadline))
                if self._unsent:
                    self._unsent = self._unsent[connection.send(self._unsent) :]
                else:
                    self._take(connection.recv(65536))
        except TimeoutError:
            return TIMED_OUT, b""
        except OSError:  # a reset: the other end closed with the request unread
            self.end(UNREACHABLE)
        return self._result

    def finish(self, deadline: float) -> tuple[int, bytes]:
        """Wait for the last time."""
        return self.end(*self.wait(deadline))._result

    def _take(self, chunk: bytes) -> None:
        self._received += chunk
        head, complete, body = self._received.partition(b"\r\n\r\n")
        length = head.partition(b"\r\ncontent-length: ")[2].partition(b"\r\n")[0]
        if complete and length.isdigit() and len(body) == int(length):
            self.end(int(head[9:12]), body)
        elif not chunk:
            self.end(DIED)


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
