"""The fields that only notes have, and the links between facts of any kind."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import StrEnum
from types import MappingProxyType
from typing import Any, NamedTuple

DEFAULT_IMPORTANCE = 3  # from 1 to 5
HANDOFF_TAG, TRACE_TAG, ARTICLE_TAG = "handoff", "session-trace", "compiled"


class NoteType(StrEnum):
    """How fast a note fades, the fastest first."""

    WORKING = "working"
    SHORT_TERM = "short_term"
    EPISODIC = "episodic"
    LONG_TERM = "long_term"
    SEMANTIC = "semantic"


class Note(NamedTuple):
    """A note's own fields. The tools' `content` is `Fact.text`, and `module` is `Fact.topic`."""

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
        """Whether the note tells where work stood, and nothing about the code that it names."""
        return not {HANDOFF_TAG, TRACE_TAG}.isdisjoint(map(str.casefold, self.tags))

    @property
    def is_composed(self) -> bool:
        """Whether the note is a handoff, trace or article, which repeats others by design."""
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
    """One end of a link. Each fact stores its own end, so it can be read without the other."""

    link_type: str
    other: str
    inward: bool = False  # it is the other that depends on this one, and so on

    def back_to(self, id: str) -> FactLink:
        """Return the opposite end, given the id of the fact that has this one."""
        return FactLink(self.link_type, id, not self.inward and self.link_type not in _MUTUAL)
