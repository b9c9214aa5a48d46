"""`ProjectView`: which facts and code a project has at one moment. Every question starts here."""

import math
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from memex_v1.code.helpers import helpers_of
from memex_v1.code.source import Source
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import MEMEX, PRESENT, Fact, FactKind, FactOrigin, Moment
from memex_v1.knowledge.model.fact_events import EventType, new_event
from memex_v1.knowledge.model.rows import Place, enclosing
from memex_v1.knowledge.query import anchoring
from memex_v1.knowledge.query.anchoring import AnchorStatus, ProjectCode
from memex_v1.knowledge.storage.protocol import FactFilter, Store
from memex_v1.knowledge.vectors.protocol import SemanticSearch
from memex_v1.repo.content import View

_NOTES, _FEW = 200, 100


class UnminedChanges(NamedTuple):
    """Where a view differs from the commit that facts were last mined from."""

    paths: Collection[str] = ()
    facts: Sequence[Fact] = ()  # mined from those files, and from commits that are not indexed
    absent: Collection[str] = ()  # indexed commits that the view lacks, and the ids of their facts
    commits: tuple[str, str] = ("", "")  # the two that were compared


@dataclass
class ProjectView:
    store: Store
    project: str
    repo_view: View
    code: ProjectCode
    is_hidden: Callable[[str], bool]  # whether a file is denied or excluded
    moment: Moment = PRESENT
    unmined: UnminedChanges = field(default_factory=UnminedChanges)
    now: float = field(default_factory=time.time)  # or the moment's time
    semantic: SemanticSearch = field(default_factory=SemanticSearch)
    decisions_by_path: dict[str, list[Fact]] = field(default_factory=dict, init=False)  # a cache

    @property
    def graph(self) -> Graph:
        assert self.code.graph, "hooks ask nothing of the graph"
        return self.code.graph

    def holds(self, path: str) -> bool:
        return self.code.holds(self.repo_view, path)

    def facts(self, where: FactFilter) -> list[Fact]:
        """Return the matching facts that hold at the view's moment, in the store's order."""
        moment, ended = self.moment, where.ended
        where = replace(where, until=min(where.until, moment.limit), known=moment.known)
        asked = where if moment.is_present else replace(where, ended=True)
        found = {
            fact.id: fact
            for fact in self.store.facts(self.project, asked)
            if moment.holds(fact) or (ended and moment.follows(fact.since))
            if not self._is_missing(fact)
        }
        for fact in self._unstored(where):
            if fact.id not in found or (found[fact.id].ending and moment.is_present):
                found[fact.id] = fact
        return [f for f in found.values() if not (f.origin.is_file and self.is_hidden(f.source))]

    def _is_missing(self, fact: Fact) -> bool:
        """Whether a stored fact was mined from a comment, ADR or commit that this view lacks."""
        paths, facts, absent, _ = self.unmined
        if fact.origin.is_file:
            is_in_doubt = fact.source in paths
        else:
            is_in_doubt = not fact.is_trusted and (fact.id in absent or fact.source in absent)
        return is_in_doubt and not fact.ending and all(other.id != fact.id for other in facts)

    def _unstored(self, where: FactFilter) -> list[Fact]:
        """Return the facts mined for this view alone, except those that someone has ended."""
        facts = list(filter(replace(where, until=math.inf).matches, self.unmined.facts))
        ids = [fact.id for fact in facts]
        stored = self.store.facts(self.project, FactFilter(ids=ids, ended=True)) if facts else []
        judged = (fact for fact in stored if not fact.may_return)
        ended = {fact.id for fact in judged if fact.ending and self.moment.follows(fact.ending.at)}
        return [fact for fact in facts if fact.id not in ended]

    def facts_by_id(self, ids: Collection[str], ended: bool = False) -> list[Fact]:
        return self.facts(FactFilter(ids=ids, ended=ended)) if ids else []

    def fact(self, id: str) -> Fact | None:
        return next(iter(self.facts_by_id([id], ended=True)), None)

    def record_access(self, ids: Collection[str]) -> None:
        if ids and self.moment.is_present:
            self.store.touch(self.project, ids, self.now)

    def ranked(self, facts: Iterable[Fact]) -> list[Fact]:
        return sorted(distinct(facts), key=lambda fact: (-confidence.rank(fact, self.now), fact.id))

    def of_each_kind(self, where: FactFilter) -> list[Fact]:
        """Like `facts`, but with a limit per kind, lest notes crowd it, and no session notes."""
        if where.kind:
            return self.facts(where)
        limits = dict.fromkeys(FactKind, where.limit) | {FactKind.NOTE: min(where.limit, _NOTES)}
        filters = [replace(where, kind=kind, limit=limits[kind]) for kind in FactKind]
        if where.paths is None and where.under is None and where.topic is None:
            facts = [fact for each in filters for fact in self.facts(each)]
        else:
            facts = facts_matching_any(self.facts, where, filters)
        return [fact for fact in facts if not fact.note.is_about_session]

    def about(self, places: Collection[Place], where: FactFilter) -> list[Fact]:
        """Return the facts anchored to these places, or to the class, file or folder around one.

        That a commit touched a symbol's file does not make its message about that symbol.
        """
        around = {outer for place in places for outer in enclosing(place)}
        near = {outer for outer in around if outer.name or outer in places}
        candidates = self.of_each_kind(replace(where, paths={outer.path for outer in around}))
        return self.ranked(
            fact
            for fact in candidates
            if not near.isdisjoint(fact.places)
            or ((fact.is_trusted or fact.origin is FactOrigin.ADR) and is_about(fact, places))
        )

    def anchor_statuses(self, fact: Fact, before: str = "") -> list[AnchorStatus]:
        """Find each anchor's code, and store any rename, so that hooks can follow it too."""
        commits = before, self.repo_view.commit, fact.commit
        statuses = [self.code.status(anchor, commits) for anchor in fact.anchors]
        moves = [
            new_event(fact.id, EventType.FOLLOW, time.time(), MEMEX, old=anchor.place, new=place)
            for anchor, (_, place, *_) in zip(fact.anchors, statuses, strict=True)
            if place not in anchor.places
        ]
        if self.moment.is_present and fact.recorded:
            self.store.append(self.project, moves)
        return statuses

    def has_drifted(self, fact: Fact) -> bool:
        return anchoring.has_drifted(self.anchor_statuses(fact))


def facts_matching_any(
    find: Callable[[FactFilter], list[Fact]], broad: FactFilter, filters: Sequence[FactFilter]
) -> list[Fact]:
    """Run `find` for each filter, or only once if `broad`, which covers them, finds few facts.

    The limit leaves a margin, since `find` may drop some of what the store gave it.
    """
    few = min(_FEW, *(each.limit for each in filters))
    if len(found := find(replace(broad, limit=2 * few))) < few:
        return [fact for each in filters for fact in found if _narrows(each, fact)]
    return [fact for each in filters for fact in find(each)]


def _narrows(where: FactFilter, fact: Fact) -> bool:
    is_of_sort = where.kind in (None, fact.kind) and where.severity in (None, fact.severity)
    return is_of_sort and (fact.is_trusted or not where.trusted)


def distinct(facts: Iterable[Fact]) -> list[Fact]:
    return list({fact.id: fact for fact in facts}.values())


def is_about(fact: Fact, places: Iterable[Place]) -> bool:
    """Whether a fact is anchored to one of these places, or to a class, file or folder above."""
    anchored = set(fact.places)
    return any(not anchored.isdisjoint(enclosing(place)) for place in places)


def helped_places(
    facts: Iterable[Fact], path: str, source: Source, names: Collection[str]
) -> list[Place]:
    """Return the facts' places in one file that have one of `names` as a private helper."""
    places = sorted({place for fact in facts for place in fact.places if place.path == path})
    return [p for p in places if any(each.name in names for each in helpers_of(source, p.name))]
