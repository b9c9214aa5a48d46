"""A running client, which prints one JSON event per line or draws on a terminal."""

import json
import os
import re
import signal
import subprocess
import termios
import threading
from contextlib import suppress
from queue import Queue

from tests.clients.model import WAIT_TIMEOUT, take

_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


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
        assert self._popen.wait(WAIT_TIMEOUT) == 0, self.output[-3000:]
        self._reader.join(WAIT_TIMEOUT)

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


class Terminal(Process):
    """A client in its interactive mode."""

    def __init__(self, command, cwd, env):
        self.output, self._events = "", Queue()
        screen, device = os.openpty()
        termios.tcsetwinsize(device, (50, 200))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
        env = env | {"TERM": "xterm-256color"}
        self._popen = subprocess.Popen(command, cwd=cwd, env=env, start_new_session=True, **streams)
        os.close(device)
        self.stdin = os.fdopen(screen, "r+b", buffering=0)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def shows(self, text, action=lambda: None):
        """Wait until `text` is drawn anew."""
        start = len(self.output)
        action()
        while text not in _ESCAPE.sub("", self.output[start:]):
            take(self._events, self)

    def type(self, text):
        self.stdin.write(text.encode())

    def _read(self):
        with suppress(OSError, ValueError):
            while chunk := self.stdin.read(65536):
                self.output += chunk.decode(errors="replace")
                self._events.put({})
