"""Compare two versions of a type, or of an interface. Types go by their spelling."""

from collections.abc import Sequence

from memex_v1.code.language import ANY, Slot, Type
from memex_v1.code.outline import Kind
from memex_v1.code.parse.shapes import Interface


def supports_uses(old: Interface, new: Interface, kind: Kind) -> bool:
    """Whether every use that fits `old` also fits `new`."""
    if old.traits != new.traits or not old.grants <= new.grants:
        return False
    # A result may narrow. A variable is also written to, but far more often read.
    if not narrows(old.type, new.type):
        return False
    if kind is Kind.CLASS and not widens(old.type, new.type):
        return False  # a type's values go both ways
    if kind is Kind.CLASS and not {s.name for s in old.slots} <= {s.name for s in new.slots}:
        return False
    return _accepts(old.slots, new.slots)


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
