"""The policy: which findings hold a call, which advise, and which pass.

`TABLE` gives a finding's verdict by its role, and `RULES` can lower that. docs/v1/rules.md says
the same in words. To exempt a new case, add a `Trait`, set it in the check, and add a rule here.
"""

from collections.abc import Collection, Iterator
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from memex_v1.code.changes import Change
from memex_v1.guard.verdict.finding import CodeFinding, Extent, Finding, Role, Trait


class Verdict(IntEnum):
    PASS = auto()
    ADVISE = auto()
    HOLD = auto()


PASS, ADVISE, HOLD = Verdict


class Occasion(Enum):
    """When findings are judged. Only before a call is there anything to hold."""

    BEFORE_CALL = auto()
    OBSERVED = auto()  # the effect could not be predicted, so all that does not pass is advice
    AFTER_CALL = auto()  # it was checked before: what would have held is advice, the rest passes
    PAUSE = auto()  # all that does not pass is advice
    FINISH = auto()  # only a breaking change is worth sending the agent back to work for


class ByChange(NamedTuple):
    """A row of the table whose verdict depends on the change. A change that is neither passes."""

    breaking: Verdict  # it can break a use
    seen: Verdict  # it cannot, but the agent saw the part that changed


TABLE: dict[Role, Verdict | ByChange] = {
    Role.LOST: ADVISE,
    Role.DISCARDED: HOLD,
    Role.STASHED: HOLD,
    Role.REWRITTEN: HOLD,
    Role.COMMITTED: HOLD,
    Role.OVERWRITTEN: HOLD,
    Role.SHIFTED: HOLD,
    Role.SCRIPTED: HOLD,
    Role.REPLACED: HOLD,
    Role.TAKEN: HOLD,
    Role.USED: ByChange(breaking=HOLD, seen=HOLD),
    Role.COVERED: HOLD,
    Role.BROKEN: HOLD,
    Role.CALLER: HOLD,
    Role.REVERSED: HOLD,
    Role.NEARBY: ByChange(breaking=HOLD, seen=ADVISE),
    Role.ANNOTATED: ByChange(breaking=HOLD, seen=ADVISE),
    Role.GUESSED: ByChange(breaking=HOLD, seen=PASS),
    Role.DEPENDENCY: ADVISE,
    Role.DECIDED: ADVISE,
    Role.UNMERGED: ByChange(breaking=ADVISE, seen=PASS),
    Role.SEEN: ByChange(breaking=ADVISE, seen=ADVISE),
}


class Rule(NamedTuple):
    """Lowers the verdict on a finding that has `trait` and one of `changes`."""

    trait: Trait
    changes: Collection[Change]
    if_seen: Verdict  # at most, if the agent saw the part that changed; if not, it passes


_ANY = frozenset(Change)
_GONE = frozenset({Change.REMOVED, Change.RENAMED, Change.MOVED})
_COMPATIBLE = frozenset(change for change in Change if not change.breaks)

RULES = {
    "a qualifier only has to exist": Rule(Trait.QUALIFIER, _ANY - _GONE, PASS),
    "an unnamed type may go": Rule(Trait.INDIRECT, _GONE, PASS),
    "what cannot matter to these uses is only news": Rule(Trait.HARMLESS, _ANY, PASS),
    "a far part is another matter": Rule(Trait.FAR_APART, {Change.BODY}, ADVISE),
    "an override only has to fit": Rule(Trait.OVERRIDDEN, _COMPATIBLE, PASS),
    "a respelled import is no change": Rule(Trait.RESPELLED, _ANY, PASS),
    "of its command's changes, only a break counts": Rule(Trait.OWN_COMMAND, _COMPATIBLE, PASS),
    "it knows what its script wrote": Rule(Trait.OWN_EDIT, _ANY, PASS),
}


def judge(finding: Finding, occasion: Occasion) -> Verdict:
    """Return the verdict on one finding, before settings and earlier notices are considered."""
    verdict = min([_by_table(finding), *_by_rules(finding)])
    if occasion is Occasion.BEFORE_CALL:
        return verdict
    if occasion is Occasion.AFTER_CALL and verdict is not HOLD:
        return PASS
    if occasion is Occasion.FINISH and not breaks(finding):
        return PASS
    return min(verdict, ADVISE)


def breaks(finding: Finding) -> bool:
    """Whether a finding's change can break the uses that it is about."""
    if not isinstance(finding, CodeFinding):
        return False
    return finding.change.breaks and Trait.USES_FIT not in finding.traits


def _by_table(finding: Finding) -> Verdict:
    row = TABLE[finding.role]
    if isinstance(row, Verdict):
        return row
    assert isinstance(finding, CodeFinding), "only code has a kind of change"
    if breaks(finding):
        return row.breaking
    return row.seen if finding.extent is Extent.BODY else PASS


def _by_rules(finding: Finding) -> Iterator[Verdict]:
    if isinstance(finding, CodeFinding):
        for rule in RULES.values():
            if rule.trait in finding.traits and finding.change in rule.changes:
                yield rule.if_seen if finding.extent is Extent.BODY else PASS
