"""Whether the store answers. Anyone may ask, so all who ask at once share one check."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable

import anyio

from memex_v1.util.errors import MemexError

_PATIENCE = 2.0  # seconds
_PACE = 0.1  # seconds from one check to the next, at least


class HealthCheck:
    def __init__(self, check: Callable[[], None]) -> None:
        self._check = check
        self._turn, self._thread = anyio.Lock(), anyio.CapacityLimiter(1)
        self._checking = threading.Lock()  # outlasts a turn, if the store hangs
        self._began, self._is_good = -math.inf, False

    async def is_good(self) -> bool:
        """By a check that began after the question."""
        asked = anyio.current_time()
        with anyio.move_on_after(_PATIENCE):
            async with self._turn:
                if self._began <= asked:
                    await anyio.sleep(max(self._began + _PACE - anyio.current_time(), 0))
                    self._began, self._is_good = anyio.current_time(), False
                    self._is_good = await anyio.to_thread.run_sync(
                        self._passes, abandon_on_cancel=True, limiter=self._thread
                    )
                return self._is_good
        return False

    def _passes(self) -> bool:
        if not self._checking.acquire(blocking=False):
            return False
        try:
            self._check()
        except MemexError:
            return False
        finally:
            self._checking.release()
        return True
