"""The two things that the local file is kept in step with, and how each is getting on.

A team server gets what was said here, and gives what was said elsewhere. A Neo4j that the tools use
directly gives all that it has, because hooks read the local file and no other store.
"""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from filelock import FileLock

from memex_v1.knowledge.graph.indexer import Progress, no_progress
from memex_v1.knowledge.model.fact_events import FactEvent
from memex_v1.knowledge.projects.manager import ProjectManager, friendly_errors
from memex_v1.knowledge.team import sync_rules
from memex_v1.knowledge.team.exchange import Checkpoint, EventFilter, Peer, StorePeer, exchange
from memex_v1.knowledge.team.link import TeamLink, TeamLinks
from memex_v1.knowledge.team.sync_status import TEAM, SyncStatus, meta_key
from memex_v1.util.digests import digest
from memex_v1.util.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.knowledge.team.client import TeamClient

_LONGEST_PAUSE = 20  # seconds, after failures


class SyncChannel(ABC):
    def __init__(
        self, manager: ProjectManager, project: str, name: str, sift: EventFilter, sends: bool
    ) -> None:
        self.manager, self.project, self.sends = manager, project, sends
        self._near = StorePeer(manager.local, project, sift)
        self._name, self._mark = name, meta_key(name)

    @property
    @abstractmethod
    def is_open(self) -> bool:
        """Whether the project's settings still ask for it."""

    @abstractmethod
    def _far(self) -> Peer: ...

    @property
    def status(self) -> SyncStatus:
        return SyncStatus.of(self.manager.local, self.project, self._name)

    def forget(self) -> None:
        self.manager.local.put_meta(self.project, {self._mark: None})

    def is_due(self, pause: float) -> bool:
        """Another process's turn counts, so that many ask no more often than one."""
        standing = self.status
        if (since := time.time() - standing.tried) < 0:  # the clock has been set back
            return True
        if standing.is_failing:
            return since >= min(2 ** min(standing.failures, 9), _LONGEST_PAUSE)
        return since >= pause or (self.sends and any(self.unsent()))

    def unsent(self) -> Iterator[FactEvent]:
        return self.status.waiting(self._near)

    def waiting(self) -> int:
        return len({act.id for act in self.unsent()})

    def lock(self, patience: float, purpose: str = "sync") -> FileLock:
        name = digest([self.project, self._mark])
        return FileLock(self.manager.home / f"{purpose}-{name}.lock", patience, mode=0o600)

    def run(self, afresh: bool = False) -> None:
        """Under the lock. It counts as a failure until it is over, since it may never be."""
        standing = self.status
        checkpoint = Checkpoint() if afresh else standing.checkpoint
        now, failures = time.time(), standing.failures + 1
        since = standing.failing_since or now
        self.note(checkpoint=checkpoint, tried=now, failures=failures, failing_since=since)
        try:
            with friendly_errors(self.manager.home):
                exchange(self._near, self._far(), checkpoint, self._keep, self.sends)
        except Exception as error:
            with suppress(MemexError):
                self.note(tried=time.time(), trouble=cause_of(error), is_refused=_refuses(error))
            raise
        now = time.time()
        self.note(synced=now, tried=now, failures=0, trouble="", failing_since=0, is_refused=False)

    def note(self, **changes: object) -> None:
        if not self.is_open:
            raise MemexError("The project was left or removed meanwhile, so the sync was stopped.")
        standing = self.status
        if (new := standing._replace(**changes)) != standing:  # type: ignore[arg-type]
            self.manager.local.put_meta(self.project, {self._mark: new})

    def _keep(self, checkpoint: Checkpoint) -> None:
        self.note(checkpoint=checkpoint)


class TeamChannel(SyncChannel):
    def __init__(self, manager: ProjectManager, project: str, link: TeamLink) -> None:
        super().__init__(manager, project, TEAM, sync_rules.own_shareable, link.sends)
        self.link = link

    @classmethod
    def of(cls, manager: ProjectManager, project: str) -> TeamChannel | None:
        link = TeamLinks(manager.home, manager.registry).of(project)
        return cls(manager, project, link) if link else None

    @property
    def is_open(self) -> bool:
        return TeamLinks(self.manager.home, self.manager.registry).of(self.project) == self.link

    def client(self, seconds: float = 20) -> TeamClient:
        from memex_v1.knowledge.team.client import TeamClient  # which most processes never need

        key = TeamLinks(self.manager.home, self.manager.registry).key(self.project, self.link)
        return TeamClient(self.link, key, self.project, seconds)

    def publish(self, always: bool = False, progress: Progress = no_progress) -> str:
        from memex_v1.knowledge.team import publishing

        with friendly_errors(self.manager.home):
            client = self.client(publishing.PUBLISH_TIMEOUT)
            return publishing.publish(self.manager, client, always, progress)

    def _far(self) -> Peer:
        from memex_v1.knowledge.team.server_peer import ServerPeer

        return ServerPeer(self.client())


class MirrorChannel(SyncChannel):
    def __init__(self, manager: ProjectManager, project: str) -> None:
        """A variable that happens to be set is no reason to upload what the file has."""
        store_configs = manager.store_configs
        self._login = login = store_configs.of(project)
        name, sends = f"{login.uri} {login.database}", store_configs.is_stored(project)
        super().__init__(manager, project, name, sync_rules.shareable, sends)

    @property
    def is_open(self) -> bool:
        return self.manager.store_configs.of(self.project) == self._login

    def _far(self) -> Peer:
        return StorePeer(self.manager.store_at(self._login), self.project)


def channel_of(manager: ProjectManager, project: str) -> SyncChannel | None:
    """Never both, or all that others wrote in Neo4j would be sent on in this key's name."""
    if team := TeamChannel.of(manager, project):
        return team
    return MirrorChannel(manager, project) if manager.is_mirrored(project) else None


def _refuses(error: Exception) -> bool:
    from memex_v1.knowledge.team.client import RequestRefused

    return isinstance(error, RequestRefused) and error.status in (401, 403)


def cause_of(error: Exception) -> str:
    """Another's message may quote a fact."""
    if isinstance(error, MemexError):
        return str(error)
    return f"The sync failed with {type(error).__name__}. Please report this."
