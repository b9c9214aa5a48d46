"""Check whether the store answers. Anyone may ask, so all who ask at once share one check."""

import math
import threading
from collections.abc import Callable

import anyio

from memex_v1.util.errors import MemexError

_TIMEOUT = 2.0  # seconds
_MIN_INTERVAL = 0.1  # seconds from one check to the next


class HealthCheck:
    def __init__(self, check: Callable[[], None]) -> None:
        self._check = check
        self._lock, self._thread = anyio.Lock(), anyio.CapacityLimiter(1)
        self._checking = threading.Lock()  # outlasts the timeout, if the store hangs
        self._began, self._is_good = -math.inf, False

    async def is_good(self) -> bool:
        """Whether the store passed a check that began after this call."""
        asked = anyio.current_time()
        with anyio.move_on_after(_TIMEOUT):
            async with self._lock:
                if self._began <= asked:
                    await anyio.sleep(max(self._began + _MIN_INTERVAL - anyio.current_time(), 0))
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
