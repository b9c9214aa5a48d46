"""Classify how a symbol differs between two versions of a file.

Symbols are compared by their shapes, so formatting and comments are no change. A new interface is
EXTENDED if it accepts every use that the old one did. Types are compared by their spelling, and
never looked up. Code that does not parse is not reported until it does.
"""

from collections.abc import Collection, Sequence
from enum import Enum, auto

from memex_v1.code.language import ANY, Slot, Type
from memex_v1.code.lines import Rows, added, diff, map_rows, pick, union
from memex_v1.code.outline import Kind, Symbol
from memex_v1.code.parse.repair import blank
from memex_v1.code.parse.shapes import Interface, Shape
from memex_v1.code.source import TOP_LEVEL, Source

_LARGE_BYTES = 20_000

# What a function needs to still take an argument whose own parameter is gone.
_CAUGHT_BY = {"position": {"rest"}, "keyword": {"options"}, "either": {"rest", "options"}}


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
    kept = all(any(_supports_uses(a, b, was.kind) for b in new.interfaces) for a in old.interfaces)
    return Change.EXTENDED if kept else Change.INTERFACE


def only_widened(old: Source, new: Source, name: str) -> bool:
    """Whether a type still takes all that it took, so that only code that reads one can break."""
    was, now = old.shapes([name]).get(name), new.shapes([name]).get(name)
    if was is None or now is None:
        return False
    return all(
        any(
            _widens(a.type, b.type) and _supports_uses(a._replace(type=b.type), b, Kind.CLASS)
            for b in now.interfaces
        )
        for a in was.interfaces
    )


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


def _supports_uses(old: Interface, new: Interface, kind: Kind) -> bool:
    """Whether every use that fits `old` also fits `new`."""
    if old.traits != new.traits or not old.grants <= new.grants:
        return False
    # A result may narrow. A variable is also written to, but far more often read.
    if not _fits(old.type, new.type, given=False):
        return False
    if kind is Kind.CLASS and not _widens(old.type, new.type):
        return False  # a type's values go both ways
    if kind is Kind.CLASS and not {s.name for s in old.slots} <= {s.name for s in new.slots}:
        return False
    return _accepts(old.slots, new.slots)


def _accepts(old: Sequence[Slot], new: Sequence[Slot]) -> bool:
    open_ended = {slot.passing for slot in new} & {"rest", "options"}
    by_position = [slot for slot in new if slot.passing in ("position", "either")]
    by_name = {slot.name: slot for slot in new if slot.passing in ("keyword", "either")}
    names = [slot.name for slot in old]
    matched = []
    for index, slot in enumerate(old):
        if slot.passing in ("rest", "options"):
            if not any(s.passing == slot.passing and _widens(slot.type, s.type) for s in new):
                return False
            continue
        candidates = []
        if slot.passing != "keyword":
            candidates.append(by_position[index] if index < len(by_position) else None)
        if slot.passing != "position":
            candidates.append(by_name.get(slot.name))
        match = candidates[0]
        if match is None or match is not candidates[-1]:
            if any(candidates) or not _CAUGHT_BY[slot.passing] <= open_ended:
                return False
            continue
        swapped = match.name not in (slot.name, "") and match.name in names
        if swapped or (slot.optional and not match.optional) or not _widens(slot.type, match.type):
            return False
        matched.append(id(match))
    return all(s.optional or s.passing in open_ended or id(s) in matched for s in new)


def _widens(old: Type, new: Type) -> bool:
    return _fits(old, new, given=True)


def _fits(old: Type, new: Type, given: bool) -> bool:
    """Whether code that gave values of type `old`, or else took them, can do so with `new`."""
    if not old or not new or ANY in (new if given else old):
        return True
    if given:
        return all(any(_matches(a, b, given) for b in new) for a in old - new)
    return all(any(_matches(a, b, given) for a in old) for b in new - old)


def _matches(old: str | tuple[Slot, ...], new: str | tuple[Slot, ...], given: bool) -> bool:
    if isinstance(old, str) or isinstance(new, str):
        return old == new
    candidates = {slot.name: slot for slot in new}
    for slot in old:
        match = candidates.pop(slot.name, None)
        if match is None or not _fits(slot.type, match.type, given):
            return False
        if slot.optional != match.optional and slot.optional == given:
            return False
    return all(s.optional or (s.passing == "keyword" and not given) for s in candidates.values())
