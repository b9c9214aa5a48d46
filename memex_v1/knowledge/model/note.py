"""What a note has that other facts have not, and the links that any facts can have."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import StrEnum
from types import MappingProxyType
from typing import Any, NamedTuple

DEFAULT_IMPORTANCE = 3  # importance, from 1 to 5
HANDOFF_TAG, TRACE_TAG, ARTICLE_TAG = (
    "handoff",
    "session-trace",
    "compiled",
)  # tags that memex itself goes by


class NoteType(StrEnum):
    """It sets how fast a note fades. The fastest is first."""

    WORKING = "working"
    SHORT_TERM = "short_term"
    EPISODIC = "episodic"
    LONG_TERM = "long_term"
    SEMANTIC = "semantic"


class Note(NamedTuple):
    """Its content is the fact's text, and its module the fact's topic."""

    summary: str = ""
    importance: int = DEFAULT_IMPORTANCE
    type: str = NoteType.LONG_TERM
    area: str = ""
    tags: Sequence[str] = ()
    metadata: Mapping[str, Any] = MappingProxyType({})

    @property
    def is_lasting(self) -> bool:
        return self.type in (NoteType.LONG_TERM, NoteType.SEMANTIC)

    @property
    def is_about_session(self) -> bool:
        """It tells where work stood, and nothing about the code that it names."""
        return not {HANDOFF_TAG, TRACE_TAG}.isdisjoint(map(str.casefold, self.tags))

    @property
    def is_composed(self) -> bool:
        """It repeats others, or its like, as a matter of course."""
        return self.is_about_session or ARTICLE_TAG in map(str.casefold, self.tags)

    def with_(self, fields: Mapping[str, Any]) -> Note:
        return self._replace(**{name: fields[name] for name in self._fields if name in fields})


class LinkType(StrEnum):
    RELATES_TO = "relates_to"
    DEPENDS_ON = "depends_on"
    CONTRADICTS = "contradicts"
    SUPERSEDES = "supersedes"
    DERIVED_FROM = "derived_from"
    PART_OF = "part_of"
    CAUSED_BY = "caused_by"


_MUTUAL = LinkType.RELATES_TO, LinkType.CONTRADICTS


class FactLink(NamedTuple):
    """Each of the two facts has its own, so that a fact is whole without a look at others."""

    link_type: str
    other: str
    inward: bool = False  # it is the other that depends on this one, and so on

    def back_to(self, id: str) -> FactLink:
        """The other's, if this one is of the fact with that id."""
        return FactLink(self.link_type, id, not self.inward and self.link_type not in _MUTUAL)
