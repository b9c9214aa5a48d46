"""Facts by kind and by age."""

from __future__ import annotations

from functools import partial

from memex_v1.knowledge import items
from memex_v1.knowledge.answers.briefing import by_severity, title
from memex_v1.knowledge.areas import Area
from memex_v1.knowledge.facts import confidence
from memex_v1.knowledge.facts.model import SEVERITIES, Fact, Kind, Origin
from memex_v1.knowledge.outlook import Outlook, at_once
from memex_v1.knowledge.packet import ContextPacket
from memex_v1.knowledge.selector import offer, select
from memex_v1.knowledge.store import Wanted

_LIMIT = 300
_MINED = 100  # whose code is looked at
_NARROW = "Give `module` to see others."


def decisions(outlook: Outlook, area: Area, days: float) -> ContextPacket:
    wanted = Wanted(kind=Kind.DECISION, after=outlook.now - days * confidence.DAY, limit=_LIMIT)
    facts = sorted(area.facts(outlook, wanted), key=lambda fact: -fact.since.time)
    vouched, mined = _split(facts)
    describe = partial(items.of_fact, outlook)
    offers = [offer("Recorded", vouched, describe), offer("From commits and ADRs", mined, describe)]
    opening = f"decisions of the last {days:g} days in {title(outlook, area)}, latest first."
    return select(opening, offers, empty="There are none. Ask for more days, or search_context.")


def problems(outlook: Outlook, area: Area) -> ContextPacket:
    wishes = [
        Wanted(kind=Kind.PROBLEM, severity=severity, vouched=vouched, limit=_LIMIT // 3)
        for severity in SEVERITIES
        for vouched in (True, False)
    ]
    facts = outlook.ranked(at_once(partial(area.facts, outlook), Wanted(kind=Kind.PROBLEM), wishes))
    facts.sort(key=lambda fact: (by_severity(fact), not fact.is_vouched))
    is_all = outlook.moment.is_present and not area.title and len(facts) >= _LIMIT // 3
    total = outlook.store.count(outlook.project, Wanted(kind=Kind.PROBLEM)) if is_all else 0
    listing = offer("By severity", facts, partial(items.of_fact, outlook), total=total)
    packet = select(
        f"open problems in {title(outlook, area)}.", [listing], 1_980, empty="There are none."
    )
    packet.closing = _NARROW if len(packet.items) < len(facts) else packet.closing
    return packet


def stale(outlook: Outlook, threshold: float) -> ContextPacket:
    """What someone vouched for comes first: mined facts age as a matter of course.

    So do notes, which are listed only for their code.
    """
    vouched = outlook.of_each_kind(Wanted(vouched=True))
    origins = [origin for origin in Origin if origin.is_mined]
    _, mined = _split(outlook.facts(Wanted(origins=origins, limit=_MINED)))
    facts = [*_least_sure(outlook, vouched), *_least_sure(outlook, mined)]
    drifted = [fact for fact in facts if fact.is_vouched and outlook.has_drifted(fact)]
    ids = {fact.id for fact in drifted}
    faded, rest = _split([fact for fact in facts if fact.id not in ids])
    describe = partial(items.of_fact, outlook, lines=2)

    def is_faded(fact: Fact) -> bool:
        return fact.kind is not Kind.NOTE and confidence.confidence(fact, outlook.now) < threshold

    rest = [fact for fact in rest if is_faded(fact) or outlook.has_drifted(fact)]
    offers = [
        offer("Their code has changed", drifted, describe),
        offer(f"Confidence under {threshold:g}", list(filter(is_faded, faded)), describe),
        offer("Mined facts that have faded or whose code has changed", rest, describe, 8),
    ]
    closing = (
        "If one still holds, call record_decision with `corroborates`. "
        "If not, use `supersedes`, or invalidate_edge. For a note, use memory_update."
    )
    opening = f"facts to check in {title(outlook, Area())}, {items.vantage(outlook)}."
    return select(opening, offers, closing=closing, empty="There are none.")


def _least_sure(outlook: Outlook, facts: list[Fact]) -> list[Fact]:
    return sorted(facts, key=lambda fact: confidence.confidence(fact, outlook.now))


def _split(facts: list[Fact]) -> tuple[list[Fact], list[Fact]]:
    return [f for f in facts if f.is_vouched], [f for f in facts if not f.is_vouched]
