"""The interface of a store. A store only saves and filters; all judgement is in its callers."""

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
LockPurpose = Literal["facts", "project"]  # take them in this order, if both are needed


class Unavailable(MemexError):
    """The store cannot be reached or will not serve. The next call tries again."""


@dataclass(frozen=True, kw_only=True)
class FactFilter:
    """Selects the facts that meet every condition that is given.

    They are ordered by how well they match `terms`, or else by their last confirmation or look-up.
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
    digest: str | None = None  # of a note's content
    terms: Collection[str] | None = None  # any of them
    after: float = -math.inf  # these two bound when it began to hold
    until: float = math.inf
    ended: bool = False  # include those that no longer hold
    known: float = math.inf  # return them as they were known at this time
    latest: bool = False  # order by when they began to hold, the latest first
    limit: int = 1_000

    def matches(self, fact: Fact) -> bool:
        """Apply the filter in Python. Each store does the same in its query language."""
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
        """Return the indexed history as it was known at that time, oldest first."""

    def tip(self, project: str) -> HistoryStep | None:
        """Return the last step of the history."""

    def extend(self, project: str, step: HistoryStep, batches: Iterable[FileGraphs]) -> None:
        """Append a step to the history, replacing the graphs of the files in `batches`.

        Unchanged rows are kept. If this is cut short, no reader sees any of it.
        """

    def rewind(self, project: str, valid: float, now: float) -> None:
        """Retract, as of `now`, everything that happened after `valid`."""

    def modules(self, at: GraphVersion, paths: Collection[str] | None = None) -> list[ModuleRow]:
        """Return the modules at these paths. With no paths, return all, but without `lines`."""

    def nodes(
        self, at: GraphVersion, field: str, values: Collection[str], limit: int
    ) -> list[Node]:
        """Return the nodes whose `field` (path, leaf or version) is one of `values`."""

    def node(self, at: GraphVersion, path: str, name: str) -> Node | None: ...

    def matching(self, at: GraphVersion, terms: Collection[str], limit: int) -> list[Node]:
        """Return the nodes that have any of these terms, the best match first."""

    def rarity(self, project: str, terms: Collection[str]) -> dict[str, float]:
        """Estimate each term's inverse frequency among nodes. It may span projects and times."""

    def edges_from(self, at: GraphVersion, path: str, name: str | None = None) -> list[Edge]: ...

    def edges_to(self, at: GraphVersion, path: str, name: str | None = None) -> list[Edge]: ...

    def edges_of(self, at: GraphVersion, paths: Collection[str]) -> list[Edge]:
        """Return all edges that start in these files."""

    def file_edges(self, at: GraphVersion) -> list[FileEdge]: ...

    def add_commits(self, project: str, commits: Sequence[CommitRow], now: float) -> None: ...

    def drop_commits(self, project: str, ids: Collection[str], now: float) -> None: ...

    def commits(self, at: GraphVersion, path: str | None, limit: int) -> list[CommitRow]:
        """Return commits, the latest first; with a path, only those that touched it."""


class FactStore(Protocol):
    def append(self, project: str, events: Sequence[FactEvent]) -> None:
        """Add events atomically and durably, skipping those whose id is already stored.

        New facts are numbered by their recording time and then by id. That number breaks ties.
        """

    def events(self, project: str) -> list[FactEvent]:
        """Return all events in the order of their arrival."""

    def events_after(self, project: str, after: int, limit: int) -> list[tuple[int, FactEvent]]:
        """Page through the events by arrival number. No later arrival gets a lower number."""

    def activity(self, project: str, limit: int) -> list[FactEvent]:
        """Return the latest arrivals among the events on trusted facts, but for memex's own."""

    def facts(self, project: str, where: FactFilter) -> list[Fact]:
        """Return the matching facts. The objects are shared, so callers must not change them."""

    def count(self, project: str, where: FactFilter) -> int:
        """Count the matching facts, ignoring the filter's limit."""

    def ids(self, project: str, where: FactFilter) -> list[str]:
        """Return only the ids of `facts`, for a caller that cannot hold them all at once."""

    def tally(self, project: str, where: FactFilter, facet: Facet) -> dict[str, int]:
        """Count the matching facts by the facet's lower-cased values, the commonest first."""

    def frequencies(self, project: str, terms: Collection[str]) -> tuple[dict[str, int], int]:
        """Estimate how many facts have each term, and the total. Both may span projects."""

    def changed(self, project: str, cursor: int, limit: int) -> list[tuple[str, int]]:
        """Page through the facts with events since `cursor`, as (id, next cursor) pairs."""

    def touch(self, project: str, ids: Collection[str], now: float) -> None:
        """Record that a look-up returned these facts."""


class VectorStore(Protocol):
    """Keeps one unit vector per fact and model. SQLite keeps only a fact's latest."""

    def put_vectors(
        self, project: str, model: str, vectors: Mapping[str, tuple[str, Sequence[float]]]
    ) -> None:
        """Store, by fact id, the digest of the embedded text and its vector."""

    def embedded(self, project: str, model: str, ids: Collection[str]) -> dict[str, str]:
        """Return the text digests of those facts that have a vector of this model."""

    def nearest(
        self, project: str, model: str, vector: Sequence[float], least: float, where: FactFilter
    ) -> list[tuple[str, float]]:
        """Return (id, cosine) for the facts with a cosine of `least` or more, nearest first."""


class ApiKeyStore(Protocol):
    """Keeps a team server's keys. They belong to no project, and are never exported."""

    def add_key(self, key: ApiKey) -> bool:
        """Add a key durably. Return False if an unrevoked key has its name."""

    def key(self, digest: str) -> ApiKey | None:
        """Find a key by its secret's digest, whether or not it is revoked."""

    def keys(self) -> list[ApiKey]:
        """Return all keys, the oldest first."""

    def revoke_key(self, name: str, now: float) -> bool:
        """Revoke a key durably. Return False if no key of that name was in force."""


class Store(GraphStore, FactStore, VectorStore, ApiKeyStore, ArchiveStore, Protocol):
    def check(self) -> None:
        """Raise if the store cannot be read. No cache can answer for it."""

    def lock(self, project: str, purpose: LockPurpose) -> AbstractContextManager[object]:
        """Lock out all other users of the store. Not reentrant; released if the holder dies."""

    def projects(self) -> list[str]: ...

    def purge(self, project: str) -> None:
        """Delete all of the project's data for good."""

    def get_meta(self, project: str, key: str) -> Any:
        """Return a JSON value that `put_meta` stored, such as the clustering, or None."""

    def put_meta(self, project: str, values: Mapping[str, Any]) -> None: ...

    def add_usage(self, project: str, usage: Usage) -> None: ...

    def usage(self, project: str) -> list[Usage]: ...

    def close(self) -> None: ...
