"""Judge one use of a class or another type, by the fields that it builds or touches."""

import re

from memex_v1.code.fit.aliases import judge_alias
from memex_v1.code.fit.calls import bound, compare_arguments, rejection
from memex_v1.code.fit.judgement import (
    IN_DOUBT,
    OTHER_BODY,
    OTHER_DEFAULT,
    UNAFFECTED,
    Judgement,
)
from memex_v1.code.fit.signatures import Signature
from memex_v1.code.fit.usage import UPDATE, Call, Place, Usage, properties
from memex_v1.code.language import Slot
from memex_v1.code.outline import Kind
from memex_v1.code.source import SymbolInSource
from memex_v1.code.types import keeps_bounds, narrows, supports_uses, widens


def judge_class(
    usage: Usage, after: SymbolInSource, old: Signature, new: Signature, is_taken: bool
) -> Judgement:
    """Judge a use of a type. If it `is_taken`, the use calls a function with such a parameter."""
    was, now = old.interface, new.interface
    if was.traits != now.traits:
        return IN_DOUBT
    gives_types = usage.place is not Place.TYPE or f"{after.symbol.leaf}<" in usage.text_around
    if not gives_types:  # so it has their defaults, which meet any new bound
        new = new._replace(interface=now._replace(bounds=was.bounds))
    if not is_taken and not keeps_bounds(was, new.interface, Kind.CLASS):
        return IN_DOUBT
    is_traced = usage.has_literal or after.symbol.leaf in usage.text_around if is_taken else True
    if not (is_traced or usage.conventions.nominal or _keeps_fields(old, new)):
        return IN_DOUBT  # the argument was made elsewhere, and need only look like the type
    is_built = (usage.place is Place.CALL or usage.call is not None) and not is_taken
    by_literal = usage.place is Place.BASE or is_taken or usage.has_literal
    is_filled = old.takes_fields and is_built
    must_have_all = usage.place is Place.BASE or (by_literal and not usage.conventions.nominal)
    if (is_filled or must_have_all) and not (was.type or new.bases <= old.bases):
        return IN_DOUBT  # which may ask for more
    judgement = max(
        judge_alias(usage, was.type, now.type, is_taken),
        UNAFFECTED if old.marks == new.marks else OTHER_BODY,
        _touched(usage, old, new, is_written=is_built or by_literal),
        _built(usage, old, new) if is_built else _unnamed_building(usage, old, new, by_literal),
        _members(usage, old, new),
    )
    return IN_DOUBT if judgement.problem and _is_open(usage, after, new) else judgement


def _is_open(usage: Usage, after: SymbolInSource, new: Signature) -> bool:
    """Whether a type may take a property that is none of its fields, or do without one."""
    language, text = usage.source.language, after.source.text
    if not (language and language.structural and usage.call):
        return False
    members = {each.leaf for each in after.source.outline.children(after.symbol.name)}
    named = {argument.name for argument in usage.call.arguments}
    is_method = not named.isdisjoint(members - new.fields.keys())
    return is_method or "index_signature" in str(new.interface.grants) or "defaultProps" in text


def _keeps_fields(old: Signature, new: Signature) -> bool:
    was, now = old.interface, new.interface
    return supports_uses(was._replace(type=now.type), now, Kind.CLASS)


def _touched(usage: Usage, old: Signature, new: Signature, is_written: bool) -> Judgement:
    """Judge the fields that the code around a use names."""
    text, judgement = usage.text_around, UNAFFECTED
    words, read = set(re.findall(r"\w+", text)), set(re.findall(r"(?:\.|->|::)\s*(\w+)", text))
    if usage.call and (old.takes_fields or usage.call.names_fields):
        words = read  # the call's own are bound
    now = {slot.name: slot for slot in new.interface.slots}
    for slot in old.interface.slots:
        name, kept = slot.name, now.get(slot.name)
        if name not in words:
            continue
        is_set = is_written or re.search(rf"(?:\.|->){re.escape(name)}\s*(?:=(?!=)|{UPDATE})", text)
        if kept is None or (is_set and not widens(slot.type, kept.type)):
            return IN_DOUBT
        if (name in read or not is_written) and not narrows(slot.type, kept.type):
            return IN_DOUBT
        if old.fields.get(name) != new.fields.get(name):
            judgement = OTHER_BODY
    return judgement


def _built(usage: Usage, old: Signature, new: Signature) -> Judgement:
    """Judge a call or a literal of a class. A constructor of its own is judged apart."""
    call = usage.call
    takes_fields = old.takes_fields or new.takes_fields or (call and call.names_fields)
    if not takes_fields and all(slot.passing == "keyword" for slot in old.interface.slots):
        return IN_DOUBT if _lacks_required(usage, old, new) else UNAFFECTED
    if call is None or call.has_spread:
        return _for_any_call(old, new)
    was, now = (bound(call, each, "", usage.conventions) for each in (old, new))
    if not was.binding.is_sound:
        return UNAFFECTED if now.binding.is_sound else _beside_inherited(call, old, new)
    if not now.binding.is_sound:
        return rejection(was, [now], usage.conventions)
    arguments = compare_arguments(was, now, lambda: False)
    return max(arguments, _field_defaults(old, new, was.given))


def _beside_inherited(call: Call, old: Signature, new: Signature) -> Judgement:
    """Judge a call that also gives fields which the class does not list itself."""
    if any(not argument.name for argument in call.arguments):
        return _for_any_call(old, new)
    given = {argument.name for argument in call.arguments}
    now = {slot.name: slot for slot in new.interface.slots}
    for slot in old.interface.slots:
        if slot.name in given and not (slot.name in now and widens(slot.type, now[slot.name].type)):
            return IN_DOUBT
    if any(slot.name not in given for slot in _newly_required(old, new)):
        return IN_DOUBT
    return _field_defaults(old, new, given)


def _for_any_call(old: Signature, new: Signature) -> Judgement:
    if not supports_uses(old.interface, new.interface, Kind.CLASS):
        return IN_DOUBT
    names = [[*each.fields, *(slot.name for slot in each.interface.slots)] for each in (old, new)]
    return OTHER_BODY if names[0] != names[1] else _field_defaults(old, new, set())


def _field_defaults(old: Signature, new: Signature, given: set[str]) -> Judgement:
    omitted = (old.fields.keys() & new.fields.keys()) - given
    return OTHER_DEFAULT if any(old.fields[n] != new.fields[n] for n in omitted) else UNAFFECTED


def _unnamed_building(usage: Usage, old: Signature, new: Signature, by_literal: bool) -> Judgement:
    """Judge a use that may build the type without a call: by a literal, or as a subclass."""
    language = usage.source.language
    if any(slot.passing == "position" for slot in old.interface.slots) and not old.fields:
        is_kept = supports_uses(old.interface, new.interface, Kind.CLASS)
        return UNAFFECTED if is_kept else IN_DOUBT  # a function's type, or a tuple's
    if usage.place is Place.VALUE and old.takes_fields and not usage.reference.qualifier:
        return IN_DOUBT if _newly_required(old, new) else UNAFFECTED  # it is built elsewhere
    if not by_literal or language is None:
        return UNAFFECTED
    if language.family == "c" and usage.has_literal:  # whose values go by position
        names = [[slot.name for slot in each.interface.slots] for each in (old, new)]
        return UNAFFECTED if names[0] == names[1][: len(names[0])] else IN_DOUBT
    can_lack = language.structural or usage.place is Place.BASE or usage.has_literal
    return IN_DOUBT if can_lack and _lacks_required(usage, old, new) else UNAFFECTED


def _newly_required(old: Signature, new: Signature) -> list[Slot]:
    required = {slot.name for slot in old.interface.slots if not slot.optional}
    return [s for s in new.interface.slots if not s.optional and s.name not in required]


def _lacks_required(usage: Usage, old: Signature, new: Signature) -> bool:
    """Whether a field is newly required, and may be missing. Only a call's own lines can tell."""
    arguments = usage.call.arguments if usage.call else ()
    literals = filter(None, (properties(argument.value) for argument in arguments))
    given = {a.name for call in (*literals, usage.call) if call for a in call.arguments}
    return any(slot.name not in given for slot in _newly_required(old, new))


def _members(usage: Usage, old: Signature, new: Signature) -> Judgement:
    """Judge code that takes an enum as a value, and so may go through all its members."""
    if not old.is_enum or list(old.fields) == list(new.fields):
        return UNAFFECTED
    if old.fields.keys() == new.fields.keys():
        return OTHER_BODY  # their order gives them their values
    return OTHER_BODY if usage.place is Place.VALUE else UNAFFECTED
