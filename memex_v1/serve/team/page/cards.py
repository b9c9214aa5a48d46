"""Facts and acts in words, as JSON's types. The script's `cards.js` and `views.js` read them."""

from __future__ import annotations

from collections.abc import Mapping

from memex_v1.code.quoting import defused
from memex_v1.knowledge import items
from memex_v1.knowledge.facts import confidence
from memex_v1.knowledge.facts.model import Act, End, Fact, Verb, digest_of
from memex_v1.knowledge.facts.note import Bond, Link
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.review import Entry
from memex_v1.serve.page.data import inert
from memex_v1.serve.team.routing import Json

_ANCHORS = _EVIDENCE = 3
_GIST = 400  # characters
_SUPERSEDING = Verb.RELATE, Bond.SUPERSEDES
_DEEDS: dict[str, str] = {
    Verb.STATE: "recorded",
    Verb.CORROBORATE: "corroborated",
    Verb.VALIDATE: "validated",
    Verb.REVISE: "revised",
    Verb.RELATE: "linked",
    Verb.UNRELATE: "unlinked",
    Verb.RESTORE: "restored",
}


def card(outlook: Outlook, entry: Entry) -> Json:
    fact, now = entry.decision, outlook.now
    replaced = outlook.fact(fact.supersedes) if fact.supersedes else None
    said = [each for each in fact.evidence if each.text][-_EVIDENCE:]
    places = [standing.place for standing in outlook.standings(fact)]
    return {
        "id": fact.id,
        "kind": fact.kind,
        "author": defused(fact.author),
        "text": inert(fact.text),
        "rationale": inert(fact.rationale),
        "about": [[*map(defused, place)] for place in places[:_ANCHORS]],
        "aboutLeftOut": len(places[_ANCHORS:]),
        "topic": defused(fact.topic),
        "source": items.of_fact(outlook, fact).provenance,
        "confidence": round(confidence.confidence(fact, now), 2),
        "confirmed": items.ago(fact.confirmed, now),
        "isStale": confidence.is_stale(fact, now),
        "doubts": [doubt.name.lower() for doubt in entry.doubts],
        "replaced": replaced and gist(replaced),
        "evidence": [[defused(each.author), inert(each.text)] for each in said],
        "rivals": [
            {"id": rival.id, "author": defused(rival.author), "text": gist(rival)}
            for rival in entry.rivals
        ],
        "stamp": stamp(outlook, fact),
    }


def stamp(outlook: Outlook, fact: Fact) -> str:
    """It changes with whatever a person's judgement of the fact rests on."""
    versions = [outlook.code.anchor(each.place).version for each in outlook.standings(fact)]
    rivals = sorted(rival.id for rival in outlook.rivals(fact))
    return digest_of(ascii([fact.text, fact.validated, versions, rivals]))


def is_told(act: Act, facts: Mapping[str, Fact]) -> bool:
    """To link two facts, or to replace one, is an act on each. One of the two says it all."""
    fields = act.fields
    if act.fact not in facts:
        return False
    if "link" in fields:  # the digest is at the end that the link starts from
        return "digest" in fields and (act.verb, fields["link"][0]) != _SUPERSEDING
    successor = facts.get(fields.get("successor", ""))
    return not (successor and successor.supersedes == act.fact)


def deed(act: Act, facts: Mapping[str, Fact], now: float) -> Json:
    (verb, detail), fact = _words(act), facts[act.fact]
    if act.verb == Verb.STATE and (old := facts.get(fact.supersedes)):
        verb, detail = "replaced", f"It was: {gist(old)}"
    return {
        "author": defused(act.author),
        "verb": defused(verb),
        "detail": inert(detail),
        "time": act.time,
        "ago": items.ago(act.time, now),
        "id": fact.id,
        "kind": fact.kind,
        "text": gist(fact),
        "hasEnded": bool(fact.ending),
    }


def _words(act: Act) -> tuple[str, str]:
    fields, verb = act.fields, _DEEDS.get(act.verb, "changed")
    if act.verb == Verb.END:
        verb = "retired" if fields["how"] == End.INVALIDATED else fields["how"]
        successor = fields.get("successor")
        return verb, f"Replaced by {successor}" if successor else fields.get("reason", "")
    if "link" in fields:
        link = Link(*fields["link"])
        return verb, f"{link.bond.replace('_', ' ').capitalize()} {link.other}"
    return verb, fields.get("text", "") if act.verb == Verb.CORROBORATE else ""


def gist(fact: Fact) -> str:
    text = " ".join(fact.gist.split())
    return defused(f"{text[:_GIST]}…" if len(text) > _GIST else text)
