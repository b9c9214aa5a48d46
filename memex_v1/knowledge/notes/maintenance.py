"""Look after what agents and people have recorded. Mined facts follow their sources instead."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from memex_v1.knowledge.facts import confidence, drift, model
from memex_v1.knowledge.facts.anchoring import State
from memex_v1.knowledge.facts.model import MEMEX, Act, End, Fact, Instant, Kind, Verb
from memex_v1.knowledge.facts.note import Bond, Link
from memex_v1.knowledge.notes import prose
from memex_v1.knowledge.notes.kinship import Kin, kin_of
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.project import Project
from memex_v1.knowledge.published import Published
from memex_v1.knowledge.store import Wanted

_COMPARED = "local compared"  # in the store: the cursor up to which facts have met their kin
_PAGE = 25  # facts, for which writers may have to wait
_LINKS, _CROWDED = 3, 10  # that one fact is given, and past which it is given none


class Chore(StrEnum):
    CHANGED = "changed"
    GONE = "gone"
    CURRENT = "current"  # its code is back as it was
    CONTRADICTS = "contradicts"
    RELATED = "related"
    SUMMARIZED = "summarized"
    ARCHIVED = "archived"


class Deed(NamedTuple):
    chore: Chore
    fact: Fact
    acts: Sequence[Act]
    other: str = ""


class Maintenance:
    """It takes the project's lock a page at a time. Doing it again finds nothing to do."""

    def __init__(
        self,
        project: Project | Published,
        outlook: Outlook,
        dry_run: bool = False,
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        """`pause` is called before each fact."""
        self._pause = pause
        self._lock, self._recording, self._dry_run = project.lock, project.recording, dry_run
        self._outlook, self._store, self._project = outlook, project.store, project.id
        self._met: set[frozenset[str]] = set()
        self._archived: set[str] = set()

    def run(self) -> Iterator[Deed]:
        yield from self.sweep()
        yield from self.compare()

    def sweep(self) -> Iterator[Deed]:
        """Time and the code change by themselves, so this looks at every fact."""
        ids = self._store.ids(self._project, Wanted(vouched=True, limit=sys.maxsize))
        for at in range(0, len(ids), _PAGE):
            yield from self._see_to(ids[at : at + _PAGE], self._upkeep)

    def compare(self, most: int = sys.maxsize) -> Iterator[Deed]:
        """This looks only at the facts that something has happened to since it last ran."""
        cursor = self._store.get(self._project, _COMPARED) or 0
        for _ in range(0, most, _PAGE):
            if not (page := self._store.changed(self._project, cursor, _PAGE)):
                return
            yield from self._see_to([id for id, _ in page], self._links)
            cursor = page[-1][1]
            if not self._dry_run:
                self._store.put(self._project, {_COMPARED: cursor})

    def _see_to(self, ids: Sequence[str], needs: Callable[[Fact], Iterator[Deed]]) -> list[Deed]:
        """Other processes write meanwhile. What they touch is left for the next time."""
        wanted = Wanted(ids=ids, vouched=True)
        with self._lock:
            facts = [f for f in self._outlook.facts(wanted) if f.id not in self._archived]
            deeds: list[Deed] = []
            for fact in facts:
                self._pause()
                deeds += needs(fact)
        if deeds and not self._dry_run:
            with self._recording():
                now = {fact.id: fact for fact in self._outlook.facts(wanted)}
                deeds = [deed for deed in deeds if self._is_due(deed, now.get(deed.fact.id))]
                self._store.append(self._project, [act for deed in deeds for act in deed.acts])
        return deeds

    def _is_due(self, deed: Deed, fact: Fact | None) -> bool:
        if fact is None or fact.confirmed != deed.fact.confirmed:
            return False
        return deed.chore is not Chore.ARCHIVED or confidence.has_faded(fact, time.time())

    def _upkeep(self, fact: Fact) -> Iterator[Deed]:
        outlook, now = self._outlook, self._outlook.now
        if confidence.has_faded(fact, now):
            self._archived.add(fact.id)
            end = model.Ending(End.ARCHIVED, Instant(now, outlook.view.commit), MEMEX)
            yield Deed(Chore.ARCHIVED, fact, [model.ending(fact.id, now, end)])
            return
        if fact.kind is Kind.NOTE and not fact.note.summary:
            summary = {"summary": prose.summarize(fact.text)}
            yield Deed(Chore.SUMMARIZED, fact, [self._act(fact, Verb.REVISE, to=summary)])
        checkout = outlook.code.checkout  # marks would flip with each branch's turn
        is_main = checkout and checkout.location == checkout.location.main
        if is_main and (mark := _mark_of(outlook, fact)) != fact.mark:
            yield Deed(Chore(mark or Chore.CURRENT), fact, [self._act(fact, Verb.MARK, mark=mark)])

    def _links(self, fact: Fact) -> Iterator[Deed]:
        if fact.note.is_composed:
            return
        room = _LINKS - len(fact.linked(Bond.RELATES_TO))
        kin = kin_of(self._outlook, fact)
        if fact.kind is Kind.DECISION:
            rivals = (rival for rival in self._outlook.rivals(fact) if rival.is_vouched)
            kin = [*((Kin.AT_ODDS, rival) for rival in rivals), *kin]
        for how, other in kin:
            pair, is_rival = frozenset([fact.id, other.id]), how is Kin.AT_ODDS
            bond = Bond.CONTRADICTS if is_rival else Bond.RELATES_TO
            has_room = is_rival or (room > 0 and len(other.links) < _CROWDED)
            is_new = pair not in self._met and other.id not in self._archived
            if has_room and is_new and not _is_settled(fact, bond, other):
                self._met.add(pair)
                room -= not is_rival
                acts = model.linking(fact, bond, other, self._outlook.now, MEMEX)
                yield Deed(Chore.CONTRADICTS if is_rival else Chore.RELATED, fact, acts, other.id)

    def _act(self, fact: Fact, verb: Verb, **fields: object) -> Act:
        return model.act(fact.id, verb, self._outlook.now, MEMEX, **fields)


def _mark_of(outlook: Outlook, fact: Fact) -> str:
    if (state := drift.overall(outlook.standings(fact))) is State.GONE:
        return state
    return State.CHANGED if state is State.CHANGED or outlook.changed_sources(fact) else ""


def _is_settled(fact: Fact, bond: Bond, other: Fact) -> bool:
    """Two that are related in any way may still turn out to contradict each other."""
    links = [k for k in fact.links if k.other == other.id and fact.is_linked(k, other)]
    links += (link for link in fact.unlinked if link.other == other.id)
    return Link(bond, other.id) in links if bond is Bond.CONTRADICTS else bool(links)
