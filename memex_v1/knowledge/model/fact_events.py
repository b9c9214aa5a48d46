"""A fact, and the acts that it is the sum of."""

from __future__ import annotations

import math
import secrets
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from memex_v1.knowledge.model.fact import (
    _PLAIN,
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
    MARK = "mark"  # with what has become of its code
    END = "end"
    RESTORE = "restore"


class FactEvent(NamedTuple):
    """`fields` is stored as JSON, so its keys keep their meanings. Unknown ones are passed over."""

    id: str
    fact: str
    verb: str
    time: float  # when it was recorded
    author: str
    fields: Mapping[str, Any]


_WORDS = ("rationale", "severity", "topic", "source", "supersedes")
_SIGNS_OF_LIFE = (EventType.CORROBORATE, EventType.VALIDATE, EventType.REVISE)


def new_event(fact: str, verb: EventType, time: float, author: str, **fields: Any) -> FactEvent:
    given = {key: value for key, value in fields.items() if value}
    if "anchors" in given:
        given["anchors"] = [anchor._asdict() for anchor in given["anchors"]]
    id = fact if verb is EventType.STATE else secrets.token_hex(8)
    return FactEvent(id, fact, verb, time, author, given)


def statement(fact: Fact) -> FactEvent:
    fields = {name: getattr(fact, name) for name in ("kind", "origin", "text", "since", *_WORDS)}
    if fact.kind is FactKind.NOTE:
        fields["note"] = {name: value for name, value in fact.note._asdict().items() if value}
    return new_event(
        fact.id, EventType.STATE, fact.recorded, fact.author, anchors=fact.anchors, **fields
    )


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


def fold(acts: Iterable[FactEvent], known: float = math.inf) -> Fact | None:
    """The fact as it was known then. The order in which the acts arrived does not matter."""
    fact = None
    for each in sorted(acts, key=lambda each: (each.verb != EventType.STATE, each.time, each.id)):
        if each.time > known:
            continue
        if each.verb == EventType.STATE:
            fact = _stated(each)
        elif fact:
            _apply(fact, each)
        if fact:
            fact.last_event_time = max(fact.last_event_time, each.time)
    return fact


def _stated(stated: FactEvent) -> Fact | None:
    """None for a sort of fact that only a later memex knows."""
    fields = stated.fields
    if fields["kind"] not in tuple(FactKind) or fields["origin"] not in tuple(FactOrigin):
        return None
    sort, since = (
        (FactKind(fields["kind"]), FactOrigin(fields["origin"])),
        Instant(*fields["since"]),
    )
    words = {name: fields.get(name, "") for name in _WORDS}
    fact = Fact(stated.fact, *sort, fields["text"], stated.author, since, stated.time, **words)
    fact.anchors, fact.note = _anchors(fields), _PLAIN.with_(fields.get("note", {}))
    return fact


def _anchors(fields: Mapping[str, Any]) -> tuple[Anchor, ...]:
    return tuple(
        Anchor._make(
            [
                *(a.get(name, "") for name in Anchor._fields[:-1]),
                tuple(map(Place._make, a["later"])),
            ]
        )
        for a in fields.get("anchors", ())
    )


def _apply(fact: Fact, later: FactEvent) -> None:
    fields, has_faded = later.fields, fact.ending and fact.ending.how is EndKind.ARCHIVED
    if has_faded and later.author != MEMEX and later.verb in _SIGNS_OF_LIFE:
        fact.ending = None  # it has not faded on a teammate's machine
    match later.verb:
        case EventType.CORROBORATE | EventType.VALIDATE:
            evidence = Evidence(later.time, later.author, fields.get("text", ""))
            fact.anchors = _anchors(fields) or fact.anchors  # it holds for the code as it is now
            fact.mark = ""
            if later.verb == EventType.VALIDATE:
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
                fact.text, fact.revised = changes["text"], Evidence(later.time, later.author, "")
                fact.links = {k: v for k, v in fact.links.items() if k not in fact.guessed}
            if changes.keys() & {"text", "topic"}:
                fact.anchors, fact.mark = _anchors(fields), ""
        case EventType.RELATE:
            fact.links[link := FactLink(*fields["link"])] = fields.get("digest", "")
            fact.guessed = fact.guessed | {link} if later.author == MEMEX else fact.guessed - {link}
        case EventType.UNRELATE:
            fact.links.pop(link := FactLink(*fields["link"]), None)
            fact.unlinked += (link,)
        case EventType.MARK:
            fact.mark = fields.get("mark", "")
        case EventType.END:
            how = EndKind(fields["how"]) if fields["how"] in tuple(EndKind) else EndKind.INVALIDATED
            fact.has_vanished |= how is EndKind.VANISHED
            fact.successors += tuple(filter(None, [fields.get("successor")]))
            if fact.ending is None or fact.ending.how.is_dormant:
                words = fields.get("reason", ""), fields.get("successor", "")
                fact.ending = Ending(how, Instant(*fields["at"]), later.author, *words)
        case EventType.RESTORE:  # memex's own cannot undo what someone has judged
            if later.author != MEMEX or fact.may_return:
                fact.ending, fact.successors = None, ()
            if later.author != MEMEX:
                fact.restored = later.time
            fact.has_vanished = False
