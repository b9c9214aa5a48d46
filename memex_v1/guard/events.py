"""What hosts tell the guard and what it answers, free of any host's format."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import Path
from typing import Literal, NamedTuple

from memex_v1.guard.edits import Edit


class AgentId(NamedTuple):
    host: str
    session: str
    subagent: str = ""


@dataclass(frozen=True)
class HookRequest:
    """Who sent a hook, and what else all its events have in common."""

    agent: AgentId
    cwd: Path
    deadline: float = math.inf  # after which the host goes on, and the reply waits for a later hook
    missed_since: float | None = None  # when a hook of this session last failed to get through
    takes_notices: bool = True  # the hook's reply reaches the model, even if nothing is held
    is_denied: Callable[[Path], bool] = lambda _: False  # whether the host may not read a file
    # Of a fork: None while the host cannot tell yet, and no session if it never will.
    parent: Callable[[], AgentId | None] = lambda: None


class OutputLine(NamedTuple):
    text: str
    number: int | None = None  # if the output gave one


@dataclass(frozen=True)
class Excerpt:
    """Output that may show lines of some files.

    It is a claim. The guard counts a line as seen only if one of the files has it: under its
    number if it has one, and otherwise wherever it continues the longest run of matching lines.
    """

    paths: Sequence[Path]
    lines: Sequence[OutputLine] = ()
    starts: frozenset[int] = frozenset()  # where runs are likely to start, to settle a tie
    whole: bool = False  # the host vouches that the one file was shown from start to end
    vouched: range = range(0)  # or that the lines with these numbers were
    revision: str | None = None  # the lines are from this git revision of the one file


class DirtyKinds(Flag):
    """Kinds of uncommitted work."""

    STAGED = auto()
    UNSTAGED = auto()
    NEW_FILES = auto()
    NEW_FOLDERS = auto()
    IGNORED = auto()
    NEW = NEW_FILES | NEW_FOLDERS


@dataclass(frozen=True)
class GitCommand:
    """A git command that takes uncommitted work away, or takes it into a commit."""

    name: str
    cwd: Path
    reach: DirtyKinds
    paths: Sequence[str]  # git's pathspecs; none for the whole worktree
    effect: Literal["discard", "stash", "commit", "unstage"] = "discard"
    spared: Sequence[str] = ()  # patterns, as in .gitignore
    revision_first: bool = False  # the first of `paths` may name a commit to take them from
    else_all: bool = False  # and with no other, all is taken from it
    in_submodules: bool = False  # it acts in the submodules below `paths`, and not here


@dataclass(frozen=True)
class StashDrop:
    """A git command that drops a stash."""

    name: str
    cwd: Path
    index: int | None = 0  # as in stash@{0}; None for all of them


@dataclass(frozen=True)
class GitRewrite:
    """A git command that takes the commits of `tip` off a branch, but for those of `kept`."""

    name: str
    cwd: Path
    tip: str  # a revision; "refs/remotes/NAME/HEAD" stands for the current branch's name there
    kept: Sequence[str] = ()
    counts_back: bool = False  # it goes by place, as HEAD~1 does: other branches are no excuse
    pushes: bool = False  # `tip` is a fetched remote's branch
    sure: bool = True  # if not, the same call moves a branch first, so only its end can tell


GitAction = GitCommand | StashDrop | GitRewrite


class Target(NamedTuple):
    """Files that a call says it writes, in a way that cannot be predicted."""

    path: Path  # a file, or a folder if there is a `glob`
    glob: str = ""  # an fnmatch pattern for the paths below; the call writes only some of these
    needle: str = ""  # text without which a file is left as it is
    by_tool: bool = False  # the agent does not write the text: a formatter or generator does


class BuildRun(NamedTuple):
    """A command that tests or builds a project."""

    command: str  # without secrets
    cwd: Path


@dataclass(frozen=True)
class Call:
    """A tool call, described by what it may do to the files."""

    id: str
    edit: Edit | None = None  # the writes that could be predicted
    opaque: bool = False  # it may do more than `edit` says, so its effect is observed
    command: str = ""  # a short form of it without secrets, unless it is a host's own editing tool
    text: str = ""  # all that the agent wrote for it, a patch file's text too; it is never stored
    targets: Sequence[Target] = ()
    only_targets: bool = False  # it runs only plain file tools, which do their work at once
    runs_git: bool = False  # in a way that may change the index, the stash or a branch
    in_submodules: bool = False
    in_background: bool = False  # it goes on after the host has reported its end
    git_actions: Sequence[GitAction] = ()
    moves_tree: bool = False  # git changes the files: a merge, a checkout, a stash
    unstashes: bool = False
    folders: Sequence[Path] = ()  # in which the opaque part runs, besides the agent's own
    run: BuildRun | None = None


@dataclass(frozen=True)
class SessionStarted:
    """A session or subagent begins, or goes on after a break: its snapshot tells which."""

    compacted: bool = False
    instructions: Sequence[Path] = ()  # files that the host gives the model by itself
    cleared: bool = False  # it takes over from a session whose history the user cleared


@dataclass(frozen=True)
class SessionEnded:
    cleared: bool = False


@dataclass(frozen=True)
class Forked:
    """The agent's history begins as a copy of another's, which `HookRequest.parent` names."""


@dataclass(frozen=True)
class Prompted:
    mentions: Sequence[Excerpt] = ()
    text: str = ""  # which is never stored


@dataclass(frozen=True)
class SubagentReturned:
    """A subagent has finished. This is an event of its parent."""

    subagent: str = ""  # its id; none if the host runs one at a time, and does not say


@dataclass(frozen=True)
class CallProposed:
    call: Call


@dataclass(frozen=True)
class CallEnded:
    call: Call
    shown: Sequence[Excerpt] = ()
    outcome: Literal["done", "failed", "unknown"] = "unknown"
    refused: Sequence[Path] = ()  # files that the host itself would not let it write, as stale
    in_batch: bool = False  # the end of the turn follows at once


@dataclass(frozen=True)
class Answered:
    """One of memex's own tools has answered, about the repository around `folder`."""

    text: str
    folder: Path


@dataclass(frozen=True)
class TurnEnded:
    """The model has been given the results of its calls, so reads and notices begin to count."""

    # Whether a line of output reached the model, where the host may have dropped some.
    reached: Callable[[str], bool] | None = None
    pause: bool = False  # it is ending just now, so a reply still reaches the model before it acts
    heard: bool = True  # if not, a notice of this turn still waits for a hook that can carry it
    mark: str = ""  # an id, so that an end which a restarted daemon reports again is ignored


@dataclass(frozen=True)
class Finished:
    """The agent says that it is done. A notice sends it back to work."""

    again: bool = False  # it has been sent back once already


Event = (
    SessionStarted
    | SessionEnded
    | Forked
    | Prompted
    | SubagentReturned
    | CallProposed
    | CallEnded
    | Answered
    | TurnEnded
    | Finished
)


@dataclass(frozen=True)
class Reply:
    notice: str = ""  # for the model
    hold: str = ""  # one line for the person; if there is one, the call is denied
    warning: str = ""  # for the person alone: memex could not do all of its job
