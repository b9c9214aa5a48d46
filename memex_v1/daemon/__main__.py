"""The daemon's process: `python -m memex_v1.daemon STATE_FOLDER`. Hooks start it on demand."""

import argparse
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from memex_v1.daemon import client, failures, lock, process
from memex_v1.daemon.fail_open import START_FAILURE
from memex_v1.daemon.listener import Listener
from memex_v1.util.home import make_private


def main() -> NoReturn:
    parser = argparse.ArgumentParser(prog="python -m memex_v1.daemon", description=__doc__)
    parser.add_argument("home", type=Path, help="the state folder")
    parser.add_argument(
        "--idle-seconds", type=float, default=30 * 60, help="exit after this long without a hook"
    )
    arguments = parser.parse_args()
    home = arguments.home.absolute()
    try:
        _run(home, arguments.idle_seconds)
    except Exception as error:
        stage = START_FAILURE if process.is_starting(str(home)) else "The daemon failed"
        failures.record(home, f"{stage}: {failures.describe(error)}")
        _exit(1)
    _exit(0)


def _run(home: Path, idle_timeout: float) -> None:
    os.umask(0o077)
    os.chdir(make_private(home))
    if lock.acquire(lock.DAEMON) is None:
        return
    process.set_due(os.curdir, process.START_TIMEOUT)
    stamp = client.install_stamp()  # before the imports, so that an upgrade during them is noticed
    listener = Listener()  # hooks queue on this, asleep, through the slow imports below

    from memex_v1.daemon.server import DaemonServer

    DaemonServer(home, listener, stamp, idle_timeout).serve_until_stopped()


def _exit(code: int) -> NoReturn:
    """Exit without waiting for any thread, and end all child processes."""
    if sys.platform != "win32" and os.getsid(0) == os.getpid():
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.killpg(0, signal.SIGTERM)
    os._exit(code)


if __name__ == "__main__":
    main()
