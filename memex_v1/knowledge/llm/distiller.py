"""Ask a model for the decisions in the indexed commits that it has not seen, a batch at a time.

It reads git through a worktree of its own and takes no project's lock, so nothing waits for it.
"""

import math
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from filelock import FileLock

from memex_v1.knowledge.extractors import Mined
from memex_v1.knowledge.graph.file_index import FileIndex
from memex_v1.knowledge.graph.indexer import Progress, no_progress
from memex_v1.knowledge.llm import decisions
from memex_v1.knowledge.llm.client import FailureKind, ModelError, ask, model_error
from memex_v1.knowledge.llm.commit_prompt import IsHidden, is_trivial
from memex_v1.knowledge.llm.consent import BACKOFF_SETTING, Backoff, Consent, Consents, DeniedIn
from memex_v1.knowledge.mining.distill_log import DistillEntry, DistillLog, fingerprint
from memex_v1.knowledge.model.meta_keys import MINED_KEY
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.storage.protocol import Store
from memex_v1.knowledge.storage.setting import check_api_key
from memex_v1.repo import history
from memex_v1.repo.config import read_config
from memex_v1.repo.content import ContentStore, View
from memex_v1.repo.disk import WorktreeDisk
from memex_v1.repo.history import LoggedCommit
from memex_v1.repo.location import Location
from memex_v1.repo.worktree import Worktree
from memex_v1.util.digests import digest

BACKLOG = 50  # commits from before the opt-in

_TIMEOUT = 120.0  # seconds, for one request
_WINDOW, _BATCH = 500, 8  # commits
_SHORT_BATCH_PAUSE = 120  # seconds after a short batch, so that a run of commits shares a request
_IN_A_ROW = 4  # failures, from which on the commits are no longer what is suspected
_HOUR, _DAY = 3_600, 86_400
_START = "model start"  # a setting: the backlog's first time, and the commits passed over


class Distiller:
    def __init__(
        self, manager: ProjectManager, project: str, location: Location, denied_in: DeniedIn
    ) -> None:
        """The history is the main checkout's, so its deny rules count beside this worktree's."""
        self._manager, self.project, self._denied_in = manager, project, denied_in
        self._roots = {location.root, location.main.root}
        self._consents = Consents(manager.home, manager.registry)
        self._worktree = Worktree(location.main, ContentStore(), watch=False)
        self._head = ""
        self._commits: dict[str, LoggedCommit] = {}  # by fingerprint, the latest first
        self._log = DistillLog.read(self._store, project)
        self.distilled = self.found = 0  # commits and decisions, so far

    def close(self) -> None:
        self._worktree.close()

    @property
    def _store(self) -> Store:
        return self._manager.store_of(self.project)

    @property
    def consent(self) -> Consent | None:
        return self._consents.get(self.project)

    @property
    def backoff(self) -> Backoff:
        return Backoff(*self._manager.registry.setting(self.project, BACKOFF_SETTING) or ())

    def opt_in(self, consent: Consent, key: str) -> None:
        """Store the consent. A change of key or model keeps the backlog, and ends any backoff."""
        if self.consent is None:
            self._read_commits()
            commits, is_hidden = self._commits, self._is_hidden()
            backlog = [key for key in commits if not is_trivial(commits[key], is_hidden)][:BACKLOG]
            since = min((commits[key].time for key in backlog), default=int(time.time()))
            passed = list(commits.keys() - backlog)
            self._manager.registry.set(self.project, _START, (since, passed))
        check_api_key(key)
        self._consents.put(self.project, consent, key)
        self._set_backoff(Backoff())

    def waiting(self) -> dict[str, DistillEntry]:
        """Return the commits to do, by fingerprint: the least failed, then the oldest, first."""
        self._read_commits()
        since, passed = self._manager.registry.setting(self.project, _START) or (math.inf, ())
        entries, passed, is_hidden = self._log.entries, set(passed), self._is_hidden()
        found = [
            (key, entries.get(key, DistillEntry(commit.id)))
            for key, commit in reversed(self._commits.items())
            if key not in entries or entries[key].failures
            if commit.time >= since and key not in passed and not is_trivial(commit, is_hidden)
        ]
        return dict(sorted(found, key=lambda pair: pair[1].failures))

    def run_due(self, tell: Callable[[ModelError], None]) -> float:
        """Distil what is due, and return when more will be. `tell` gets the lasting failures.

        Raises `filelock.Timeout` if another process is distilling.
        """
        with self._locked(timeout=0):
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
        """Distil at once, until each commit is done or has failed alone, or a pause is due."""
        progress("Waiting for a turn", 0, 1)
        with self._locked(timeout=-1):
            self._set_backoff(self.backoff._replace(due=0, failures=0))
            failed_alone: set[str] = set()
            while consent := self._catch_up():
                waiting = self.waiting()
                progress("Distilling", self.distilled, self.distilled + len(waiting))
                batch = _batch(waiting, [key for key in waiting if key not in failed_alone])
                if not batch:
                    return
                if self._attempt(consent, batch):
                    if len(batch) == 1:
                        failed_alone.update(batch)
                    if self.backoff.due > time.time():
                        return

    @contextmanager
    def _locked(self, timeout: float) -> Iterator[None]:
        file = self._manager.home / f"model-{digest(self.project)}.lock"
        with FileLock(file, timeout, mode=0o600):
            self._log = DistillLog.read(self._store, self.project)
            yield

    def _read_commits(self) -> None:
        """Read the history up to the last mined commit, which this clone may not have."""
        git = self._worktree.git
        head, _ = self._store.get_meta(self.project, MINED_KEY) or ("", "")
        if (head := head and git.resolve(head)) != self._head:
            commits = history.read_log(git, head, count=_WINDOW) if head else []
            self._head, self._commits = head, {fingerprint(commit): commit for commit in commits}

    def _catch_up(self) -> Consent | None:
        """Let facts follow their commits, even after an opt-out, and return the consent."""
        self._read_commits()
        if self._head:
            self._log.follow(self._worktree.git, self._head, self._commits)
        return self.consent

    def _is_hidden(self) -> IsHidden:
        excluded = [read_config(WorktreeDisk(root)).exclude.match_file for root in self._roots]
        rules: list[IsHidden] = [*excluded, *map(self._denied_in, self._roots)]
        return lambda path: any(rule(path) for rule in rules)

    def _attempt(self, consent: Consent, batch: Sequence[str]) -> ModelError | None:
        commits = [self._commits[key] for key in batch]
        try:
            data = decisions.question(self._worktree, commits, self._is_hidden())
            if self.consent != consent:  # reading may have taken a while
                return None
            key = self._consents.secret(self.project, consent)
            answer = ask(consent, key, decisions.TASK, data, decisions.ModelDecisions, _TIMEOUT)
            if self.consent:  # else it may have been purged, and must stay so
                self._store_found(batch, answer.by_commit(commits))
        except ModelError as error:
            if self.consent == consent:
                self._record_failure(batch, error)
            return error
        except Exception:  # a commit that git or memex cannot read must not block the rest either
            self._record_failure(batch, model_error("own"))
            raise
        return None

    def _store_found(self, batch: Sequence[str], found: dict[str, list[Mined]]) -> None:
        manager, worktree, entries = self._manager, self._worktree, self._log.entries
        exclude = read_config(worktree.disk).exclude
        index = FileIndex(worktree, manager.summaries, exclude, View(self._head, "", {}))
        pause = _SHORT_BATCH_PAUSE if len(batch) < _BATCH and batch[0] not in entries else 0
        for key in batch:
            commit = self._commits[key]
            ids = decisions.store_new(self._store, self.project, index, commit, found[commit.id])
            entries[key] = DistillEntry(commit.id, ids)
            self.distilled, self.found = self.distilled + 1, self.found + len(ids)
        self._log.write()
        self._set_backoff(self.backoff._replace(due=time.time() + pause, failures=0))

    def _record_failure(self, batch: Sequence[str], error: ModelError) -> None:
        now, entries = time.time(), self._log.entries
        if error.kind in (FailureKind.REQUEST, FailureKind.UNKNOWN):
            for key in batch:
                failures = 1 + (entries[key].failures if key in entries else 0)
                due = now + _retry_delay(failures, _DAY)
                entries[key] = DistillEntry(self._commits[key].id, (), failures, due)
        self._log.write()
        failures = self.backoff.failures + 1
        goes_on = error.kind is FailureKind.REQUEST and failures < _IN_A_ROW
        pause = 0 if goes_on else max(_retry_delay(failures, _HOUR), min(error.wait, _DAY))
        self._set_backoff(Backoff(now + pause, failures, str(error), now))

    def _set_backoff(self, backoff: Backoff) -> None:
        self._manager.registry.set(self.project, BACKOFF_SETTING, backoff)


def _retry_delay(failures: int, longest: float) -> float:
    return min(60.0 * 4 ** min(failures - 1, 10), longest)


def _batch(waiting: dict[str, DistillEntry], ready: Collection[str]) -> list[str]:
    """Pick the next batch. Each failure halves its size, until a commit that spoils it is alone."""
    fewest = min((waiting[key].failures for key in ready), default=0)
    return [key for key in ready if waiting[key].failures == fewest][: max(_BATCH >> fewest, 1)]
