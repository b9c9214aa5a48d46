"""What a commit did to symbols."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memex_v1.code.changes import Change, compare, find_successor
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.source import Source
from memex_v1.knowledge.graph.versions import ALIKE, likeness, text_of
from memex_v1.knowledge.model.rows import Place
from memex_v1.repo.history import LoggedCommit
from memex_v1.repo.worktree import Worktree

_SEARCHES = 20  # in a file, for what a symbol was renamed to: each compares it with many others


class SymbolVersion(NamedTuple):
    path: str
    source: Source
    symbol: Symbol

    @property
    def place(self) -> Place:
        return Place(self.path, self.symbol.name)

    @property
    def members(self) -> dict[str, SymbolVersion]:
        return _versions(self.path, self.source, f"{self.symbol.name}.")


class SymbolChange(NamedTuple):
    change: Change | None  # none if it is new
    old: SymbolVersion | None
    new: SymbolVersion | None

    @property
    def subject(self) -> SymbolVersion:
        version = self.new or self.old
        assert version
        return version


def parent_of(commit: LoggedCommit) -> str:
    """What it is compared with: its first parent, or nothing."""
    return commit.parents[0] if commit.parents else ""


def is_shallow(worktree: Worktree) -> bool:
    return (worktree.location.common_dir / "shallow").is_file()


def is_cut_off(worktree: Worktree, commit: LoggedCommit) -> bool:
    """At the edge of a shallow clone, git shows a commit as if it had added every file."""
    edges = worktree.location.common_dir / "shallow"
    return not commit.parents and edges.is_file() and commit.id in edges.read_text("latin-1")


def changed_symbols(
    worktree: Worktree, commit: LoggedCommit, paths: Sequence[str]
) -> list[SymbolChange]:
    """Against its first parent. A class that came or went stands for its members."""
    parent = parent_of(commit)
    sources = ((p, worktree.committed(parent, p), worktree.committed(commit.id, p)) for p in paths)
    found = [alteration for each in sources for alteration in _in_file(*each)]
    arrivals: dict[str, list[SymbolVersion]] = {}
    for version in (a.new for a in found if a.new and not a.old):
        arrivals.setdefault(version.symbol.name, []).append(version)
    moves = dict(_moves([a.old for a in found if a.old and not a.new], arrivals))
    heirs, settled = {heir.place for heir in moves.values()}, []
    for alteration in found:
        if alteration.old and (heir := moves.get(alteration.old.place)):
            settled += [
                SymbolChange(Change.MOVED, alteration.old, heir),
                *_inside(alteration.old, heir),
            ]
        elif alteration.old or alteration.subject.place not in heirs:
            settled.append(alteration)
    return settled


def _moves(
    gone: Sequence[SymbolVersion], arrivals: dict[str, list[SymbolVersion]]
) -> Iterator[tuple[Place, SymbolVersion]]:
    """A name alone proves nothing: many files have a `main`. The likeliest pairs are made first."""
    pairs = [
        (_likeness(old, new), old, new)
        for old in gone
        for new in arrivals.get(old.symbol.name, ())
        if new.symbol.kind is old.symbol.kind
    ]
    taken: set[Place] = set()
    for score, old, new in sorted(pairs, key=lambda pair: -pair[0]):
        if score >= ALIKE and taken.isdisjoint([old.place, new.place]):
            taken |= {old.place, new.place}
            yield old.place, new


def _likeness(*versions: SymbolVersion) -> float:
    return likeness(*(text_of(version.source.lines, version.symbol) for version in versions))


def _inside(old: SymbolVersion, new: SymbolVersion) -> Iterator[SymbolChange]:
    """What happened to the members of something while it moved."""
    if old.symbol.kind is not Kind.FUNCTION:
        yield from _between(old.source, new.source, old.members, new.members)


def _in_file(path: str, old: Source, new: Source) -> Iterator[SymbolChange]:
    return _between(old, new, _versions(path, old), _versions(path, new))


def _versions(path: str, source: Source, prefix: str = "") -> dict[str, SymbolVersion]:
    return {
        name: SymbolVersion(path, source, symbol)
        for name, symbol in source.outline.symbols.items()
        if symbol.kind is not Kind.IMPORT and name.startswith(prefix)
    }


def _between(
    old: Source, new: Source, before: dict[str, SymbolVersion], after: dict[str, SymbolVersion]
) -> Iterator[SymbolChange]:
    changes, heirs = compare(old, new, before), set()
    searches = _SEARCHES if after.keys() - before.keys() else 0
    for name, was in before.items():
        change, parent = changes.get(name), was.symbol.parent
        if change is None or changes.get(parent) is Change.REMOVED:
            continue
        if name in after:
            yield SymbolChange(change, was, after[name])
            continue
        searches -= 1
        heir = find_successor(old, was.symbol, new) if searches >= 0 else None
        if heir and heir[1].name in after and heir[1].name not in heirs:
            heirs.add(heir[1].name)
            yield SymbolChange(heir[0], was, after[heir[1].name])
        else:
            yield SymbolChange(Change.REMOVED, was, None)
    for name, now in after.items():
        is_outermost = now.symbol.parent in before or now.symbol.parent not in after
        if name not in before and name not in heirs and is_outermost:
            yield SymbolChange(None, None, now)
