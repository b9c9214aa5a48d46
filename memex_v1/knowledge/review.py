"""Which decisions a person should look at, in what order, and what they can do with one.

Confidence alone is a poor guide: every decision mined from an old commit has next to none, and no
agent is told of those unasked. So the order is that of the harm if a decision is wrong.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from memex_v1.knowledge.facts import confidence
from memex_v1.knowledge.facts.anchoring import State
from memex_v1.knowledge.facts.model import End, Fact, Kind, Origin
from memex_v1.knowledge.facts.recording import Claim, Recorder
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.store import Wanted

REVIEWED = "reviewed"  # the mark of when a person last validated, edited or retired one


class Doubt(IntEnum):
    """The gravest first."""

    CONFLICT = 1
    GONE = 2
    CHANGED = 3
    UNVALIDATED = 4
    STALE = 5  # validated, but long ago
    MINED = 6


class Entry(NamedTuple):
    decision: Fact
    doubts: list[Doubt]  # in order; none if it needs no review
    rivals: list[Fact]


def queue(outlook: Outlook) -> list[Entry]:
    """The live decisions that are in doubt. Those that may conflict come next to each other."""
    found = sorted((e for e in survey(outlook) if e.doubts), key=lambda e: _urgency(e, outlook.now))
    entries = {each.decision.id: each for each in found}
    ids = (fact.id for each in found for fact in (each.decision, *each.rivals))
    return [entries[id] for id in dict.fromkeys(ids) if id in entries]


def survey(outlook: Outlook) -> list[Entry]:
    """Every live decision. Of two rivals one is vouched for, so only those are compared."""
    decisions = outlook.facts(Wanted(kind=Kind.DECISION, limit=sys.maxsize))
    rivals: dict[str, dict[str, Fact]] = {}
    for decision in filter(lambda fact: fact.is_vouched, decisions):
        for rival in outlook.rivals(decision):
            rivals.setdefault(decision.id, {})[rival.id] = rival
            rivals.setdefault(rival.id, {})[decision.id] = decision
    return [_entry(outlook, fact, rivals.get(fact.id, {}).values()) for fact in decisions]


def entry(outlook: Outlook, id: str) -> Entry | None:
    """One decision as it stands now, ended or not."""
    if (decision := outlook.fact(id)) is None or decision.ending:
        return Entry(decision, [], []) if decision else None
    return _entry(outlook, decision, outlook.rivals(decision))


def _entry(outlook: Outlook, decision: Fact, rivals: Iterable[Fact]) -> Entry:
    validated = decision.validated
    # To validate a decision beside its rival is to say that it stands all the same.
    rivals = [r for r in rivals if not validated or max(r.recorded, r.since.time) > validated.time]
    # A mined one tells of a past commit, so its code changes as a matter of course.
    states = _states(outlook, decision) if decision.is_vouched else set()
    applies = {
        Doubt.CONFLICT: rivals,
        Doubt.GONE: State.GONE in states,
        Doubt.CHANGED: State.CHANGED in states,
        Doubt.UNVALIDATED: decision.is_vouched and not validated,
        Doubt.STALE: validated and confidence.is_stale(decision, outlook.now),
        Doubt.MINED: not decision.is_vouched,
    }
    return Entry(decision, [doubt for doubt in Doubt if applies[doubt]], rivals)


def _states(outlook: Outlook, decision: Fact) -> set[State]:
    """But for code that had already gone when it was validated."""
    standings = outlook.standings(decision)
    has_lost = decision.validated and any(s.state is State.GONE for s in standings)
    known = (has_lost and outlook.store.get(outlook.project, _gone(decision))) or []
    return {s.state for s in standings if s.state is not State.GONE or [*s.place] not in known}


def _gone(decision: Fact) -> str:
    return f"gone {decision.id}"


def _urgency(each: Entry, now: float) -> tuple[object, ...]:
    decision, doubt = each.decision, each.doubts[0]
    if decision.is_vouched:
        return doubt, 0, bool(decision.validated), confidence.confidence(decision, now), decision.id
    # All of these are uncertain, so first come those that are most worth making certain.
    is_in_passing = decision.origin is not Origin.ADR
    return doubt, 1, -decision.accesses, is_in_passing, -decision.since.time, decision.id


class Reviewer:
    """Give it the outlook that the person was shown: they vouch for that code, and no later."""

    def __init__(self, outlook: Outlook, name: str) -> None:
        self._outlook, self._recorder = outlook, Recorder(outlook, name, Origin.PERSON)

    def validate(self, id: str) -> Fact:
        decision = self._recorder.validate(id)
        gone = [s.place for s in self._outlook.standings(decision) if s.state is State.GONE]
        self._mark(**{_gone(decision): gone})
        return decision

    def edit(self, id: str, text: str, rationale: str) -> Fact:
        """A validated successor. The old one stays in the history, and holds whoever had it."""
        old = self._recorder.live(id)
        if (text.strip(), rationale.strip()) != (old.text.strip(), old.rationale.strip()):
            id = self._recorder.state(Claim(Kind.DECISION, text, rationale), supersedes=id).id
        return self.validate(id)

    def retire(self, id: str, reason: str) -> Fact:
        decision = self._recorder.end(id, End.INVALIDATED, reason)
        self._mark()
        return decision

    def _mark(self, **marks: object) -> None:
        self._outlook.store.put(self._outlook.project, {REVIEWED: self._recorder.now, **marks})
