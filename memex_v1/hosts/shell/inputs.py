"""Get the text of the scripts and patches that commands are given."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from memex_v1.hosts.shell.commands import UNKNOWN, Command, Pipe, repository_root
from memex_v1.hosts.shell.limits import MAX_COMMAND, MAX_SCANNED
from memex_v1.hosts.shell.printing import input_text, redirected


class Inputs:
    """Follows a script, to know what its files hold by then. Other text is `UNKNOWN`."""

    def __init__(self, cwd: Path) -> None:
        self.from_disk: dict[Path, str] = {}  # the files that it has read
        self._cwd = cwd
        self._written: dict[Path, str] = {}
        self._left = MAX_SCANNED

    def follow(self, command: Command) -> None:
        for (path, append), text in redirected(command):
            if path is not None:
                old = self._written.get(path, UNKNOWN) if append else ""
                self._written[path] = (old + text)[:MAX_COMMAND]

    def stdin(self, command: Command) -> str:
        source = command.stdin
        if isinstance(source, Pipe) and len(source.writers) == 1:
            writer = source.writers[0]
            if writer.program == "cat" and len(writer.arguments) == 1:
                source = writer.path(writer.arguments[0])
        return self.file(source) if isinstance(source, Path) else self.given(input_text(source))

    def file(self, path: Path | None) -> str:
        if path in self._written:
            return self.given(self._written[path])
        with suppress(OSError):
            if path and os.path.isfile(path) and path.stat().st_size < min(MAX_COMMAND, self._left):
                self.from_disk[path] = path.read_bytes().decode(errors="replace")
                return self.given(self.from_disk[path])
        return UNKNOWN

    def given(self, text: str) -> str:
        """Pass text on, while the limit for all of it lasts."""
        self._left -= len(text)
        return text if self._left >= 0 else UNKNOWN

    def is_scratch(self, path: Path) -> bool:
        """Whether the script wrote a file, or it is a temporary one outside the repository."""
        if path in self._written:
            return True
        folders = (tempfile.gettempdir(), "/tmp", "/private/tmp", "/var/tmp")
        is_temporary = any(path.is_relative_to(folder) for folder in folders)
        return is_temporary and not path.is_relative_to(repository_root(self._cwd))
