"""Runs the guard in threads, away from the event loop, and turns its failures into messages."""

import asyncio
import gc
import json
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from memex_v1.daemon import failures, markers
from memex_v1.daemon.supervisor import WorkerSupervisor
from memex_v1.hosts.service import HookService
from memex_v1.util.errors import MemexError

_THREADS = 64  # made on demand; enough that a request never queues behind slow ones
_SETTLE_SECONDS = 0.01  # for a hook to take its reply and exit before background work begins
_HUNG_SECONDS = 10.0  # past its deadline, after which a request is taken never to end
_WORTH_COLLECTING = 2_000  # new objects
_CLOSE_SECONDS = 0.3


class Dispatcher:
    def __init__(self, home: Path) -> None:
        self._home, self._supervisor = home, WorkerSupervisor(home)
        self._service: HookService | None = None
        self._opening = threading.Lock()
        self._pool = ThreadPoolExecutor(_THREADS, "request")
        self._overdue: dict[Future[bytes], float] = {}
        self._answering = 0
        self._replied = threading.Event()
        self._closing = False
        self._background = threading.Thread(target=self._work, name="background", daemon=True)
        self._background.start()

    async def answer(self, host: str, payload: bytes, deadline: float) -> bytes:
        """What the hook should print. By the deadline, returns that or raises MemexError."""
        self._answering += 1
        work = self._pool.submit(self._respond, host, payload, deadline)
        try:
            async with asyncio.timeout(deadline - time.time()):
                return await asyncio.wrap_future(work)
        except TimeoutError:
            self._overdue[work] = deadline
            raise MemexError(
                "the guard took too long over it. Run `memex v1 doctor` if this happens again."
            ) from None
        finally:
            asyncio.get_running_loop().call_later(_SETTLE_SECONDS, self._settle)

    def _settle(self) -> None:
        self._answering -= 1
        self._replied.set()

    def is_hung(self) -> bool:
        """A thread cannot be ended, so only a new process frees what a hung request holds."""
        self._overdue = {work: due for work, due in self._overdue.items() if not work.done()}
        return any(time.time() > due + _HUNG_SECONDS for due in self._overdue.values())

    def close(self) -> None:
        self._closing = True
        self._replied.set()
        self._background.join(_CLOSE_SECONDS)
        if self._service:
            self._service.close()

    def _respond(self, host: str, payload: bytes, deadline: float) -> bytes:
        try:
            event = _decode(payload)
            with markers.missed_since(self._home, markers.session_of(payload)) as missed:
                reply = self._open().respond(host, event, deadline, missed)
                return b"" if reply is None else json.dumps(reply).encode()
        except MemexError:
            raise
        except Exception as error:
            raise MemexError(
                f"the guard failed with {failures.describe(error)}. "
                "Run `memex v1 doctor`, and please report this."
            ) from None

    def _open(self) -> HookService:
        """Tried anew for each request, so a refusal costs a hook no wait and ends once mended."""
        with self._opening:
            if self._service is None:
                self._service = HookService(self._home, self._report)
            return self._service

    def _work(self) -> None:
        while self._replied.wait():
            self._replied.clear()
            if self._closing:
                return
            try:
                if self._service:
                    self._service.idle(self._is_quiet)
                    self._supervisor.tell(self._service.take_active())
                if self._is_quiet():
                    _collect_garbage()
            except Exception as error:
                if not self._closing:
                    self._report(f"Background work failed with {failures.describe(error)}.")

    def _is_quiet(self) -> bool:
        return not (self._answering or self._closing)

    def _report(self, text: str) -> None:
        failures.record(self._home, text)


def _collect_garbage() -> None:
    """As the interpreter would, but between requests."""
    young, middle, old = gc.get_count()
    if young > _WORTH_COLLECTING:
        gc.collect(2 if old > 10 else 1 if middle > 10 else 0)


def _decode(payload: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(event := json.loads(payload.decode("utf-8-sig")), dict):
            return event
    raise MemexError(
        "its payload was empty, cut short, nested too deeply or not UTF-8 JSON. "
        "Update the host if this happens again."
    )
