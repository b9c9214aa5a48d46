"""The simple command, which is all that the rest of the package knows of the shell's syntax."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

# Stands in a word for text that only running the command would give. No real word holds a NUL.
UNKNOWN = "\0"
_SYSTEM_FOLDERS = ("/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")


class OutputFile(NamedTuple):
    """A file that is opened for writing."""

    path: Path | None  # None if unknown
    append: bool = False


@dataclass(eq=False)
class Pipe:
    writers: list[Command] = field(default_factory=list, repr=False)
    upstream: int = 0  # how many pipes lead to it


# A file, a heredoc's text, the previous stage of a pipeline, or unknown.
Stdin = Path | str | Pipe | None
# "output" is the tool's result. "elsewhere" is /dev/null or the terminal.
Stdout = OutputFile | Pipe | Literal["output", "elsewhere"]


@dataclass(frozen=True, eq=False)
class Command:
    words: tuple[str, ...]  # none for a bare redirection
    cwd: Path | None  # None if unknown
    stdin: Stdin = None
    stdout: Stdout = "output"
    other_files: tuple[OutputFile, ...] = ()  # opened besides stdout, as by `2> log`
    feed: Pipe | None = None  # what prints its unknown words, as for xargs or `$(...)`

    @property
    def program(self) -> str:
        """The program's name: `/usr/bin/cat` is cat, but `./cat` could be anything."""
        word = self.words[0] if self.words else ""
        folder, _, name = word.rpartition("/")
        return name if folder in _SYSTEM_FOLDERS else word

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.words[1:]

    def path(self, word: str) -> Path | None:
        return resolve(self.cwd, word)


def repository_root(cwd: Path) -> Path:
    return next((each for each in (cwd, *cwd.parents) if os.path.lexists(each / ".git")), cwd)


def resolve(cwd: Path | None, word: str) -> Path | None:
    if not word or UNKNOWN in word or (cwd is None and not os.path.isabs(word)):
        return None
    return Path(os.path.normpath(os.path.join(cwd or "", word)))
