"""A running client, which prints one JSON event per line."""

import json
import os
import signal
import subprocess
import threading
from contextlib import suppress
from queue import Queue

from tests.clients.model import PATIENCE, take


class Process:
    def __init__(self, command, cwd, env):
        self.output, self._events = "", Queue()
        self._popen = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
        )
        self.stdin = self._popen.stdin
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def has_exited(self):
        return not self._reader.is_alive()

    def event(self, kind):
        """Wait for the next event of this kind."""
        while (event := take(self._events, self)).get("type") != kind:
            pass
        return event

    def wait(self):
        self.stdin.close()
        assert self._popen.wait(PATIENCE) == 0, self.output[-3000:]
        self._reader.join(PATIENCE)

    def kill(self):
        if self._popen.poll() is None:
            os.killpg(self._popen.pid, signal.SIGKILL)
        self.stdin.close()
        self._popen.wait()

    def _read(self):
        with self._popen.stdout as lines:
            for line in lines:
                self.output += line
                with suppress(ValueError):
                    self._events.put(json.loads(line))
