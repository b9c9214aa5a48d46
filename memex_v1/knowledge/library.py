"""All the projects of one user."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from pathlib import Path

from memex_v1.code import quoting
from memex_v1.errors import MemexError
from memex_v1.home import make_private
from memex_v1.knowledge.graph.sketches import Sketches
from memex_v1.knowledge.models.consent import key_file
from memex_v1.knowledge.project import Project
from memex_v1.knowledge.registry import Checkout, Registry
from memex_v1.knowledge.sqlite import SqliteStore, failure
from memex_v1.knowledge.vectors import Vectors
from memex_v1.repo import identity
from memex_v1.repo.content import Content
from memex_v1.repo.git import GitError
from memex_v1.repo.location import Location, locate
from memex_v1.repo.worktree import Worktree

_OPEN = 8  # worktrees; each has a watcher


class Library:
    def __init__(self, home: Path, watch: bool = False) -> None:
        """`watch` suits a process that will ask more than once."""
        self.home, self._watch = home, watch
        self._content, self._lock = Content(), threading.RLock()
        self._open: dict[tuple[Location, int], Project] = {}
        self.meaning = Vectors(self)
        with explained(home):
            self._connect()

    def _connect(self) -> None:
        self._store, self.sketches = SqliteStore.open(make_private(self.home)), Sketches(self.home)
        if self._watch:  # room for the index of terms, which a search reads all over
            self._store.query("PRAGMA cache_size = -16000")

    @property
    def store(self) -> SqliteStore:
        """The file may be restored or deleted, and a write to the old one would be lost."""
        with self._lock:
            if self._store.database.is_replaced:
                self._connect()
            return self._store

    @property
    def registry(self) -> Registry:
        return Registry(self.store.database)

    def project(self, location: Location) -> Project:
        """From its first use on, the daemon's worker keeps it current."""
        key = location, os.stat(location.git_dir).st_ino  # a new clone may take an old one's place
        with self._lock:
            project, known = self._open.pop(key, None), self.registry.find(location.main.root)
            is_registered = (
                project and known and (project.id, project.store) == (known.project, self.store)
            )
            if not (project and is_registered and identity.pinned(location) in (project.id, "")):
                worktree = (
                    project.worktree if project else Worktree(location, self._content, self._watch)
                )
                id = identity.establish(location, worktree.git)
                project = Project(id, worktree, self.store, self.sketches, self.meaning)
                self.registry.put(Checkout(location.main.root, id, not known or known.followed))
            self._open[key] = project
            oldest = self._open.pop(next(iter(self._open))) if len(self._open) > _OPEN else None
        if oldest:
            with oldest.lock:
                oldest.close()
        return project

    def projects(self) -> set[str]:
        return {*self.store.projects(), *(c.project for c in self.registry.checkouts())}

    def location_of(self, id: str, near: Location | None = None) -> Location:
        """A checkout of the project with this id, or with this as the last part of its id."""
        checkouts = [c for c in self.registry.checkouts() if locate(c.root)]
        if near and identity.pinned(near) == id:
            return near
        wanted = identity.normalise(id) or id
        named = [c for c in checkouts if c.project in (id, wanted)] or [
            c for c in checkouts if c.project.endswith(f"/{id.lower()}") or c.root.name == id
        ]
        if len({checkout.project for checkout in named}) == 1 and (found := locate(named[0].root)):
            return near if near and near.common_dir == found.common_dir else found
        ids = sorted({checkout.project for checkout in named or checkouts})
        known = quoting.listed(ids, 10, quoting.name) or "none yet"
        raise MemexError(
            f"{quoting.name(id)} names {'several projects' if named else 'no project'} with a "
            f"checkout on this machine. There are: {known}."
        )

    def purge(self, id: str) -> None:
        """The cache of sketches does not know whose they are, so all of it goes."""
        self.store.purge(id)
        self.registry.forget(id)
        key_file(self.home, id).unlink(missing_ok=True)
        self.sketches.clear()

    def close(self) -> None:
        for project in self._open.values():
            project.close()
        self.sketches.close()
        self._store.close()


@contextmanager
def explained(home: Path) -> Iterator[None]:
    """Failures of git and of the databases, as errors that say what to do."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise failure(home, error) from error
    except GitError as error:
        raise MemexError(str(error)) from error
    except BrokenExecutor as error:
        raise MemexError(
            "A process that was indexing was killed, perhaps for lack of memory. Try again: what "
            "it had read is kept. If it happens again, exclude the largest generated folders in "
            ".memex/config.toml."
        ) from error
