"""Classify how a symbol differs between two versions of a file.

Symbols are compared by their shapes, so formatting and comments are no change. A new interface is
EXTENDED if it accepts every use that the old one did. Types are compared by their spelling, and
never looked up. Code that does not parse is not reported until it does.
"""

from collections.abc import Collection
from enum import Enum, auto

from memex_v1.code.lines import Rows, added, diff, map_rows, pick, union
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.parse.repair import blank
from memex_v1.code.parse.shapes import Shape
from memex_v1.code.source import TOP_LEVEL, Source
from memex_v1.code.types import supports_uses

_LARGE_BYTES = 20_000


class Change(Enum):
    """The kinds of change, in the order in which notices give them. Their names are stored."""

    REMOVED = auto()
    RENAMED = auto()
    MOVED = auto()
    INTERFACE = auto()  # in a way that can break a use
    EXTENDED = auto()  # the interface changed, and every use that worked still does
    BODY = auto()

    @property
    def breaks(self) -> bool:
        return self not in (Change.EXTENDED, Change.BODY)


def compare(old: Source, new: Source, names: Collection[str]) -> dict[str, Change]:
    """Return how those of `names` that `old` defines have changed. Unchanged ones are left out."""
    if old.version == new.version or new.is_unparsed:
        return {}
    before, after = old.outline.symbols, new.outline.symbols
    old_lines, new_lines = old.lines, new.lines
    by_sections = new.language is not None and new.language.sections
    changes, edited = {}, []
    for name in filter(before.__contains__, names):
        if name not in after:
            if not _lost_to_damage(old, new, before[name]):
                changes[name] = Change.REMOVED
        elif after[name].late and not before[name].late:
            if not new.outline.damage:  # which may hide the constructor
                changes[name] = Change.INTERFACE
        elif (by_sections and before[name].parent) or (
            pick(old_lines, old.outline.own_rows(before[name]))
            != pick(new_lines, new.outline.own_rows(after[name]))
        ):
            edited.append(name)
    old_shapes, new_shapes = old.shapes(edited), new.shapes(edited)
    for name in edited:
        was, now = before[name], after[name]
        if name in old_shapes and name in new_shapes:
            change = compare_shapes(was, old_shapes[name], now, new_shapes[name])
            if now.damaged and not was.damaged and not _has_sound_signature(new, now, change):
                continue
            if change:
                changes[name] = change
    return changes


def is_cosmetic(before: Source, after: Source) -> bool:
    """Whether two versions of a file differ only in formatting and comments."""
    if not before or not after or before.format != after.format:
        return False
    if before.language is None:
        return before.text.split() == after.text.split()
    if _one_function_differs(before, after):
        return False
    if before.is_unparsed or after.is_unparsed:
        return before.version == after.version
    names = before.outline.symbols.keys()
    if names != after.outline.symbols.keys() or compare(before, after, names):
        return False
    if after.outline.damage or before.shapes([TOP_LEVEL]) != after.shapes([TOP_LEVEL]):
        return False
    return not (before.is_unparsed or after.is_unparsed)  # finding a shape can fail, too


def _one_function_differs(before: Source, after: Source) -> bool:
    """Whether the shortest function with other words has changed. Little of `after` is parsed."""
    if len(after.text) < _LARGE_BYTES or before.language is None:
        return False
    old, new, outline = before.lines, after.lines, before.outline
    hunks = diff(old, new)
    reworded = (h for h in hunks if _letters(old, h.removed) != _letters(new, h.added))
    touched = outline.at(union(hunk.removed or 1 << hunk.start for hunk in reworded))
    functions = [symbol for symbol in touched if symbol.kind is Kind.FUNCTION]
    if not functions:
        return False
    shortest = min(functions, key=lambda symbol: symbol.rows.bit_count())
    others = outline.other_definitions(shortest.rows, before.language.constructors)
    within = (hunk for hunk in hunks if others & (hunk.removed or 1 << hunk.start))
    was = Source(before.format, blank(old, others))
    now = Source(after.format, blank(new, map_rows(others, hunks) | added(within)))
    change = compare(was, now, [shortest.name]).get(shortest.name)
    return change not in (None, Change.REMOVED) and not (was.outline.damage or now.outline.damage)


def _letters(lines: list[str], rows: Rows) -> str:
    return "".join(filter(str.isalnum, "".join(pick(lines, rows))))


def compare_shapes(was: Symbol, old: Shape, now: Symbol, new: Shape) -> Change | None:
    if old.digest == new.digest:
        return None
    if set(old.interfaces) == set(new.interfaces) and was.kind is now.kind:
        return Change.BODY
    if Kind.IMPORT in (was.kind, now.kind):
        return Change.BODY  # what the name now leads to is compared where it is resolved
    if was.kind is not now.kind:
        # `Name = Other` can stand in for a class or a function, and a property for a field.
        stands_in = {was.kind, now.kind} & {Kind.VARIABLE, Kind.FIELD}
        traits = " ".join(t for i in (*old.interfaces, *new.interfaces) for t in i.traits)
        is_property = "property" in traits or "get" in traits.split()
        fits = Kind.VARIABLE in stands_in or (stands_in and is_property)
        return Change.EXTENDED if fits else Change.INTERFACE
    gains_base = {base[-1] for base in now.bases} - {base[-1] for base in was.bases}
    if gains_base and any(not s.optional for each in old.interfaces for s in each.slots):
        return Change.INTERFACE  # what is built from its fields may need the base's too
    kept = all(
        any(
            supports_uses(a, b, was.kind) and not a.modifiers.lost_in(b.modifiers)
            for b in new.interfaces
        )
        for a in old.interfaces
    )
    return Change.EXTENDED if kept else Change.INTERFACE


def _has_sound_signature(source: Source, symbol: Symbol, change: Change | None) -> bool:
    """Whether a function with a half-written body has a changed signature that did parse."""
    is_function = symbol.kind is Kind.FUNCTION
    is_parsed = not symbol.signature & source.outline.damage
    return change is Change.INTERFACE and is_function and is_parsed


def _lost_to_damage(old: Source, new: Source, symbol: Symbol) -> bool:
    damage = new.outline.damage
    if not damage:
        return False
    cut_short = old.text.startswith(new.text.rstrip())
    return cut_short or any(symbol.leaf in line for line in pick(new.lines, damage))
