"""Describe facts and their events as JSON, for the page's `cards.js` and `views.js`."""

from collections.abc import Mapping

from memex_v1.code.quoting import sanitized
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.facts.review import ReviewEntry
from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import EndKind, Fact, digest_of
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.model.note import FactLink, LinkType
from memex_v1.knowledge.query.relations import conflicts_of
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.serve.page.data import sanitized_lines
from memex_v1.util.json_types import Json

_MAX_ANCHORS = _MAX_EVIDENCE = 3
_MAX_GIST = 400  # characters
_SUPERSEDING = EventType.RELATE, LinkType.SUPERSEDES
_VERBS: dict[str, str] = {
    EventType.STATE: "recorded",
    EventType.CORROBORATE: "corroborated",
    EventType.VALIDATE: "validated",
    EventType.REVISE: "revised",
    EventType.RELATE: "linked",
    EventType.UNRELATE: "unlinked",
    EventType.RESTORE: "restored",
}


def card(view: ProjectView, entry: ReviewEntry) -> Json:
    fact, now = entry.decision, view.now
    replaced = view.fact(fact.supersedes) if fact.supersedes else None
    evidence = [each for each in fact.evidence if each.text][-_MAX_EVIDENCE:]
    places = [status.place for status in view.anchor_statuses(fact)]
    return {
        "id": fact.id,
        "kind": fact.kind,
        "author": sanitized(fact.author),
        "text": sanitized_lines(fact.text),
        "rationale": sanitized_lines(fact.rationale),
        "about": [[*map(sanitized, place)] for place in places[:_MAX_ANCHORS]],
        "aboutLeftOut": len(places[_MAX_ANCHORS:]),
        "topic": sanitized(fact.topic),
        "source": render.of_fact(view, fact).provenance,
        "confidence": round(confidence.confidence(fact, now), 2),
        "confirmed": render.ago(fact.confirmed, now),
        "isStale": confidence.is_stale(fact, now),
        "doubts": [doubt.name.lower() for doubt in entry.reasons],
        "replaced": replaced and gist(replaced),
        "evidence": [[sanitized(each.author), sanitized_lines(each.text)] for each in evidence],
        "rivals": [
            {"id": rival.id, "author": sanitized(rival.author), "text": gist(rival)}
            for rival in entry.conflicts
        ],
        "stamp": stamp(view, fact),
    }


def stamp(view: ProjectView, fact: Fact) -> str:
    """Return a digest of everything that a person's judgement of the fact rests on."""
    versions = [view.code.anchor(each.place).version for each in view.anchor_statuses(fact)]
    conflicts = sorted(rival.id for rival in conflicts_of(view, fact))
    return digest_of(ascii([fact.text, fact.validated, versions, conflicts]))


def is_shown(event: FactEvent, facts: Mapping[str, Fact]) -> bool:
    """Whether to list an event. A link or a replacement makes two, of which one is enough."""
    fields = event.fields
    if event.fact not in facts:
        return False
    if "link" in fields:  # the digest is at the end that the link starts from
        return "digest" in fields and (event.verb, fields["link"][0]) != _SUPERSEDING
    successor = facts.get(fields.get("successor", ""))
    return not (successor and successor.supersedes == event.fact)


def event_row(event: FactEvent, facts: Mapping[str, Fact], now: float) -> Json:
    (verb, detail), fact = _verb_and_detail(event), facts[event.fact]
    if event.verb == EventType.STATE and (old := facts.get(fact.supersedes)):
        verb, detail = "replaced", f"It was: {gist(old)}"
    return {
        "author": sanitized(event.author),
        "verb": sanitized(verb),
        "detail": sanitized_lines(detail),
        "time": event.time,
        "ago": render.ago(event.time, now),
        "id": fact.id,
        "kind": fact.kind,
        "text": gist(fact),
        "hasEnded": bool(fact.ending),
    }


def _verb_and_detail(event: FactEvent) -> tuple[str, str]:
    fields, verb = event.fields, _VERBS.get(event.verb, "changed")
    if event.verb == EventType.END:
        verb = "retired" if fields["how"] == EndKind.INVALIDATED else fields["how"]
        successor = fields.get("successor")
        return verb, f"Replaced by {successor}" if successor else fields.get("reason", "")
    if "link" in fields:
        link = FactLink(*fields["link"])
        return verb, f"{link.link_type.replace('_', ' ').capitalize()} {link.other}"
    return verb, fields.get("text", "") if event.verb == EventType.CORROBORATE else ""


def gist(fact: Fact) -> str:
    text = " ".join(fact.gist.split())
    return sanitized(f"{text[:_MAX_GIST]}…" if len(text) > _MAX_GIST else text)
