"""Compare two versions of a type, or of an interface. Types go by their spelling."""

import re
from collections.abc import Sequence

from memex_v1.code.language import ANY, Slot, Type
from memex_v1.code.nodes import split_outside_brackets
from memex_v1.code.outline import Kind
from memex_v1.code.parse.shapes import Interface

_QUALIFIER = re.compile(r"\b\w+\.(?=\w)")
_GENERIC = re.compile(r"(\w+)(?:([<\[])(.*)[>\]])?")


def supports_uses(old: Interface, new: Interface, kind: Kind) -> bool:
    """Whether every use that fits `old` also fits `new`."""
    if old.traits != new.traits or not old.grants <= new.grants:
        return False
    if not keeps_bounds(old, new, kind):
        return False
    # A result may narrow. A variable is also written to, but far more often read.
    if not narrows(old.type, new.type):
        return False
    if kind is Kind.CLASS and not widens(old.type, new.type):
        return False  # a type's values go both ways
    if kind is Kind.CLASS and not {s.name for s in old.slots} <= {s.name for s in new.slots}:
        return False
    return _accepts(old.slots, new.slots)


def keeps_bounds(old: Interface, new: Interface, kind: Kind) -> bool:
    """Whether the type parameters ask no more. A function's new ones are inferred."""
    if kind is Kind.CLASS and old.type_parameters < new.type_parameters:
        return False
    added = {f"${index}" for index in range(old.type_parameters, new.type_parameters)}
    return all(subject in added for subject, _ in new.bounds - old.bounds)


def _accepts(old: Sequence[Slot], new: Sequence[Slot]) -> bool:
    """Whether each argument that a call could give still lands in the same parameter."""
    by_position = [slot for slot in new if slot.passing in ("position", "either")]
    by_name = {slot.name: slot for slot in new if slot.passing in ("keyword", "either")}
    old_names, new_names = ({slot.name for slot in slots} - {""} for slots in (old, new))
    matched = []
    for index, slot in enumerate(old):
        if slot.passing in ("rest", "options"):
            if not any(s.passing == slot.passing and widens(slot.type, s.type) for s in new):
                return False
            if slot.passing == "rest" and new[index : index + 1] != _rest(new):
                return False
            continue
        candidates = []
        if slot.passing != "keyword":
            candidates.append(by_position[index] if index < len(by_position) else None)
        if slot.passing != "position":
            candidates.append(by_name.get(slot.name))
        match = candidates[0]
        if match is None or match is not candidates[-1]:
            return False
        if match.name != slot.name:
            is_named = all(s.name.lstrip("$").isidentifier() for s in (slot, match))
            has_moved = match.name in old_names or slot.name in new_names
            if has_moved or (is_named and match.optional):  # the position may serve another purpose
                return False
        if (slot.optional and not match.optional) or not widens(slot.type, match.type):
            return False
        matched.append(id(match))
    return all(s.optional or s.passing in ("rest", "options") or id(s) in matched for s in new)


def _rest(slots: Sequence[Slot]) -> tuple[Slot, ...]:
    return tuple(slot for slot in slots if slot.passing == "rest")


def widens(old: Type, new: Type) -> bool:
    """Whether code that gave values of the type `old` can give them for `new`."""
    return _fits(old, new, given=True)


def narrows(old: Type, new: Type) -> bool:
    """Whether code that took values of the type `old` can take those of `new`."""
    return _fits(old, new, given=False)


def _fits(old: Type, new: Type, given: bool) -> bool:
    if not old or not new or ANY in (new if given else old):
        return True
    if given:
        return all(any(_matches(a, b, given) for b in new) for a in old - new)
    return all(any(_matches(a, b, given) for a in old) for b in new - old)


def _matches(old: str | tuple[Slot, ...], new: str | tuple[Slot, ...], given: bool) -> bool:
    if isinstance(old, str) and isinstance(new, str):
        return _is_within(old, new) if given else _is_within(new, old)
    if isinstance(old, str) or isinstance(new, str):
        return False
    candidates = {slot.name: slot for slot in new}
    for slot in old:
        match = candidates.pop(slot.name, None)
        if match is None or not _fits(slot.type, match.type, given):
            return False
        if slot.optional != match.optional and slot.optional == given:
            return False
    return all(s.optional or (s.passing == "keyword" and not given) for s in candidates.values())


def _is_within(narrow: str, wide: str) -> bool:
    """Whether one spelling covers another, by leaving a type's arguments open."""
    if _QUALIFIER.sub("", narrow) == wide or _QUALIFIER.sub("", wide) == narrow:
        return True  # one is written in full; `fit/qualifiers.py` tells namesakes apart
    inner, outer = _GENERIC.fullmatch(narrow), _GENERIC.fullmatch(wide)
    if narrow == wide or not inner or not outer or inner[1] != outer[1]:
        return narrow == wide
    is_hint = "[" in (inner[2], outer[2])  # as in Python, where no argument is enforced
    if not (inner[3] and outer[3]):
        return is_hint and "" not in (inner[3], outer[3])  # `int[]` is an array
    if "_" in (inner[3], outer[3]):
        return not is_hint
    given, taken = split_outside_brackets(inner[3], ","), split_outside_brackets(outer[3], ",")
    if len(given) != len(taken):
        return False
    for one, other in zip(given, taken, strict=True):
        if is_hint:
            kinds = [{*split_outside_brackets(each, "|")} for each in (one, other)]
            covers = all(any(_is_within(a, b) for b in kinds[1]) for a in kinds[0])
            covers = covers or "Any" in (one, other) or other == "object"
        else:
            covers = other in ("?", "*", one, f"?extends {one}", f"?super {one}", f"out {one}")
        if not covers:
            return False
    return True
