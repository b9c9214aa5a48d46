"""Compare what one call means to two versions of a signature."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from memex_v1.code import quoting
from memex_v1.code.fit.binding import Binding, bind
from memex_v1.code.fit.conventions import Conventions
from memex_v1.code.fit.judgement import IN_DOUBT, OTHER_DEFAULT, UNAFFECTED, Fit, Judgement
from memex_v1.code.fit.literals import is_literal_of
from memex_v1.code.fit.signatures import Signature, signatures_of
from memex_v1.code.fit.usage import Argument, Call, Usage, properties
from memex_v1.code.language import Slot, Type
from memex_v1.code.source import SymbolInSource
from memex_v1.code.types import widens

UNBOUND = "<class>"  # the receiver of a call that names a class before the dot


class BoundCall(NamedTuple):
    signature: Signature
    call: Call  # with its receiver, if that is an argument
    binding: Binding

    @property
    def slots(self) -> Sequence[Slot]:
        return self.signature.interface.slots

    @property
    def given(self) -> set[str]:
        return {self.slots[place].name for place in self.binding.places if place is not None}


def bound(call: Call, signature: Signature, owner: str, conventions: Conventions) -> BoundCall:
    """Bind a call to a signature of a member of the class `owner`, if it is a member."""
    if signature.takes_receiver and call.receiver not in ("", owner, UNBOUND):
        call = call._replace(arguments=(Argument("", None), *call.arguments))
    elif signature.hides_receiver and call.receiver and call.receiver in (owner, UNBOUND):
        call = call._replace(arguments=call.arguments[1:])  # `Base.save(self)`
    elif signature.wrapper and call.is_element:
        call = call._replace(fills_rest=True)  # the wrapper gives all but the props
    return BoundCall(signature, call, bind(call, signature.interface.slots, conventions))


def arguments_of_type(
    usage: Usage, callees: Sequence[SymbolInSource], name: str
) -> list[Call | None] | None:
    """List a call's arguments whose parameters' types have `name`, or None if that is unknown.

    A literal that is given for just that type is listed by its properties, and any other as None.
    """
    call, conventions = usage.call, usage.conventions
    calls = [
        bound(call, signature, callee.symbol.parent.rpartition(".")[2], conventions)
        for callee in callees
        for signature in signatures_of(callee)
        if call and not call.has_spread and signature.is_function
    ]
    if len(sound := [each for each in calls if each.binding.is_sound]) != 1:
        return None
    [(_, call, binding)], slots = sound, sound[0].slots
    mention = re.compile(rf"\b{re.escape(name)}\b")
    if not any(mention.search(str(slot.type)) for slot in slots) or call.trailing:
        return None  # it is a base of a parameter's type, or has another name there
    return [
        properties(argument.value) if slots[place].type - {"undefined"} == {name} else None
        for argument, place in zip(call.arguments, binding.places, strict=True)
        if place is not None and mention.search(str(slots[place].type))
    ]


def rejection(old: BoundCall, new: Sequence[BoundCall], conventions: Conventions) -> Judgement:
    """Judge a call that no new signature takes."""
    signatures = [each.signature for each in (old, *new)]
    if not all(each.binding.problem for each in new) or may_be_rewritten(signatures, conventions):
        return IN_DOUBT
    kinds = [argument.value and argument.value.type for argument in old.call.arguments]
    if conventions.spreads_results and kinds == ["call_expression"]:
        return IN_DOUBT
    return Judgement(Fit.BROKEN, new[0].binding.problem if len(new) == 1 else "fits no overload")


def field_problem(old: BoundCall, new: BoundCall, conventions: Conventions) -> str:
    """Say why a literal argument no longer fits a type that is written in its parameter."""
    if may_be_rewritten([old.signature, new.signature], conventions):
        return ""
    places = zip(old.call.arguments, old.binding.places, new.binding.places, strict=False)
    for argument, was, now in places:
        literal = properties(argument.value)
        if literal is None or was is None or now is None or not _is_same(old, was, new, now):
            continue
        before, after = _fields_of(old.slots[was].type), _fields_of(new.slots[now].type)
        is_typed = any(slot.type for slot in after)  # a bare pattern takes any object
        fitted = before and is_typed and bind(literal, before, conventions).is_sound
        if fitted and (problem := bind(literal, after, conventions).problem):
            return problem
    return ""


def _fields_of(declared: Type) -> tuple[Slot, ...]:
    """Return the fields of a type that is one object's, and nothing else."""
    only, *others = declared - {"undefined"} or {""}
    if others or isinstance(only, str):
        return ()
    return only if all(slot.passing == "keyword" for slot in only) else ()


def misplacement(
    usage: Usage, old: Sequence[Signature], new: Sequence[Signature], owner: str
) -> str:
    """Say which new parameter takes the argument of one that is still there, if any does."""
    call, conventions = usage.call, usage.conventions
    if call is None or call.has_spread or len(old) != 1 or len(new) != 1:
        return ""
    if not (old[0].is_function and new[0].is_function) or may_be_rewritten(new, conventions):
        return ""
    was, now = (bound(call, side[0], owner, conventions) for side in (old, new))
    if not (was.binding.is_sound and now.binding.is_sound):
        return ""
    known, kept = ({slot.name for slot in each.slots} for each in (was, now))
    for before, after in zip(was.binding.places, now.binding.places, strict=False):
        if before is None or after is None or was.slots[before].passing in ("rest", "options"):
            continue
        meant, taker = was.slots[before].name, now.slots[after].name
        if _plain(meant) and _plain(taker) and meant in kept and taker not in known:
            return f"passes to {quoting.name(taker)} what it passed to {quoting.name(meant)}"
    return ""


def may_be_rewritten(signatures: Sequence[Signature], conventions: Conventions) -> bool:
    """Whether a decorator or a wrapper may make a definition other than it is written."""
    if any(signature.wrapper for signature in signatures):
        return True
    decorators = (text for signature in signatures for text in signature.decorators)
    plain = re.compile(conventions.plain, re.DOTALL)
    return conventions.rewrites and not all(map(plain.fullmatch, decorators))


def compare_arguments(old: BoundCall, new: BoundCall, acts_alike: Callable[[], bool]) -> Judgement:
    """Judge where a call's arguments land, and what it gets for those that it omits."""
    if len(old.binding.places) != len(new.binding.places):
        return IN_DOUBT
    values = [*old.call.arguments, *[Argument("", None)] * old.call.trailing]
    defaults = old.signature.defaults, new.signature.defaults
    judgement = UNAFFECTED
    for argument, was, now in zip(values, old.binding.places, new.binding.places, strict=True):
        if was is None or now is None:
            return IN_DOUBT
        if not _takes(argument, old.slots[was].type, new.slots[now].type):
            return IN_DOUBT
        if not (_is_same(old, was, new, now) or _is_renamed(old, was, new, now, acts_alike)):
            return IN_DOUBT
        literal = properties(argument.value)
        named = {each.name for each in literal.arguments} if literal else set()
        keys = (key.partition(".")[2] for key in defaults[0] if key.startswith(f"{was}."))
        if any(defaults[0][f"{was}.{k}"] != defaults[1].get(f"{now}.{k}") for k in {*keys} - named):
            judgement = OTHER_DEFAULT
    return max(judgement, compare_defaults(old.signature, new.signature, old.given))


def compare_defaults(old: Signature, new: Signature, given: set[str]) -> Judgement:
    """Judge the defaults of the parameters that both versions have, and that are not `given`."""
    names = [[slot.name for slot in each.interface.slots] for each in (old, new)]
    for was, name in enumerate(names[0]):
        is_pattern = name.startswith(("{", "[")) and was < len(names[1])
        now = names[1].index(name) if name in names[1] else was if is_pattern else None
        if name not in given and now is not None:
            before, after = _defaults_at(old, was), _defaults_at(new, now)
            if any(after.get(key, value) != value for key, value in before.items()):
                return OTHER_DEFAULT
            if ("" in before) != ("" in after) and old.interface.slots[was].optional:
                return OTHER_DEFAULT
    return UNAFFECTED


def _defaults_at(signature: Signature, index: int) -> dict[str, str]:
    parts = ((key.partition("."), value) for key, value in signature.defaults.items())
    return {inner: value for (at, _, inner), value in parts if at == str(index)}


def _is_same(old: BoundCall, was: int, new: BoundCall, now: int) -> bool:
    """Whether two parameters are one, by their names or by their lack of any."""
    before, after = old.slots[was], new.slots[now]
    if before.passing == "options":
        return True  # it goes by name, into a parameter of its own or not
    if before.passing == "rest" or after.passing in ("rest", "options"):
        starts = old.binding.places.index(was), new.binding.places.index(now)
        return before.passing == after.passing and starts[0] == starts[1]
    if before.name == after.name:
        return True
    is_restyled = _plain(before.name) == _plain(after.name)
    return is_restyled and not (_plain(before.name) and _has_moved(old, was, new, now))


def _has_moved(old: BoundCall, was: int, new: BoundCall, now: int) -> bool:
    """Whether the other version has the very name of either parameter."""
    sides = (old.slots[was].name, new.slots), (new.slots[now].name, old.slots)
    return any(name and slot.name == name for name, slots in sides for slot in slots)


def _is_renamed(
    old: BoundCall, was: int, new: BoundCall, now: int, acts_alike: Callable[[], bool]
) -> bool:
    """Whether a parameter only has another name. If not, its position serves another purpose."""
    before, after = old.slots[was], new.slots[now]
    if {before.passing, after.passing} & {"rest", "options"}:
        return False
    if _has_moved(old, was, new, now):
        return False
    if not (_plain(before.name) and _plain(after.name)):
        return True
    if not (before.optional or after.optional):
        return len(old.slots) <= len(new.slots) or acts_alike()
    defaults = old.signature.defaults.get(str(was)), new.signature.defaults.get(str(now))
    return before.optional == after.optional and defaults[0] == defaults[1] and acts_alike()


def _plain(name: str) -> str:
    """Return a name without its style, or nothing for a pattern."""
    return name.replace("_", "").lower() if name.lstrip("$").isidentifier() else ""


def _takes(argument: Argument, old: Type, new: Type) -> bool:
    """Whether an argument that was of the type `old` is also of the type `new`."""
    literal = properties(argument.value)
    if literal and not literal.has_spread:
        named = {each.name for each in literal.arguments}
        shapes = [kind for kind in old if isinstance(kind, tuple)]
        if len(shapes) == 1 and all(slot.passing == "keyword" for slot in shapes[0]):
            given = (slot._replace(optional=False) for slot in shapes[0] if slot.name in named)
            old = frozenset({tuple(given)})
    return widens(old, new) or is_literal_of(argument.value, new)
