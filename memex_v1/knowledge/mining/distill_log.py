"""Which commits a model has distilled, which it failed on, and when it may be asked again."""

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
BACKOFF_SETTING = "model pace"  # a setting, since a key and a network are one machine's own

_ENTRIES = 3_000  # the latest; many times the commits that are ever looked at


class DistillEntry(NamedTuple):
    commit: str  # its id when it was last on the line
    facts: Sequence[str] = ()
    failures: int = 0  # none once it is distilled
    due: float = 0  # when to try again


class Backoff(NamedTuple):
    due: float = 0  # of the next request
    failures: int = 0  # in a row
    reason: str = ""  # of the last failure, and its time
    failed: float = 0


def fingerprint(commit: LoggedCommit) -> str:
    """What a rebase or a cherry-pick leaves alone."""
    return digest((commit.written, commit.author, commit.subject, commit.body, commit.paths))


def back_off(failures: int, longest: float) -> float:
    return min(60.0 * 4 ** min(failures - 1, 10), longest)


@dataclass
class DistillLog:
    """Only the holder of the project's distilling lock may change it."""

    store: Store
    project: str
    head: str  # which the facts are in step with
    entries: dict[str, DistillEntry]  # by fingerprint, the oldest first

    @classmethod
    def read(cls, store: Store, project: str) -> DistillLog:
        head, entries = store.get_meta(project, META_KEY) or ("", {})
        return cls(
            store, project, head, {key: DistillEntry(*entry) for key, entry in entries.items()}
        )

    def write(self) -> None:
        latest = dict(list(self.entries.items())[-_ENTRIES:])
        self.store.put_meta(self.project, {META_KEY: (self.head, latest)})

    def follow(self, git: Git, head: str, commits: dict[str, LoggedCommit]) -> None:
        """Let facts vanish and come back with their commits, as those of the rules do.

        The harvest ends a fact when the commit that it names leaves the line. It cannot find one
        again without a model, and does not know the id that a rebase has given its commit.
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
        if acts := list(self._corrections(is_there, head)):
            self.store.append(self.project, acts)
        if self.head != head:
            self.head = head
            self.write()

    def _corrections(self, is_there: dict[str, bool], head: str) -> Iterator[FactEvent]:
        wanted, now = FactFilter(ids=list(is_there), ended=True, limit=len(is_there)), time.time()
        for fact in self.store.facts(self.project, wanted) if is_there else ():
            if is_there[fact.id] and fact.ending and fact.ending.how is EndKind.VANISHED:
                yield fact_events.new_event(fact.id, EventType.RESTORE, now, MEMEX)
            elif not (is_there[fact.id] or fact.ending or fact.validated):
                gone = Ending(EndKind.VANISHED, Instant(now, head), MEMEX)
                yield fact_events.ending(fact.id, now, gone)
