"""The two remotes that the local store syncs with: a team server, or a Neo4j that is mirrored.

A team server gets the events written here, and gives those written elsewhere. A Neo4j that the
tools use directly gives all that it has, because hooks read only the local file.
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
    """One project's sync with one remote: its lock, its status, and when it is due."""

    def __init__(
        self, manager: ProjectManager, project: str, name: str, select: EventFilter, sends: bool
    ) -> None:
        self.manager, self.project, self.sends = manager, project, sends
        self._local = StorePeer(manager.local, project, select)
        self._name, self._meta_key = name, meta_key(name)

    @property
    @abstractmethod
    def is_open(self) -> bool:
        """Whether the project's settings still ask for this sync."""

    @abstractmethod
    def _remote(self) -> Peer: ...

    @property
    def status(self) -> SyncStatus:
        return SyncStatus.of(self.manager.local, self.project, self._name)

    def forget(self) -> None:
        self.manager.local.put_meta(self.project, {self._meta_key: None})

    def is_due(self, pause: float) -> bool:
        """Tell whether to sync now. Other processes' attempts count, so many ask as one."""
        status = self.status
        if (since := time.time() - status.tried) < 0:  # the clock has been set back
            return True
        if status.is_failing:
            return since >= min(2 ** min(status.failures, 9), _LONGEST_PAUSE)
        return since >= pause or (self.sends and any(self.unsent()))

    def unsent(self) -> Iterator[FactEvent]:
        return self.status.waiting(self._local)

    def waiting(self) -> int:
        return len({event.id for event in self.unsent()})

    def lock(self, timeout: float, purpose: str = "sync") -> FileLock:
        name = digest([self.project, self._meta_key])
        return FileLock(self.manager.home / f"{purpose}-{name}.lock", timeout, mode=0o600)

    def run(self, afresh: bool = False) -> None:
        """Sync once, under the lock. It counts as failed until it ends, since it may be killed."""
        status = self.status
        checkpoint = Checkpoint() if afresh else status.checkpoint
        now, failures = time.time(), status.failures + 1
        since = status.failing_since or now
        self.record(checkpoint=checkpoint, tried=now, failures=failures, failing_since=since)
        try:
            with friendly_errors(self.manager.home):
                exchange(self._local, self._remote(), checkpoint, self._save, self.sends)
        except Exception as error:
            with suppress(MemexError):
                self.record(tried=time.time(), trouble=cause_of(error), is_refused=_bad_key(error))
            raise
        now = time.time()
        self.record(
            synced=now, tried=now, failures=0, trouble="", failing_since=0, is_refused=False
        )

    def _save(self, checkpoint: Checkpoint) -> None:
        self.record(checkpoint=checkpoint)

    def record(self, **changes: object) -> None:
        """Update the stored status. Raise if the sync has been turned off meanwhile."""
        if not self.is_open:
            raise MemexError("The project was left or removed meanwhile, so the sync was stopped.")
        status = self.status
        if (new := status._replace(**changes)) != status:  # type: ignore[arg-type]
            self.manager.local.put_meta(self.project, {self._meta_key: new})


class TeamChannel(SyncChannel):
    """Syncs a project with the team server that it has joined."""

    def __init__(self, manager: ProjectManager, project: str, link: TeamLink) -> None:
        super().__init__(manager, project, TEAM, sync_rules.own_shareable, link.sends)
        self.link = link

    @classmethod
    def of(cls, manager: ProjectManager, project: str) -> TeamChannel | None:
        link = TeamLinks(manager.home, manager.registry).get(project)
        return cls(manager, project, link) if link else None

    @property
    def is_open(self) -> bool:
        return TeamLinks(self.manager.home, self.manager.registry).get(self.project) == self.link

    def client(self, timeout: float = 20) -> TeamClient:
        from memex_v1.knowledge.team.client import TeamClient  # which most processes never need

        key = TeamLinks(self.manager.home, self.manager.registry).key(self.project, self.link)
        return TeamClient(self.link, key, self.project, timeout)

    def publish(self, always: bool = False, progress: Progress = no_progress) -> str:
        from memex_v1.knowledge.team import publishing

        with friendly_errors(self.manager.home):
            client = self.client(publishing.PUBLISH_TIMEOUT)
            return publishing.publish(self.manager, client, always, progress)

    def _remote(self) -> Peer:
        from memex_v1.knowledge.team.server_peer import ServerPeer

        return ServerPeer(self.client())


class MirrorChannel(SyncChannel):
    """Keeps a local copy of the facts of a project whose store is Neo4j."""

    def __init__(self, manager: ProjectManager, project: str) -> None:
        """Only a stored config sends: a stray NEO4J_URI is no reason to upload the local facts."""
        store_configs = manager.store_configs
        self._config = config = store_configs.of(project)
        name, sends = f"{config.uri} {config.database}", store_configs.is_stored(project)
        super().__init__(manager, project, name, sync_rules.shareable, sends)

    @property
    def is_open(self) -> bool:
        return self.manager.store_configs.of(self.project) == self._config

    def _remote(self) -> Peer:
        return StorePeer(self.manager.store_at(self._config), self.project)


def channel_of(manager: ProjectManager, project: str) -> SyncChannel | None:
    """Return the project's one channel. With both, others' Neo4j writes would go out as ours."""
    if team := TeamChannel.of(manager, project):
        return team
    return MirrorChannel(manager, project) if manager.is_mirrored(project) else None


def _bad_key(error: Exception) -> bool:
    from memex_v1.knowledge.team.client import RequestRefused

    return isinstance(error, RequestRefused) and error.status in (401, 403)


def cause_of(error: Exception) -> str:
    """Describe a failure. Only memex's own messages are shown, since others may quote a fact."""
    if isinstance(error, MemexError):
        return str(error)
    return f"The sync failed with {type(error).__name__}. Please report this."
