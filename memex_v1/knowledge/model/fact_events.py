"""Make the events that are stored for a fact, and fold them back into the fact."""

import math
import secrets
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from memex_v1.knowledge.model.fact import (
    MEMEX,
    Anchor,
    Ending,
    EndKind,
    Evidence,
    Fact,
    FactKind,
    FactOrigin,
    Instant,
)
from memex_v1.knowledge.model.note import FactLink, LinkType
from memex_v1.knowledge.model.rows import Place


class EventType(StrEnum):
    STATE = "state"
    CORROBORATE = "corroborate"
    VALIDATE = "validate"
    FOLLOW = "follow"  # code that it is anchored to has another name or file
    REVISE = "revise"
    RELATE = "relate"
    UNRELATE = "unrelate"
    MARK = "mark"  # sets `Fact.mark`
    END = "end"
    RESTORE = "restore"


class FactEvent(NamedTuple):
    """One change to a fact. The keys of `fields` are stored, and unknown ones are ignored."""

    id: str
    fact: str
    verb: str
    time: float  # when it was recorded
    author: str
    fields: Mapping[str, Any]


_TEXT_FIELDS = ("rationale", "severity", "topic", "source", "supersedes")
_CONFIRMING = (EventType.CORROBORATE, EventType.VALIDATE, EventType.REVISE)


def new_event(fact: str, verb: EventType, time: float, author: str, **fields: Any) -> FactEvent:
    given = {key: value for key, value in fields.items() if value}
    if "anchors" in given:
        given["anchors"] = [anchor._asdict() for anchor in given["anchors"]]
    id = fact if verb is EventType.STATE else secrets.token_hex(8)
    return FactEvent(id, fact, verb, time, author, given)


def statement(fact: Fact) -> FactEvent:
    names = ("anchors", "kind", "origin", "text", "since", *_TEXT_FIELDS)
    fields = {name: getattr(fact, name) for name in names}
    if fact.kind is FactKind.NOTE:
        fields["note"] = {name: value for name, value in fact.note._asdict().items() if value}
    return new_event(fact.id, EventType.STATE, fact.recorded, fact.author, **fields)


def ending(fact: str, time: float, end: Ending) -> FactEvent:
    fields = {name: value for name, value in end._asdict().items() if name != "author"}
    return new_event(fact, EventType.END, time, end.author, **fields)


def linking(
    fact: Fact,
    link_type: LinkType,
    other: Fact,
    time: float,
    author: str,
    verb: EventType = EventType.RELATE,
) -> list[FactEvent]:
    there = FactLink(link_type, other.id)
    return [
        new_event(fact.id, verb, time, author, link=there, digest=other.digest),
        new_event(other.id, verb, time, author, link=there.back_to(fact.id)),
    ]


def fold(events: Iterable[FactEvent], known: float = math.inf) -> Fact | None:
    """Build the fact as it was known at `known`, from its events in any order."""
    fact = None
    for each in sorted(events, key=lambda each: (each.verb != EventType.STATE, each.time, each.id)):
        if each.time > known:
            continue
        if each.verb == EventType.STATE:
            fact = _stated(each)
        elif fact:
            _apply(fact, each)
        if fact:
            fact.last_event_time = max(fact.last_event_time, each.time)
    return fact


def _stated(event: FactEvent) -> Fact | None:
    """Build a new fact; None if its kind or origin is one that only a later memex knows."""
    fields = event.fields
    if fields["kind"] not in tuple(FactKind) or fields["origin"] not in tuple(FactOrigin):
        return None
    kind, origin = FactKind(fields["kind"]), FactOrigin(fields["origin"])
    since, texts = Instant(*fields["since"]), {name: fields.get(name, "") for name in _TEXT_FIELDS}
    fact = Fact(event.fact, kind, origin, fields["text"], event.author, since, event.time, **texts)
    fact.anchors = _anchors(fields)
    fact.note = fact.note.with_(fields.get("note", {}))
    return fact


def _anchors(fields: Mapping[str, Any]) -> tuple[Anchor, ...]:
    return tuple(map(_anchor, fields.get("anchors", ())))


def _anchor(stored: Mapping[str, Any]) -> Anchor:
    texts = {name: stored.get(name, "") for name in Anchor._fields if name != "later"}
    return Anchor(**texts, later=tuple(map(Place._make, stored["later"])))


def _apply(fact: Fact, event: FactEvent) -> None:
    fields, has_faded = event.fields, fact.ending and fact.ending.how is EndKind.ARCHIVED
    if has_faded and event.author != MEMEX and event.verb in _CONFIRMING:
        fact.ending = None  # it has not faded on a teammate's machine
    match event.verb:
        case EventType.CORROBORATE | EventType.VALIDATE:
            evidence = Evidence(event.time, event.author, fields.get("text", ""))
            fact.anchors = _anchors(fields) or fact.anchors  # it holds for the code as it is now
            fact.mark = ""
            if event.verb == EventType.VALIDATE:
                fact.validated = evidence
            else:
                fact.evidence.append(evidence)
        case EventType.FOLLOW:
            old, new = Place(*fields["old"]), Place(*fields["new"])
            fact.anchors = tuple(
                a._replace(later=(new, *a.later)) if old in a.places and new not in a.places else a
                for a in fact.anchors
            )
        case EventType.REVISE:
            changes = fields["to"]  # apart, because a field may be revised to nothing
            fact.note, fact.topic = fact.note.with_(changes), changes.get("topic", fact.topic)
            if "text" in changes:
                fact.text, fact.revised = changes["text"], Evidence(event.time, event.author, "")
                fact.links = {k: v for k, v in fact.links.items() if k not in fact.guessed}
            if changes.keys() & {"text", "topic"}:
                fact.anchors, fact.mark = _anchors(fields), ""
        case EventType.RELATE:
            fact.links[link := FactLink(*fields["link"])] = fields.get("digest", "")
            fact.guessed = fact.guessed | {link} if event.author == MEMEX else fact.guessed - {link}
        case EventType.UNRELATE:
            fact.links.pop(link := FactLink(*fields["link"]), None)
            fact.unlinked += (link,)
        case EventType.MARK:
            fact.mark = fields.get("mark", "")
        case EventType.END:
            how = EndKind(fields["how"]) if fields["how"] in tuple(EndKind) else EndKind.INVALIDATED
            fact.has_vanished |= how is EndKind.VANISHED
            if successor := fields.get("successor", ""):
                fact.successors += (successor,)
            if fact.ending is None or fact.ending.how.is_dormant:
                at, reason = Instant(*fields["at"]), fields.get("reason", "")
                fact.ending = Ending(how, at, event.author, reason, successor)
        case EventType.RESTORE:  # memex's own cannot undo what someone has judged
            if event.author != MEMEX or fact.may_return:
                fact.ending, fact.successors = None, ()
            if event.author != MEMEX:
                fact.restored = event.time
            fact.has_vanished = False
