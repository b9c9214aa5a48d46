"""The record of which commits a model has distilled into which facts, and which it failed on."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import MEMEX, Ending, EndKind, Instant
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.storage.protocol import FactFilter, Store
from memex_v1.repo import history
from memex_v1.repo.git import Git
from memex_v1.repo.history import LoggedCommit
from memex_v1.util.digests import digest

META_KEY = "distilled"

_ENTRIES = 3_000  # the latest; many times the commits that are ever looked at


class DistillEntry(NamedTuple):
    commit: str  # its id when it was last in the indexed history
    facts: Sequence[str] = ()
    failures: int = 0  # none once it is distilled
    due: float = 0  # when to try again


def fingerprint(commit: LoggedCommit) -> str:
    """Identify a commit by what a rebase or a cherry-pick leaves unchanged."""
    return digest((commit.written, commit.author, commit.subject, commit.body, commit.paths))


@dataclass
class DistillLog:
    """The stored entries. Only the holder of the project's distilling lock may change them."""

    store: Store
    project: str
    head: str  # which the facts are in step with
    entries: dict[str, DistillEntry]  # by fingerprint, the oldest first

    @classmethod
    def read(cls, store: Store, project: str) -> DistillLog:
        head, stored = store.get_meta(project, META_KEY) or ("", {})
        return cls(store, project, head, {key: DistillEntry(*row) for key, row in stored.items()})

    def write(self) -> None:
        latest = dict(list(self.entries.items())[-_ENTRIES:])
        self.store.put_meta(self.project, {META_KEY: (self.head, latest)})

    def follow(self, git: Git, head: str, commits: dict[str, LoggedCommit]) -> None:
        """End and restore distilled facts as their commits leave and rejoin the history.

        Mining ends a fact when the commit that it names leaves. But it cannot find the fact again
        without a model, and does not know the id that a rebase has given its commit.
        """
        was_moved = self.head not in ("", head) and git.resolve(self.head)
        left = set(history.commits_only_in(git, self.head, head, _ENTRIES) if was_moved else ())
        is_there: dict[str, bool] = {}
        for key, entry in self.entries.items():
            if key in commits:
                self.entries[key] = entry._replace(commit=commits[key].id)
                is_there |= dict.fromkeys(entry.facts, True)
            elif entry.commit in left:
                is_there = dict.fromkeys(entry.facts, False) | is_there
        if is_there and (events := list(self._corrections(is_there, head))):
            self.store.append(self.project, events)
        if self.head != head:
            self.head = head
            self.write()

    def _corrections(self, is_there: dict[str, bool], head: str) -> Iterator[FactEvent]:
        where, now = FactFilter(ids=list(is_there), ended=True, limit=len(is_there)), time.time()
        for fact in self.store.facts(self.project, where):
            if is_there[fact.id] and fact.ending and fact.ending.how is EndKind.VANISHED:
                yield fact_events.new_event(fact.id, EventType.RESTORE, now, MEMEX)
            elif not (is_there[fact.id] or fact.ending or fact.validated):
                gone = Ending(EndKind.VANISHED, Instant(now, head), MEMEX)
                yield fact_events.ending(fact.id, now, gone)
