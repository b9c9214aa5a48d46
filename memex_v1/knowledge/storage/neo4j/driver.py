"""Calls to the driver that cannot hang.

The driver waits minutes for a server that has frozen, or that the network has lost. So each call
runs in a thread that can be left behind, and a slow call is told from a dead server by a ping.
"""

from __future__ import annotations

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

_QUIET = 0.5  # seconds without a word, before a ping
# Seconds for a ping. A server that has answered before may just be collecting its garbage.
_STRANGER, _KNOWN = 1.3, 3.5
_NUMBERS = int, float, type(None)  # most of what a graph is sent as

logging.getLogger("neo4j").addHandler(logging.NullHandler())
logging.getLogger("neo4j").propagate = False


class TimedDriver:
    def __init__(self, login: StoreConfig) -> None:
        self.database = login.database or None
        self._driver, self._heard = _driver(login), -math.inf
        self._is_routed = login.uri.startswith("neo4j")
        self.forget()

    def forget(self) -> None:
        """After an outage. The database may be an older copy, which no bookmark would reach."""
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager() if self._is_routed else None
        self._heard = -math.inf

    def session(self, on_leader: bool) -> neo4j.Session:
        return self._driver.session(
            database=self.database,
            default_access_mode=neo4j.WRITE_ACCESS if on_leader else neo4j.READ_ACCESS,
            bookmark_manager=self._bookmarks,
            fetch_size=-1,
        )

    def ask(self, query: str, values: Mapping[str, Any], on_leader: bool) -> Records:
        """A transaction of one statement, in one round trip."""

        def ask() -> Records:
            with self.session(on_leader) as session:
                return session.run(query, _mended(values)).values()

        return self.answer(_aside(ask))

    def answer(self, call: Future[T], deadline: float = math.inf) -> T:
        while not wait([call], _QUIET).done:
            if time.monotonic() > deadline:
                raise TimeoutError
            if time.monotonic() - self._heard > _QUIET:
                self._ping(call)
        result, self._heard = call.result(), time.monotonic()
        return result

    def _ping(self, call: Future[Any]) -> None:
        ping, heard = _aside(self._driver.verify_connectivity), self._heard
        wait([call, ping], _KNOWN if heard > -math.inf else _STRANGER, FIRST_COMPLETED)
        if call.done() or self._heard > heard:
            return
        if not ping.done():
            raise ServerTimeout
        self.answer(ping)

    def close(self) -> None:
        wait([_aside(self._driver.close)], _QUIET)


class TimedTransaction:
    """It begins with its first statement. One that has been left behind is never committed."""

    def __init__(self, wire: TimedDriver, seconds: float = 0) -> None:
        """Neo4j ends it after those seconds, if any."""
        self._wire, self._session, self._seconds = wire, wire.session(on_leader=True), seconds
        self._open: neo4j.Transaction | None = None
        self._calls: list[Future[Any]] = []  # the last, if any
        self.used = time.monotonic()

    def run(self, query: str, values: Mapping[str, Any], deadline: float = math.inf) -> Records:
        def run() -> Records:
            self._open = self._open or self._session.begin_transaction(timeout=self._seconds)
            return self._open.run(query, _mended(values)).values()

        return self._call(run, deadline)

    def commit(self) -> None:
        if self._open:
            self._call(self._open.commit, math.inf)

    def _call(self, work: Callable[[], T], deadline: float) -> T:
        self._calls = [call := _aside(work)]
        result = self._wire.answer(call, deadline)
        self.used = time.monotonic()
        return result

    def close(self) -> None:
        """What has not been committed is rolled back, as soon as its last statement returns."""

        def close() -> None:
            wait(self._calls)
            self._session.close()

        is_stuck = not all(call.done() for call in self._calls)
        wait([_aside(close)], 0 if is_stuck else _QUIET)


def _driver(login: StoreConfig) -> neo4j.Driver:
    if not login.uri.startswith(("bolt", "neo4j")):
        raise ConfigurationError
    try:
        return neo4j.GraphDatabase.driver(
            login.uri,
            auth=(login.user, login.password),
            connection_timeout=10,
            connection_acquisition_timeout=10,
            liveness_check_timeout=30,
            max_connection_pool_size=-1,  # the holder of a lock must never wait for its waiters
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
    except ValueError:
        raise ConfigurationError from None


def _aside(work: Callable[[], T]) -> Future[T]:
    """The driver lets some failures of the network through as they are, such as a look-up's."""

    def run() -> T:
        try:
            return work()
        except (OSError, ValueError) as error:
            if isinstance(error.__cause__ or error, (OSError, UnicodeError)):
                raise ServiceUnavailable(str(error)) from error
            raise

    return run_detached(run)


def _mended(value: Any) -> Any:
    """Bolt carries no lone surrogate. An act keeps its own, since its fields go as JSON."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, (list, tuple)):
        return [each if type(each) in _NUMBERS else _mended(each) for each in value]
    if isinstance(value, dict):
        return {key: _mended(each) for key, each in value.items()}
    return value
