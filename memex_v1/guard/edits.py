"""How a host describes an edit: as a function that makes it on a draft of the files.

The same function then answers "what would this do to the files as they are?" and "what did the
agent take it to do?". Nothing is ever written to the disk.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

# A host may match, and write, curly quotes where the model gave straight ones.
STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


class Draft(Protocol):
    """Files by absolute path. Text has LF line ends and no BOM, and later calls see earlier ones.

    A file that the guard does not cover (outside every worktree, binary, too large) reads as
    missing, and writes to it are dropped.
    """

    def read(self, path: Path) -> str | None: ...

    def files(self, folder: Path) -> list[Path]:
        """Return the files below `folder` at any depth; none if it is not a folder."""

    def edit(self, path: Path, text: str, by_number: bool = False) -> None:
        """Change some lines, picked by their text or number, and leave the others."""

    def overwrite(self, path: Path, text: str | None) -> None:
        """Create the file, replace it whole, or delete it (None)."""

    def discard(self, path: Path) -> None:
        """Lose the file or the whole folder at `path`, whatever is in it, binary files too.

        It is deleted, or replaced by something unknown. From here on a file reads as missing.
        """

    def copy(self, source: Path, target: Path) -> None:
        """Overwrite `target` with lines that the agent did not write."""

    def move(self, source: Path, target: Path) -> None:
        """Copy `source` and delete it, which loses nothing of it."""


Edit = Callable[[Draft], None]


class Mismatch(Exception):
    """The edit cannot be made, because `path` lacks the lines that it expects there."""

    def __init__(self, path: Path, expected: Sequence[str] = ()) -> None:
        super().__init__(path)
        self.path, self.expected = path, expected
