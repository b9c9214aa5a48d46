"""Which version of a symbol the agent has in mind."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from memex_v1.code.lines import Rows, each, rows_of
from memex_v1.code.outline import TEXT, Kind, Reference, Symbol
from memex_v1.code.resolve import Nowhere, Target
from memex_v1.code.source import Source
from memex_v1.guard.scene import Scene
from memex_v1.guard.sight import Reading
from memex_v1.repo.content import NO_VIEW, View

_TRIES = 12  # readings that are parsed in search of one use


class Belief(NamedTuple):
    source: Source
    symbol: Symbol
    seen: Rows  # none if it is known only from a use
    view: View = NO_VIEW  # in which that use was read

    @property
    def saw_interface(self) -> bool:
        is_function = self.symbol.kind is Kind.FUNCTION
        return bool(self.seen & (self.symbol.signature if is_function else self.symbol.rows))


def definition_seen(scene: Scene, path: str, name: str) -> Belief | None:
    sight = scene.sights.get(path)
    if sight is None:
        return None
    version, seen = sight.behind.get(name, sight.latest)
    source = scene.content.source(version)
    symbol = source.outline.symbols.get(name) if seen else None
    rows = seen & source.outline.own_rows(symbol) if symbol else 0
    return Belief(source, symbol, rows) if symbol and rows else None


def use_seen(
    scene: Scene,
    target: Target,
    used: Target,
    word: str,
    matters: Callable[[Belief], object] = bool,
) -> Belief | None:
    """`target` as it was when the agent first read a use of `used`, if its file has changed since.

    `used` is `target` or something that rests on it, and the edit calls it `word`. To find a use
    costs parses, so none is looked for unless some version that it could lead to `matters`.
    """
    path, name = target.key
    sight = scene.sights.get(path)
    if sight and sight.knows_absent(scene.content, name):
        return None
    now, worktree = scene.now(path), scene.worktree
    beliefs: dict[str, Belief | None] = {}

    def belief_in(view_id: str) -> Belief | None:
        if view_id not in beliefs:
            view = scene.content.view(view_id)
            source = worktree.source(view, path)
            # The views must differ too: a sparse checkout or a filter makes the disk differ.
            changed = source.version != now.version and worktree.differs(view, scene.view, path)
            symbol = source.outline.symbols.get(name) if changed else None
            beliefs[view_id] = Belief(source, symbol, 0, view) if symbol else None
        return beliefs[view_id]

    spellings = {word, used.symbol.leaf}
    changed = ((p, r) for p, r in readings_with(scene, spellings) if belief_in(r.view))
    candidates = list(islice(changed, _TRIES))
    versions = {belief.source.version: belief for belief in beliefs.values() if belief}
    for where, reading in candidates if any(map(matters, versions.values())) else ():
        resolver = scene.then(scene.content.view(reading.view))
        for reference in references_in(scene, reading, spellings):
            trail = resolver.resolve(reference.chain, where, reference.scope)
            found = [hop.key for hop in (*trail.via, trail.target) if hop]
            is_member = used.symbol.parent and reference.chain[0] != TEXT
            if used.key in found or (
                trail.end is Nowhere.UNKNOWN and (is_member or _is_data(used))
            ):
                return belief_in(reading.view)
    return None


def _is_data(target: Target) -> bool:
    return target.symbol.kind is Kind.KEY


def readings_with(scene: Scene, spellings: set[str]) -> Iterator[tuple[str, Reading]]:
    """The readings that may hold one of these words, those of the edited files first."""
    likely = {path for word in spellings for path in scene.seen_with(word)}
    first_read_first = filter(likely.__contains__, scene.sights) if len(likely) > 1 else likely
    for path in sorted(first_read_first, key=lambda path: path not in scene.edited):
        yield from ((path, reading) for reading in scene.sights[path].readings)


def references_in(scene: Scene, reading: Reading, spellings: set[str]) -> list[Reference]:
    source = scene.content.source(reading.version)
    lines = source.lines
    read = each(reading.rows & source.rows)
    rows = rows_of(row for row in read if any(word in lines[row] for word in spellings))
    return [r for r in source.references(rows) if r.chain[-1] in spellings] if rows else []
