"""Look after what agents and people have recorded. Mined facts follow their sources instead."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from memex_v1.knowledge.model import confidence, fact_events
from memex_v1.knowledge.model.fact import MEMEX, Ending, EndKind, Fact, FactKind, Instant
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.model.note import FactLink, LinkType
from memex_v1.knowledge.notes import prose
from memex_v1.knowledge.notes.duplicates import Resemblance, similar_facts
from memex_v1.knowledge.projects.project import Project
from memex_v1.knowledge.projects.published import PublishedProject
from memex_v1.knowledge.query import anchoring
from memex_v1.knowledge.query.anchoring import AnchorState
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter

_COMPARED = "local compared"  # in the store: the cursor up to which facts have met their kin
_PAGE = 25  # facts, for which writers may have to wait
_LINKS, _CROWDED = 3, 10  # that one fact is given, and past which it is given none


class MaintenanceTask(StrEnum):
    CHANGED = "changed"
    GONE = "gone"
    CURRENT = "current"  # its code is back as it was
    CONTRADICTS = "contradicts"
    RELATED = "related"
    SUMMARIZED = "summarized"
    ARCHIVED = "archived"


class MaintenanceResult(NamedTuple):
    task: MaintenanceTask
    fact: Fact
    acts: Sequence[FactEvent]
    other: str = ""


class Maintenance:
    """It takes the project's lock a page at a time. Doing it again finds nothing to do."""

    def __init__(
        self,
        project: Project | PublishedProject,
        view: ProjectView,
        dry_run: bool = False,
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        """`pause` is called before each fact."""
        self._pause = pause
        self._lock, self._recording, self._dry_run = project.lock, project.recording, dry_run
        self._outlook, self._store, self._project = view, project.store, project.id
        self._met: set[frozenset[str]] = set()
        self._archived: set[str] = set()

    def run(self) -> Iterator[MaintenanceResult]:
        yield from self.sweep()
        yield from self.compare()

    def sweep(self) -> Iterator[MaintenanceResult]:
        """Time and the code change by themselves, so this looks at every fact."""
        ids = self._store.ids(self._project, FactFilter(trusted=True, limit=sys.maxsize))
        for at in range(0, len(ids), _PAGE):
            yield from self._see_to(ids[at : at + _PAGE], self._upkeep)

    def compare(self, most: int = sys.maxsize) -> Iterator[MaintenanceResult]:
        """This looks only at the facts that something has happened to since it last ran."""
        cursor = self._store.get_meta(self._project, _COMPARED) or 0
        for _ in range(0, most, _PAGE):
            if not (page := self._store.changed(self._project, cursor, _PAGE)):
                return
            yield from self._see_to([id for id, _ in page], self._links)
            cursor = page[-1][1]
            if not self._dry_run:
                self._store.put_meta(self._project, {_COMPARED: cursor})

    def _see_to(
        self, ids: Sequence[str], needs: Callable[[Fact], Iterator[MaintenanceResult]]
    ) -> list[MaintenanceResult]:
        """Other processes write meanwhile. What they touch is left for the next time."""
        wanted = FactFilter(ids=ids, trusted=True)
        with self._lock:
            facts = [f for f in self._outlook.facts(wanted) if f.id not in self._archived]
            deeds: list[MaintenanceResult] = []
            for fact in facts:
                self._pause()
                deeds += needs(fact)
        if deeds and not self._dry_run:
            with self._recording():
                now = {fact.id: fact for fact in self._outlook.facts(wanted)}
                deeds = [deed for deed in deeds if self._is_due(deed, now.get(deed.fact.id))]
                self._store.append(self._project, [act for deed in deeds for act in deed.acts])
        return deeds

    def _is_due(self, deed: MaintenanceResult, fact: Fact | None) -> bool:
        if fact is None or fact.confirmed != deed.fact.confirmed:
            return False
        return deed.task is not MaintenanceTask.ARCHIVED or confidence.has_faded(fact, time.time())

    def _upkeep(self, fact: Fact) -> Iterator[MaintenanceResult]:
        view, now = self._outlook, self._outlook.now
        if confidence.has_faded(fact, now):
            self._archived.add(fact.id)
            end = Ending(EndKind.ARCHIVED, Instant(now, view.repo_view.commit), MEMEX)
            yield MaintenanceResult(
                MaintenanceTask.ARCHIVED, fact, [fact_events.ending(fact.id, now, end)]
            )
            return
        if fact.kind is FactKind.NOTE and not fact.note.summary:
            summary = {"summary": prose.summarize(fact.text)}
            yield MaintenanceResult(
                MaintenanceTask.SUMMARIZED, fact, [self._act(fact, EventType.REVISE, to=summary)]
            )
        checkout = view.code.checkout  # marks would flip with each branch's turn
        is_main = checkout and checkout.location == checkout.location.main
        if is_main and (mark := _mark_of(view, fact)) != fact.mark:
            yield MaintenanceResult(
                MaintenanceTask(mark or MaintenanceTask.CURRENT),
                fact,
                [self._act(fact, EventType.MARK, mark=mark)],
            )

    def _links(self, fact: Fact) -> Iterator[MaintenanceResult]:
        if fact.note.is_composed:
            return
        room = _LINKS - len(fact.linked(LinkType.RELATES_TO))
        kin = similar_facts(self._outlook, fact)
        if fact.kind is FactKind.DECISION:
            rivals = (rival for rival in self._outlook.rivals(fact) if rival.is_trusted)
            kin = [*((Resemblance.AT_ODDS, rival) for rival in rivals), *kin]
        for how, other in kin:
            pair, is_rival = frozenset([fact.id, other.id]), how is Resemblance.AT_ODDS
            link_type = LinkType.CONTRADICTS if is_rival else LinkType.RELATES_TO
            has_room = is_rival or (room > 0 and len(other.links) < _CROWDED)
            is_new = pair not in self._met and other.id not in self._archived
            if has_room and is_new and not _is_settled(fact, link_type, other):
                self._met.add(pair)
                room -= not is_rival
                acts = fact_events.linking(fact, link_type, other, self._outlook.now, MEMEX)
                yield MaintenanceResult(
                    MaintenanceTask.CONTRADICTS if is_rival else MaintenanceTask.RELATED,
                    fact,
                    acts,
                    other.id,
                )

    def _act(self, fact: Fact, verb: EventType, **fields: object) -> FactEvent:
        return fact_events.new_event(fact.id, verb, self._outlook.now, MEMEX, **fields)


def _mark_of(view: ProjectView, fact: Fact) -> str:
    if (state := anchoring.overall_state(view.anchor_statuses(fact))) is AnchorState.GONE:
        return state
    return AnchorState.CHANGED if state is AnchorState.CHANGED or view.changed_sources(fact) else ""


def _is_settled(fact: Fact, link_type: LinkType, other: Fact) -> bool:
    """Two that are related in any way may still turn out to contradict each other."""
    links = [k for k in fact.links if k.other == other.id and fact.is_linked(k, other)]
    links += (link for link in fact.unlinked if link.other == other.id)
    return (
        FactLink(link_type, other.id) in links if link_type is LinkType.CONTRADICTS else bool(links)
    )
