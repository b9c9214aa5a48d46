"""Run statements, transactions and locks on Neo4j, retrying only while that may help."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from neo4j.exceptions import IncompleteCommit, ServiceUnavailable, SessionExpired

from memex_v1.knowledge.storage.config import StoreConfig
from memex_v1.knowledge.storage.neo4j import failures, schema, upgrade
from memex_v1.knowledge.storage.neo4j.driver import Records, TimedDriver, TimedTransaction
from memex_v1.knowledge.storage.protocol import Unavailable

T = TypeVar("T")

# In seconds. The driver's own retries begin after one, and go on for a server that is not there.
_CONTENTION_TIMEOUT, _RECONNECT_TIMEOUT = 15, 0.5
_OUTAGE_PAUSE = 2  # after an outage, before the next try
_WRITE_TIMEOUT = 300  # so that a machine that vanishes does not hold a project for good
_LOCK_CHECK_INTERVAL = 1  # for which a lock that was seen to hold is trusted


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.transaction: TimedTransaction | None = None
        self.locks: list[TimedTransaction] = []


class Neo4jConnection:
    def __init__(self, config: StoreConfig) -> None:
        self._config, self.name = config, failures.name_of(config)
        self._driver: TimedDriver | None = None
        self._is_prepared, self._outage = False, (0.0, "")
        self._thread = _ThreadState()
        self._preparing, self._queuing = threading.Lock(), threading.Lock()
        self._queues: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def query(self, query: str, /, **values: Any) -> Records:
        """Run a statement in this thread's transaction, or else as a read.

        Under a lock it goes to a cluster's leader, which has all that the last holder wrote.
        """
        if self._thread.transaction:
            return self._thread.transaction.run(query, values)
        return self._call(lambda driver: driver.run(query, values, bool(self._thread.locks)))

    def on_leader(self, query: str, /, **values: Any) -> Records:
        """Run a statement on its own on the leader: a schema change, or a read that cannot lag."""
        return self._call(lambda driver: driver.run(query, values, on_leader=True))

    def write(self, query: str, /, **values: Any) -> Records:
        return self.atomically(lambda: self.query(query, **values))

    def count_write(self, query: str, /, **values: Any) -> None:
        """Update a counter in one round trip. After an outage it may come out one too high."""
        (self.query if self._thread.transaction else self.on_leader)(query, **values)

    def atomically(self, work: Callable[[], T], is_idempotent: bool = False) -> T:
        """Run `work` in a transaction. Retry after a rollback; if idempotent, also in doubt."""

        def attempt(driver: TimedDriver) -> T:
            with self._transaction(driver, _WRITE_TIMEOUT):
                return work()

        return work() if self._thread.transaction else self._call(attempt, is_idempotent)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Run the block in a transaction that is never retried."""
        if self._thread.transaction:
            yield
            return
        driver = self._call(lambda driver: driver)
        with self._translating_errors(), self._transaction(driver):
            yield

    @contextmanager
    def _transaction(self, driver: TimedDriver, timeout: float = 0) -> Iterator[None]:
        with closing(TimedTransaction(driver, timeout)) as self._thread.transaction:
            try:
                yield
                self._confirm_locks()
                self._thread.transaction.commit()
            finally:
                self._thread.transaction = None

    @contextmanager
    def lock(self, key: str, timeout: float, work: str) -> Iterator[None]:
        """Hold a lock: a node with a unique key, in a transaction that is never committed."""
        deadline = time.monotonic() + timeout
        busy = f"Another memex has been {work} for over {timeout:g} s, in {self.name}. Try again."

        def take(driver: TimedDriver) -> TimedTransaction:
            held = TimedTransaction(driver)
            try:
                held.run("CREATE (:MemexLock {key: $key})", {"key": key}, deadline)
            except BaseException:
                held.close()
                raise
            return held

        with self._queuing:  # so that one thread of this process waits in Neo4j, and not all
            queue = self._queues.setdefault(key, threading.Lock())
        if not queue.acquire(timeout=timeout):
            raise Unavailable(busy)
        with ExitStack() as stack:
            stack.callback(queue.release)
            try:
                held = stack.enter_context(closing(self._call(take)))
            except TimeoutError:
                raise Unavailable(busy) from None
            self._thread.locks.append(held)
            stack.callback(self._thread.locks.remove, held)
            yield

    def _confirm_locks(self) -> None:
        """Raise if a lock is gone. A restart of Neo4j ends locks, and others may take them."""
        for held in self._thread.locks:
            if time.monotonic() - held.used > _LOCK_CHECK_INTERVAL:
                try:
                    held.run("RETURN 1", {})
                except failures.FAILURES:
                    lost = f"{self.name} dropped a lock in mid-work, so the work was stopped."
                    raise Unavailable(f"{lost} Try again.") from None

    def _call(self, attempt: Callable[[TimedDriver], T], is_idempotent: bool = False) -> T:
        with self._translating_errors():
            return self._retried(lambda: attempt(self._prepared()), is_idempotent)

    def _retried(self, attempt: Callable[[], T], is_idempotent: bool = False) -> T:
        first, pause = 0.0, 0.01
        while True:
            try:
                return attempt()
            except failures.FAILURES as error:
                first = first or time.monotonic()
                if time.monotonic() >= first + self._retry_timeout(error, is_idempotent):
                    raise
            time.sleep(random.uniform(0, pause := min(2 * pause, 0.5)))

    def _retry_timeout(self, error: Exception, is_idempotent: bool) -> float:
        if isinstance(error, IncompleteCommit) and not is_idempotent:
            return 0
        if isinstance(error, (ServiceUnavailable, SessionExpired)):
            return _RECONNECT_TIMEOUT if self._is_prepared else 0
        return _CONTENTION_TIMEOUT if failures.is_contention(error) else 0

    def _prepared(self) -> TimedDriver:
        self._fail_after_outage()
        if self._driver and self._is_prepared:
            return self._driver
        with self._preparing:
            self._fail_after_outage()
            self._driver = driver = self._driver or TimedDriver(self._config)
            if not self._is_prepared:
                with self._translating_errors():
                    run = partial(self._run_on_leader, driver)
                    driver.database = schema.prepare(run, self.name)
                    upgrade.finish(run)
                self._is_prepared = True
            return driver

    def _run_on_leader(self, driver: TimedDriver, query: str, **values: Any) -> Records:
        return self._retried(lambda: driver.run(query, values, on_leader=True))

    def _fail_after_outage(self) -> None:
        until, message = self._outage
        if time.monotonic() < until:
            raise Unavailable(message)

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except failures.FAILURES as error:
            failure = failures.explain_neo4j_error(error, self._config)
            if isinstance(failure, Unavailable) and not failures.is_contention(error):
                self._outage = time.monotonic() + _OUTAGE_PAUSE, str(failure)
                self._is_prepared = False
                if self._driver:
                    self._driver.reset()
            raise failure from None

    def close(self) -> None:
        driver, self._driver, self._is_prepared = self._driver, None, False
        if driver:
            driver.close()
