"""One project as it looks at one moment. Every question is asked of one of these."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import (
    MEMEX,
    PRESENT,
    EndKind,
    Fact,
    FactKind,
    FactOrigin,
    Moment,
)
from memex_v1.knowledge.model.fact_events import EventType, new_event
from memex_v1.knowledge.model.meta_keys import RENAMES_KEY
from memex_v1.knowledge.model.note import FactLink, LinkType
from memex_v1.knowledge.model.rows import CommitRow, GraphVersion, Place, enclosing
from memex_v1.knowledge.query import anchoring
from memex_v1.knowledge.query.anchoring import AnchorStatus, ProjectCode
from memex_v1.knowledge.storage.protocol import FactFilter, Store
from memex_v1.knowledge.text.similarity import disagree
from memex_v1.knowledge.vectors.protocol import SemanticSearch
from memex_v1.repo.content import View

_RIVALS = 60  # the latest decisions about a file, that one is compared with
_SUCCESSIONS = 20
_GENERATIONS = 3  # that a fact looks back for a fork. The other side sees it from any distance.
_NOTES, _FEW = 200, 100
_ONE_BY_ONE, _AT_ONCE = 5, 500  # files, and decisions


class UnminedChanges(NamedTuple):
    """Where a view differs from the commit that facts were last mined from."""

    paths: Collection[str] = ()
    facts: Sequence[Fact] = ()  # mined from those files, and from commits that are not on the line
    absent: Collection[
        str
    ] = ()  # the line's commits that the view lacks, and the ids of their facts
    commits: tuple[str, str] = ("", "")  # the two that were compared


@dataclass
class ProjectView:
    store: Store
    project: str
    repo_view: View
    code: ProjectCode
    is_hidden: Callable[[str], bool]  # whether a file's text may not be shown
    moment: Moment = PRESENT
    unsettled: UnminedChanges = field(default_factory=UnminedChanges)
    now: float = field(default_factory=time.time)  # or the moment's time
    semantic: SemanticSearch = field(default_factory=SemanticSearch)
    _decisions: dict[str, list[Fact]] = field(default_factory=dict, init=False)

    @property
    def graph(self) -> Graph:
        assert self.code.graph, "hooks ask nothing of the graph"
        return self.code.graph

    def holds(self, path: str) -> bool:
        return self.code.holds(self.repo_view, path)

    def commits(self, path: str | None = None, limit: int = 10) -> list[CommitRow]:
        """The latest first, with each file under the name that it has in this view."""
        valid = self.moment.valid
        at = GraphVersion(self.project, valid.time if valid else math.inf, self.moment.known)
        moved: dict[str, str] = self.store.get_meta(self.project, RENAMES_KEY) or {}
        is_there = cache(self.holds)
        names = [path, *(old for old, new in moved.items() if new == path and not is_there(old))]
        stored = (commit for name in names for commit in self.store.commits(at, name, limit))
        found = {commit.id: commit for commit in stored if commit.id not in self.unsettled.absent}
        return [
            commit
            if moved.keys().isdisjoint(commit.paths)
            else commit._replace(
                paths=sorted(
                    {p if p not in moved or is_there(p) else moved[p] for p in commit.paths}
                )
            )
            for commit in sorted(found.values(), key=lambda commit: -commit.time)[:limit]
        ]

    def facts(self, wanted: FactFilter) -> list[Fact]:
        """Those that hold at its moment, in the store's order."""
        moment, ended = self.moment, wanted.ended
        wanted = replace(wanted, until=min(wanted.until, moment.limit), known=moment.known)
        stored = self.store.facts(
            self.project, replace(wanted, ended=ended or not moment.is_present)
        )
        found = {
            fact.id: fact
            for fact in stored
            if moment.holds(fact) or (ended and moment.follows(fact.since))
            if not self._is_missing(fact)
        }
        for fact in self._unstored(wanted):
            if fact.id not in found or (found[fact.id].ending and moment.is_present):
                found[fact.id] = fact
        return [f for f in found.values() if not (f.origin.is_file and self.is_hidden(f.source))]

    def _is_missing(self, fact: Fact) -> bool:
        """Whether it holds on the line, and this view lacks what it was mined from."""
        paths, facts, absent, _ = self.unsettled
        if fact.origin.is_file:
            is_in_doubt = fact.source in paths
        else:
            is_in_doubt = not fact.is_trusted and (fact.id in absent or fact.source in absent)
        return is_in_doubt and not fact.ending and all(other.id != fact.id for other in facts)

    def _unstored(self, wanted: FactFilter) -> list[Fact]:
        """Unless someone has ended them, which outweighs their still being in a file."""
        facts = list(filter(replace(wanted, until=math.inf).matches, self.unsettled.facts))
        ids = [fact.id for fact in facts]
        twins = self.store.facts(self.project, FactFilter(ids=ids, ended=True)) if facts else []
        ended = {
            t.id
            for t in twins
            if t.ending and not t.may_return and self.moment.follows(t.ending.at)
        }
        return [fact for fact in facts if fact.id not in ended]

    def fact(self, id: str) -> Fact | None:
        return next(iter(self.facts(FactFilter(ids=[id], ended=True))), None)

    def record_access(self, ids: Collection[str]) -> None:
        if ids and self.moment.is_present:
            self.store.touch(self.project, ids, self.now)

    def in_place_of(self, fact: Fact) -> Fact | None:
        """Itself, or what has superseded it, if that holds. A fork may have ended on one side."""
        heirs = [fact]
        for _ in range(_SUCCESSIONS):
            if (live := next((heir for heir in heirs if not heir.ending), None)) or not heirs:
                return live
            ids = dict.fromkeys(id for heir in heirs for id in heir.successors)
            heirs = list(filter(None, map(self.fact, ids)))
        return None

    def linked(self, fact: Fact, link_type: LinkType, ended: bool = False) -> list[Fact]:
        ids = fact.linked(link_type)
        others = self.facts(FactFilter(ids=ids, ended=ended)) if ids else []
        return [other for other in others if fact.is_linked(FactLink(link_type, other.id), other)]

    def changed_sources(self, fact: Fact) -> list[Fact]:
        """Those that it was derived from and that say something else now, or no longer hold."""
        return [
            source
            for source in self.linked(fact, LinkType.DERIVED_FROM, ended=True)
            if source.digest != fact.links[FactLink(LinkType.DERIVED_FROM, source.id)]
            or (source.ending and source.ending.how is not EndKind.ARCHIVED)
        ]

    def ranked(self, facts: Iterable[Fact]) -> list[Fact]:
        distinct = {fact.id: fact for fact in facts}.values()
        return sorted(distinct, key=lambda fact: (-confidence.rank(fact, self.now), fact.id))

    def of_each_kind(self, wanted: FactFilter) -> list[Fact]:
        """Notes can be very many, and must not crowd the others out. Those of sessions stay out."""
        if wanted.kind:
            return self.facts(wanted)
        limits = dict.fromkeys(FactKind, wanted.limit) | {FactKind.NOTE: min(wanted.limit, _NOTES)}
        wishes = [replace(wanted, kind=kind, limit=limits[kind]) for kind in FactKind]
        if wanted.paths is None and wanted.under is None and wanted.topic is None:
            facts = [fact for wish in wishes for fact in self.facts(wish)]
        else:
            facts = at_once(self.facts, wanted, wishes)
        return [fact for fact in facts if not fact.note.is_about_session]

    def about(self, places: Collection[Place], wanted: FactFilter) -> list[Fact]:
        """Those anchored to these places, or to the class, file or folder around one.

        That a commit touched a symbol's file does not make its message about that symbol.
        """
        near = {
            outer for place in places for outer in enclosing(place) if outer.name or outer == place
        }
        paths = {outer.path for place in places for outer in enclosing(place)}
        candidates = self.of_each_kind(replace(wanted, paths=paths))
        return self.ranked(
            fact
            for fact in candidates
            if not near.isdisjoint(fact.places)
            or ((fact.is_trusted or fact.origin is FactOrigin.ADR) and is_about(fact, places))
        )

    def anchor_statuses(self, fact: Fact, before: str = "") -> list[AnchorStatus]:
        """One for each anchor. A rename that is found is noted, for the hooks and for next time."""
        commits = before, self.repo_view.commit, fact.commit
        anchor_statuses = [self.code.standing(anchor, commits) for anchor in fact.anchors]
        moves = [
            new_event(
                fact.id, EventType.FOLLOW, time.time(), MEMEX, old=anchor.place, new=standing.place
            )
            for anchor, standing in zip(fact.anchors, anchor_statuses, strict=True)
            if standing.place not in anchor.places
        ]
        if self.moment.is_present and fact.recorded:
            self.store.append(self.project, moves)
        return anchor_statuses

    def has_drifted(self, fact: Fact) -> bool:
        return anchoring.has_drifted(self.anchor_statuses(fact))

    def rivals(self, fact: Fact) -> list[Fact]:
        """Live facts that are linked to it as contradictions, or that seem to be."""
        seeming = self._seeming_rivals(fact) if fact.kind is FactKind.DECISION else []
        seeming += (other for other, _ in self.forks(fact))
        cleared = {link.other for link in fact.unlinked if link.link_type == LinkType.CONTRADICTS}
        seeming = [other for other in seeming if other.id not in cleared]
        return self.ranked([*self.linked(fact, LinkType.CONTRADICTS), *seeming])

    def forks(self, fact: Fact) -> list[tuple[Fact, Fact]]:
        """Other live facts that took the place of one that it replaces, each with that one.

        No write makes such a pair. Two do, on machines that had not yet heard from each other.
        """
        found: dict[str, tuple[Fact, Fact]] = {}
        heirs = [fact]
        for _ in range(_GENERATIONS):
            ids = {id for h in heirs for id in (h.supersedes, *h.linked(LinkType.SUPERSEDES)) if id}
            heirs = self.facts(FactFilter(ids=ids, ended=True)) if ids else []
            for old in (each for each in heirs if each.successors[1:]):
                successors = self.facts(FactFilter(ids=old.successors, ended=True))
                for other in filter(None, map(self.in_place_of, successors)):
                    found.setdefault(other.id, (other, old))
        return [pair for id, pair in found.items() if id != fact.id]

    def _seeming_rivals(self, decision: Fact) -> list[Fact]:
        places = set(decision.places)
        others = [f for path in {p.path for p in places} for f in self._like(decision, path)]
        if decision.topic:
            others += self.facts(
                FactFilter(kind=decision.kind, topic=decision.topic, limit=_RIVALS)
            )
        return [
            other
            for other in others
            if other.id != decision.id and (decision.is_trusted or other.is_trusted)
            if (not places.isdisjoint(other.places) or (other.topic and not other.places))
            if disagree(decision.text, other.text)
        ]

    def _like(self, decision: Fact, path: str) -> list[Fact]:
        """Where one is compared, a list of them mostly is. So after a few files it asks for all."""
        known = self._decisions
        if path not in known and len(known) == _ONE_BY_ONE:
            known |= self._decisions_by_file()
        if path not in known:
            known[path] = self.facts(FactFilter(kind=decision.kind, paths=[path], limit=_RIVALS))
        return known[path]

    def _decisions_by_file(self) -> dict[str, list[Fact]]:
        if self.store.count(self.project, wanted := FactFilter(kind=FactKind.DECISION)) > _AT_ONCE:
            return {}
        found: dict[str, list[Fact]] = {}
        for fact in self.facts(wanted):
            for path in {place.path for place in fact.places}:
                found.setdefault(path, []).append(fact)
        return {path: facts[:_RIVALS] for path, facts in found.items()}


def at_once(
    find: Callable[[FactFilter], list[Fact]], broad: FactFilter, wishes: Sequence[FactFilter]
) -> list[Fact]:
    """What each wish finds. Where `broad` covers them and has few, one look does for all.

    The limit leaves a margin, since `find` may drop some of what the store gave it.
    """
    few = min(_FEW, *(wish.limit for wish in wishes))
    if len(found := find(replace(broad, limit=2 * few))) < few:
        return [fact for wish in wishes for fact in found if _narrows(wish, fact)]
    return [fact for wish in wishes for fact in find(wish)]


def _narrows(wish: FactFilter, fact: Fact) -> bool:
    is_of_sort = wish.kind in (None, fact.kind) and wish.severity in (None, fact.severity)
    return is_of_sort and (fact.is_trusted or not wish.trusted)


def is_about(fact: Fact, places: Iterable[Place]) -> bool:
    anchored = set(fact.places)
    return any(not anchored.isdisjoint(enclosing(place)) for place in places)
