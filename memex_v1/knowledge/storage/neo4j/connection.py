"""Statements, transactions and locks, retried while that may help and failing at once while not."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from neo4j.exceptions import IncompleteCommit, ServiceUnavailable, SessionExpired

from memex_v1.knowledge.storage.config import StoreConfig
from memex_v1.knowledge.storage.neo4j import failures, schema
from memex_v1.knowledge.storage.neo4j.driver import Records, TimedDriver, TimedTransaction
from memex_v1.knowledge.storage.protocol import Unavailable

T = TypeVar("T")

# In seconds. The driver's own retries begin after one, and go on for a server that is not there.
_CONTENTION, _RECONNECTING = 15, 0.5
_REST = 2  # after an outage, before the next try
_LONGEST = 300  # for one write, so that a machine that vanishes does not hold a project for good
_TRUST = 1  # in a lock, since it was last seen to hold


class _Mine(threading.local):
    def __init__(self) -> None:
        self.transaction: TimedTransaction | None = None
        self.locks: list[TimedTransaction] = []


class Neo4jConnection:
    def __init__(self, login: StoreConfig) -> None:
        self._login, self.name = login, failures.name_of(login)
        self._wire: TimedDriver | None = None
        self._is_prepared, self._outage = False, (0.0, "")
        self._mine, self._preparing, self._queuing = _Mine(), threading.Lock(), threading.Lock()
        self._queues: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def query(self, query: str, /, **values: Any) -> Records:
        """Part of this thread's transaction, or else a read.

        Under a lock it goes to a cluster's leader, which has all that the last holder wrote.
        """
        if self._mine.transaction:
            return self._mine.transaction.run(query, values)
        return self._served(lambda wire: wire.ask(query, values, bool(self._mine.locks)))

    def on_leader(self, query: str, /, **values: Any) -> Records:
        """A transaction of its own: a read that must not lag, or a change of the schema."""
        return self._served(lambda wire: wire.ask(query, values, on_leader=True))

    def write(self, query: str, /, **values: Any) -> Records:
        return self.atomically(lambda: self.query(query, **values))

    def tally(self, query: str, /, **values: Any) -> None:
        """A write in one round trip, for a count that may come out one too high after an outage."""
        (self.query if self._mine.transaction else self.on_leader)(query, **values)

    def atomically(self, work: Callable[[], T], is_idempotent: bool = False) -> T:
        """`work` may run again after a rollback, and if idempotent after a commit in doubt."""

        def attempt(wire: TimedDriver) -> T:
            with self._transaction(wire, _LONGEST):
                return work()

        return work() if self._mine.transaction else self._served(attempt, is_idempotent)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """For work that cannot run twice."""
        if self._mine.transaction:
            yield
            return
        wire = self._served(lambda wire: wire)
        with self._explaining(), self._transaction(wire):
            yield

    @contextmanager
    def _transaction(self, wire: TimedDriver, seconds: float = 0) -> Iterator[None]:
        with closing(TimedTransaction(wire, seconds)) as self._mine.transaction:
            try:
                yield
                self._confirm_locks()
                self._mine.transaction.commit()
            finally:
                self._mine.transaction = None

    @contextmanager
    def lock(self, key: str, patience: float, work: str) -> Iterator[None]:
        """A node with a unique key, in a transaction that stays open and is never committed."""
        deadline = time.monotonic() + patience
        busy = f"Another memex has been {work} for over {patience:g} s, in {self.name}. Try again."

        def take(wire: TimedDriver) -> TimedTransaction:
            held = TimedTransaction(wire)
            try:
                held.run("CREATE (:MemexLock {key: $key})", {"key": key}, deadline)
            except BaseException:
                held.close()
                raise
            return held

        with self._queuing:  # so that one thread of this process waits in Neo4j, and not all
            queue = self._queues.setdefault(key, threading.Lock())
        if not queue.acquire(timeout=patience):
            raise Unavailable(busy)
        try:
            try:
                held = self._served(take)
            except TimeoutError:
                raise Unavailable(busy) from None
            with closing(held):
                (locks := self._mine.locks).append(held)
                try:
                    yield
                finally:
                    locks.remove(held)
        finally:
            queue.release()

    def _confirm_locks(self) -> None:
        """A restart of Neo4j ends them, and another process may have them since."""
        for held in self._mine.locks:
            if time.monotonic() - held.used > _TRUST:
                try:
                    held.run("RETURN 1", {})
                except failures.FAILURES:
                    lost = f"{self.name} dropped a lock in mid-work, so the work was stopped."
                    raise Unavailable(f"{lost} Try again.") from None

    def _served(self, attempt: Callable[[TimedDriver], T], is_idempotent: bool = False) -> T:
        with self._explaining():
            return self._retried(lambda: attempt(self._prepared()), is_idempotent)

    def _retried(self, attempt: Callable[[], T], is_idempotent: bool = False) -> T:
        first, pause = 0.0, 0.01
        while True:
            try:
                return attempt()
            except failures.FAILURES as error:
                first = first or time.monotonic()
                if time.monotonic() >= first + self._patience(error, is_idempotent):
                    raise
            time.sleep(random.uniform(0, pause := min(2 * pause, 0.5)))

    def _patience(self, error: Exception, is_idempotent: bool) -> float:
        if isinstance(error, IncompleteCommit) and not is_idempotent:
            return 0
        if isinstance(error, (ServiceUnavailable, SessionExpired)):
            return _RECONNECTING if self._is_prepared else 0
        return _CONTENTION if failures.is_contention(error) else 0

    def _prepared(self) -> TimedDriver:
        self._fail_if_resting()
        if self._wire and self._is_prepared:
            return self._wire
        with self._preparing:
            self._fail_if_resting()
            self._wire = wire = self._wire or TimedDriver(self._login)
            if not self._is_prepared:
                with self._explaining():
                    ask = partial(self._ask, wire)
                    wire.database = schema.prepare(ask, self.name)
                self._is_prepared = True
            return wire

    def _ask(self, wire: TimedDriver, query: str, **values: Any) -> Records:
        return self._retried(lambda: wire.ask(query, values, on_leader=True))

    def _fail_if_resting(self) -> None:
        until, message = self._outage
        if time.monotonic() < until:
            raise Unavailable(message)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except failures.FAILURES as error:
            failure = failures.explain_neo4j_error(error, self._login)
            if isinstance(failure, Unavailable) and not failures.is_contention(error):
                self._is_prepared, self._outage = False, (time.monotonic() + _REST, str(failure))
                if self._wire:
                    self._wire.forget()
            raise failure from None

    def close(self) -> None:
        wire, self._wire, self._is_prepared = self._wire, None, False
        if wire:
            wire.close()
