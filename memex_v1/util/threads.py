"""Work that its caller may give up on, such as the look-up of a name, which has no timeout."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import TypeVar

T = TypeVar("T")
_Inbox = SimpleQueue[Callable[[], None]]

_KEPT = 8  # threads with nothing to do. To start one costs as much as a round trip to Neo4j.
_idle: list[_Inbox] = []


def run_detached(work: Callable[[], T]) -> Future[T]:
    """Unlike in a pool, it never waits for a thread, nor keeps the process from ending."""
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


def _serve(inbox: _Inbox) -> None:
    while True:
        inbox.get()()
        if len(_idle) >= _KEPT:
            return
        _idle.append(inbox)
