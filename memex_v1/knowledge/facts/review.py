"""Which decisions a person should look at, in what order, and what they can do with one.

Confidence alone is a poor guide: every decision mined from an old commit has next to none, and no
agent is told of those unasked. So the order is that of the harm if a decision is wrong.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from memex_v1.knowledge.facts.recording import Claim, Recorder
from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import EndKind, Fact, FactKind, FactOrigin
from memex_v1.knowledge.model.meta_keys import REVIEWED_KEY
from memex_v1.knowledge.query.anchoring import AnchorState
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter


class ReviewReason(IntEnum):
    """The gravest first."""

    CONFLICT = 1
    GONE = 2
    CHANGED = 3
    UNVALIDATED = 4
    STALE = 5  # validated, but long ago
    MINED = 6


class ReviewEntry(NamedTuple):
    decision: Fact
    doubts: list[ReviewReason]  # in order; none if it needs no review
    rivals: list[Fact]


def queue(view: ProjectView) -> list[ReviewEntry]:
    """The live decisions that are in doubt. Those that may conflict come next to each other."""
    found = sorted((e for e in survey(view) if e.doubts), key=lambda e: _urgency(e, view.now))
    entries = {each.decision.id: each for each in found}
    ids = (fact.id for each in found for fact in (each.decision, *each.rivals))
    return [entries[id] for id in dict.fromkeys(ids) if id in entries]


def survey(view: ProjectView) -> list[ReviewEntry]:
    """Every live decision. Of two rivals one is vouched for, so only those are compared."""
    decisions = view.facts(FactFilter(kind=FactKind.DECISION, limit=sys.maxsize))
    rivals: dict[str, dict[str, Fact]] = {}
    for decision in filter(lambda fact: fact.is_trusted, decisions):
        for rival in view.rivals(decision):
            rivals.setdefault(decision.id, {})[rival.id] = rival
            rivals.setdefault(rival.id, {})[decision.id] = decision
    return [_entry(view, fact, rivals.get(fact.id, {}).values()) for fact in decisions]


def entry(view: ProjectView, id: str) -> ReviewEntry | None:
    """One decision as it stands now, ended or not."""
    if (decision := view.fact(id)) is None or decision.ending:
        return ReviewEntry(decision, [], []) if decision else None
    return _entry(view, decision, view.rivals(decision))


def _entry(view: ProjectView, decision: Fact, rivals: Iterable[Fact]) -> ReviewEntry:
    validated = decision.validated
    # To validate a decision beside its rival is to say that it stands all the same.
    rivals = [r for r in rivals if not validated or max(r.recorded, r.since.time) > validated.time]
    # A mined one tells of a past commit, so its code changes as a matter of course.
    states = _states(view, decision) if decision.is_trusted else set()
    applies = {
        ReviewReason.CONFLICT: rivals,
        ReviewReason.GONE: AnchorState.GONE in states,
        ReviewReason.CHANGED: AnchorState.CHANGED in states,
        ReviewReason.UNVALIDATED: decision.is_trusted and not validated,
        ReviewReason.STALE: validated and confidence.is_stale(decision, view.now),
        ReviewReason.MINED: not decision.is_trusted,
    }
    return ReviewEntry(decision, [doubt for doubt in ReviewReason if applies[doubt]], rivals)


def _states(view: ProjectView, decision: Fact) -> set[AnchorState]:
    """But for code that had already gone when it was validated."""
    anchor_statuses = view.anchor_statuses(decision)
    has_lost = decision.validated and any(s.state is AnchorState.GONE for s in anchor_statuses)
    known = (has_lost and view.store.get_meta(view.project, _gone(decision))) or []
    return {
        s.state
        for s in anchor_statuses
        if s.state is not AnchorState.GONE or [*s.place] not in known
    }


def _gone(decision: Fact) -> str:
    return f"gone {decision.id}"


def _urgency(each: ReviewEntry, now: float) -> tuple[object, ...]:
    decision, doubt = each.decision, each.doubts[0]
    if decision.is_trusted:
        return doubt, 0, bool(decision.validated), confidence.confidence(decision, now), decision.id
    # All of these are uncertain, so first come those that are most worth making certain.
    is_in_passing = decision.origin is not FactOrigin.ADR
    return doubt, 1, -decision.accesses, is_in_passing, -decision.since.time, decision.id


class Reviewer:
    """Give it the outlook that the person was shown: they vouch for that code, and no later."""

    def __init__(self, view: ProjectView, name: str) -> None:
        self._outlook, self._recorder = view, Recorder(view, name, FactOrigin.PERSON)

    def validate(self, id: str) -> Fact:
        decision = self._recorder.validate(id)
        gone = [
            s.place for s in self._outlook.anchor_statuses(decision) if s.state is AnchorState.GONE
        ]
        self._mark(**{_gone(decision): gone})
        return decision

    def edit(self, id: str, text: str, rationale: str) -> Fact:
        """A validated successor. The old one stays in the history, and holds whoever had it."""
        old = self._recorder.live(id)
        if (text.strip(), rationale.strip()) != (old.text.strip(), old.rationale.strip()):
            id = self._recorder.state(Claim(FactKind.DECISION, text, rationale), supersedes=id).id
        return self.validate(id)

    def retire(self, id: str, reason: str) -> Fact:
        decision = self._recorder.end(id, EndKind.INVALIDATED, reason)
        self._mark()
        return decision

    def _mark(self, **marks: object) -> None:
        self._outlook.store.put_meta(
            self._outlook.project, {REVIEWED_KEY: self._recorder.now, **marks}
        )
