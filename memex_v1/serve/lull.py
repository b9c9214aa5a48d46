"""Lets work that can wait give way to calls, with which it shares the interpreter."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

_QUIET, _LONGEST = 0.1, 2.0  # seconds


class IdleGate:
    def __init__(self) -> None:
        self._calls: set[object] = set()
        self._last = -_QUIET

    @contextmanager
    def broken(self) -> Iterator[None]:
        self._calls.add(call := object())
        try:
            yield
        finally:
            self._last = time.monotonic()
            self._calls.remove(call)

    def wait(self) -> None:
        """Not for ever, so that a server that is never idle still gets its chores done."""
        until = time.monotonic() + _LONGEST
        while (now := time.monotonic()) < until and (self._calls or now < self._last + _QUIET):
            time.sleep(_QUIET)
