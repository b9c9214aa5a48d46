"""Queue the decisions that a person should review, and validate, edit or retire them.

Confidence alone is a poor guide: every decision mined from an old commit has next to none, and no
agent is told of those unasked. So the order is that of the harm if a decision is wrong.
"""

import sys
from enum import IntEnum
from typing import NamedTuple

from memex_v1.knowledge.facts.recording import Claim, FactRecorder
from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import EndKind, Fact, FactKind, FactOrigin
from memex_v1.knowledge.model.meta_keys import REVIEWED_KEY
from memex_v1.knowledge.query.anchoring import AnchorState
from memex_v1.knowledge.query.relations import conflicts_of
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter


class ReviewReason(IntEnum):
    """Why a decision needs review, the gravest first."""

    CONFLICT = 1
    GONE = 2
    CHANGED = 3
    UNVALIDATED = 4
    STALE = 5  # validated, but long ago
    MINED = 6


class ReviewEntry(NamedTuple):
    decision: Fact
    reasons: list[ReviewReason]  # in order; none if it needs no review
    conflicts: list[Fact]


def queue(view: ProjectView) -> list[ReviewEntry]:
    """Return the live decisions that need review, with conflicting ones next to each other."""
    found = sorted((e for e in survey(view) if e.reasons), key=lambda e: _urgency(e, view.now))
    entries = {each.decision.id: each for each in found}
    ids = (fact.id for each in found for fact in (each.decision, *each.conflicts))
    return [entries[id] for id in dict.fromkeys(ids) if id in entries]


def survey(view: ProjectView) -> list[ReviewEntry]:
    """Assess every live decision. One side of a conflict is trusted, so only those are compared."""
    decisions = view.facts(FactFilter(kind=FactKind.DECISION, limit=sys.maxsize))
    conflicts: dict[str, dict[str, Fact]] = {}
    for decision in filter(lambda fact: fact.is_trusted, decisions):
        for other in conflicts_of(view, decision):
            conflicts.setdefault(decision.id, {})[other.id] = other
            conflicts.setdefault(other.id, {})[decision.id] = decision
    return [_entry(view, fact, [*conflicts.get(fact.id, {}).values()]) for fact in decisions]


def entry(view: ProjectView, id: str) -> ReviewEntry | None:
    """Assess one decision, ended or not."""
    if (decision := view.fact(id)) is None or decision.ending:
        return ReviewEntry(decision, [], []) if decision else None
    return _entry(view, decision, conflicts_of(view, decision))


def _entry(view: ProjectView, decision: Fact, conflicts: list[Fact]) -> ReviewEntry:
    validated = decision.validated
    if validated:  # which settled the conflicts that it had then
        conflicts = [f for f in conflicts if max(f.recorded, f.since.time) > validated.time]
    # A mined one tells of a past commit, so its code changes as a matter of course.
    states = _states(view, decision) if decision.is_trusted else set()
    applies = {
        ReviewReason.CONFLICT: conflicts,
        ReviewReason.GONE: AnchorState.GONE in states,
        ReviewReason.CHANGED: AnchorState.CHANGED in states,
        ReviewReason.UNVALIDATED: decision.is_trusted and not validated,
        ReviewReason.STALE: validated and confidence.is_stale(decision, view.now),
        ReviewReason.MINED: not decision.is_trusted,
    }
    return ReviewEntry(decision, [reason for reason in ReviewReason if applies[reason]], conflicts)


def _states(view: ProjectView, decision: Fact) -> set[AnchorState]:
    """Return the anchors' states, ignoring code that had already gone at the last validation."""
    statuses = view.anchor_statuses(decision)
    has_lost = decision.validated and any(s.state is AnchorState.GONE for s in statuses)
    known = (has_lost and view.store.get_meta(view.project, _gone_key(decision))) or []
    return {s.state for s in statuses if s.state is not AnchorState.GONE or [*s.place] not in known}


def _gone_key(decision: Fact) -> str:
    return f"gone {decision.id}"


def _urgency(each: ReviewEntry, now: float) -> tuple[object, ...]:
    decision, reason = each.decision, each.reasons[0]
    if decision.is_trusted:
        certainty = confidence.confidence(decision, now)
        return reason, 0, bool(decision.validated), certainty, decision.id
    # All of these are uncertain, so first come those that are most worth making certain.
    is_in_passing = decision.origin is not FactOrigin.ADR
    return reason, 1, -decision.accesses, is_in_passing, -decision.since.time, decision.id


class Reviewer:
    """A person's writes. Give it the view that they were shown: they vouch for that code alone."""

    def __init__(self, view: ProjectView, name: str) -> None:
        self._view, self._recorder = view, FactRecorder(view, name, FactOrigin.PERSON)

    def validate(self, id: str) -> Fact:
        decision = self._recorder.validate(id)
        statuses = self._view.anchor_statuses(decision)
        gone = [status.place for status in statuses if status.state is AnchorState.GONE]
        self._note_review(**{_gone_key(decision): gone})
        return decision

    def edit(self, id: str, text: str, rationale: str) -> Fact:
        """Supersede a decision with a validated one, so that agents that had the old are held."""
        old = self._recorder.live(id)
        if (text.strip(), rationale.strip()) != (old.text.strip(), old.rationale.strip()):
            id = self._recorder.state(Claim(FactKind.DECISION, text, rationale), supersedes=id).id
        return self.validate(id)

    def retire(self, id: str, reason: str) -> Fact:
        decision = self._recorder.end(id, EndKind.INVALIDATED, reason)
        self._note_review()
        return decision

    def _note_review(self, **meta: object) -> None:
        self._view.store.put_meta(self._view.project, {REVIEWED_KEY: self._recorder.now, **meta})
