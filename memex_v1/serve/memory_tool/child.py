"""Run `memex memory-tool serve` as a child of the program that uses the tool.

memex cannot safely run inside another program's process. To index, it starts workers that import
the main module again, which would run an unguarded script once more, and it tunes the garbage
collector. Its parsing would also take the interpreter from an event loop.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO

import memex_v1
from memex_v1.util.errors import MemexError
from memex_v1.util.home import state_folder
from memex_v1.util.json_types import Json

# The parent may have found memex by a path that it added itself. Nothing in the repository counts.
_BOOTSTRAP = "import sys; sys.path.append(sys.argv.pop(1)); from memex_v1.cli import main; main()"


class BackendProcess:
    """Sends the child one request at a time, and replaces it if it has ended."""

    def __init__(self, root: Path) -> None:
        self._root, self._home = root, state_folder()
        self._request_lock, self._process_lock = threading.Lock(), threading.Lock()
        self._is_closed = False
        self._process = _Process(self._root, self._home)  # which indexes while the model thinks

    def ask(self, request: object) -> Json:
        line = json.dumps(request).encode()
        with self._request_lock:
            with self._process_lock:
                if self._is_closed:
                    raise MemexError("This memory tool has been closed. Make a new one.")
                if not self._process.is_running:
                    self._process.end()
                    self._process = _Process(self._root, self._home)
            return self._process.ask(line)

    def close(self) -> None:
        """Kill the child at once. The write of a running request is made whole or not at all."""
        with self._process_lock:
            self._is_closed = True
            self._process.end()


class _Process:
    def __init__(self, root: Path, home: Path) -> None:
        python = [sys.executable, "-P", "-c", _BOOTSTRAP, str(Path(memex_v1.__file__).parents[1])]
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._popen = subprocess.Popen(
            [*python, "memory-tool", "serve", "--repo", root],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=os.environ | {"MEMEX_HOME": str(home)},
            start_new_session=True,  # what Ctrl-C means is for the parent to say
        )
        self.end = weakref.finalize(self, _end, self._popen, self._errors, os.getpid())

    @property
    def is_running(self) -> bool:
        return self._popen.poll() is None

    def ask(self, line: bytes) -> Json:
        requests, results, result = self._popen.stdin, self._popen.stdout, b""
        assert requests and results
        try:
            with suppress(OSError, ValueError):  # it has ended, or been ended
                requests.write(line + b"\n")
                requests.flush()
                result = results.readline()
            if not result.endswith(b"\n"):
                raise MemexError(
                    f"memex's process ended before it answered{self._last_error()}. "
                    "The next command starts another."
                )
        except BaseException:  # after an interrupt, its result would be taken for the next one's
            self.end()
            raise
        return dict(json.loads(result))

    def _last_error(self) -> str:
        with suppress(ValueError, IndexError):
            self._errors.seek(0)
            return f" ({self._errors.read().decode(errors='replace').splitlines()[-1]})"
        return ""


def _end(popen: subprocess.Popen[bytes], errors: IO[bytes], parent: int) -> None:
    if os.getpid() == parent:  # and not a fork of it that is exiting
        with suppress(OSError), errors, popen:
            popen.kill()
