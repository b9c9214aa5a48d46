"""The plugin's settings, and its line to memex. Written by `memex v1 install hermes`.

A copy of this runs in Hermes's environment, so it may import only the standard library. memex runs
as one child process, which is kept between turns and is found anew through memex's launcher.
"""

import json
import os
import shlex
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

Reply = dict[str, str]  # one of: packet, nothing, late, error

_QUERY_CHARS = 8_000
# The project's modules and Hermes's PYTHONPATH must not shadow memex's.
_RUN = ["-E", "-P", "-m", "memex_v1.serve.hermes"]
_REINSTALL = "Run `memex v1 install hermes`, and give Hermes the same MEMEX_HOME if you set one."
# The least and the most. Hermes itself gives up on a prefetch after 8 seconds.
_RANGES = {"prefetch_timeout_seconds": (0.1, 7.9), "max_items": (1, 50), "max_chars": (1, 100_000)}


class Settings(NamedTuple):
    repo_path: str = ""  # if there is none, Hermes's working folder
    prefetch_timeout_seconds: float = 7.0
    max_items: int = 8
    max_chars: int = 12_000


def read_settings(section: object, warn: Callable[[str], object]) -> Settings:
    """Of `plugins.memex`. A bad value is named, and leaves its default."""
    settings = Settings()
    if not isinstance(section, dict | None):
        warn("plugins.memex should be a mapping of settings. The defaults are used.")
        return settings
    for key, value in (section or {}).items():
        if key not in Settings._fields:
            warn(f"plugins.memex.{key} is no setting. There are: {', '.join(Settings._fields)}.")
        elif value is not None:
            try:
                settings = settings._replace(**{key: _checked(key, value)})  # type: ignore[arg-type]
            except ValueError as wanted:
                default = getattr(settings, key) or "Hermes's working folder"
                warn(f"plugins.memex.{key} is {value!r}, and should be {wanted}. Using {default}.")
    return settings


def _checked(key: str, value: object) -> object:
    if key == "repo_path":
        if isinstance(value, str) and "\0" not in value:
            return os.path.expanduser(value)
        raise ValueError("the path of a repository")
    kind, (least, most) = type(Settings._field_defaults[key]), _RANGES[key]
    with suppress(ValueError):
        if least <= (number := kind(str(value))) <= most:  # ${VARIABLE} gives a text
            return number
    raise ValueError(f"a {'whole ' * (kind is int)}number from {least} to {most}")


class Bridge:
    """Any thread may use it. All that can block is done in threads that nobody has to wait for."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._busy_since: float | None = None

    def ask(self, folder: str, query: str, settings: Settings) -> Reply:
        """An empty query only has the folder indexed."""
        patience, since = settings.prefetch_timeout_seconds, self._busy_since
        request = {"folder": folder, "query": query[:_QUERY_CHARS], **settings._asdict()}
        line, replies = f"{json.dumps(request)}\n".encode(), SimpleQueue[Reply]()
        if since is None or time.monotonic() < since + patience:  # a long index delays one turn
            threading.Thread(target=lambda: replies.put(self._exchange(line)), daemon=True).start()
            with suppress(Empty):
                return replies.get(timeout=patience)
        return {"late": f"No answer in {patience:g} s. A first index takes longer, and goes on."}

    def close(self) -> None:
        """The child ends once it has done what it was asked. A later question starts another."""

        def release() -> None:
            with self._lock:
                self._release()

        threading.Thread(target=release, daemon=True).start()

    def _exchange(self, line: bytes) -> Reply:
        with self._lock:
            self._busy_since = time.monotonic()
            try:
                reply = self._send(line)
            except (OSError, ValueError) as error:
                reply = {"error": f"memex could not be run: {error}. {_REINSTALL}"}
            if "error" in reply:  # it may have been upgraded under its own feet
                self._release()
            self._busy_since = None
            return reply

    def _send(self, line: bytes) -> Reply:
        if self._child is None or self._child.poll() is not None:
            self._release()
            self._child = _start()
        assert self._child.stdin and self._child.stdout
        self._child.stdin.write(line)
        self._child.stdin.flush()
        for answer in self._child.stdout:
            if answer.startswith(b'{"'):  # an environment may print something as it starts
                return dict(json.loads(answer))
        raise ValueError("it ended without an answer")

    def _release(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(OSError, ValueError, subprocess.TimeoutExpired):
                child.communicate(timeout=1)
            child.kill()
            child.wait()


def _start() -> "subprocess.Popen[bytes]":
    home = _state_folder()
    # In one of git's hooks, some of these would point every git command at that hook's worktree.
    kept = {k: v for k, v in os.environ.items() if k[:4] != "GIT_" or k.startswith("GIT_CONFIG")}
    return subprocess.Popen(
        [_interpreter(home / "serve.sh"), *_RUN],
        cwd=home,
        env=kept | {"MEMEX_HOME": str(home)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C is for Hermes's turn, and must not undo an index
    )


def _state_folder() -> Path:
    shared = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share"
    return Path(os.environ.get("MEMEX_HOME") or Path(shared, "memex")).absolute()


def _interpreter(launcher: Path) -> str:
    """Sourcing the launcher would start the MCP server, so its first assignment is read."""
    words = shlex.shlex(os.fsdecode(launcher.read_bytes()), posix=True)
    words.whitespace_split = True
    name, _, python = next(words, "").partition("=")
    if name != "python":
        raise ValueError(f"{launcher} is damaged")
    return python
