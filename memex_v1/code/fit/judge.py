"""Judge uses against two versions of a definition, whatever its kind."""

import re
from collections.abc import Sequence, Set

from memex_v1.code.changes import Change
from memex_v1.code.fit.abilities import needs_lost_ability
from memex_v1.code.fit.aliases import judge_alias
from memex_v1.code.fit.calls import arguments_of_type, bound, rejection
from memex_v1.code.fit.classes import judge_class
from memex_v1.code.fit.derives import needs_trait
from memex_v1.code.fit.functions import FunctionChange
from memex_v1.code.fit.judgement import IN_DOUBT, OTHER_BODY, UNAFFECTED, Judgement
from memex_v1.code.fit.named_types import Lookup, spelled_out
from memex_v1.code.fit.qualifiers import names_other_type
from memex_v1.code.fit.results import can_be_read
from memex_v1.code.fit.signatures import Signature, grants_of, signatures_of
from memex_v1.code.fit.usage import Place, Usage
from memex_v1.code.lines import pick
from memex_v1.code.outline import Kind
from memex_v1.code.source import SymbolInSource
from memex_v1.code.types import widens

_CALLEE = re.compile(r"(?<![\w$.])(?:[\w$]+\.)?([\w$]+)\(")
_WORD = re.compile(r"[^\s(),;]+")


class ChangedDefinition:
    """Two versions of a symbol. A function's bodies are compared only if `with_bodies`.

    `unneeded` are the grants that the uses can do without, such as `public` in its own package.
    `lookup` finds the types that the signatures name.
    """

    def __init__(
        self,
        before: SymbolInSource,
        after: SymbolInSource,
        change: Change,
        with_bodies: bool,
        unneeded: Set[str] = frozenset(),
        lookup: Lookup = lambda _: None,
    ) -> None:
        self.before, self.after, self.change, self._lookup = before, after, change, lookup
        old = [_without(each, unneeded) for each in signatures_of(before)]
        self.old, self.new = spelled_out(old, signatures_of(after), lookup)
        self._is_retyped = names_other_type(before.source, old, after.source, self.new, lookup)
        functions = _functions(self.old), _functions(self.new)
        self._function = FunctionChange(before, after, functions, with_bodies)

    def judge(self, usage: Usage) -> Judgement:
        """Judge a use that names the symbol."""
        if self._lacks_trait(usage):
            return IN_DOUBT
        is_unmet = self._is_retyped or needs_lost_ability(usage, self.old, self.new)
        return max(self._judge(usage, is_taken=False), IN_DOUBT if is_unmet else UNAFFECTED)

    def judge_as_taken(self, usage: Usage, callees: Sequence[SymbolInSource]) -> Judgement:
        """Judge a call of one of `callees`, whose parameters have the symbol for a type."""
        if self._lacks_trait(usage):
            return IN_DOUBT
        given = arguments_of_type(usage, callees, self.before.symbol.leaf)
        if given is None:
            return self._judge(usage, is_taken=True)
        judgements = (
            self._judge(usage._replace(place=Place.TYPE, call=literal), is_taken=False)
            if literal and self._has_fields
            else self._judge(usage, is_taken=True)
            for literal in given
        )
        return max(judgements, default=UNAFFECTED)

    @property
    def _has_fields(self) -> bool:
        return all(each.fields and not each.interface.type for each in (*self.old, *self.new))

    def _lacks_trait(self, usage: Usage) -> bool:
        if self.before.symbol.kind is not Kind.CLASS or not self.new:
            return False
        if all(each.interface.type for each in (*self.old, *self.new)):
            return False  # an alias, whose bases are part of its type
        if usage.conventions.embeds and all(each.fields for each in self.old):
            return False  # its bases are fields like any other
        lost = grants_of(self.old) - grants_of(self.new)
        if lost:  # a base may be spelled otherwise now, or stand further up
            named = self._lookup(self.after.symbol.leaf)
            bases = {*(named.supertypes if named else ()), *(b for s in self.new for b in s.bases)}
            lost = {grant for grant in lost if grant.rstrip(" )").split(" ")[-1] not in bases}
        return any(needs_trait(usage, self.after, trait) is not False for trait in lost)

    def _judge(self, usage: Usage, is_taken: bool) -> Judgement:
        was, now, function = self.before.symbol, self.after.symbol, self._function
        old, new = ([s for s in side if not s.is_function] for side in (self.old, self.new))
        unknown = IN_DOUBT if self.change.breaks else OTHER_BODY
        if was.kind is not now.kind or was.late < now.late or was.kind is Kind.NAMESPACE:
            return unknown
        if function.old and (usage.place is Place.CALL or not old):
            return function.judge(usage) if function.new else unknown
        if not old or len(old) != len(new):
            return unknown
        if usage.is_element and _takes_same_props(self.before, self.after):
            return UNAFFECTED
        pairs = zip(old, new, strict=True)
        if was.kind is Kind.CLASS:
            return max(judge_class(usage, self.after, *pair, is_taken) for pair in pairs)
        return max(_judge_value(usage, *pair, is_taken) for pair in pairs)


def judge_first_constructor(usage: Usage, constructor: SymbolInSource) -> Judgement:
    """Judge the call of a class that had no constructor, and so took no arguments."""
    signatures, call, conventions = signatures_of(constructor), usage.call, usage.conventions
    if call is None or not signatures:
        return IN_DOUBT
    calls = [bound(call._replace(receiver=""), each, "", conventions) for each in signatures]
    if any(each.binding.is_sound for each in calls):
        return OTHER_BODY
    return IN_DOUBT if call.arguments else rejection(calls[0], calls, conventions)


def _takes_same_props(before: SymbolInSource, after: SymbolInSource) -> bool:
    """Whether a value only gained wrappers, or differs in the tagged template that it ends with."""
    was, now = ("".join(pick(source.lines, symbol.rows)) for source, symbol in (before, after))
    if all(text.rstrip("; \r").endswith("`") for text in (was, now)):
        return was.partition("`")[0] == now.partition("`")[0]
    keeps_calls = {*_CALLEE.findall(was)} <= {*_CALLEE.findall(now)}
    rest = [_WORD.findall(_CALLEE.sub("", text)) for text in (was, now)]
    return bool(before.symbol.given) and keeps_calls and rest[0] == rest[1]


def _without(signature: Signature, grants: Set[str]) -> Signature:
    interface = signature.interface
    return signature._replace(interface=interface._replace(grants=interface.grants - grants))


def _functions(signatures: Sequence[Signature]) -> list[Signature]:
    return [signature for signature in signatures if signature.is_function]


def _judge_value(usage: Usage, old: Signature, new: Signature, is_taken: bool) -> Judgement:
    """Judge a use of a variable, a constant, a field or an alias."""
    was, now = old.interface, new.interface
    if not was.grants <= now.grants:
        return IN_DOUBT
    if (usage.place is Place.TYPE or is_taken) and was.traits and now.traits:
        return judge_alias(usage, was.traits, now.traits, is_taken)  # Python's are its traits
    if was.traits != now.traits:
        return IN_DOUBT
    if usage.place is Place.TYPE or is_taken:
        values = UNAFFECTED if old.marks == new.marks else OTHER_BODY
        return max(values, judge_alias(usage, was.type, now.type, is_taken))
    if usage.place is Place.TARGET:
        fits = widens(was.type, now.type) and old.is_fixed >= new.is_fixed
        fits = fits and (not usage.is_updated or can_be_read(usage, was.type, now.type))
    else:
        fits = can_be_read(usage, was.type, now.type)
    if not fits:
        return IN_DOUBT
    return UNAFFECTED if old.marks == new.marks else OTHER_BODY
