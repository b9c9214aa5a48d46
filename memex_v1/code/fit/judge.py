"""Judge uses against two versions of a definition, whatever its kind."""

from collections.abc import Sequence

from memex_v1.code.changes import Change
from memex_v1.code.fit.classes import judge_class
from memex_v1.code.fit.functions import FunctionChange
from memex_v1.code.fit.judgement import IN_DOUBT, OTHER_BODY, UNAFFECTED, Judgement
from memex_v1.code.fit.signatures import Signature, signatures_of
from memex_v1.code.fit.usage import Place, Usage
from memex_v1.code.outline import Kind
from memex_v1.code.source import SymbolInSource
from memex_v1.code.types import narrows, widens


class ChangedDefinition:
    """Two versions of a symbol. A function's bodies are compared only if `with_bodies`."""

    def __init__(
        self, before: SymbolInSource, after: SymbolInSource, change: Change, with_bodies: bool
    ) -> None:
        self.before, self.after, self.change = before, after, change
        self.old, self.new = signatures_of(before), signatures_of(after)
        functions = _functions(self.old), _functions(self.new)
        self._function = FunctionChange(before, after, functions, with_bodies)

    def judge(self, usage: Usage, is_taken: bool = False) -> Judgement:
        """Judge one use. A type `is_taken` if the use only calls a function that takes it."""
        was, now, function = self.before.symbol, self.after.symbol, self._function
        old, new = (
            [each for each in side if not each.is_function] for side in (self.old, self.new)
        )
        if was.kind is now.kind and was.late >= now.late and was.kind is not Kind.NAMESPACE:
            if function.old and (usage.place is Place.CALL or not old):
                if function.new:
                    return function.judge(usage)
            elif old and len(old) == len(new):
                pairs = zip(old, new, strict=True)
                if was.kind is Kind.CLASS:
                    return max(judge_class(usage, self.after, *pair, is_taken) for pair in pairs)
                return max(_judge_value(usage, *pair, is_taken) for pair in pairs)
        return IN_DOUBT if self.change.breaks else OTHER_BODY


def _functions(signatures: Sequence[Signature]) -> list[Signature]:
    return [signature for signature in signatures if signature.is_function]


def _judge_value(usage: Usage, old: Signature, new: Signature, is_taken: bool) -> Judgement:
    """Judge a use of a variable, a constant, a field or an alias."""
    was, now = old.interface, new.interface
    if was.traits != now.traits or not was.grants <= now.grants:
        return IN_DOUBT
    if usage.place is Place.TARGET:
        fits = widens(was.type, now.type) and old.is_fixed >= new.is_fixed
    elif usage.place is Place.TYPE or is_taken:
        fits = widens(was.type, now.type) and (is_taken or narrows(was.type, now.type))
    else:
        fits = narrows(was.type, now.type)
    if not fits:
        return IN_DOUBT
    return UNAFFECTED if old.marks == new.marks else OTHER_BODY
