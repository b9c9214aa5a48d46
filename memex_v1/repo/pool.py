"""Keep the most recently used worktrees open. Each has a watcher and two git processes."""

import os
import threading
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from memex_v1.repo.location import Location


class _Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T", bound=_Closable)


class WorktreePool(Generic[T]):
    """Holds one item per worktree: a `Worktree`, or something that owns one."""

    def __init__(self, capacity: int, evict: Callable[[T], None] = lambda old: old.close()) -> None:
        """`evict` closes the item that has to make room. It runs outside the pool's lock."""
        self._capacity, self._evict = capacity, evict
        self._items: dict[tuple[Location, int], T] = {}
        self._lock = threading.Lock()

    def get(self, location: Location, renew: Callable[[T | None], T]) -> T:
        """Return the item that `renew`, under the pool's lock, makes of the open one or of None."""
        key = location, os.stat(location.git_dir).st_ino  # a new clone may take an old one's place
        with self._lock:
            item = renew(self._items.get(key))
            self._items.pop(key, None)
            self._items[key] = item
            if len(self._items) <= self._capacity:
                return item
            oldest = self._items.pop(next(iter(self._items)))
        self._evict(oldest)
        return item

    def values(self) -> list[T]:
        return list(self._items.values())

    def close(self) -> None:
        """Close all items without waiting for the lock, which a slow `renew` may hold."""
        items, self._items = self.values(), {}
        for item in items:
            item.close()
