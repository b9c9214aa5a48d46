"""Archive, summarize, mark and link trusted facts. Mined facts follow their sources instead."""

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
from memex_v1.knowledge.query import anchoring, relations
from memex_v1.knowledge.query.anchoring import AnchorState
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter

_COMPARED = "local compared"  # in the store: the cursor up to which facts have been compared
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
    events: Sequence[FactEvent]
    other: str = ""


_Check = Callable[[Fact], Iterator[MaintenanceResult]]


class Maintenance:
    """One idempotent run of maintenance. It takes the project's lock a page of facts at a time."""

    def __init__(
        self,
        project: Project | PublishedProject,
        view: ProjectView,
        dry_run: bool = False,
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        self._pause = pause  # called before each fact
        self._lock, self._recording, self._dry_run = project.lock, project.recording, dry_run
        self._view, self._store, self._project = view, project.store, project.id
        self._linked: set[frozenset[str]] = set()
        self._archived: set[str] = set()

    def run(self) -> Iterator[MaintenanceResult]:
        yield from self.sweep()
        yield from self.compare()

    def sweep(self) -> Iterator[MaintenanceResult]:
        """Check every fact, since time passes and code changes without any event."""
        ids = self._store.ids(self._project, FactFilter(trusted=True, limit=sys.maxsize))
        for at in range(0, len(ids), _PAGE):
            yield from self._apply(ids[at : at + _PAGE], self._check_age_and_code)

    def compare(self, most: int = sys.maxsize) -> Iterator[MaintenanceResult]:
        """Link similar facts, among those that have had an event since the last run."""
        cursor = self._store.get_meta(self._project, _COMPARED) or 0
        for _ in range(0, most, _PAGE):
            if not (page := self._store.changed(self._project, cursor, _PAGE)):
                return
            yield from self._apply([id for id, _ in page], self._links)
            cursor = page[-1][1]
            if not self._dry_run:
                self._store.put_meta(self._project, {_COMPARED: cursor})

    def _apply(self, ids: Sequence[str], check: _Check) -> list[MaintenanceResult]:
        """Check these facts and store the results, but for facts that were touched meanwhile."""
        where = FactFilter(ids=ids, trusted=True)
        with self._lock:
            facts = [f for f in self._view.facts(where) if f.id not in self._archived]
            results: list[MaintenanceResult] = []
            for fact in facts:
                self._pause()
                results += check(fact)
        if results and not self._dry_run:
            with self._recording():
                now = {fact.id: fact for fact in self._view.facts(where)}
                results = [each for each in results if _still_applies(each, now.get(each.fact.id))]
                self._store.append(self._project, [e for each in results for e in each.events])
        return results

    def _check_age_and_code(self, fact: Fact) -> Iterator[MaintenanceResult]:
        view, now = self._view, self._view.now
        if confidence.has_faded(fact, now):
            self._archived.add(fact.id)
            end = Ending(EndKind.ARCHIVED, Instant(now, view.repo_view.commit), MEMEX)
            event = fact_events.ending(fact.id, now, end)
            yield MaintenanceResult(MaintenanceTask.ARCHIVED, fact, [event])
            return
        if fact.kind is FactKind.NOTE and not fact.note.summary:
            summary = {"summary": prose.summarize(fact.text)}
            event = fact_events.new_event(fact.id, EventType.REVISE, now, MEMEX, to=summary)
            yield MaintenanceResult(MaintenanceTask.SUMMARIZED, fact, [event])
        checkout = view.code.checkout  # only the main one, or marks would flip between branches
        is_main = checkout and checkout.location == checkout.location.main
        if is_main and (mark := _mark_of(view, fact)) != fact.mark:
            event = fact_events.new_event(fact.id, EventType.MARK, now, MEMEX, mark=mark)
            yield MaintenanceResult(MaintenanceTask(mark or MaintenanceTask.CURRENT), fact, [event])

    def _links(self, fact: Fact) -> Iterator[MaintenanceResult]:
        if fact.note.is_composed:
            return
        room = _LINKS - len(fact.linked(LinkType.RELATES_TO))
        similar = similar_facts(self._view, fact)
        if fact.kind is FactKind.DECISION:
            trusted = (f for f in relations.conflicts_of(self._view, fact) if f.is_trusted)
            similar = [*((Resemblance.CONTRADICTS, other) for other in trusted), *similar]
        for how, other in similar:
            pair, conflicts = frozenset([fact.id, other.id]), how is Resemblance.CONTRADICTS
            link_type = LinkType.CONTRADICTS if conflicts else LinkType.RELATES_TO
            has_room = conflicts or (room > 0 and len(other.links) < _CROWDED)
            is_new = pair not in self._linked and other.id not in self._archived
            if has_room and is_new and not _is_settled(fact, link_type, other):
                self._linked.add(pair)
                room -= 0 if conflicts else 1
                events = fact_events.linking(fact, link_type, other, self._view.now, MEMEX)
                task = MaintenanceTask.CONTRADICTS if conflicts else MaintenanceTask.RELATED
                yield MaintenanceResult(task, fact, events, other.id)


def _still_applies(result: MaintenanceResult, fact: Fact | None) -> bool:
    if fact is None or fact.confirmed != result.fact.confirmed:
        return False
    return result.task is not MaintenanceTask.ARCHIVED or confidence.has_faded(fact, time.time())


def _mark_of(view: ProjectView, fact: Fact) -> str:
    state = anchoring.overall_state(view.anchor_statuses(fact))
    if state in (AnchorState.GONE, AnchorState.CHANGED):
        return state
    return AnchorState.CHANGED if relations.changed_sources(view, fact) else ""


def _is_settled(fact: Fact, type: LinkType, other: Fact) -> bool:
    """Whether they are or were linked. Any link will do, unless they now contradict each other."""
    links = [k for k in fact.links if k.other == other.id and fact.is_linked(k, other)]
    links += (link for link in fact.unlinked if link.other == other.id)
    return FactLink(type, other.id) in links if type is LinkType.CONTRADICTS else bool(links)
