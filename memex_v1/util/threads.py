"""Run blocking work that the caller may give up on, such as a DNS lookup, which has no timeout."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import TypeVar

T = TypeVar("T")
_Inbox = SimpleQueue[Callable[[], None]]

_MOST_IDLE = 8  # threads are kept, as to start one costs as much as a round trip to Neo4j
_idle: list[_Inbox] = []


def run_detached(work: Callable[[], T]) -> Future[T]:
    """Start `work` in a daemon thread. Unlike a pool, this never queues, nor delays the exit."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    try:
        inbox = _idle.pop()
    except IndexError:
        threading.Thread(target=_serve, args=[inbox := _Inbox()], daemon=True).start()
    inbox.put(run)
    return outcome


def call_with_timeout(work: Callable[[], T], timeout: float) -> T:
    """Return what `work` returns. After `timeout` seconds raise TimeoutError; the work goes on."""
    return run_detached(work).result(timeout)


def _serve(inbox: _Inbox) -> None:
    while True:
        inbox.get()()
        if len(_idle) >= _MOST_IDLE:
            return
        _idle.append(inbox)
