"""The effect of one call on one worktree: predicted before the call, and observed after it."""

from collections.abc import Set
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from memex_v1.code.source import Source
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.verdict.finding import Role
from memex_v1.repo.refs import Commit


class Way(Enum):
    """How a call takes a file's lines away, which decides what counts as lost."""

    RESET = auto()  # git puts the base back, so removed and reordered lines are lost too
    COPY = auto()  # another text takes their place; to have read them is not to know that they go
    UNKNOWN = auto()  # the same, but a line that only changes a little is not lost
    OVERWRITE = auto()  # the agent deletes or rewrites the file, and knows of the lines it has read
    EDIT = auto()  # the same, but a line that only changes a little is not lost


class Removal(NamedTuple):
    """A version of a file that a call takes away, wholly or in part, or takes into a commit."""

    role: Role
    path: str
    base: Source  # the lines that are nobody's uncommitted work
    work: Source
    left: Source  # what is there afterwards
    way: Way
    blob: str = ""  # if `work` is in the index or the stash, and not on the disk
    place: str = ""  # and which of those
    is_ignored: bool = False
    is_sure: bool = True  # if not, it may be no work at all, and only gets a backup


@dataclass
class Effect:
    groundings: list[Grounding] = field(default_factory=list)  # of the writes whose text is known
    replaced: list[str] = field(default_factory=list)  # files overwritten with an unknown text
    scripted: list[str] = field(default_factory=list)  # files that a script may write
    removals: list[Removal] = field(default_factory=list)
    moved_lines: Set[str] = frozenset()  # lines that it puts somewhere, and so are not lost
    commits: list[Commit] = field(default_factory=list)  # of this session, which leave a branch
