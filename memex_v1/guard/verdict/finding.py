"""Findings: what the checks have found out. They state facts, and policy.py says what follows."""

from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum, Flag, IntEnum, auto
from typing import NamedTuple, Self

from memex_v1.code.changes import Change
from memex_v1.code.lines import Rows, diff, pick, row_numbers, rows_of
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.source import MISSING, Source
from memex_v1.guard.history.write_log import WriteRecord
from memex_v1.knowledge.answers.packet import Item
from memex_v1.util.digests import digest


class Role(IntEnum):
    """How a call rests on what was found, most direct first. The members' names are stored."""

    LOST = auto()  # a call has taken away this uncommitted or unseen work of someone else's
    DISCARDED = auto()  # a call would throw it away
    STASHED = auto()  # a git command stashes it
    REWRITTEN = auto()  # a git command takes this commit of someone else's off its branch
    COMMITTED = auto()  # a git command commits someone else's work
    OVERWRITTEN = auto()  # the edit replaces or deletes the whole file
    SHIFTED = auto()  # the edit picks lines by number, and these lines came or went above them
    SCRIPTED = auto()  # a script may write the file in which these lines changed
    REPLACED = auto()  # the edit changes this symbol, or these very lines
    TAKEN = auto()  # this file took the number or the parent of a file that the edit creates
    USED = auto()  # the edit's own lines refer to it
    COVERED = auto()  # it is a new member of a set that the edit covers without it
    BROKEN = auto()  # a use provably does not fit it, though the agent may know of the change
    CALLER = auto()  # it is a new use of an interface that the edit changes
    REVERSED = auto()  # it is a fact that the agent was given, and that no longer holds
    NEARBY = auto()  # the rest of the edited function refers to it
    ANNOTATED = auto()  # it constructs a class that the edit names only as a type
    GUESSED = auto()  # it has a common name that the edit uses on a value of unknown type
    DEPENDENCY = auto()  # it is the locked version of a package that the edit imports
    DECIDED = auto()  # it is a decision about what the edit replaces, and has not been given
    UNMERGED = auto()  # it is USED, COVERED or a CALLER, but on another branch
    SEEN = auto()  # there is no edit: the agent has only seen it


class Extent(Enum):
    """How much of a changed symbol the agent saw."""

    USE = auto()
    SIGNATURE = auto()
    BODY = auto()  # all of it, or the part that changed


class Relevance(IntEnum):
    """How near a change that the agent has only seen is to its work, nearest first."""

    NAMED = auto()  # the edit in hand names it
    REACHED = auto()  # it is a call or two away from what the edit names
    EARLIER = auto()  # the agent's earlier lines name or reach it
    PUBLIC = auto()  # it is a change that can break any user of a public symbol
    OTHER = auto()
    TOP_LEVEL = auto()  # it is in lines of code that belong to no symbol
    TEST = auto()  # it is in a test that the work does not lead to
    NONE = auto()  # an import on which nothing of the agent's rests


class Trait(Flag):
    """Further facts about a finding, for which a rule in policy.py may lower the verdict."""

    NONE = 0
    QUALIFIER = auto()  # the edit only goes through the name: `Color` in `Color.RED`, or an import
    INDIRECT = auto()  # the edit does not name it: it is a parameter's type, a base or an alias
    HARMLESS = auto()  # the change cannot matter to any of these uses
    FAR_APART = auto()  # the change and the edit are in unrelated parts of one long definition
    USES_FIT = auto()  # it may break other uses, but each of these still fits
    OVERRIDDEN = auto()  # the edit overrides this method, and does not call it
    RESPELLED = auto()  # an import names the same library in another way
    OWN_COMMAND = auto()  # it changed while a command of the agent's ran, which did not name it
    OWN_EDIT = auto()  # the agent's own script wrote it
    BY_NAME = auto()  # no import leads to it, so no use of it is proved broken


class Region(NamedTuple):
    """Some rows of one version of a file."""

    path: str
    source: Source
    rows: Rows
    symbol: Symbol | None = None

    @property
    def lines(self) -> list[str]:
        return pick(self.source.lines, self.rows)

    @property
    def first_line(self) -> int:
        """The number of its first line, or 0 if it has none."""
        return (self.rows & -self.rows).bit_length()

    @property
    def interface(self) -> Self:
        """A function's signature, or all of anything else: fields and values are interface."""
        if self.rows and self.symbol and self.symbol.kind is Kind.FUNCTION:
            return self._replace(rows=self.symbol.signature)
        return self


class ChangeOrigin(NamedTuple):
    """Where a change was made: between two commits, or in a worktree on top of the second."""

    root: str
    start: str
    head: str
    branch: str = ""


class Use(NamedTuple):
    """One place where the edited code uses what has changed."""

    path: str
    line: int  # in the file as the edit leaves it
    scope: str  # the symbol that it stands in
    text: str  # of that line
    problem: str = ""  # why it provably does not fit, if so: "lacks the argument currency"


@dataclass(frozen=True)
class FileFinding:
    """A difference between two versions of a file."""

    role: Role
    old: Region
    new: Region  # in another file, if the symbol moved
    _: KW_ONLY
    remark: str = ""  # what to call it in a notice, where the kind of change does not tell
    origin: ChangeOrigin | None = None  # if `new` is not in this worktree, or no longer
    author: WriteRecord | None = None  # if it is known without a search

    @property
    def path(self) -> str:
        return self.old.path

    @property
    def name(self) -> str:
        return self.old.symbol.name if self.old.symbol else ""

    @property
    def own_rows(self) -> Rows:
        """The new rows that it is about, and not those that only place them."""
        return self.new.rows

    @property
    def updates_snapshot(self) -> bool:
        """Whether its notice shows the file as it is on the disk, so that it counts as seen."""
        return False

    @property
    def key(self) -> str:
        """What the finding is about, within its file. It is stored in `SeenFile.named`."""
        if not self.updates_snapshot:
            return f"{self.role.name}:{self.digest}"
        is_caller = self.role is Role.CALLER  # a new use and a change may show the same lines
        return self.name or f"{is_caller}:{self.digest}"

    @property
    def digest(self) -> str:
        """A hash that tells this change from a further change to the same thing."""
        symbol = self.new.symbol if self.updates_snapshot else None
        shape = self.new.source.shapes([symbol.name]) if symbol else {}
        state = [s.digest for s in shape.values()] or self.new.lines or self.old.lines
        return digest([self.new.path, state or self.remark], size=6)


@dataclass(frozen=True)
class WorkFinding(FileFinding):
    """Someone else's work, which a call takes away or commits. A commit has no path."""

    quotes: bool = False  # its notice shows the lines of `new`

    @property
    def digest(self) -> str:
        return digest([self.path, self.remark, self.new.lines or self.old.lines], size=6)


@dataclass(frozen=True)
class CodeFinding(FileFinding):
    """A difference between the code that the agent has in mind and the code that is there."""

    change: Change
    extent: Extent
    traits: Trait = Trait.NONE
    left_behind: Source = MISSING  # the old file as it is now, if the symbol moved
    uses: tuple[Use, ...] = ()  # those that the change may matter to
    relevance: Relevance = Relevance.OTHER

    @property
    def updates_snapshot(self) -> bool:
        return self.origin is None

    @property
    def own_rows(self) -> Rows:
        symbol = self.old.symbol
        is_value = symbol and symbol.kind is not Kind.FUNCTION and self.change is Change.BODY
        if symbol and not (is_value and self.role is Role.SEEN):
            return self.new.rows
        rows, hunks = list(row_numbers(self.new.rows)), diff(self.old.lines, self.new.lines)
        # Lines that only went are told by those on either side.
        runs = (rows[start:end] or rows[max(start - 1, 0) : end + 1] for _, _, start, end in hunks)
        return rows_of(row for run in runs for row in run) or self.new.rows

    @property
    def contradicts_read(self) -> bool:
        """Whether something that the agent saw is untrue now. A body that it never saw is not."""
        if self.change.breaks or self.extent is Extent.BODY:
            return True
        return self.extent is Extent.SIGNATURE and self.old.lines != self.new.lines

    def with_trait(self, trait: Trait, applies: bool = True) -> Self:
        return replace(self, traits=self.traits | trait) if applies else self

    def as_removal(self) -> Self:
        """Return a move as if the symbol had only gone from its old file."""
        gone = Region(self.path, self.left_behind, 0)
        return replace(self, change=Change.REMOVED, old=self.old.interface, new=gone)


@dataclass(frozen=True)
class FactFinding:
    """A recorded fact that bears on an edit, or that no longer holds."""

    role: Role
    path: str  # the edited file; empty at a pause
    items: tuple[Item, ...]  # the fact, then its successor if it has one

    @property
    def key(self) -> str:
        return self.items[0].fact


Finding = CodeFinding | WorkFinding | FactFinding
