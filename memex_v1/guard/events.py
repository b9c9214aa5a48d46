"""What hosts tell the guard and what it answers, free of any host's format."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from memex_v1.guard.edits import Edit


class AgentId(NamedTuple):
    host: str
    session: str
    subagent: str = ""


class Line(NamedTuple):
    text: str
    number: int | None = None  # if the output gave one


@dataclass(frozen=True)
class Excerpt:
    """Output that may show lines of some files.

    It is a claim. The guard counts a line as seen only if one of the files has it: under its
    number if it has one, and otherwise wherever it continues the longest run of matching lines.
    """

    paths: Sequence[Path]
    lines: Sequence[Line] = ()
    starts: frozenset[int] = frozenset()  # where runs are likely to start, to settle a tie
    whole: bool = False  # the host vouches that the one file was shown from start to end
    revision: str | None = None  # the lines are from this git revision of the one file


@dataclass(frozen=True)
class Call:
    """A tool call, by what it may do to the files."""

    id: str
    edit: Edit | None = None  # the writes that could be parsed
    opaque: bool = False  # it may write more than `edit` says
    moves_tree: bool = False  # it brings in other people's work: a merge, a checkout


@dataclass(frozen=True)
class SessionStarted:
    source: Literal["new", "resume", "compact"]
    instructions: Sequence[Path] = ()  # files that the host gives the model by itself


@dataclass(frozen=True)
class Inherited:
    """The agent's history begins as a copy of another's."""

    parent: AgentId


@dataclass(frozen=True)
class Prompted:
    mentions: Sequence[Excerpt] = ()


@dataclass(frozen=True)
class SubagentReturned:
    """Sent as an event of the parent."""


@dataclass(frozen=True)
class CallProposed:
    call: Call


@dataclass(frozen=True)
class CallEnded:
    call: Call
    shown: Sequence[Excerpt] = ()
    outcome: Literal["done", "failed", "stale", "unknown"] = "unknown"  # stale: the host's own check


@dataclass(frozen=True)
class TurnEnded:
    """The model has been given the results of its calls, so reads and notices begin to count."""

    # Whether a line of output reached the model, where the host may have dropped some.
    reached: Callable[[str], bool] | None = None


Event = (
    SessionStarted | Inherited | Prompted | SubagentReturned | CallProposed | CallEnded | TurnEnded
)


@dataclass(frozen=True)
class Reply:
    notice: str = ""  # for the model
    hold: str = ""  # one line for the person; if there is one, the call is denied
    warning: str = ""  # for the person alone: memex could not do all of its job
