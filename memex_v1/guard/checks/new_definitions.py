"""Find definitions that appeared unseen, where the edit rests on there being none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memex_v1.code.changes import Change
from memex_v1.code.lines import added, removed, span
from memex_v1.code.outline import Kind
from memex_v1.code.parse.shapes import Interface
from memex_v1.code.resolve import Target
from memex_v1.code.source import Source
from memex_v1.guard.grounding.compare import addition_finding
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.grounding.seen_version import seen_definition, seen_through_use
from memex_v1.guard.verdict.finding import CodeFinding, Region, Role


def first_constructor(
    context: CheckContext,
    role: Role,
    constructor: Target,
    used: Target,
    word: str,
    known: Sequence[Target],
) -> Iterator[CodeFinding]:
    """Yield a constructor that has appeared in a class that the agent knows without one.

    The edit builds the class `used` and calls it `word`. `known` are the constructors that it saw.
    """
    path, name = constructor.key
    if any(c.symbol.leaf == constructor.symbol.leaf and c.key != (path, name) for c in known):
        return  # it is not the first: uses.py compares it with the inherited one
    now = context.now(path)
    symbol, owner = (now.outline.symbols.get(n) for n in (name, constructor.symbol.parent))
    if not (symbol and owner) or symbol.kind is not Kind.FUNCTION or symbol.damaged:
        return
    seen = seen_definition(context, path, owner.name) or seen_through_use(
        context, Target(path, owner), used, word, lambda s: _is_new(context, constructor, s.source)
    )
    if not (seen and _is_new(context, constructor, seen.source)):
        return
    # A record is built from its fields, and can be still.
    fields = (slot for i in _interfaces(seen.source, owner.name) for slot in i.slots)
    is_record = any(slot.passing != "keyword" for slot in fields)
    overloads = _interfaces(now, name)
    breaks = overloads and all(map(_demands_arguments, overloads)) and not is_record
    new = Region(path, now, symbol.signature, symbol)
    finding = addition_finding(role, new, "new constructor", seen.source)
    yield finding if breaks else replace(finding, change=Change.EXTENDED)


def duplicate_definitions(context: CheckContext, grounding: Grounding) -> Iterator[CodeFinding]:
    """Yield what the edit defines for a second time, because someone else was first."""
    write = grounding.write
    if write.destroys:
        return
    path, base = write.origin.path, write.base
    written, replaced = added(write.hunks), removed(write.hunks)
    for symbol in grounding.defined:
        there = base.outline.symbols.get(symbol.name)
        if there is None or there.kind is Kind.IMPORT or there.signature & replaced:
            continue
        if all(span(start, body) & ~written for start, body, _ in symbol.spans):
            continue  # it only adds to a signature, as a decorator does
        first = context.at_start(path)
        if _is_new(context, Target(path, there), first):
            new = Region(path, base, base.outline.own_rows(there), there)
            yield addition_finding(Role.REPLACED, new, "already added", first)


def _is_new(context: CheckContext, target: Target, earlier: Source) -> bool:
    """Whether a symbol is unseen, and was missing from `earlier` or when the agent last looked."""
    path, name = target.key
    if seen_definition(context, path, name):
        return False
    was_absent = path in context.seen and context.seen[path].knows_absent(context.content, name)
    return was_absent or name not in earlier.outline.symbols


def _interfaces(source: Source, name: str) -> Sequence[Interface]:
    shape = source.shapes([name]).get(name)
    return shape.interfaces if shape else ()


def _demands_arguments(interface: Interface) -> bool:
    return any(not s.optional and s.passing not in ("rest", "options") for s in interface.slots)
