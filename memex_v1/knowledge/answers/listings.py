"""List recent decisions, open problems and stale facts."""

from dataclasses import replace
from functools import partial

from memex_v1.knowledge.answers import render
from memex_v1.knowledge.answers.briefing import by_severity, title
from memex_v1.knowledge.answers.budget import fit, section
from memex_v1.knowledge.answers.packet import ContextPacket
from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import SEVERITIES, Fact, FactKind, FactOrigin
from memex_v1.knowledge.query.lookup import Scope
from memex_v1.knowledge.query.view import ProjectView, facts_matching_any
from memex_v1.knowledge.storage.protocol import FactFilter

_LIMIT = 300
_MINED = 100  # whose code is looked at
_NARROW, _NONE = "Give `module` to see others.", "There are none."


def decisions(view: ProjectView, scope: Scope, days: float) -> ContextPacket:
    where = FactFilter(kind=FactKind.DECISION, after=view.now - days * confidence.DAY, limit=_LIMIT)
    facts = sorted(scope.facts(view, where), key=lambda fact: -fact.since.time)
    trusted, mined = _split(facts)
    sections = [
        render.fact_section(view, "Recorded", trusted),
        render.fact_section(view, "From commits and ADRs", mined),
    ]
    opening = f"decisions of the last {days:g} days in {title(view, scope)}, latest first."
    return fit(opening, sections, empty="There are none. Ask for more days, or search_context.")


def problems(view: ProjectView, scope: Scope) -> ContextPacket:
    where = FactFilter(kind=FactKind.PROBLEM)
    filters = [
        replace(where, severity=severity, trusted=trusted, limit=_LIMIT // 3)
        for severity in SEVERITIES
        for trusted in (True, False)
    ]
    facts = view.ranked(facts_matching_any(partial(scope.facts, view), where, filters))
    facts.sort(key=lambda fact: (by_severity(fact), not fact.is_trusted))
    is_all = view.moment.is_present and not scope.title and len(facts) >= _LIMIT // 3
    total = view.store.count(view.project, where) if is_all else 0
    listing = section("By severity", facts, partial(render.of_fact, view), total=total)
    packet = fit(f"open problems in {title(view, scope)}.", [listing], 1_980, empty=_NONE)
    packet.closing = _NARROW if len(packet.items) < len(facts) else packet.closing
    return packet


def stale(view: ProjectView, threshold: float) -> ContextPacket:
    """List facts to check, the trusted first. Notes are listed only if their code has changed.

    Mined facts and notes age as a matter of course.
    """
    trusted = view.of_each_kind(FactFilter(trusted=True))
    origins = [origin for origin in FactOrigin if origin.is_mined]
    _, mined = _split(view.facts(FactFilter(origins=origins, limit=_MINED)))
    facts = sorted([*trusted, *mined], key=lambda fact: confidence.confidence(fact, view.now))
    drifted = [fact for fact in facts if fact.is_trusted and view.has_drifted(fact)]
    ids = {fact.id for fact in drifted}
    faded, rest = _split([fact for fact in facts if fact.id not in ids])

    def is_faded(fact: Fact) -> bool:
        return fact.kind is not FactKind.NOTE and confidence.confidence(fact, view.now) < threshold

    describe = partial(render.of_fact, view, lines=2)
    rest = [fact for fact in rest if is_faded(fact) or view.has_drifted(fact)]
    sections = [
        section("Their code has changed", drifted, describe),
        section(f"Confidence under {threshold:g}", list(filter(is_faded, faded)), describe),
        section("Mined facts that have faded or whose code has changed", rest, describe, 8),
    ]
    closing = (
        "If one still holds, call record_decision with `corroborates`. "
        "If not, use `supersedes`, or invalidate_edge. For a note, use memory_update."
    )
    opening = f"facts to check in {title(view, Scope())}, {render.revision_label(view)}."
    return fit(opening, sections, closing=closing, empty=_NONE)


def _split(facts: list[Fact]) -> tuple[list[Fact], list[Fact]]:
    return [f for f in facts if f.is_trusted], [f for f in facts if not f.is_trusted]
