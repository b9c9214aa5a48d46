"""What a commit did to symbols."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memex_v1.code.changes import Change, compare, find_heir
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.source import Source
from memex_v1.knowledge.graph.rows import Place
from memex_v1.repo.history import Logged
from memex_v1.repo.worktree import Worktree


class Version(NamedTuple):
    path: str
    source: Source
    symbol: Symbol

    @property
    def place(self) -> Place:
        return Place(self.path, self.symbol.name)


class Alteration(NamedTuple):
    change: Change | None  # none if it is new
    old: Version | None
    new: Version | None

    @property
    def subject(self) -> Version:
        version = self.new or self.old
        assert version
        return version


def alterations(worktree: Worktree, commit: Logged, paths: Sequence[str]) -> list[Alteration]:
    """Against its first parent. A class that came or went stands for its members."""
    parent = commit.parents[0] if commit.parents else ""
    sources = ((p, worktree.committed(parent, p), worktree.committed(commit.id, p)) for p in paths)
    found = [alteration for each in sources for alteration in _in_file(*each)]
    arrivals = {a.new.symbol.name: a.new for a in found if a.new and not a.old}
    moves = {
        a.old.place: heir
        for a in found
        if a.old and not a.new and (heir := arrivals.pop(a.old.symbol.name, None))
    }
    return [
        Alteration(Change.MOVED, a.old, moves[a.old.place]) if a.old and a.old.place in moves else a
        for a in found
        if a.old or a.new not in moves.values()
    ]


def _in_file(path: str, old: Source, new: Source) -> Iterator[Alteration]:
    before, after = (
        {
            name: Version(path, source, s)
            for name, s in source.outline.symbols.items()
            if s.kind is not Kind.IMPORT
        }
        for source in (old, new)
    )
    changes, heirs = compare(old, new, before), set()
    for name, was in before.items():
        change, parent = changes.get(name), was.symbol.parent
        if change is None or changes.get(parent) is Change.REMOVED:
            continue
        if name in after:
            yield Alteration(change, was, after[name])
        elif (heir := find_heir(old, was.symbol, new)) and heir[1].name not in heirs:
            heirs.add(heir[1].name)
            yield Alteration(heir[0], was, after[heir[1].name])
        else:
            yield Alteration(Change.REMOVED, was, None)
    for name, now in after.items():
        is_outermost = now.symbol.parent in before or now.symbol.parent not in after
        if name not in before and name not in heirs and is_outermost:
            yield Alteration(None, None, now)
