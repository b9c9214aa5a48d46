"""Work through the commits of the line that a model has not seen, a batch at a time.

It reads git through a worktree of its own and takes no project's lock, so nothing waits for it.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from memex_v1.knowledge.extractors import Mined
from memex_v1.knowledge.graph.file_index import FileIndex
from memex_v1.knowledge.graph.indexer import Progress, no_progress
from memex_v1.knowledge.llm import decisions
from memex_v1.knowledge.llm.client import FailureKind, ModelError, ask, model_error
from memex_v1.knowledge.llm.commit_prompt import IsClosed, is_trivial
from memex_v1.knowledge.llm.consent import Consent, Consents
from memex_v1.knowledge.mining.distill_log import (
    BACKOFF_SETTING,
    Backoff,
    DistillEntry,
    DistillLog,
    back_off,
    fingerprint,
)
from memex_v1.knowledge.model.meta_keys import MINED_KEY
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.storage.keyring import SecretFile
from memex_v1.knowledge.storage.protocol import Store
from memex_v1.repo import history
from memex_v1.repo.config import read_config
from memex_v1.repo.content import ContentStore, View
from memex_v1.repo.disk import WorktreeDisk
from memex_v1.repo.history import LoggedCommit
from memex_v1.repo.location import Location
from memex_v1.repo.worktree import Worktree

BACKLOG = 50  # commits from before the opt-in
REQUEST_TIMEOUT = 120.0  # for one request

_WINDOW, _BATCH = 500, 8  # commits
_GATHER = 120  # seconds after a short batch, so that a run of commits shares a request
_IN_A_ROW = 4  # failures, from which on the commits are no longer what is suspected
_HOUR, _DAY = 3_600, 86_400
_START = "model start"  # a setting: the backlog's first time, and the commits passed over


class Distiller:
    def __init__(
        self,
        manager: ProjectManager,
        project: str,
        location: Location,
        denied_in: Callable[[Path], IsClosed],
    ) -> None:
        """The line is the main checkout's, and so its rules count as well as this worktree's."""
        self._manager, self.project, self._denied_in = manager, project, denied_in
        self._roots = {location.root, location.main.root}
        self._consents = Consents(manager.home, manager.registry)
        self._worktree = Worktree(location.main, ContentStore(), watch=False)
        self._head = ""
        self._commits: dict[str, LoggedCommit] = {}  # by fingerprint, the latest first
        self._ledger = DistillLog.read(self._store, project)
        self.distilled = self.found = 0  # commits and decisions, so far

    def close(self) -> None:
        self._worktree.close()

    @property
    def _store(self) -> Store:
        return self._manager.store_of(self.project)

    @property
    def consent(self) -> Consent | None:
        return self._consents.of(self.project)

    @property
    def backoff(self) -> Backoff:
        return Backoff(*self._manager.registry.setting(self.project, BACKOFF_SETTING) or ())

    def opt_in(self, consent: Consent, key: str) -> None:
        """Opt in. A change of key or model keeps what is waiting, and ends any back-off."""
        if self.consent is None:
            self._look()
            is_hidden = self._closed()
            worthy = [k for k, commit in self._commits.items() if not is_trivial(commit, is_hidden)]
            since = min((self._commits[k].time for k in worthy[:BACKLOG]), default=int(time.time()))
            passed = list(self._commits.keys() - worthy[:BACKLOG])
            self._manager.registry.set(self.project, _START, (since, passed))
        self._consents.give(self.project, consent, key)
        self._set_pace(Backoff())

    def waiting(self) -> dict[str, DistillEntry]:
        """By fingerprint: those that have failed least, and then the oldest, first."""
        self._look()
        since, passed = self._manager.registry.setting(self.project, _START) or (math.inf, ())
        entries, passed, is_hidden = self._ledger.entries, set(passed), self._closed()
        found = [
            (key, entries.get(key, DistillEntry(commit.id)))
            for key, commit in reversed(self._commits.items())
            if key not in entries or entries[key].failures
            if commit.time >= since and key not in passed and not is_trivial(commit, is_hidden)
        ]
        return dict(sorted(found, key=lambda pair: pair[1].failures))

    def run_due(self, tell: Callable[[ModelError], None]) -> float:
        """Returns when more will be due. Raises `filelock.Timeout` if another is at it.

        Only failures that will not pass by themselves are told.
        """
        with self._turn(patience=0):
            while consent := self._catch_up():
                waiting, now = self.waiting(), time.time()
                soonest = min((entry.due for entry in waiting.values()), default=math.inf)
                if (due := max(soonest, self.backoff.due)) > now:
                    return due
                batch = _batch(waiting, [key for key in waiting if waiting[key].due <= now])
                if (error := self._attempt(consent, batch)) and error.kind is FailureKind.SETUP:
                    tell(error)
        return math.inf

    def run_now(self, progress: Progress = no_progress) -> None:
        """At once, until each commit is done or has failed alone, or a pause is due."""
        progress("Waiting for a turn", 0, 1)
        with self._turn(patience=-1):
            self._set_pace(self.backoff._replace(due=0, failures=0))
            hopeless: set[str] = set()
            while consent := self._catch_up():
                waiting = self.waiting()
                progress("Distilling", self.distilled, self.distilled + len(waiting))
                if not (batch := _batch(waiting, [key for key in waiting if key not in hopeless])):
                    return
                if self._attempt(consent, batch):
                    hopeless.update(batch if len(batch) == 1 else ())
                    if self.backoff.due > time.time():
                        return

    @contextmanager
    def _turn(self, patience: float) -> Iterator[None]:
        name = SecretFile(self._manager.home, self.project).file.name
        with FileLock(self._manager.home / f"model-{name}.lock", patience, mode=0o600):
            self._ledger = DistillLog.read(self._store, self.project)
            yield

    def _look(self) -> None:
        """At the line as it was last harvested. Another clone may have taken it out of sight."""
        git = self._worktree.git
        head, _ = self._store.get_meta(self.project, MINED_KEY) or ("", "")
        if (head := head and git.resolve(head)) != self._head:
            commits = history.read_log(git, head, count=_WINDOW) if head else []
            self._head, self._commits = head, {fingerprint(commit): commit for commit in commits}

    def _catch_up(self) -> Consent | None:
        """Facts follow their commits even after an opt-out."""
        self._look()
        if self._head:
            self._ledger.follow(self._worktree.git, self._head, self._commits)
        return self.consent

    def _closed(self) -> IsClosed:
        rules: list[IsClosed] = [
            read_config(WorktreeDisk(root)).exclude.match_file for root in self._roots
        ]
        rules += map(self._denied_in, self._roots)
        return lambda path: any(closes(path) for closes in rules)

    def _attempt(self, consent: Consent, batch: Sequence[str]) -> ModelError | None:
        commits = [self._commits[key] for key in batch]
        try:
            data = decisions.question(self._worktree, commits, self._closed())
            if self.consent != consent:  # reading may have taken a while
                return None
            key = self._consents.key(self.project, consent)
            answer = ask(
                consent, key, decisions.TASK, data, decisions.ModelDecisions, REQUEST_TIMEOUT
            )
            if self.consent:  # else it may have been purged, and must stay so
                self._keep(batch, answer.by_commit(commits))
        except ModelError as error:
            if self.consent == consent:
                self._note(batch, error)
            return error
        except Exception:  # a commit that git or memex cannot read must not block the rest either
            self._note(batch, model_error("own"))
            raise
        return None

    def _keep(self, batch: Sequence[str], found: dict[str, list[Mined]]) -> None:
        manager, worktree, entries = self._manager, self._worktree, self._ledger.entries
        exclude = read_config(worktree.disk).exclude
        file_index = FileIndex(worktree, manager.summaries, exclude, View(self._head, "", {}))
        is_short = len(batch) < _BATCH and batch[0] not in entries
        for key in batch:
            commit = self._commits[key]
            ids = decisions.keep(self._store, self.project, file_index, commit, found[commit.id])
            entries[key] = DistillEntry(commit.id, ids)
            self.distilled, self.found = self.distilled + 1, self.found + len(ids)
        self._ledger.write()
        self._set_pace(self.backoff._replace(due=time.time() + _GATHER * is_short, failures=0))

    def _note(self, batch: Sequence[str], error: ModelError) -> None:
        now, entries = time.time(), self._ledger.entries
        for key in batch if error.kind in (FailureKind.REQUEST, FailureKind.UNKNOWN) else ():
            failures = 1 + (entries[key].failures if key in entries else 0)
            entries[key] = DistillEntry(
                self._commits[key].id, (), failures, now + back_off(failures, _DAY)
            )
        self._ledger.write()
        failures = self.backoff.failures + 1
        goes_on = error.kind is FailureKind.REQUEST and failures < _IN_A_ROW
        pause = 0 if goes_on else max(back_off(failures, _HOUR), min(error.wait, _DAY))
        self._set_pace(Backoff(now + pause, failures, str(error), now))

    def _set_pace(self, backoff: Backoff) -> None:
        self._manager.registry.set(self.project, BACKOFF_SETTING, backoff)


def _batch(waiting: dict[str, DistillEntry], ready: Collection[str]) -> list[str]:
    """Each failure halves a commit's company, until one that spoils any batch is alone."""
    fewest = min((waiting[key].failures for key in ready), default=0)
    return [key for key in ready if waiting[key].failures == fewest][: max(_BATCH >> fewest, 1)]
