"""What a note has that other facts have not, and the links that any facts can have."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import StrEnum
from types import MappingProxyType
from typing import Any, NamedTuple

USUAL = 3  # importance, from 1 to 5
HANDOFF, TRACE, ARTICLE = "handoff", "session-trace", "compiled"  # tags that memex itself goes by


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
    importance: int = USUAL
    type: str = NoteType.LONG_TERM
    area: str = ""
    tags: Sequence[str] = ()
    metadata: Mapping[str, Any] = MappingProxyType({})

    @property
    def is_lasting(self) -> bool:
        return self.type in (NoteType.LONG_TERM, NoteType.SEMANTIC)

    @property
    def is_of_a_session(self) -> bool:
        """It tells where work stood, and nothing about the code that it names."""
        return not {HANDOFF, TRACE}.isdisjoint(map(str.casefold, self.tags))

    @property
    def is_composed(self) -> bool:
        """It repeats others, or its like, as a matter of course."""
        return self.is_of_a_session or ARTICLE in map(str.casefold, self.tags)

    def with_(self, fields: Mapping[str, Any]) -> Note:
        return self._replace(**{name: fields[name] for name in self._fields if name in fields})


class Bond(StrEnum):
    RELATES_TO = "relates_to"
    DEPENDS_ON = "depends_on"
    CONTRADICTS = "contradicts"
    SUPERSEDES = "supersedes"
    DERIVED_FROM = "derived_from"
    PART_OF = "part_of"
    CAUSED_BY = "caused_by"


_MUTUAL = Bond.RELATES_TO, Bond.CONTRADICTS


class Link(NamedTuple):
    """Each of the two facts has its own, so that a fact is whole without a look at others."""

    bond: str
    other: str
    inward: bool = False  # it is the other that depends on this one, and so on

    def back_to(self, id: str) -> Link:
        """The other's, if this one is of the fact with that id."""
        return Link(self.bond, id, not self.inward and self.bond not in _MUTUAL)
