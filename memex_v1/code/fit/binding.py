"""Give a call's arguments to the parameters of a signature, as the language would."""

from collections.abc import Sequence
from typing import NamedTuple

from memex_v1.code import quoting
from memex_v1.code.fit.conventions import Conventions
from memex_v1.code.fit.usage import Argument, Call
from memex_v1.code.language import Slot

_OPEN = ("rest", "options")


class Binding(NamedTuple):
    places: tuple[int | None, ...]  # for each argument, the index of its parameter
    problem: str = ""  # why the language rejects the call
    is_sound: bool = True  # if not, and there is no problem, the language lets it go by


def bind(call: Call, slots: Sequence[Slot], conventions: Conventions) -> Binding:
    """Bind a call's arguments, and after them its trailing closures."""
    arguments, noun = call.arguments, "argument"
    if call.names_fields:
        noun = "prop" if call.is_element else "field"
    has_names = any(slot.passing in ("keyword", "options") for slot in slots)
    if conventions.keywords_as_hash and not has_names and any(a.name for a in arguments):
        plain = tuple(argument for argument in arguments if not argument.name)
        binding = bind(call._replace(arguments=(*plain, Argument("", None))), slots, conventions)
        hashed = binding.places[-1:] * (len(arguments) - len(plain))
        return binding._replace(places=binding.places[:-1] + hashed)
    last = list(range(len(slots)))[max(len(slots) - call.trailing, 0) :]
    count = sum(not argument.name for argument in arguments)
    in_order = _by_position(slots[: len(slots) - len(last)], count, conventions)
    waiting = iter(in_order)
    places = [_by_name(a.name, slots) if a.name else next(waiting, None) for a in arguments]
    places += [*last, *[None] * (call.trailing - len(last))]
    filled = [place for place in places if place is not None and slots[place].passing not in _OPEN]

    def rejected(problem: str, is_proved: bool = True) -> Binding:
        return Binding(tuple(places), problem if is_proved and not call.trailing else "", False)

    for argument, place in zip(arguments, places, strict=False):
        if argument.name and place is None:
            return rejected(f"passes the unknown {noun} {quoting.name(argument.name)}")
    if None in places:
        given = quoting.counted(count, "argument")
        problem = f"passes {given}, and it takes {len(in_order) or 'none'}"
        named = any(slot.passing == "keyword" for slot in slots)
        return rejected(problem + " by position" * named, conventions.rejects_extra)
    if twice := next((slots[place] for place in filled if filled.count(place) > 1), None):
        return rejected(f"passes {quoting.name(_name(twice))} twice")
    if conventions.ordered_labels and not _in_order(arguments, places):
        return rejected("", is_proved=False)
    needs_all = call.names_fields and conventions.complete_literals
    missing = [
        slot
        for index, slot in enumerate(slots)
        if (needs_all or not slot.optional) and slot.passing not in _OPEN and index not in filled
    ]
    if missing and not call.fills_rest:
        is_proved = conventions.rejects_missing and not call.has_spread
        return rejected(_lacks(noun, missing), is_proved and "void" not in missing[0].type)
    return Binding(tuple(places))


def _by_position(slots: Sequence[Slot], count: int, conventions: Conventions) -> list[int]:
    """List the parameters that so many unnamed arguments fill, in order."""
    fixed = [index for index, slot in enumerate(slots) if slot.passing in ("position", "either")]
    rest = next((index for index, slot in enumerate(slots) if slot.passing == "rest"), None)
    if conventions.keywords_as_hash:  # the required ones are served first, wherever they stand
        fixed = sorted(fixed, key=lambda index: slots[index].optional)
    elif rest is not None:
        fixed = [index for index in fixed if index < rest]
    return sorted(fixed[:count] + ([] if rest is None else [rest] * (count - len(fixed))))


def _by_name(name: str, slots: Sequence[Slot]) -> int | None:
    for index, slot in enumerate(slots):
        if slot.passing in ("keyword", "either") and _name(slot) == name:
            return index
    return next((index for index, slot in enumerate(slots) if slot.passing == "options"), None)


def _in_order(arguments: Sequence[Argument], places: Sequence[int | None]) -> bool:
    named = [
        place or 0 for argument, place in zip(arguments, places, strict=False) if argument.name
    ]
    return named == sorted(named)


def _name(slot: Slot) -> str:
    return slot.name.lstrip("$").strip("`")


def _lacks(noun: str, missing: Sequence[Slot]) -> str:
    names = [_name(slot) for slot in missing]
    if not all(map(str.isidentifier, names)):
        return f"lacks {quoting.counted(len(names), 'argument')}"
    return f"lacks the {noun}{'s' * (len(names) > 1)} {', '.join(map(quoting.name, names))}"
