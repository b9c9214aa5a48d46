"""Follow a unified diff line by line, to find the lines of files that it shows."""

import re
from collections.abc import Sequence
from pathlib import Path

from memex_v1.guard.events import OutputLine
from memex_v1.hosts.shell.file_names import FileNames

_HUNK = re.compile(r"@@ -[0-9]+(?:,([0-9]{1,9}))? \+([0-9]{1,9})(?:,([0-9]{1,9}))? @@")
_HEADERS = ("diff --git ", "index ", "--- ")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")


class DiffReader:
    def __init__(self, folders: Sequence[Path], names: FileNames) -> None:
        self.lines: dict[Path, list[OutputLine]] = {}  # context and added lines, as on the new side
        self._folders, self._names = folders, names
        self._path: Path | None = None
        self._number = self._old_left = self._new_left = 0

    def take(self, text: str) -> bool:
        """Read the next line of output, and return whether it belongs to a diff."""
        if text.startswith("\\ "):
            return True
        mark = text[:1] or " "
        old, new = mark in " -", mark in " +"
        if (old or new) and self._old_left >= old and self._new_left >= new:
            if new and self._path:
                self.lines.setdefault(self._path, []).append(OutputLine(text[1:], self._number))
            self._number += new
            self._old_left -= old
            self._new_left -= new
            return True
        self._old_left = self._new_left = 0
        if text.startswith("+++ "):
            name = unquote(text[4:].removesuffix("\t"))
            unprefixed = re.sub("^[bciw]/", "", name)
            find = self._names.file
            self._path = find(self._folders, unprefixed) or find(self._folders, name)
            return True
        if hunk := _HUNK.match(text):
            self._old_left, self._number, self._new_left = map(int, hunk.groups("1"))
            return True
        return text.startswith(_HEADERS)


def unquote(name: str) -> str:
    """Read a file name as git writes it, which is in quotes if it has unusual characters."""

    def replace(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1]

    if not name.startswith('"'):
        return name
    return _ESCAPE.sub(replace, name[1:-1].encode(errors="replace")).decode(errors="replace")
