"""Judge a changed fixture for those that take it. They get its result, and pass it nothing."""

from memex_v1.code.behaviour import behaves_alike
from memex_v1.code.fit.judgement import IN_DOUBT, OTHER_BODY, UNAFFECTED, Judgement
from memex_v1.code.fit.signatures import signatures_of
from memex_v1.code.source import SymbolInSource


def judge_fixture(before: SymbolInSource, after: SymbolInSource) -> Judgement:
    olds, news = signatures_of(before), signatures_of(after)
    if len(olds) != 1 or len(news) != 1:
        return OTHER_BODY
    old, new = olds[0].interface, news[0].interface
    if old.traits != new.traits or (old.type and new.type and not new.type <= old.type):
        return IN_DOUBT
    # A parameter's name says which fixture fills it, so one that went is no mere renaming.
    takes_the_same = {slot.name for slot in old.slots} <= {slot.name for slot in new.slots}
    return UNAFFECTED if takes_the_same and behaves_alike(before, after, None) else OTHER_BODY
