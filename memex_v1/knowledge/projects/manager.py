"""All the projects of one user."""

from __future__ import annotations

import os
import platform
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from pathlib import Path

from memex_v1.knowledge.graph.summary_cache import SummaryCache
from memex_v1.knowledge.projects.project import Project
from memex_v1.knowledge.projects.published import PublishedProject
from memex_v1.knowledge.storage import keyring
from memex_v1.knowledge.storage.config import SQLITE, StoreConfig, StoreConfigs
from memex_v1.knowledge.storage.protocol import Store, Unavailable
from memex_v1.knowledge.storage.registry import Checkout, Registry
from memex_v1.knowledge.storage.sqlite.store import SqliteStore, explain_sqlite_error
from memex_v1.knowledge.vectors.search import VectorSearch
from memex_v1.repo import identity
from memex_v1.repo.content import ContentStore
from memex_v1.repo.git import GitError
from memex_v1.repo.location import Location, locate
from memex_v1.repo.worktree import Worktree
from memex_v1.util.cache import Cache
from memex_v1.util.errors import MemexError
from memex_v1.util.home import make_private

_OPEN = 8  # worktrees; each has a watcher
_PUBLISHED = 200  # projects whose lists of modules are remembered

Tell = Callable[[str], None]


class ProjectManager:
    def __init__(
        self,
        home: Path,
        watch: bool = False,
        login: StoreConfig | None = None,
        warn: Tell | None = None,
    ) -> None:
        """`watch` suits a process that will ask more than once. `login` is that of its flags."""
        self.home, self._watch, self._login, self._warn = home, watch, login, warn
        self._servers: dict[StoreConfig, Store] = {}
        self._published: Cache[tuple[str, Store], PublishedProject] = Cache(_PUBLISHED)
        self._content, self._lock = ContentStore(), threading.RLock()
        self._open: dict[tuple[Location, int], Project] = {}
        self.semantic = VectorSearch(self)
        with friendly_errors(home):
            self._connect()

    def _connect(self) -> None:
        self._store, self.summaries = (
            SqliteStore.open(make_private(self.home)),
            SummaryCache(self.home),
        )
        if self._watch:  # room for the index of terms, which a search reads all over
            self._store.query("PRAGMA cache_size = -16000")

    @property
    def local(self) -> SqliteStore:
        """The file may be restored or deleted, and a write to the old one would be lost."""
        with self._lock:
            if self._store.database.is_replaced:
                self._connect()
            return self._store

    @property
    def registry(self) -> Registry:
        return Registry(self.local.database)

    @property
    def store_configs(self) -> StoreConfigs:
        return StoreConfigs(self.home, self.registry, self._login)

    @property
    def shared(self) -> Store:
        """The process's own, which has a team server's keys."""
        return self.store_at(self.store_configs.shared)

    def store_of(self, project: str) -> Store:
        return self.store_at(self.store_configs.of(project))

    def store_at(self, login: StoreConfig) -> Store:
        if login == SQLITE:
            return self.local
        if login.trouble:
            raise Unavailable(login.trouble)
        from memex_v1.knowledge.storage.neo4j.store import Neo4jStore

        with self._lock:
            if login not in self._servers:
                self._servers[login] = Neo4jStore(login)
            return self._servers[login]

    def is_mirrored(self, project: str) -> bool:
        """Whether its store is a server. Hooks then read a copy of its facts in the local one."""
        return self.store_configs.of(project) != SQLITE

    def is_published(self, id: str) -> bool:
        """Whether `published` has lately given it, which spares a look at all projects."""
        return self._published.get((id, self.store_of(id))) is not None

    def published(self, id: str) -> PublishedProject:
        key = id, self.store_of(id)
        return self._published.get(key) or self._published.add(
            key, PublishedProject(*key, self.semantic)
        )

    def project(self, location: Location) -> Project:
        """From its first use on, the daemon's worker keeps it current."""
        key = location, os.stat(location.git_dir).st_ino  # a new clone may take an old one's place
        with self._lock:
            project, known = self._open.pop(key, None), self.registry.find(location.main.root)
            is_registered = (
                project
                and known
                and (project.id, project.store) == (known.project, self.store_of(project.id))
            )
            if not (project and is_registered and identity.pinned_id(location) in (project.id, "")):
                worktree = (
                    project.worktree if project else Worktree(location, self._content, self._watch)
                )
                id = identity.ensure_id(location, worktree.git)
                if self._warn and (warning := self.store_configs.warning(id)):
                    self._warn(warning)
                # Containers and copies of a virtual machine share their host names.
                machine = self.registry.machine_id() if self.is_mirrored(id) else platform.node()
                parts = self.store_of(id), self.summaries, self.semantic, machine
                project = Project(id, worktree, *parts)
                self.registry.put(Checkout(location.main.root, id, not known or known.followed))
            self._open[key] = project
            oldest = self._open.pop(next(iter(self._open))) if len(self._open) > _OPEN else None
        if oldest:
            with oldest.lock:
                oldest.close()
        return project

    def projects(self, missed: Tell | None = None) -> set[str]:
        """With those of which nothing is stored yet. See `stores` for `missed`."""
        checked_out = (checkout.project for checkout in self.registry.checkouts())
        shared = self._projects_at(self.store_configs.shared, missed)
        return {*self.local.projects(), *shared, *checked_out}

    def stores(
        self, among: Iterable[str] | None = None, missed: Tell | None = None
    ) -> dict[str, Store]:
        """The projects of which their own store has something.

        With `missed`, a store that is out of reach is passed over, and that is told why.
        """
        store_configs = {
            id: self.store_configs.of(id) for id in sorted(among or self.projects(missed))
        }
        ids = {login: self._projects_at(login, missed) for login in set(store_configs.values())}
        return {id: self.store_at(login) for id, login in store_configs.items() if id in ids[login]}

    def _projects_at(self, login: StoreConfig, missed: Tell | None) -> set[str]:
        try:
            return set(self.store_at(login).projects())
        except Unavailable as error:
            if missed is None:
                raise
            missed(str(error))
            return set()

    def location_of(self, name: str, near: Location | None = None) -> Location | None:
        """A checkout of the one project that it names, by an id or by a checkout's folder."""
        if near and identity.pinned_id(near) == name:
            return near
        checkouts = [c for c in self.registry.checkouts() if locate(c.root)]
        ids = identity.matching_ids(name, {checkout.project for checkout in checkouts})
        named = [c for c in checkouts if c.project in ids or (not ids and c.root.name == name)]
        if len({checkout.project for checkout in named}) == 1 and (found := locate(named[0].root)):
            return near if near and near.common_dir == found.common_dir else found
        return None

    def purge(self, id: str) -> None:
        """The cache of sketches does not know whose they are, so all of it goes."""
        for store in dict.fromkeys([self.store_of(id), self.local]):
            store.purge(id)
        self.registry.forget(id)
        keyring.delete_secrets(self.home, id)
        self.summaries.clear()

    def close(self) -> None:
        for project in self._open.values():
            project.close()
        self.summaries.close()
        for store in (self._store, *self._servers.values()):
            store.close()


@contextmanager
def friendly_errors(home: Path) -> Iterator[None]:
    """Failures of git and of the databases, as errors that say what to do."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise explain_sqlite_error(home, error) from error
    except GitError as error:
        raise MemexError(str(error)) from error
    except BrokenExecutor as error:
        raise MemexError(
            "A process that was indexing was killed, perhaps for lack of memory. Try again: what "
            "it had read is kept. If it happens again, exclude the largest generated folders in "
            ".memex/config.toml."
        ) from error
