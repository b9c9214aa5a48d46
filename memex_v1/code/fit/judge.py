"""Judge uses against two versions of a definition, whatever its kind."""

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
        self._function = FunctionChange(before, after, (self.old, self.new), with_bodies)

    def judge(self, usage: Usage, is_taken: bool = False) -> Judgement:
        """Judge one use. A type `is_taken` if the use only calls a function that takes it."""
        was, now = self.before.symbol, self.after.symbol
        is_comparable = self.old and self.new and was.kind is now.kind and was.late >= now.late
        if is_comparable and was.kind is Kind.FUNCTION:
            return self._function.judge(usage)
        if is_comparable and len(self.old) == len(self.new) and was.kind is not Kind.NAMESPACE:
            pairs = zip(self.old, self.new, strict=True)
            if was.kind is Kind.CLASS:
                return max(judge_class(usage, self.after, *pair, is_taken) for pair in pairs)
            return max(_judge_value(usage, *pair, is_taken) for pair in pairs)
        return IN_DOUBT if self.change.breaks else OTHER_BODY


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
