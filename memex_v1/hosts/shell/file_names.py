"""Find file names in a command's output.

`a-1-b.py-2-x` has several readings, and only the disk can tell which one names a file.
"""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from memex_v1.guard.events import OutputLine
from memex_v1.hosts.shell.reads import SearchFormat

_MAX_NAME = 400
_MAX_READINGS = 16
_SEPARATORS = {  # by whether lines are numbered, and whether there is context
    (True, True): re.compile(r"(?=(([:-])([0-9]{1,9})\2))"),
    (True, False): re.compile(r"(?=((:)([0-9]{1,9}):))"),
    (False, True): re.compile(r"(([:-])())"),
    (False, False): re.compile(r"((:)())"),
}


class FileNames:
    def __init__(self) -> None:
        self._files: dict[tuple[Path, str], Path | None] = {}

    def file(self, folders: Iterable[Path], name: str) -> Path | None:
        for folder in folders:
            key = folder, name
            if key not in self._files:
                path = os.path.join(folder, name)
                self._files[key] = Path(os.path.normpath(path)) if os.path.isfile(path) else None
            if found := self._files[key]:
                return found
        return None

    def hit(self, searches: Sequence[SearchFormat], text: str) -> tuple[Path, OutputLine] | None:
        """Split a line of search output into its file and that file's line."""
        if text.startswith((" ", "\t")):
            return None
        for search in searches:
            if hit := self._hit(search, text):
                return hit
        return None

    def _hit(self, search: SearchFormat, text: str) -> tuple[Path, OutputLine] | None:
        separators = _SEPARATORS[search.numbered, search.context]
        hit, position = None, 1
        for _ in range(_MAX_READINGS):
            match = separators.search(text, position, _MAX_NAME)
            if match is None:
                break
            position = match.start() + 1
            if path := self.file([search.cwd], text[: match.start()]):
                rest = text[match.end(1) :]
                if search.column and match[2] == ":":
                    rest = rest.partition(":")[2]
                hit = path, OutputLine(rest, int(match[3]) if match[3] else None)
                # Dashes are common in names, so a longer one may follow: `run-all` after `run`.
                if match[2] == ":":
                    break
        return hit
