"""Start and stop the daemon's process, from outside it.

The time on the daemon's lock file says when the daemon is *due* to answer. A start sets it some way
ahead, and the daemon sets it to the present once it serves. So a time still ahead means a daemon
that is starting if the lock is held, and one that died starting if it is not.

Many hooks may wait here at once, each taking processor time from the daemon that they wait for.
Only the one that starts it imports anything costly.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memex_v1.daemon import lock
from memex_v1.daemon.loopback import PORT_FILE

TYPE_CHECKING = False  # as in the client, which would not import `typing` for it
if TYPE_CHECKING:
    import subprocess

START_TIMEOUT = 15.0  # what a start may take, and so also the pause after one that failed
POLL_INTERVAL = 0.01
_KILL_TIMEOUT = 2.0

# This copy of the package comes after the standard library and before any other copy.
# Collecting garbage during the imports only delays the start, so it is off until after them.
_BOOTSTRAP = (
    "import gc,site,sys;gc.disable();sys.path.append(sys.argv.pop(1));site.main();"
    "from memex_v1.daemon.{} import main;main()"
)
_KEPT_VARIABLES = (
    *("HOME", "TMPDIR"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "PROGRAMDATA", "TEMP", "TMP"),
)


class StartFailed(Exception):
    """The last daemon died before it could serve, and it is too soon to try again."""


def pid(home: str) -> int | None:
    return lock.holder(os.path.join(home, lock.DAEMON))


def due(home: str) -> float:
    try:
        moment = os.stat(os.path.join(home, lock.DAEMON)).st_mtime
    except OSError:
        return 0.0
    return moment if moment <= time.time() + START_TIMEOUT else 0.0  # else the clock was set back


def is_starting(home: str) -> bool:
    return due(home) > time.time()


def set_due(home: str, seconds_ahead: float) -> None:
    moment = time.time() + seconds_ahead
    os.utime(os.path.join(home, lock.DAEMON), (moment, moment))


def check_writable(home: str) -> None:
    """Raise OSError if the state folder is read-only or full."""
    os.makedirs(home, 0o700, exist_ok=True)
    probe = os.path.join(home, f"probe.{os.getpid()}")
    descriptor = os.open(probe, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        os.write(descriptor, bytes(4096))
    finally:
        os.close(descriptor)
        os.unlink(probe)


def ensure_started(home: str) -> None:
    """Start a daemon, unless one runs or another hook is starting it. The folder must exist."""
    with _start_lock(home) as may_start:
        if may_start:
            _start(home)


def python_command(module: str, home: str) -> list[str]:
    # -E and -P rather than -I, which would hide packages installed with `pip --user`.
    python = [sys.executable, "-E", "-P", "-S", "-X", "utf8"]
    package_root = __file__[: -len("/memex_v1/daemon/process.py")]
    return [*python, "-c", _BOOTSTRAP.format(module), package_root, home]


def terminate(home: str, daemon: int, grace: float, wait: float) -> bool:
    """Give the daemon `grace` seconds to exit, then kill it. Returns whether it is gone."""
    import signal

    if sys.platform == "win32":  # no signal reaches a detached process gently
        steps = [(signal.SIGTERM, wait)]
    else:
        steps = [(signal.SIGTERM, 0.0), (signal.SIGCONT, grace)] if grace else []
        steps.append((signal.SIGKILL, wait))
    for number, seconds in steps:
        if daemon > 0 and pid(home) == daemon:
            try:
                os.kill(daemon, number)
            except OSError:  # it has just gone, or it is not ours to signal
                seconds = POLL_INTERVAL
        deadline = time.time() + seconds
        while pid(home) == daemon and time.time() < deadline:
            time.sleep(POLL_INTERVAL)
    return pid(home) != daemon


def kill(home: str, daemon: int | None, socket: str) -> None:
    """Kill a daemon that is stuck, and clear its address so that a new one is started."""
    if daemon is not None:
        terminate(home, daemon, grace=0, wait=_KILL_TIMEOUT)
    with _start_lock(home) as may_start:
        if may_start:
            remove_addresses(home, socket)


def remove_addresses(home: str, socket: str) -> None:
    for name in (socket, PORT_FILE):
        with suppress(OSError):
            os.unlink(os.path.join(home, name))


@contextmanager
def _start_lock(home: str) -> Iterator[bool]:
    """Yield whether no daemon runs or is being started. If so, that holds for the whole block."""
    if pid(home) is not None or (held := lock.acquire(os.path.join(home, lock.START))) is None:
        yield False
        return
    try:
        yield pid(home) is None
    finally:
        os.close(held)


def _start(home: str) -> None:
    check_writable(home)
    if is_starting(home):
        raise StartFailed
    os.close(os.open(os.path.join(home, lock.DAEMON), os.O_WRONLY | os.O_CREAT, 0o600))
    set_due(home, START_TIMEOUT)
    child = spawn("__main__", home)
    while pid(home) is None and child.poll() is None and is_starting(home):
        time.sleep(POLL_INTERVAL)


def spawn(module: str, home: str) -> "subprocess.Popen[bytes]":
    """Run a module of this package in a process that outlives the hook."""
    import subprocess

    def popen(flags: int = 0) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            python_command(module, home),
            # A host waits for every process that has the hook's pipes open.
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=home,
            env=_environment(home),
            start_new_session=True,
            creationflags=flags,
        )

    if sys.platform == "win32":
        # A hidden console rather than none, or each git command would open a window.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            return popen(flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:  # the host's job object lets no process leave
            return popen(flags)
    return popen()


def _environment(home: str) -> dict[str, str]:
    """Keep only what Python and git need: the daemon outlives this hook and its project."""
    environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    for name, fallback in (("PATH", os.defpath), ("LD_LIBRARY_PATH", "")):
        folders = os.environ.get(name, "").split(os.pathsep) + fallback.split(os.pathsep)
        # A relative entry would find programs in whatever repository git is run in.
        if absolute := [folder for folder in folders if os.path.isabs(folder)]:
            environment[name] = os.pathsep.join(absolute)
    # glibc would keep the memory of the largest syntax tree once for each thread.
    return environment | {"MEMEX_HOME": home, "MALLOC_ARENA_MAX": "1"}
