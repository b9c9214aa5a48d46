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

from memex_v1.code.digests import digest
from memex_v1.errors import MemexError
from memex_v1.knowledge.facts.model import Act
from memex_v1.knowledge.graph.crew import Progress, quietly
from memex_v1.knowledge.library import Library, explained
from memex_v1.knowledge.team import travel
from memex_v1.knowledge.team.exchange import Bookmark, Peer, Shelf, Sift, exchange
from memex_v1.knowledge.team.link import Link, Links
from memex_v1.knowledge.team.standing import TEAM, Standing, mark_of

if TYPE_CHECKING:
    from memex_v1.knowledge.team.client import Client

_LONGEST_PAUSE = 20  # seconds, after failures


class Channel(ABC):
    def __init__(self, library: Library, project: str, name: str, sift: Sift, sends: bool) -> None:
        self.library, self.project, self.sends = library, project, sends
        self._near = Shelf(library.local, project, sift)
        self._name, self._mark = name, mark_of(name)

    @property
    @abstractmethod
    def is_open(self) -> bool:
        """Whether the project's settings still ask for it."""

    @abstractmethod
    def _far(self) -> Peer: ...

    @property
    def standing(self) -> Standing:
        return Standing.of(self.library.local, self.project, self._name)

    def forget(self) -> None:
        self.library.local.put(self.project, {self._mark: None})

    def is_due(self, pause: float) -> bool:
        """Another process's turn counts, so that many ask no more often than one."""
        standing = self.standing
        if (since := time.time() - standing.tried) < 0:  # the clock has been set back
            return True
        if standing.is_failing:
            return since >= min(2 ** min(standing.failures, 9), _LONGEST_PAUSE)
        return since >= pause or (self.sends and any(self.unsent()))

    def unsent(self) -> Iterator[Act]:
        return self.standing.waiting(self._near)

    def waiting(self) -> int:
        return len({act.id for act in self.unsent()})

    def lock(self, patience: float, purpose: str = "sync") -> FileLock:
        name = digest([self.project, self._mark])
        return FileLock(self.library.home / f"{purpose}-{name}.lock", patience, mode=0o600)

    def run(self, afresh: bool = False) -> None:
        """Under the lock. It counts as a failure until it is over, since it may never be."""
        standing = self.standing
        bookmark = Bookmark() if afresh else standing.bookmark
        now, failures = time.time(), standing.failures + 1
        since = standing.failing_since or now
        self.note(bookmark=bookmark, tried=now, failures=failures, failing_since=since)
        try:
            with explained(self.library.home):
                exchange(self._near, self._far(), bookmark, self._keep, self.sends)
        except Exception as error:
            with suppress(MemexError):
                self.note(tried=time.time(), trouble=cause_of(error), is_refused=_refuses(error))
            raise
        now = time.time()
        self.note(synced=now, tried=now, failures=0, trouble="", failing_since=0, is_refused=False)

    def note(self, **changes: object) -> None:
        if not self.is_open:
            raise MemexError("The project was left or removed meanwhile, so the sync was stopped.")
        standing = self.standing
        if (new := standing._replace(**changes)) != standing:  # type: ignore[arg-type]
            self.library.local.put(self.project, {self._mark: new})

    def _keep(self, bookmark: Bookmark) -> None:
        self.note(bookmark=bookmark)


class Team(Channel):
    def __init__(self, library: Library, project: str, link: Link) -> None:
        super().__init__(library, project, TEAM, travel.own, link.sends)
        self.link = link

    @classmethod
    def of(cls, library: Library, project: str) -> Team | None:
        link = Links(library.home, library.registry).of(project)
        return cls(library, project, link) if link else None

    @property
    def is_open(self) -> bool:
        return Links(self.library.home, self.library.registry).of(self.project) == self.link

    def client(self, seconds: float = 20) -> Client:
        from memex_v1.knowledge.team.client import Client  # which most processes never need

        key = Links(self.library.home, self.library.registry).key(self.project, self.link)
        return Client(self.link, key, self.project, seconds)

    def publish(self, always: bool = False, progress: Progress = quietly) -> str:
        from memex_v1.knowledge.team import publishing

        with explained(self.library.home):
            client = self.client(publishing.SECONDS)
            return publishing.publish(self.library, client, always, progress)

    def _far(self) -> Peer:
        from memex_v1.knowledge.team.remote import Remote

        return Remote(self.client())


class Mirror(Channel):
    def __init__(self, library: Library, project: str) -> None:
        """A variable that happens to be set is no reason to upload what the file has."""
        logins = library.logins
        self._login = login = logins.of(project)
        name, sends = f"{login.uri} {login.database}", logins.is_stored(project)
        super().__init__(library, project, name, travel.travelling, sends)

    @property
    def is_open(self) -> bool:
        return self.library.logins.of(self.project) == self._login

    def _far(self) -> Peer:
        return Shelf(self.library.store_at(self._login), self.project)


def channel_of(library: Library, project: str) -> Channel | None:
    """Never both, or all that others wrote in Neo4j would be sent on in this key's name."""
    if team := Team.of(library, project):
        return team
    return Mirror(library, project) if library.is_mirrored(project) else None


def _refuses(error: Exception) -> bool:
    from memex_v1.knowledge.team.client import Refused

    return isinstance(error, Refused) and error.status in (401, 403)


def cause_of(error: Exception) -> str:
    """Another's message may quote a fact."""
    if isinstance(error, MemexError):
        return str(error)
    return f"The sync failed with {type(error).__name__}. Please report this."
