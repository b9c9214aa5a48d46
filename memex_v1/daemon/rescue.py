"""Watch a silent daemon until it answers or is killed, for a hook that cannot fork a sender."""

import os
import sys
import time

from memex_v1.daemon import client, process
from memex_v1.daemon.watchdog import Watchdog


def main() -> None:
    os.chdir(home := sys.argv[1])
    watchdog, daemon = Watchdog(home, client.SOCKET), process.pid(home)
    while daemon is not None and process.pid(home) == daemon:
        if client.is_answering() or watchdog.kill_if_stuck():
            return
        time.sleep(1)
