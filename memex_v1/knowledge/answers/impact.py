"""Which files a change to one file is likely to touch."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from memex_v1.code import quoting
from memex_v1.errors import MemexError
from memex_v1.knowledge import areas, items
from memex_v1.knowledge.facts.model import Fact
from memex_v1.knowledge.graph.rows import Relation
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket, Item
from memex_v1.knowledge.selector import offer, select
from memex_v1.knowledge.store import Wanted

_COMMITS = 200
_SWEEPING = 30  # files, past which a commit says nothing of what belongs together


@dataclass
class Coupling:
    path: str
    calls: Counter[str] = field(default_factory=Counter)  # of the changed file's symbols
    imports: bool = False
    is_used: bool = False  # by the changed file
    facts: list[str] = field(default_factory=list)
    commits: int = 0
    share: float = 0  # of the changed file's commits, the recent and the small weighing most

    @property
    def score(self) -> float:
        structure = (
            0.05 * self.imports + 0.04 * math.log1p(self.calls.total()) + 0.03 * self.is_used
        )
        return self.share + structure + 0.05 * min(len(self.facts), 3)


def impact(outlook: Outlook, file: str) -> ContextPacket:
    path = areas.path_named(outlook, file)
    if path is None or path.endswith("/"):
        found = "is a folder" if path else "is no file of this repository"
        raise MemexError(f"{quoting.name(file)} {found}. Give a file's path from the root.")
    facts = outlook.ranked(areas.Area(path, path).facts(outlook, Wanted()))
    offers = [
        offer("Likeliest first", coupled(outlook, path, facts), _item, 25),
        offer("Facts about it", facts, partial(items.of_fact, outlook, lines=2), 6),
    ]
    opening = f"what a change to {quoting.name(path)} may touch, {items.vantage(outlook)}."
    return select(opening, offers, empty="Nothing is known to use it, or to change along with it.")


def coupled(outlook: Outlook, path: str, facts: list[Fact]) -> list[Coupling]:
    found: dict[str, Coupling] = {}

    def of(other: str) -> Coupling:
        return found.get(other) or found.setdefault(other, Coupling(other))

    for edge in outlook.graph.edges_to(path):
        if edge.relation == Relation.IMPORTS:
            of(edge.path).imports = True
        else:
            of(edge.path).calls[edge.to_name] += 1
    for edge in outlook.graph.edges_from(path):
        of(edge.to_path).is_used = True
    for fact in facts:
        for other in {anchor.places[0].path for anchor in fact.anchors}:
            of(other).facts.append(fact.id)
    commits = [c for c in outlook.commits(path, _COMMITS) if len(c.paths) <= _SWEEPING]
    weights = [0.97**age / math.log2(2 + len(c.paths)) for age, c in enumerate(commits)]
    for commit, weight in zip(commits, weights, strict=True):
        for coupling in map(of, commit.paths):
            coupling.commits += 1
            coupling.share += weight / (sum(weights) + 0.5)
    worktree, view = outlook.code.worktree, outlook.view
    others = (c for other, c in found.items() if other not in ("", path))
    there = (c for c in others if c.calls or c.imports or c.is_used or worktree.holds(view, c.path))
    return sorted(there, key=lambda coupling: (-coupling.score, coupling.path))


def _item(coupling: Coupling) -> Item:
    return Item(quoting.name(coupling.path), "; ".join(_reasons(coupling)), paths=[coupling.path])


def _reasons(coupling: Coupling) -> Iterator[str]:
    if names := [quoting.name(name) for name, _ in coupling.calls.most_common()]:
        yield f"calls or extends {quoting.listed(names, 3)}"
    if coupling.imports:
        yield "imports it"
    if coupling.is_used:
        yield "is used by it"
    if coupling.facts:
        yield f"shares {quoting.listed(coupling.facts, 2)}"
    if coupling.commits:
        yield f"changed with it in {quoting.counted(coupling.commits, 'commit')}"
