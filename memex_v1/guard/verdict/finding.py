"""A finding is one difference between what the agent has in mind and what is there."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from memex_v1.code.changes import Change
from memex_v1.code.compatibility import SymbolVersion, still_fits
from memex_v1.code.lines import Rows, pick
from memex_v1.code.outline import Kind, Reference, Symbol
from memex_v1.code.source import Source
from memex_v1.guard.history.write_log import WriteRecord
from memex_v1.guard.verdict.policy import Extent, Role, Verdict
from memex_v1.knowledge.answers.packet import Item
from memex_v1.util.digests import digest


class Region(NamedTuple):
    """Some rows of one version of a file."""

    path: str
    source: Source
    rows: Rows
    symbol: Symbol | None = None

    @property
    def lines(self) -> list[str]:
        return pick(self.source.lines, self.rows)


class ChangeOrigin(NamedTuple):
    """Where a change was made: between two commits, or in a worktree on top of the second."""

    root: str
    start: str
    head: str
    branch: str = ""


@dataclass
class Finding:
    role: Role
    extent: Extent
    change: Change
    old: Region
    new: Region  # elsewhere, if the symbol moved
    verdict: Verdict
    remark: str = ""  # what to say of it, where the change does not tell
    origin: ChangeOrigin | None = None  # if the new passage is not in this worktree, or no longer
    author: WriteRecord | None = None  # if it is known without a search
    facts: tuple[Item, ...] = ()  # if it is about a fact and not code: that, then its successor

    @property
    def updates_snapshot(self) -> bool:
        """Whether its notice shows the file as it is. If not, the agent has only been told."""
        return self.origin is None and not self.role.is_sweep and not self.facts

    @property
    def path(self) -> str:
        return self.old.path

    @property
    def name(self) -> str:
        return self.old.symbol.name if self.old.symbol else ""

    def spares(self, source: Source, use: Reference, around: Rows) -> bool:
        """Whether the change is to a part of the interface that this use does not touch."""
        old, new = self.old, self.new
        if self.change is not Change.INTERFACE or old.symbol is None or new.symbol is None:
            return False
        sides = SymbolVersion(old.source, old.symbol), SymbolVersion(new.source, new.symbol)
        return still_fits(source, use, around, *sides)

    @property
    def key(self) -> str:
        """What the finding is about, within its file."""
        if self.facts:
            return self.facts[0].fact
        if not self.updates_snapshot:
            return f"{self.role.name}:{self.digest}"
        return self.name or f"{self.role is Role.CALLER}:{self.digest}"

    @property
    def digest(self) -> str:
        """Tells this change from a further one."""
        symbol = self.new.symbol if self.updates_snapshot else None
        shape = self.new.source.shapes([symbol.name]) if symbol else {}
        state = [s.digest for s in shape.values()] or self.new.lines or self.old.lines
        return digest([self.new.path, state], size=6)

    @property
    def rank(self) -> tuple[int, bool, Role, int, str, int]:
        row = (self.old.rows & -self.old.rows).bit_length()
        return -self.verdict, not self.change.breaks, self.role, self.change.value, self.path, row


def interface_of(region: Region) -> Region:
    """A function's signature; all of anything else, since its fields or value are its interface."""
    symbol = region.symbol
    return (
        region._replace(rows=symbol.signature)
        if symbol and symbol.kind is Kind.FUNCTION
        else region
    )


def as_removal(finding: Finding, now: Source) -> Finding:
    """A move to a place that may not be spoken of."""
    gone = Region(finding.path, now, 0)
    return replace(finding, change=Change.REMOVED, old=interface_of(finding.old), new=gone)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Most relevant first, without those that another one shows too."""
    kept: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda f: (-f.verdict, -f.old.rows.bit_count(), f.rank)):
        others = kept.setdefault(finding.path, [])
        if not any(_covers(other, finding) for other in others):
            others.append(finding)
    return sorted((f for findings in kept.values() for f in findings), key=lambda f: f.rank)


def _covers(outer: Finding, inner: Finding) -> bool:
    if not (outer.updates_snapshot and inner.updates_snapshot):
        return outer.key == inner.key
    if outer.name and outer.name == inner.name:
        return not inner.new.rows & ~outer.new.rows
    if inner.change in (Change.RENAMED, Change.MOVED) or not inner.new.rows:
        return False  # it says something that the other's lines do not
    return outer.new.path == inner.new.path and not inner.new.rows & ~outer.new.rows
