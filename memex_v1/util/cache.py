"""A thread-safe cache that evicts the least recently used item."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Cache(Generic[K, V]):
    """Holds items until their weights, by default 1 each, add up to more than `capacity`."""

    def __init__(self, capacity: int, weigh: Callable[[V], int] = lambda _: 1) -> None:
        self._room, self._weigh = capacity, weigh
        self._items: OrderedDict[K, V] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: K) -> V | None:
        """Look up `key` without the lock, as a check does hundreds of times. At worst it misses."""
        try:
            self._items.move_to_end(key)
        except KeyError:
            return None
        return self._items.get(key)

    def add(self, key: K, value: V) -> V:
        """Keep `value`, unless `key` has one already. Return the one that is kept."""
        with self._lock:
            if key in self._items:
                return self._items[key]
            self._items[key] = value
            self._room -= self._weigh(value)
            while self._room < 0 and len(self._items) > 1:
                self._room += self._weigh(self._items.popitem(last=False)[1])
            return value
