"""Definitions that came unseen, where the edit rests on there being none."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from memex_v1.code.changes import Change
from memex_v1.code.lines import added, removed, span
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.resolve import Target
from memex_v1.code.shapes import Interface
from memex_v1.code.source import Source
from memex_v1.guard import recall
from memex_v1.guard.draft import Write
from memex_v1.guard.findings import Finding, Passage
from memex_v1.guard.policy import Extent, Role, judge
from memex_v1.guard.scene import Scene


def first_constructor(
    scene: Scene, role: Role, constructor: Target, used: Target, word: str, known: Sequence[Target]
) -> Iterator[Finding]:
    """One that demands arguments, in a class that the agent knows without it.

    The edit builds the class `used` and calls it `word`. `known` are its remembered constructors.
    """
    path, name = constructor.key
    if any(c.symbol.leaf == constructor.symbol.leaf and c.key != (path, name) for c in known):
        return  # it takes the place of an inherited one, and is compared with that
    now = scene.now(path)
    symbol, owner = (now.outline.symbols.get(n) for n in (name, constructor.symbol.parent))
    if not (symbol and owner) or symbol.kind is not Kind.FUNCTION or symbol.damaged:
        return
    belief = recall.definition_seen(scene, path, owner.name)
    belief = belief or recall.use_seen(
        scene, Target(path, owner), used, word, lambda b: _came_unseen(scene, constructor, b.source)
    )
    if not (belief and _came_unseen(scene, constructor, belief.source)):
        return
    # A record is built from its fields, and can be still.
    fields = (slot for i in _interfaces(belief.source, owner.name) for slot in i.slots)
    is_record = any(slot.passing != "keyword" for slot in fields)
    overloads = _interfaces(now, name)
    if overloads and all(map(_demands_arguments, overloads)) and not is_record:
        new = Passage(path, now, symbol.signature, symbol)
        yield _arrival(role, belief.source, new, "new constructor")


def namesakes(scene: Scene, write: Write, defined: Iterable[Symbol]) -> Iterator[Finding]:
    """What the edit defines for a second time, because someone else was first."""
    path, base = write.origin.path, write.base
    written, replaced = added(write.hunks), removed(write.hunks)
    for symbol in () if write.destroys else defined:
        there = base.outline.symbols.get(symbol.name)
        if there is None or there.kind is Kind.IMPORT or there.signature & replaced:
            continue
        if all(span(start, body) & ~written for start, body, _ in symbol.spans):
            continue  # it only adds to a signature, as a decorator does
        first = scene.worktree.source(scene.start, path)
        if _came_unseen(scene, Target(path, there), first):
            new = Passage(path, base, base.outline.own_rows(there), there)
            yield _arrival(Role.REPLACED, first, new, "already added")


def _came_unseen(scene: Scene, target: Target, earlier: Source) -> bool:
    path, name = target.key
    if recall.definition_seen(scene, path, name):
        return False
    sight = scene.sights.get(path)
    is_missed = sight is not None and sight.knows_absent(scene.content, name)
    return is_missed or name not in earlier.outline.symbols


def _interfaces(source: Source, name: str) -> Sequence[Interface]:
    shape = source.shapes([name]).get(name)
    return shape.interfaces if shape else ()


def _demands_arguments(interface: Interface) -> bool:
    return any(not s.optional and s.passing not in ("rest", "options") for s in interface.slots)


def _arrival(role: Role, earlier: Source, new: Passage, remark: str) -> Finding:
    old = new._replace(source=earlier, rows=0)
    verdict = judge(role, Extent.USE, Change.INTERFACE)
    return Finding(role, Extent.USE, Change.INTERFACE, old, new, verdict, remark)
