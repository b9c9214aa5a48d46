"""The two things that the local file is kept in step with, and how each is getting on.

A team server gets what was said here, and gives what was said elsewhere. A Neo4j that the tools use
directly gives all that it has, because hooks read the local file and no other store.
"""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock

from memex_v1.code.digests import digest
from memex_v1.errors import MemexError
from memex_v1.knowledge.graph.crew import Progress, quietly
from memex_v1.knowledge.library import Library, explained
from memex_v1.knowledge.team import travel
from memex_v1.knowledge.team.exchange import Bookmark, Lost, Peer, Refusal, Shelf, Sift, exchange
from memex_v1.knowledge.team.link import Link, Links

if TYPE_CHECKING:
    from memex_v1.knowledge.team.client import Client

_LONGEST_PAUSE = 20  # seconds, after failures


class Standing(NamedTuple):
    bookmark: Bookmark = Bookmark()
    synced: float = 0
    tried: float = 0
    failures: int = 0  # in a row
    trouble: str = ""  # the last one's cause
    published: float = 0  # when the code graph was last offered


class Channel(ABC):
    def __init__(self, library: Library, project: str, name: str, sift: Sift, sends: bool) -> None:
        self.library, self.project, self.sends = library, project, sends
        self._near = Shelf(library.local, project, sift)
        self._mark = f"local sync {name}"  # beside the acts, so that a restore takes both back

    @property
    @abstractmethod
    def is_open(self) -> bool:
        """Whether the project's settings still ask for it."""

    @abstractmethod
    def _far(self) -> Peer: ...

    @property
    def standing(self) -> Standing:
        if not (kept := self.library.local.get(self.project, self._mark)):
            return Standing()
        (received, sent, refusals), *rest = kept
        return Standing(Bookmark(received, sent, tuple(map(Refusal._make, refusals))), *rest)

    def forget(self) -> None:
        self.library.local.put(self.project, {self._mark: None})

    def is_due(self, pause: float) -> bool:
        """Another process's turn counts, so that many ask no more often than one."""
        standing = self.standing
        if (since := time.time() - standing.tried) < 0:  # the clock has been set back
            return True
        if standing.trouble or standing.failures > 1:  # else a round may be under way
            return since >= min(2 ** min(standing.failures, 9), _LONGEST_PAUSE)
        return since >= pause or (self.sends and self.waiting(enough=1) > 0)

    def waiting(self, enough: float = float("inf")) -> int:
        """How many acts have yet to be sent."""
        cursor, count, has_more = self.standing.bookmark.sent, 0, True
        while has_more and count < enough:
            try:
                acts, cursor, has_more, _ = self._near.arrivals(cursor)
                count += len(acts)
            except Lost:
                cursor, count = "", 0
        return count

    def lock(self, patience: float, purpose: str = "sync") -> FileLock:
        name = digest([self.project, self._mark])
        return FileLock(self.library.home / f"{purpose}-{name}.lock", patience, mode=0o600)

    def run(self, afresh: bool = False) -> None:
        """Under the lock. It counts as a failure until it is over, since it may never be."""
        standing = self.standing
        bookmark = Bookmark() if afresh else standing.bookmark
        self.note(bookmark=bookmark, tried=time.time(), failures=standing.failures + 1)
        try:
            with explained(self.library.home):
                exchange(self._near, self._far(), bookmark, self._keep, self.sends)
        except Exception as error:
            with suppress(MemexError):
                self.note(tried=time.time(), trouble=cause_of(error))
            raise
        self.note(synced=time.time(), tried=time.time(), failures=0, trouble="")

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
        super().__init__(library, project, "team", travel.own, link.sends)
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


def cause_of(error: Exception) -> str:
    """Another's message may quote a fact."""
    if isinstance(error, MemexError):
        return str(error)
    return f"The sync failed with {type(error).__name__}. Please report this."
