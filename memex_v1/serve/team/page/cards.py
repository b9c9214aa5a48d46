"""Facts and acts in words, as JSON's types. The script's `cards.js` and `views.js` read them."""

from __future__ import annotations

from collections.abc import Mapping

from memex_v1.code.quoting import sanitized
from memex_v1.knowledge.answers import render
from memex_v1.knowledge.facts.review import ReviewEntry
from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import EndKind, Fact, digest_of
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.model.note import FactLink, LinkType
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.serve.page.data import inert
from memex_v1.serve.team.endpoints import Json

_ANCHORS = _EVIDENCE = 3
_GIST = 400  # characters
_SUPERSEDING = EventType.RELATE, LinkType.SUPERSEDES
_DEEDS: dict[str, str] = {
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
    said = [each for each in fact.evidence if each.text][-_EVIDENCE:]
    places = [standing.place for standing in view.anchor_statuses(fact)]
    return {
        "id": fact.id,
        "kind": fact.kind,
        "author": sanitized(fact.author),
        "text": inert(fact.text),
        "rationale": inert(fact.rationale),
        "about": [[*map(sanitized, place)] for place in places[:_ANCHORS]],
        "aboutLeftOut": len(places[_ANCHORS:]),
        "topic": sanitized(fact.topic),
        "source": render.of_fact(view, fact).provenance,
        "confidence": round(confidence.confidence(fact, now), 2),
        "confirmed": render.ago(fact.confirmed, now),
        "isStale": confidence.is_stale(fact, now),
        "doubts": [doubt.name.lower() for doubt in entry.doubts],
        "replaced": replaced and gist(replaced),
        "evidence": [[sanitized(each.author), inert(each.text)] for each in said],
        "rivals": [
            {"id": rival.id, "author": sanitized(rival.author), "text": gist(rival)}
            for rival in entry.rivals
        ],
        "stamp": stamp(view, fact),
    }


def stamp(view: ProjectView, fact: Fact) -> str:
    """It changes with whatever a person's judgement of the fact rests on."""
    versions = [view.code.anchor(each.place).version for each in view.anchor_statuses(fact)]
    rivals = sorted(rival.id for rival in view.rivals(fact))
    return digest_of(ascii([fact.text, fact.validated, versions, rivals]))


def is_told(act: FactEvent, facts: Mapping[str, Fact]) -> bool:
    """To link two facts, or to replace one, is an act on each. One of the two says it all."""
    fields = act.fields
    if act.fact not in facts:
        return False
    if "link" in fields:  # the digest is at the end that the link starts from
        return "digest" in fields and (act.verb, fields["link"][0]) != _SUPERSEDING
    successor = facts.get(fields.get("successor", ""))
    return not (successor and successor.supersedes == act.fact)


def deed(act: FactEvent, facts: Mapping[str, Fact], now: float) -> Json:
    (verb, detail), fact = _words(act), facts[act.fact]
    if act.verb == EventType.STATE and (old := facts.get(fact.supersedes)):
        verb, detail = "replaced", f"It was: {gist(old)}"
    return {
        "author": sanitized(act.author),
        "verb": sanitized(verb),
        "detail": inert(detail),
        "time": act.time,
        "ago": render.ago(act.time, now),
        "id": fact.id,
        "kind": fact.kind,
        "text": gist(fact),
        "hasEnded": bool(fact.ending),
    }


def _words(act: FactEvent) -> tuple[str, str]:
    fields, verb = act.fields, _DEEDS.get(act.verb, "changed")
    if act.verb == EventType.END:
        verb = "retired" if fields["how"] == EndKind.INVALIDATED else fields["how"]
        successor = fields.get("successor")
        return verb, f"Replaced by {successor}" if successor else fields.get("reason", "")
    if "link" in fields:
        link = FactLink(*fields["link"])
        return verb, f"{link.link_type.replace('_', ' ').capitalize()} {link.other}"
    return verb, fields.get("text", "") if act.verb == EventType.CORROBORATE else ""


def gist(fact: Fact) -> str:
    text = " ".join(fact.gist.split())
    return sanitized(f"{text[:_GIST]}…" if len(text) > _GIST else text)
