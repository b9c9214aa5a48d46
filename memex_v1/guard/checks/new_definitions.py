"""Definitions that came unseen, where the edit rests on there being none."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from memex_v1.code.changes import Change
from memex_v1.code.lines import added, removed, span
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.parse.shapes import Interface
from memex_v1.code.resolve import Target
from memex_v1.code.source import Source
from memex_v1.guard.grounding import seen_version
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.verdict.finding import Extent, Finding, Region, Role
from memex_v1.guard.verdict.policy import judge


def first_constructor(
    context: CheckContext,
    role: Role,
    constructor: Target,
    used: Target,
    word: str,
    known: Sequence[Target],
) -> Iterator[Finding]:
    """One that demands arguments, in a class that the agent knows without it.

    The edit builds the class `used` and calls it `word`. `known` are its remembered constructors.
    """
    path, name = constructor.key
    if any(c.symbol.leaf == constructor.symbol.leaf and c.key != (path, name) for c in known):
        return  # it takes the place of an inherited one, and is compared with that
    now = context.now(path)
    symbol, owner = (now.outline.symbols.get(n) for n in (name, constructor.symbol.parent))
    if not (symbol and owner) or symbol.kind is not Kind.FUNCTION or symbol.damaged:
        return
    seen_symbol = seen_version.definition_seen(context, path, owner.name)
    seen_symbol = seen_symbol or seen_version.use_seen(
        context,
        Target(path, owner),
        used,
        word,
        lambda b: _came_unseen(context, constructor, b.source),
    )
    if not (seen_symbol and _came_unseen(context, constructor, seen_symbol.source)):
        return
    # A record is built from its fields, and can be still.
    fields = (slot for i in _interfaces(seen_symbol.source, owner.name) for slot in i.slots)
    is_record = any(slot.passing != "keyword" for slot in fields)
    overloads = _interfaces(now, name)
    if overloads and all(map(_demands_arguments, overloads)) and not is_record:
        new = Region(path, now, symbol.signature, symbol)
        yield _arrival(role, seen_symbol.source, new, "new constructor")


def duplicate_definitions(
    context: CheckContext, write: Write, defined: Iterable[Symbol]
) -> Iterator[Finding]:
    """What the edit defines for a second time, because someone else was first."""
    path, base = write.origin.path, write.base
    written, replaced = added(write.hunks), removed(write.hunks)
    for symbol in () if write.destroys else defined:
        there = base.outline.symbols.get(symbol.name)
        if there is None or there.kind is Kind.IMPORT or there.signature & replaced:
            continue
        if all(span(start, body) & ~written for start, body, _ in symbol.spans):
            continue  # it only adds to a signature, as a decorator does
        first = context.worktree.source(context.start, path)
        if _came_unseen(context, Target(path, there), first):
            new = Region(path, base, base.outline.own_rows(there), there)
            yield _arrival(Role.REPLACED, first, new, "already added")


def _came_unseen(context: CheckContext, target: Target, earlier: Source) -> bool:
    path, name = target.key
    if seen_version.definition_seen(context, path, name):
        return False
    seen_file = context.seen_files.get(path)
    is_missed = seen_file is not None and seen_file.knows_absent(context.content, name)
    return is_missed or name not in earlier.outline.symbols


def _interfaces(source: Source, name: str) -> Sequence[Interface]:
    shape = source.shapes([name]).get(name)
    return shape.interfaces if shape else ()


def _demands_arguments(interface: Interface) -> bool:
    return any(not s.optional and s.passing not in ("rest", "options") for s in interface.slots)


def _arrival(role: Role, earlier: Source, new: Region, remark: str) -> Finding:
    old = new._replace(source=earlier, rows=0)
    verdict = judge(role, Extent.USE, Change.INTERFACE)
    return Finding(role, Extent.USE, Change.INTERFACE, old, new, verdict, remark)
