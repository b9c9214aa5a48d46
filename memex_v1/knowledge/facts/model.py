"""A fact, and the acts that it is the sum of."""

from __future__ import annotations

import math
import secrets
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from hashlib import blake2b
from typing import Any, NamedTuple

from memex_v1.knowledge.facts.note import Bond, Link, Note
from memex_v1.knowledge.graph.rows import Place
from memex_v1.knowledge.terms import distinct_terms

SEVERITIES = ("critical", "high", "medium", "low")
MEMEX = "memex"  # the author of what nobody asked for
ID_PATTERN = "[a-z]-[0-9a-f]{10}"
_PLAIN = Note()


class Kind(StrEnum):
    DECISION = "decision"
    PROBLEM = "problem"
    NOTE = "note"


class Origin(StrEnum):
    AGENT = "agent"
    PERSON = "person"
    COMMIT = "commit"
    MODEL = "model"  # which distilled a commit
    ADR = "adr"
    COMMENT = "comment"

    @property
    def is_mined(self) -> bool:
        return self not in (Origin.AGENT, Origin.PERSON)

    @property
    def is_file(self) -> bool:
        return self in (Origin.ADR, Origin.COMMENT)

    @property
    def is_commit(self) -> bool:
        return self in (Origin.COMMIT, Origin.MODEL)


class End(StrEnum):
    SUPERSEDED = "superseded"
    INVALIDATED = "invalidated"
    RESOLVED = "resolved"
    VANISHED = "vanished"  # what it was mined from has gone, and may come back
    DELETED = "deleted"
    ARCHIVED = "archived"  # it has faded

    @property
    def is_dormant(self) -> bool:
        """Nobody has judged it, so a judgement may yet take the place of this."""
        return self in (End.VANISHED, End.ARCHIVED)


class Verb(StrEnum):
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


class Act(NamedTuple):
    """`fields` is stored as JSON, so its keys keep their meanings. Unknown ones are passed over."""

    id: str
    fact: str
    verb: str
    time: float  # when it was recorded
    author: str
    fields: Mapping[str, Any]


class Anchor(NamedTuple):
    """A symbol, a file, or a folder if the path ends with a slash."""

    path: str
    name: str = ""
    version: str = ""  # as a node's; none if the code was not there
    shape: str = ""  # which cosmetic changes leave alone
    file: str = ""  # the version of the whole file, which spares a parse while it holds
    later: tuple[Place, ...] = ()  # where it has been found since, the latest first

    @property
    def place(self) -> Place:
        return Place(self.path, self.name)

    @property
    def places(self) -> tuple[Place, ...]:
        """All of them count, because a rename need not have reached every branch."""
        return (*self.later, self.place)


class Instant(NamedTuple):
    time: float
    commit: str = ""  # what was checked out then


class Ending(NamedTuple):
    how: End
    at: Instant
    author: str
    reason: str = ""
    successor: str = ""


class Evidence(NamedTuple):
    time: float
    author: str
    text: str


@dataclass(slots=True)
class Fact:
    id: str
    kind: Kind
    origin: Origin
    text: str
    author: str
    since: Instant  # valid time
    recorded: float  # 0 if it is mined from work that the line has not, and is in no store
    rationale: str = ""
    severity: str = ""
    topic: str = ""  # what its author said that it is about, where that names no code
    source: str = ""  # the commit or file that it was mined from
    supersedes: str = ""
    anchors: tuple[Anchor, ...] = ()
    evidence: list[Evidence] = field(default_factory=list)
    validated: Evidence | None = None
    ending: Ending | None = None
    successors: tuple[str, ...] = ()  # several, if people superseded it unaware of each other
    has_vanished: bool = False  # what it was mined from has gone, whatever else has ended it
    note: Note = _PLAIN
    revised: Evidence | None = None  # the last change of its text
    restored: float = 0
    links: dict[Link, str] = field(default_factory=dict)  # with the other's digest at that time
    guessed: frozenset[Link] = frozenset()  # those that memex made, which go with its text
    unlinked: tuple[Link, ...] = ()  # which memex must not make again
    mark: str = ""  # for counts. An answer looks at the code itself.
    accesses: int = 0  # these two are counted by the store, and have no history
    accessed: float = 0
    acted: float = field(default=0, compare=False)  # the time of its last act
    _terms: frozenset[str] | None = field(default=None, init=False, repr=False, compare=False)

    @property
    def confirmed(self) -> float:
        """When anyone last said that it holds."""
        later = [*self.evidence, *filter(None, [self.validated, self.revised])]
        return max([self.since.time, self.restored, *(evidence.time for evidence in later)])

    @property
    def commit(self) -> str:
        """One that most likely has the code as it was anchored."""
        return self.source if self.origin.is_commit else self.since.commit

    @property
    def places(self) -> list[Place]:
        return list(dict.fromkeys(place for anchor in self.anchors for place in anchor.places))

    @property
    def searched(self) -> str:
        """All the text that it can be found by."""
        names = (word for place in self.places for word in place)
        labels = [self.note.summary, self.note.area, *self.note.tags]
        return " ".join([self.text, self.rationale, self.topic, *labels, *dict.fromkeys(names)])

    @property
    def terms(self) -> frozenset[str]:
        if self._terms is None:
            self._terms = frozenset(distinct_terms(self.searched))
        return self._terms

    @property
    def digest(self) -> str:
        return digest_of(self.text)

    @property
    def gist(self) -> str:
        return self.note.summary or self.text

    def is_linked(self, link: Link, other: Fact) -> bool:
        """Only while both ends have it."""
        return link in self.links and link.back_to(self.id) in other.links

    def linked(self, bond: str) -> list[str]:
        return [link.other for link in self.links if link.bond == bond and not link.inward]

    @property
    def may_return(self) -> bool:
        """Whether it holds again if its source does. A fault that was mended can be made anew."""
        ending = self.ending
        is_mended = ending is not None and ending.how is End.RESOLVED and self.has_vanished
        return ending is None or ending.author == MEMEX or is_mended

    @property
    def is_vouched(self) -> bool:
        """Whether someone recorded or validated it, so that it is worth telling unasked."""
        return not self.origin.is_mined or self.validated is not None


class Moment(NamedTuple):
    """From where in both times a question is asked. By default, from the present."""

    valid: Instant | None = None
    known: float = math.inf
    ancestors: Collection[str] = ()  # the nearest ones, if `valid` is a commit

    @property
    def is_present(self) -> bool:
        return self.valid is None and self.known == math.inf

    @property
    def limit(self) -> float:
        """The latest valid time that it may include. A commit's time is cut to the second."""
        return self.valid.time + bool(self.valid.commit) if self.valid else math.inf

    def clock(self) -> float:
        """The time that ages are counted to."""
        return min(time.time(), self.known, self.valid.time if self.valid else math.inf)

    def follows(self, event: Instant) -> bool:
        """Within a commit's second, what was checked out tells which came first."""
        if self.valid is None or not self.valid.commit or event.time < self.valid.time:
            return event.time <= self.limit
        return event.time < self.limit and event.commit in ("", *self.ancestors)

    def holds(self, fact: Fact) -> bool:
        return self.follows(fact.since) and not (fact.ending and self.follows(fact.ending.at))


PRESENT = Moment()
_WORDS = ("rationale", "severity", "topic", "source", "supersedes")
_SIGNS_OF_LIFE = (Verb.CORROBORATE, Verb.VALIDATE, Verb.REVISE)


def new_id(kind: Kind, *content: object) -> str:
    """A mined fact's id comes from `content`, so that mining it again, anywhere, finds it known."""
    seed = ascii(content).encode() if content else secrets.token_bytes(16)
    return f"{kind[0]}-{blake2b(seed, digest_size=5).hexdigest()}"


def digest_of(text: str) -> str:
    """The same for texts that differ only in layout."""
    return blake2b(" ".join(text.split()).encode(errors="replace"), digest_size=8).hexdigest()


def act(fact: str, verb: Verb, time: float, author: str, **fields: Any) -> Act:
    given = {key: value for key, value in fields.items() if value}
    if "anchors" in given:
        given["anchors"] = [anchor._asdict() for anchor in given["anchors"]]
    id = fact if verb is Verb.STATE else secrets.token_hex(8)
    return Act(id, fact, verb, time, author, given)


def statement(fact: Fact) -> Act:
    fields = {name: getattr(fact, name) for name in ("kind", "origin", "text", "since", *_WORDS)}
    if fact.kind is Kind.NOTE:
        fields["note"] = {name: value for name, value in fact.note._asdict().items() if value}
    return act(fact.id, Verb.STATE, fact.recorded, fact.author, anchors=fact.anchors, **fields)


def ending(fact: str, time: float, end: Ending) -> Act:
    fields = {name: value for name, value in end._asdict().items() if name != "author"}
    return act(fact, Verb.END, time, end.author, **fields)


def linking(
    fact: Fact, bond: Bond, other: Fact, time: float, author: str, verb: Verb = Verb.RELATE
) -> list[Act]:
    there = Link(bond, other.id)
    return [
        act(fact.id, verb, time, author, link=there, digest=other.digest),
        act(other.id, verb, time, author, link=there.back_to(fact.id)),
    ]


def seniority(fact: Fact) -> tuple[float, str]:
    return fact.recorded, fact.id


def fold(acts: Iterable[Act], known: float = math.inf) -> Fact | None:
    """The fact as it was known then. The order in which the acts arrived does not matter."""
    fact = None
    for each in sorted(acts, key=lambda each: (each.verb != Verb.STATE, each.time, each.id)):
        if each.time > known:
            continue
        if each.verb == Verb.STATE:
            fact = _stated(each)
        elif fact:
            _apply(fact, each)
        if fact:
            fact.acted = max(fact.acted, each.time)
    return fact


def _stated(stated: Act) -> Fact | None:
    """None for a sort of fact that only a later memex knows."""
    fields = stated.fields
    if fields["kind"] not in tuple(Kind) or fields["origin"] not in tuple(Origin):
        return None
    sort, since = (Kind(fields["kind"]), Origin(fields["origin"])), Instant(*fields["since"])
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


def _apply(fact: Fact, later: Act) -> None:
    fields, has_faded = later.fields, fact.ending and fact.ending.how is End.ARCHIVED
    if has_faded and later.author != MEMEX and later.verb in _SIGNS_OF_LIFE:
        fact.ending = None  # it has not faded on a teammate's machine
    match later.verb:
        case Verb.CORROBORATE | Verb.VALIDATE:
            evidence = Evidence(later.time, later.author, fields.get("text", ""))
            fact.anchors = _anchors(fields) or fact.anchors  # it holds for the code as it is now
            fact.mark = ""
            if later.verb == Verb.VALIDATE:
                fact.validated = evidence
            else:
                fact.evidence.append(evidence)
        case Verb.FOLLOW:
            old, new = Place(*fields["old"]), Place(*fields["new"])
            fact.anchors = tuple(
                a._replace(later=(new, *a.later)) if old in a.places and new not in a.places else a
                for a in fact.anchors
            )
        case Verb.REVISE:
            changes = fields["to"]  # apart, because a field may be revised to nothing
            fact.note, fact.topic = fact.note.with_(changes), changes.get("topic", fact.topic)
            if "text" in changes:
                fact.text, fact.revised = changes["text"], Evidence(later.time, later.author, "")
                fact.links = {k: v for k, v in fact.links.items() if k not in fact.guessed}
            if changes.keys() & {"text", "topic"}:
                fact.anchors, fact.mark = _anchors(fields), ""
        case Verb.RELATE:
            fact.links[link := Link(*fields["link"])] = fields.get("digest", "")
            fact.guessed = fact.guessed | {link} if later.author == MEMEX else fact.guessed - {link}
        case Verb.UNRELATE:
            fact.links.pop(link := Link(*fields["link"]), None)
            fact.unlinked += (link,)
        case Verb.MARK:
            fact.mark = fields.get("mark", "")
        case Verb.END:
            how = End(fields["how"]) if fields["how"] in tuple(End) else End.INVALIDATED
            fact.has_vanished |= how is End.VANISHED
            fact.successors += tuple(filter(None, [fields.get("successor")]))
            if fact.ending is None or fact.ending.how.is_dormant:
                words = fields.get("reason", ""), fields.get("successor", "")
                fact.ending = Ending(how, Instant(*fields["at"]), later.author, *words)
        case Verb.RESTORE:  # memex's own cannot undo what someone has judged
            if later.author != MEMEX or fact.may_return:
                fact.ending, fact.successors = None, ()
            if later.author != MEMEX:
                fact.restored = later.time
            fact.has_vanished = False
