"""Wrap the Neo4j driver so that no call can hang.

The driver waits minutes for a server that has frozen, or that the network has lost. So each call
runs in a thread that can be left behind, and a slow call is told from a dead server by a ping.
"""

import logging
import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

import neo4j
from neo4j.exceptions import ConfigurationError, ServiceUnavailable

from memex_v1.knowledge.storage.config import StoreConfig
from memex_v1.knowledge.storage.neo4j.failures import ServerTimeout
from memex_v1.util.threads import run_detached

T = TypeVar("T")
Records = list[list[Any]]

_PING_INTERVAL = 0.5  # seconds without a reply, before a ping
# Seconds for a ping. A server that has answered before may just be collecting its garbage.
_FIRST_PING_TIMEOUT, _PING_TIMEOUT = 1.3, 3.5
_NUMBERS = int, float, type(None)  # most of what a graph is sent as

logging.getLogger("neo4j").addHandler(logging.NullHandler())
logging.getLogger("neo4j").propagate = False


class TimedDriver:
    def __init__(self, config: StoreConfig) -> None:
        self.database = config.database or None
        self._driver, self._last_reply = _driver(config), -math.inf
        self._is_routed = config.uri.startswith("neo4j")
        self.reset()

    def reset(self) -> None:
        """Start over after an outage: the database may be an older copy, behind our bookmarks."""
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager() if self._is_routed else None
        self._last_reply = -math.inf

    def session(self, on_leader: bool) -> neo4j.Session:
        return self._driver.session(
            database=self.database,
            default_access_mode=neo4j.WRITE_ACCESS if on_leader else neo4j.READ_ACCESS,
            bookmark_manager=self._bookmarks,
            fetch_size=-1,
        )

    def run(self, query: str, values: Mapping[str, Any], on_leader: bool) -> Records:
        """Run one statement as its own transaction, in one round trip."""

        def run() -> Records:
            with self.session(on_leader) as session:
                return session.run(query, _without_surrogates(values)).values()

        return self.wait_for(_detached(run))

    def wait_for(self, call: Future[T], deadline: float = math.inf) -> T:
        while not wait([call], _PING_INTERVAL).done:
            if time.monotonic() > deadline:
                raise TimeoutError
            if time.monotonic() - self._last_reply > _PING_INTERVAL:
                self._ping(call)
        result, self._last_reply = call.result(), time.monotonic()
        return result

    def _ping(self, call: Future[Any]) -> None:
        ping, last_reply = _detached(self._driver.verify_connectivity), self._last_reply
        timeout = _PING_TIMEOUT if last_reply > -math.inf else _FIRST_PING_TIMEOUT
        wait([call, ping], timeout, FIRST_COMPLETED)
        if call.done() or self._last_reply > last_reply:
            return
        if not ping.done():
            raise ServerTimeout
        self.wait_for(ping)

    def close(self) -> None:
        wait([_detached(self._driver.close)], _PING_INTERVAL)


class TimedTransaction:
    """A transaction that begins with its first statement. If abandoned, it is never committed."""

    def __init__(self, driver: TimedDriver, timeout: float = 0) -> None:
        """Neo4j ends the transaction after `timeout` seconds, unless that is 0."""
        self._timed, self._session, self._timeout = driver, driver.session(on_leader=True), timeout
        self._open: neo4j.Transaction | None = None
        self._calls: list[Future[Any]] = []  # the last, if any
        self.used = time.monotonic()

    def run(self, query: str, values: Mapping[str, Any], deadline: float = math.inf) -> Records:
        def run() -> Records:
            self._open = self._open or self._session.begin_transaction(timeout=self._timeout)
            return self._open.run(query, _without_surrogates(values)).values()

        return self._call(run, deadline)

    def commit(self) -> None:
        if self._open:
            self._call(self._open.commit, math.inf)

    def _call(self, work: Callable[[], T], deadline: float) -> T:
        self._calls = [call := _detached(work)]
        result = self._timed.wait_for(call, deadline)
        self.used = time.monotonic()
        return result

    def close(self) -> None:
        """Roll back what is not committed, as soon as the last statement returns."""

        def close() -> None:
            wait(self._calls)
            self._session.close()

        is_stuck = not all(call.done() for call in self._calls)
        wait([_detached(close)], 0 if is_stuck else _PING_INTERVAL)


def _driver(config: StoreConfig) -> neo4j.Driver:
    if not config.uri.startswith(("bolt", "neo4j")):
        raise ConfigurationError
    try:
        return neo4j.GraphDatabase.driver(
            config.uri,
            auth=(config.user, config.password),
            connection_timeout=10,
            connection_acquisition_timeout=10,
            liveness_check_timeout=30,
            max_connection_pool_size=-1,  # the holder of a lock must never wait for its waiters
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
    except ValueError:
        raise ConfigurationError from None


def _detached(work: Callable[[], T]) -> Future[T]:
    """Run in another thread, and wrap the network errors that the driver lets through raw."""

    def run() -> T:
        try:
            return work()
        except (OSError, ValueError) as error:
            if isinstance(error.__cause__ or error, (OSError, UnicodeError)):
                raise ServiceUnavailable(str(error)) from error
            raise

    return run_detached(run)


def _without_surrogates(value: Any) -> Any:
    """Replace lone surrogates, which Bolt cannot carry. Events' fields, as JSON, keep theirs."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, (list, tuple)):
        return [each if type(each) in _NUMBERS else _without_surrogates(each) for each in value]
    if isinstance(value, dict):
        return {key: _without_surrogates(each) for key, each in value.items()}
    return value
