"""Judge one use of a function."""

import re
from collections.abc import Sequence
from functools import cache, partial

from memex_v1.code.behaviour import behaves_alike
from memex_v1.code.fit.calls import (
    BoundCall,
    bound,
    compare_arguments,
    compare_defaults,
    field_problem,
    may_be_rewritten,
    rejection,
)
from memex_v1.code.fit.judgement import IN_DOUBT, OTHER_BODY, UNAFFECTED, Fit, Judgement
from memex_v1.code.fit.results import can_be_read
from memex_v1.code.fit.signatures import Signature
from memex_v1.code.fit.usage import Call, Place, Usage
from memex_v1.code.nodes import text_of
from memex_v1.code.outline import Kind
from memex_v1.code.parse.shapes import Interface
from memex_v1.code.source import SymbolInSource
from memex_v1.code.types import keeps_bounds, supports_uses

_UNCHECKED = re.compile(
    r"(?:Runtime|Illegal(?:Argument|State)|NullPointer|UnsupportedOperation|IndexOutOfBounds"
    r"|NumberFormat|ClassCast|NoSuchElement)Exception"
)
_CALLERS = ("method_declaration", "constructor_declaration", "lambda_expression", "class_body")
_MUST_BE_USED = re.compile(r"Result|Future|Promise|Task|Awaitable|Coroutine")


class FunctionChange:
    """Two versions of a function. Their bodies are compared only if `with_bodies`."""

    def __init__(
        self,
        before: SymbolInSource,
        after: SymbolInSource,
        signatures: tuple[Sequence[Signature], Sequence[Signature]],
        with_bodies: bool,
    ) -> None:
        self.old, self.new = signatures
        self.owner, self.with_bodies = before.symbol.parent.rpartition(".")[2], with_bodies
        language = before.source.language
        self.is_constructor = language is not None and language.is_constructor(before.symbol)
        self._is_component = before.symbol.leaf[:1].isupper()
        self._has_default_props = "defaultProps" in after.source.text
        self._behaves_alike = cache(partial(behaves_alike, before, after))

    def judge(self, usage: Usage) -> Judgement:
        return max(self._judge(usage), self._wrappers(usage))

    def _wrappers(self, usage: Usage) -> Judgement:
        """Judge the calls around a function. A component takes its props through any of them."""
        old, new = self.old[0], self.new[0]
        if usage.is_element and len(new.interface.slots) < len(old.interface.slots):
            attributes = usage.holders[0].children_by_field_name("attribute")
            if any(text_of(attribute).startswith("ref=") for attribute in attributes):
                return IN_DOUBT  # the second parameter took it
        is_rendered = usage.is_element or (self._is_component and usage.place is not Place.CALL)
        is_same = is_rendered or not self.with_bodies or old.wrapper == new.wrapper
        return UNAFFECTED if is_same else OTHER_BODY

    def _judge(self, usage: Usage) -> Judgement:
        if self.is_constructor and usage.place is Place.TYPE:
            return UNAFFECTED
        call = usage.call
        if call is None or any(map(_is_property, self.old)):
            return self._for_any_call(usage)
        if call.has_spread:
            return max(self._for_any_call(usage), self._rejection_of_spread(usage, call))
        old, new = (self._bound(usage, call, each) for each in (self.old, self.new))
        took, take = ([each for each in side if each.binding.is_sound] for side in (old, new))
        if not took:
            if take and not may_be_rewritten([*self.old, *self.new], usage.conventions):
                return self._written_for_new(take)
            return self._for_any_call(usage)
        if not take:
            return rejection(took[0], new, usage.conventions)
        is_plain = len(old) == len(new) == 1 and not self._has_default_props
        if is_plain and (problem := field_problem(old[0], new[0], usage.conventions)):
            return Judgement(Fit.BROKEN, problem)
        return max(min(self._compare(usage, was, now) for now in take) for was in took)

    def _bound(self, usage: Usage, call: Call, signatures: Sequence[Signature]) -> list[BoundCall]:
        is_class_call = self.is_constructor and usage.reference.chain[-1] != "__init__"
        call = call._replace(receiver="") if is_class_call else call
        return [bound(call, each, self.owner, usage.conventions) for each in signatures]

    def _compare(self, usage: Usage, old: BoundCall, new: BoundCall) -> Judgement:
        was, now = old.signature.interface, new.signature.interface
        if not (_keeps_traits(usage, was, now) and _gives_same(usage, was, now, old.call)):
            return IN_DOUBT
        given = frozenset(old.given | new.given)
        arguments = compare_arguments(
            old, new, partial(self._is_alike, old.signature, new.signature, given)
        )
        return max(arguments, self._bodies(old.signature, new.signature, given))

    def _written_for_new(self, take: Sequence[BoundCall]) -> Judgement:
        """Judge a call that only the new version takes, so that its author knew of the change."""
        return max(self._bodies(self.old[0], each.signature, None) for each in take)

    def _rejection_of_spread(self, usage: Usage, call: Call) -> Judgement:
        """Find what the arguments beside a spread prove by themselves."""
        old, new = (self._bound(usage, call, each) for each in (self.old, self.new))
        took = [each for each in old if not each.binding.problem]
        is_rejected = took and all(each.binding.problem for each in new)
        return rejection(took[0], new, usage.conventions) if is_rejected else UNAFFECTED

    def _for_any_call(self, usage: Usage) -> Judgement:
        """Judge a use whose arguments are not known: a callback, an override, a spread."""

        def compare(old: Signature, new: Signature) -> Judgement:
            if not supports_uses(old.interface, new.interface, Kind.FUNCTION):
                return IN_DOUBT
            is_value = usage.place is not Place.CALL and not self.is_constructor
            if is_value and not _has_same_type(usage, old.interface, new.interface):
                return OTHER_BODY
            return max(compare_defaults(old, new, set()), self._bodies(old, new, None))

        return max(min(compare(old, new) for new in self.new) for old in self.old)

    def _bodies(self, old: Signature, new: Signature, given: frozenset[str] | None) -> Judgement:
        if not self.with_bodies or old.spelling == new.spelling:
            return UNAFFECTED
        marks = [each.marks for each in (old, new)]
        if len(self.new) > 1:  # twins, each for some builds
            marks = [tuple(m for m in each if not re.search(r"\bcfg\b", m)) for each in marks]
        is_alike = marks[0] == marks[1] and self._is_alike(old, new, given)
        return UNAFFECTED if is_alike else OTHER_BODY

    def _is_alike(self, old: Signature, new: Signature, given: frozenset[str] | None) -> bool:
        return old.body == new.body or self._behaves_alike(given)


def _is_property(signature: Signature) -> bool:
    return any(t in ("get", "var") or "property" in t for t in signature.interface.traits)


def _keeps_traits(usage: Usage, old: Interface, new: Interface) -> bool:
    """Whether a function is called as it was, and throws nothing that the code does not expect."""
    if old.traits == new.traits or not usage.conventions.checked_exceptions:
        return old.traits == new.traits
    text = usage.text_around
    caught = set(re.findall(r"\w+", " ".join(re.findall(r"\bcatch\s*\(([^)]*)", text))))
    caller = next((node for node in usage.holders if node.type in _CALLERS), None)
    clauses = (child for child in caller.children if child.type == "throws") if caller else ()
    declared = set(re.findall(r"\w+", " ".join(map(text_of, clauses))))
    lost, gained = (
        {name for name in traits if not _UNCHECKED.fullmatch(name)}
        for traits in (old.traits - new.traits, new.traits - old.traits)
    )
    return caught.isdisjoint(lost) and ("Exception" in declared or gained <= declared)


def _gives_same(usage: Usage, old: Interface, new: Interface, call: Call) -> bool:
    """Whether a call may still be made, and gets a result that it can use as before."""
    if not keeps_bounds(old, new, Kind.FUNCTION):
        return False
    if call.has_type_arguments and old.type_parameters != new.type_parameters:
        return False
    if not call.drops_result:
        return old.grants <= new.grants and can_be_read(usage, old.type, new.type)
    was, now = ({*_MUST_BE_USED.findall(str(each.type))} for each in (old, new))
    return old.grants - {"result"} <= new.grants and (was == now or not old.type)


def _has_same_type(usage: Usage, old: Interface, new: Interface) -> bool:
    """Whether a function can stand where it did as a value, or be overridden as it was."""
    if len(old.slots) != len(new.slots) or not usage.conventions.nominal:
        return len(old.slots) == len(new.slots)
    types = [(a.type, b.type) for a, b in zip(old.slots, new.slots, strict=True)]
    return all(a == b or not (a and b) for a, b in [*types, (old.type, new.type)])
