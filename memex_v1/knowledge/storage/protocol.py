"""What a store must do. It filters and keeps; all judgement is in the code above it."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from memex_v1.knowledge.model.fact import Fact, FactKind, FactOrigin
from memex_v1.knowledge.model.fact_events import FactEvent
from memex_v1.knowledge.model.rows import (
    CommitRow,
    Edge,
    FileEdge,
    FileGraphs,
    GraphVersion,
    HistoryStep,
    ModuleRow,
    Node,
)
from memex_v1.knowledge.storage.api_keys import ApiKey
from memex_v1.knowledge.storage.archive import ArchiveStore
from memex_v1.util.errors import MemexError

Facet = Literal["kind", "type", "area", "tag", "importance", "mark"]
LockPurpose = Literal["facts", "project"]  # of a lock. Whoever needs both takes them in this order.


class Unavailable(MemexError):
    """The store cannot be reached or will not serve. The next call tries again."""


@dataclass(frozen=True, kw_only=True)
class FactFilter:
    """Facts must pass every filter that is given.

    They come by how well they match `terms`, or else by when they were last confirmed or looked up.
    """

    ids: Collection[str] | None = None
    kind: FactKind | None = None
    origins: Collection[FactOrigin] | None = None
    trusted: bool = False
    severity: str | None = None
    paths: Collection[str] | None = None  # of any anchor
    under: str | None = None  # a prefix of any anchor's path
    topic: str | None = None
    area: str | None = None
    tag: str | None = None
    importance: int = 0  # at least
    digest: str | None = None  # of a note
    terms: Collection[str] | None = None  # any of them
    after: float = -math.inf  # these two bound when it began to hold
    until: float = math.inf
    ended: bool = False  # also those that no longer hold
    known: float = math.inf  # as they were known then
    latest: bool = False  # in the order in which they began to hold, whatever came after
    limit: int = 1_000

    def matches(self, fact: Fact) -> bool:
        """What each store does in its own language."""
        paths = [place.path for place in fact.places]
        return (
            (self.ids is None or fact.id in self.ids)
            and self.kind in (None, fact.kind)
            and (self.origins is None or fact.origin in self.origins)
            and (fact.is_trusted or not self.trusted)
            and self.severity in (None, fact.severity)
            and (self.paths is None or any(path in self.paths for path in paths))
            and (self.under is None or any(path.startswith(self.under) for path in paths))
            and (self.topic is None or self.topic.casefold() == fact.topic.casefold())
            and (self.terms is None or not fact.terms.isdisjoint(self.terms))
            and (self.area is None or self.area.casefold() == fact.note.area.casefold())
            and (self.tag is None or self.tag.casefold() in map(str.casefold, fact.note.tags))
            and fact.note.importance >= self.importance
            and (self.digest is None or (fact.kind is FactKind.NOTE and self.digest == fact.digest))
            and self.after <= fact.since.time <= self.until
            and (self.ended or not fact.ending)
            and fact.recorded <= self.known
        )


class Usage(NamedTuple):
    day: str  # ISO, in local time
    tool: str
    client: str
    calls: int
    tokens: int  # of the answers
    saved: int


class GraphStore(Protocol):
    def steps(self, project: str, known: float = math.inf) -> list[HistoryStep]:
        """Oldest first."""

    def tip(self, project: str) -> HistoryStep | None:
        """The last of them."""

    def extend(self, project: str, step: HistoryStep, batches: Iterable[FileGraphs]) -> None:
        """Put a step at the end of the line, with these parts in place of their files' last.

        What is the same in both keeps its rows. If this is cut short, no reader sees any of it.
        """

    def rewind(self, project: str, valid: float, now: float) -> None:
        """From `now` on, hold that nothing after `valid` has happened."""

    def modules(self, at: GraphVersion, paths: Collection[str] | None = None) -> list[ModuleRow]:
        """All of them come without their `lines`."""

    def nodes(
        self, at: GraphVersion, field: str, values: Collection[str], limit: int
    ) -> list[Node]:
        """Those whose path, leaf or version is one of `values`."""

    def node(self, at: GraphVersion, path: str, name: str) -> Node | None: ...

    def matching(self, at: GraphVersion, terms: Collection[str], limit: int) -> list[Node]:
        """The nodes that have any of these terms, the best first."""

    def rarity(self, project: str, terms: Collection[str]) -> dict[str, float]:
        """About each term's inverse frequency among nodes. It may span projects and times."""

    def edges_from(self, at: GraphVersion, path: str, name: str | None = None) -> list[Edge]: ...

    def edges_to(self, at: GraphVersion, path: str, name: str | None = None) -> list[Edge]: ...

    def edges_of(self, at: GraphVersion, paths: Collection[str]) -> list[Edge]:
        """All that start in these files."""

    def file_edges(self, at: GraphVersion) -> list[FileEdge]: ...

    def add_commits(self, project: str, commits: Sequence[CommitRow], now: float) -> None: ...

    def drop_commits(self, project: str, ids: Collection[str], now: float) -> None: ...

    def commits(self, at: GraphVersion, path: str | None, limit: int) -> list[CommitRow]:
        """The latest first; with a path, those that touched it."""


class FactStore(Protocol):
    def append(self, project: str, acts: Sequence[FactEvent]) -> None:
        """All or none, and durably. An act whose id is there already is passed over.

        New facts are put in order, which settles ties, by when they were recorded and then by id.
        """

    def events(self, project: str) -> list[FactEvent]:
        """In the order of their arrival."""

    def events_after(self, project: str, after: int, limit: int) -> list[tuple[int, FactEvent]]:
        """Each with its number in that order. None is given a number under one that shows."""

    def activity(self, project: str, limit: int) -> list[FactEvent]:
        """The last to arrive first, of the acts on vouched facts whose author is not memex."""

    def facts(self, project: str, where: FactFilter) -> list[Fact]:
        """Callers may share these, and must not change them."""

    def count(self, project: str, where: FactFilter) -> int:
        """Whatever the limit."""

    def ids(self, project: str, where: FactFilter) -> list[str]:
        """Those of `facts`, for a caller that cannot hold them all at once."""

    def tally(self, project: str, where: FactFilter, facet: Facet) -> dict[str, int]:
        """How many have each value, in lower case, the commonest first."""

    def frequencies(self, project: str, terms: Collection[str]) -> tuple[dict[str, int], int]:
        """About how many facts have each of these terms, and of how many. It may span projects."""

    def changed(self, project: str, cursor: int, limit: int) -> list[tuple[str, int]]:
        """The facts that acts have reached since `cursor`, in order, each with the next cursor."""

    def touch(self, project: str, ids: Collection[str], now: float) -> None:
        """These were returned by a look-up."""


class VectorStore(Protocol):
    """A fact has at most one vector of a model, of length 1. SQLite keeps only its latest."""

    def put_vectors(
        self, project: str, model: str, vectors: Mapping[str, tuple[str, Sequence[float]]]
    ) -> None:
        """By fact, the digest of what was embedded and its vector."""

    def embedded(self, project: str, model: str, ids: Collection[str]) -> dict[str, str]:
        """The digests of those that have a vector of this model."""

    def nearest(
        self, project: str, model: str, vector: Sequence[float], least: float, where: FactFilter
    ) -> list[tuple[str, float]]:
        """Facts with a cosine of at least `least`, and that cosine, the nearest first."""


class ApiKeyStore(Protocol):
    """Keys belong to no project, and no export has them."""

    def add_key(self, key: ApiKey) -> bool:
        """Durably, unless one that is not revoked has its name."""

    def key(self, digest: str) -> ApiKey | None:
        """Revoked or not."""

    def keys(self) -> list[ApiKey]:
        """The oldest first."""

    def revoke_key(self, name: str, now: float) -> bool:
        """Durably. False if no key of that name was in force."""


class Store(GraphStore, FactStore, VectorStore, ApiKeyStore, ArchiveStore, Protocol):
    def check(self) -> None:
        """Read something that no cache has, and raise if that fails."""

    def lock(self, project: str, purpose: LockPurpose) -> AbstractContextManager[object]:
        """Among all who use this store. It is not reentrant, and ends with its holder."""

    def projects(self) -> list[str]: ...

    def purge(self, project: str) -> None:
        """Delete all of it, for good."""

    def get_meta(self, project: str, key: str) -> Any:
        """What was `put`, such as the clusters, or None."""

    def put_meta(self, project: str, values: Mapping[str, Any]) -> None: ...

    def add_usage(self, project: str, usage: Usage) -> None: ...

    def usage(self, project: str) -> list[Usage]: ...

    def close(self) -> None: ...
