"""A fact and its parts, and the moment from which facts are seen."""

from __future__ import annotations

import math
import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from hashlib import blake2b
from typing import NamedTuple

from memex_v1.knowledge.model.note import FactLink, Note
from memex_v1.knowledge.model.rows import Place
from memex_v1.knowledge.text.terms import distinct_terms
from memex_v1.util.digests import digest

SEVERITIES = ("critical", "high", "medium", "low")
MEMEX = "memex"  # the author of automatic events
ID_PATTERN = "[a-z]-[0-9a-f]{10}"


class FactKind(StrEnum):
    DECISION = "decision"
    PROBLEM = "problem"
    NOTE = "note"


class FactOrigin(StrEnum):
    AGENT = "agent"
    PERSON = "person"
    COMMIT = "commit"
    MODEL = "model"  # a language model, which distilled a commit
    ADR = "adr"
    COMMENT = "comment"

    @property
    def is_mined(self) -> bool:
        return self not in (FactOrigin.AGENT, FactOrigin.PERSON)

    @property
    def is_file(self) -> bool:
        return self in (FactOrigin.ADR, FactOrigin.COMMENT)

    @property
    def is_commit(self) -> bool:
        return self in (FactOrigin.COMMIT, FactOrigin.MODEL)


class EndKind(StrEnum):
    SUPERSEDED = "superseded"
    INVALIDATED = "invalidated"
    RESOLVED = "resolved"
    VANISHED = "vanished"  # what it was mined from has gone, and may come back
    DELETED = "deleted"
    ARCHIVED = "archived"  # it has faded

    @property
    def is_dormant(self) -> bool:
        """Whether this end was automatic, so that a person's or an agent's may replace it."""
        return self in (EndKind.VANISHED, EndKind.ARCHIVED)


class Anchor(NamedTuple):
    """The code that a fact is about: a symbol, a file, or a folder if the path ends with "/"."""

    path: str
    name: str = ""
    version: str = ""  # as a node's; none if the code was not there
    # A hash that cosmetic changes leave alone, and `name=hash` for each helper; or "blob ID".
    shape: str = ""
    file: str = ""  # the version of the whole file, which spares a parse while it holds
    later: tuple[Place, ...] = ()  # where it has been found since, the latest first

    @property
    def place(self) -> Place:
        return Place(self.path, self.name)

    @property
    def places(self) -> tuple[Place, ...]:
        """Every place that the code has had, since a rename need not have reached every branch."""
        return (*self.later, self.place)


class Instant(NamedTuple):
    time: float
    commit: str = ""  # what was checked out then


class Ending(NamedTuple):
    how: EndKind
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
    kind: FactKind
    origin: FactOrigin
    text: str
    author: str
    since: Instant  # valid time
    recorded: float  # 0 if it is in no store, because it is mined from work that is not indexed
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
    note: Note = field(default_factory=Note)
    revised: Evidence | None = None  # the last change of its text
    restored: float = 0
    links: dict[FactLink, str] = field(default_factory=dict)  # with the other's digest at that time
    guessed: frozenset[FactLink] = frozenset()  # links that memex made; a new text drops them
    unlinked: tuple[FactLink, ...] = ()  # removed links, which memex must not make again
    mark: str = ""  # its code's state at the last maintenance. Only for counts: answers look anew.
    accesses: int = 0  # these two are counted by the store, and have no history
    accessed: float = 0
    last_event_time: float = field(default=0, compare=False)
    _terms: frozenset[str] | None = field(default=None, init=False, repr=False, compare=False)

    @property
    def confirmed(self) -> float:
        """The last time that anyone said that the fact holds."""
        later = [*self.evidence, *filter(None, [self.validated, self.revised])]
        return max([self.since.time, self.restored, *(evidence.time for evidence in later)])

    @property
    def commit(self) -> str:
        """The commit that most likely has the code as it was anchored."""
        return self.source if self.origin.is_commit else self.since.commit

    @property
    def places(self) -> list[Place]:
        return list(dict.fromkeys(place for anchor in self.anchors for place in anchor.places))

    @property
    def searched(self) -> str:
        """All the text that the fact can be found by."""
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

    def is_linked(self, link: FactLink, other: Fact) -> bool:
        """Whether both facts have their end of the link."""
        return link in self.links and link.back_to(self.id) in other.links

    def linked(self, type: str) -> list[str]:
        return [link.other for link in self.links if link.link_type == type and not link.inward]

    @property
    def may_return(self) -> bool:
        """Whether the fact holds again if its source returns, as a resolved problem may."""
        ending = self.ending
        is_resolved = ending is not None and ending.how is EndKind.RESOLVED and self.has_vanished
        return ending is None or ending.author == MEMEX or is_resolved

    @property
    def is_trusted(self) -> bool:
        """Whether someone recorded or validated the fact. Hooks show only such facts."""
        return not self.origin.is_mined or self.validated is not None


class Moment(NamedTuple):
    """The valid time and the recorded time at which a question is asked; by default, now."""

    valid: Instant | None = None
    known: float = math.inf
    ancestors: Collection[str] = ()  # the nearest ones, if `valid` is a commit

    @property
    def is_present(self) -> bool:
        return self.valid is None and self.known == math.inf

    @property
    def limit(self) -> float:
        """The latest valid time that the moment includes. A commit's time is cut to the second."""
        return self.valid.time + bool(self.valid.commit) if self.valid else math.inf

    def clock(self) -> float:
        """Return the time up to which ages are counted."""
        return min(time.time(), self.known, self.valid.time if self.valid else math.inf)

    def follows(self, event: Instant) -> bool:
        """Whether `event` came first. Within a commit's second, what was checked out decides."""
        if self.valid is None or not self.valid.commit or event.time < self.valid.time:
            return event.time <= self.limit
        return event.time < self.limit and event.commit in ("", *self.ancestors)

    def holds(self, fact: Fact) -> bool:
        return self.follows(fact.since) and not (fact.ending and self.follows(fact.ending.at))


PRESENT = Moment()


def new_id(kind: FactKind, *content: object) -> str:
    """Make a random id, or one from `content`, so that a fact that is mined again keeps its id."""
    return f"{kind[0]}-{digest(content, 5) if content else secrets.token_hex(5)}"


def digest_of(text: str) -> str:
    """Hash a text, ignoring its layout."""
    return blake2b(" ".join(text.split()).encode(errors="replace"), digest_size=8).hexdigest()


def recording_order(fact: Fact) -> tuple[float, str]:
    return fact.recorded, fact.id
