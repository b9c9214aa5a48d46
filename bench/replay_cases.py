"""The cases of the replay benchmark. They hold commit ids and line numbers, never code.

An agent reads files at a commit's parent. The commit lands on every file but the one that the
agent edits. The agent then adds a copy of a function, or of some lines, as they stood at the
parent. In a few cases it writes a new file, which `replay_new_files` derives from the parent.
"""

from dataclasses import dataclass
from typing import Literal

from bench.languages import language_of

Expectation = Literal["hold", "pass"]
Change = Literal["body", "signature", "type"]  # `harmless_mining` defines them
NewFile = Literal["migration", "package"]

CHANGES: tuple[Change, ...] = ("body", "signature", "type")  # of several, the first is the label


@dataclass(frozen=True)
class Case:
    repo: str
    parent: str
    commit: str
    file: str
    name: str  # of the function; without one, the lines are copied as they are
    start: int  # the first and last line, counted from 1
    end: int
    reads: list[str]
    expect: Expectation
    cause: list[str]  # likely culprits
    change: Change | None = None  # how they changed, if the edit works all the same
    tests: str = ""  # the tests that show it: a file, or FILE::TEST
    topic: str = ""  # in an application, what ties the edit to the change: "model", "route"
    new_file: NewFile | None = None  # what the agent writes after the model of `file`

    @property
    def label(self) -> str:
        return self.change or self.expect

    def files_read(self, unread: bool) -> list[str]:
        return [self.file] if unread else [*self.reads, self.file]

    def __str__(self) -> str:
        part = f"the {self.change} of " if self.change else ""
        cause = f" (uses {part}{', '.join(self.cause)})" if self.cause else ""
        return f"{self.repo} {self.commit[:10]} {self.file}:{self.start} {self.name}{cause}"


def with_copy(path: str, text: str, name: str, start: int, end: int) -> list[str]:
    """Return the file's lines, with a blank line and a copy of the function or lines below them."""
    lines = text.split("\n")
    copy = "\n".join(lines[start - 1 : end])
    if name:
        copy = language_of(path).copy(copy, name)
    return [*lines[:end], "", *copy.split("\n"), *lines[end:]]
