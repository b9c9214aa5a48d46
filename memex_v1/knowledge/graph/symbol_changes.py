"""Find the symbols that a commit added, changed, moved or removed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memex_v1.code.changes import Change, compare
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.source import Source
from memex_v1.code.successors import find_successor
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
    def text(self) -> str:
        return text_of(self.source.lines, self.symbol)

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
    """Return the first parent, which a commit is compared with, or "" if it has none."""
    return commit.parents[0] if commit.parents else ""


def is_shallow(worktree: Worktree) -> bool:
    return (worktree.location.common_dir / "shallow").is_file()


def is_cut_off(worktree: Worktree, commit: LoggedCommit) -> bool:
    """Whether a commit is at the edge of a shallow clone, where it seems to add every file."""
    edges = worktree.location.common_dir / "shallow"
    return not commit.parents and edges.is_file() and commit.id in edges.read_text("latin-1")


def changed_symbols(
    worktree: Worktree, commit: LoggedCommit, paths: Sequence[str]
) -> list[SymbolChange]:
    """Compare a commit with its first parent. A class that came or went stands for its members."""
    found: list[SymbolChange] = []
    for path in paths:
        old, new = worktree.committed(parent_of(commit), path), worktree.committed(commit.id, path)
        found += _between(old, new, _versions(path, old), _versions(path, new))
    moves = dict(_moves(found))
    moved_to, changes = {successor.place for successor in moves.values()}, []
    for each in found:
        if (was := each.old) and (now := moves.get(was.place)):
            changes.append(SymbolChange(Change.MOVED, was, now))
            if was.symbol.kind is not Kind.FUNCTION:
                changes += _between(was.source, now.source, was.members, now.members)
        elif was or each.subject.place not in moved_to:
            changes.append(each)
    return changes


def _moves(changes: Sequence[SymbolChange]) -> Iterator[tuple[Place, SymbolVersion]]:
    """Pair removed symbols with added namesakes whose text is similar, the most similar first."""
    added: dict[str, list[SymbolVersion]] = {}
    for version in (each.new for each in changes if each.new and not each.old):
        added.setdefault(version.symbol.name, []).append(version)
    pairs = [
        (likeness(old.text, new.text), old, new)
        for old in (each.old for each in changes if each.old and not each.new)
        for new in added.get(old.symbol.name, ())
        if new.symbol.kind is old.symbol.kind
    ]
    taken: set[Place] = set()
    for score, old, new in sorted(pairs, key=lambda pair: -pair[0]):
        if score >= ALIKE and taken.isdisjoint([old.place, new.place]):
            taken |= {old.place, new.place}
            yield old.place, new


def _versions(path: str, source: Source, prefix: str = "") -> dict[str, SymbolVersion]:
    return {
        name: SymbolVersion(path, source, symbol)
        for name, symbol in source.outline.symbols.items()
        if symbol.kind is not Kind.IMPORT and name.startswith(prefix)
    }


def _between(
    old: Source, new: Source, before: dict[str, SymbolVersion], after: dict[str, SymbolVersion]
) -> Iterator[SymbolChange]:
    changes, successors = compare(old, new, before), set()
    searches = _SEARCHES if after.keys() - before.keys() else 0
    for name, was in before.items():
        change, parent = changes.get(name), was.symbol.parent
        if change is None or changes.get(parent) is Change.REMOVED:
            continue
        if name in after:
            yield SymbolChange(change, was, after[name])
            continue
        searches -= 1
        successor = find_successor(old, was.symbol, new) if searches >= 0 else None
        if successor and successor[1].name in after and successor[1].name not in successors:
            successors.add(successor[1].name)
            yield SymbolChange(successor[0], was, after[successor[1].name])
        else:
            yield SymbolChange(Change.REMOVED, was, None)
    for name, now in after.items():
        is_outermost = now.symbol.parent in before or now.symbol.parent not in after
        if name not in before and name not in successors and is_outermost:
            yield SymbolChange(None, None, now)
