"""`ProjectManager`: opens one user's projects, and the stores that they live in."""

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
from memex_v1.repo.pool import WorktreePool
from memex_v1.repo.worktree import Worktree
from memex_v1.util.cache import Cache
from memex_v1.util.errors import MemexError
from memex_v1.util.home import make_private

_OPEN = 8  # worktrees; each has a watcher
_PUBLISHED = 200  # projects whose lists of modules are remembered

Warn = Callable[[str], None]


class ProjectManager:
    def __init__(
        self,
        home: Path,
        watch: bool = False,
        store_config: StoreConfig | None = None,
        warn: Warn | None = None,
    ) -> None:
        """Open the state folder. `watch` suits a long-lived process; flags give `store_config`."""
        self.home, self._watch, self._from_flags, self._warn = home, watch, store_config, warn
        self._servers: dict[StoreConfig, Store] = {}
        self._published: Cache[tuple[str, Store], PublishedProject] = Cache(_PUBLISHED)
        self._content, self._lock = ContentStore(), threading.RLock()
        self._open = WorktreePool(_OPEN, _close_when_idle)
        self.semantic = VectorSearch(self)
        with friendly_errors(home):
            self._connect()

    def _connect(self) -> None:
        self._store = SqliteStore.open(make_private(self.home))
        self.summaries = SummaryCache(self.home)
        if self._watch:  # room for the index of terms, which a search reads all over
            self._store.query("PRAGMA cache_size = -16000")

    @property
    def local(self) -> SqliteStore:
        """The SQLite store, reopened if its file was restored or deleted, lest writes be lost."""
        with self._lock:
            if self._store.database.is_replaced:
                self._connect()
            return self._store

    @property
    def registry(self) -> Registry:
        return Registry(self.local.database)

    @property
    def store_configs(self) -> StoreConfigs:
        return StoreConfigs(self.home, self.registry, self._from_flags)

    @property
    def shared(self) -> Store:
        """The store that this process was configured with, which has a team server's keys."""
        return self.store_at(self.store_configs.shared)

    def store_of(self, project: str) -> Store:
        return self.store_at(self.store_configs.of(project))

    def store_at(self, config: StoreConfig) -> Store:
        if config == SQLITE:
            return self.local
        if config.trouble:
            raise Unavailable(config.trouble)
        from memex_v1.knowledge.storage.neo4j.store import Neo4jStore

        with self._lock:
            if config not in self._servers:
                self._servers[config] = Neo4jStore(config)
            return self._servers[config]

    def is_mirrored(self, project: str) -> bool:
        """Whether the project lives in Neo4j. Hooks then read a local copy of its facts."""
        return self.store_configs.of(project) != SQLITE

    def is_published(self, id: str) -> bool:
        """Whether `published` has lately returned the project, which spares listing them all."""
        return self._published.get((id, self.store_of(id))) is not None

    def published(self, id: str) -> PublishedProject:
        key = id, self.store_of(id)
        known = self._published.get(key)
        return known or self._published.add(key, PublishedProject(*key, self.semantic))

    def project(self, location: Location) -> Project:
        """Open a checkout's project and register it, so that the worker keeps it current."""
        return self._open.get(location, lambda project: self._renewed(location, project))

    def _renewed(self, location: Location, project: Project | None) -> Project:
        """Keep the open project, unless its id, store or registration has changed."""
        known = self.registry.find(location.main.root)
        if project and known:
            is_same = (project.id, project.store) == (known.project, self.store_of(project.id))
            if is_same and identity.pinned_id(location) in (project.id, ""):
                return project
        worktree = project.worktree if project else Worktree(location, self._content, self._watch)
        id = identity.ensure_id(location, worktree.git)
        if self._warn and (warning := self.store_configs.warning(id)):
            self._warn(warning)
        # Containers and copies of a virtual machine share their host names.
        machine = self.registry.machine_id() if self.is_mirrored(id) else platform.node()
        project = Project(id, worktree, self.store_of(id), self.summaries, self.semantic, machine)
        self.registry.put(Checkout(location.main.root, id, not known or known.followed))
        return project

    def projects(self, missed: Warn | None = None) -> set[str]:
        """Return all project ids, even those with nothing stored. See `stores` for `missed`."""
        checked_out = (checkout.project for checkout in self.registry.checkouts())
        shared = self._projects_at(self.store_configs.shared, missed)
        return {*self.local.projects(), *shared, *checked_out}

    def stores(
        self, among: Iterable[str] | None = None, missed: Warn | None = None
    ) -> dict[str, Store]:
        """Map each project to its store, if that has any of its data.

        With `missed`, a store that is out of reach is skipped, and `missed` gets the reason.
        """
        configs = {id: self.store_configs.of(id) for id in sorted(among or self.projects(missed))}
        ids = {config: self._projects_at(config, missed) for config in set(configs.values())}
        return {id: self.store_at(config) for id, config in configs.items() if id in ids[config]}

    def _projects_at(self, config: StoreConfig, missed: Warn | None) -> set[str]:
        try:
            return set(self.store_at(config).projects())
        except Unavailable as error:
            if missed is None:
                raise
            missed(str(error))
            return set()

    def location_of(self, name: str, near: Location | None = None) -> Location | None:
        """Find a checkout of the one project that `name` means, as an id or a checkout's folder."""
        if near and identity.pinned_id(near) == name:
            return near
        checkouts = [c for c in self.registry.checkouts() if locate(c.root)]
        ids = identity.matching_ids(name, {checkout.project for checkout in checkouts})
        named = [c for c in checkouts if c.project in ids or (not ids and c.root.name == name)]
        if len({checkout.project for checkout in named}) == 1 and (found := locate(named[0].root)):
            return near if near and near.common_dir == found.common_dir else found
        return None

    def purge(self, id: str) -> None:
        """Delete a project for good, and the whole summary cache, which is not split by project."""
        for store in dict.fromkeys([self.store_of(id), self.local]):
            store.purge(id)
        self.registry.forget(id)
        keyring.delete_secrets(self.home, id)
        self.summaries.clear()

    def close(self) -> None:
        self._open.close()
        self.summaries.close()
        for store in (self._store, *self._servers.values()):
            store.close()


def _close_when_idle(project: Project) -> None:
    with project.lock:
        project.close()


@contextmanager
def friendly_errors(home: Path) -> Iterator[None]:
    """Turn failures of git, SQLite and the indexer into errors that say what to do."""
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
