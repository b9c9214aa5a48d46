"""Run the guard in threads, away from the event loop, and turn its failures into messages."""

import asyncio
import gc
import json
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from memex_v1.daemon import client, fail_open, failures, summary, tickets
from memex_v1.daemon.supervisor import WorkerSupervisor
from memex_v1.hosts.service import HookService
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

_THREADS = 256  # made on demand; enough that a request never queues behind slow ones
_IDLE_DELAY = 0.01  # for a hook to take its reply and exit before background work begins
_QUEUE_INTERVAL = 0.02
_AGAIN_SECONDS = 0.3
_GC_THRESHOLD = 2_000  # new objects
_CLOSE_TIMEOUT = 0.3
_DUPLICATE_WINDOW = 5.0  # seconds


class DuplicateFilter:
    """Detects a payload that another source has just sent, in whichever order they come.

    A plugin, a global install and a project's install each fire every hook. Only one may count.
    """

    def __init__(self) -> None:
        # Per payload: when it last came, and how many copies each source has sent.
        self._seen: OrderedDict[int, tuple[float, Counter[str]]] = OrderedDict()

    def is_duplicate(self, host: str, payload: bytes, now: float) -> bool:
        while self._seen and next(iter(self._seen.values()))[0] < now - _DUPLICATE_WINDOW:
            self._seen.popitem(last=False)
        _, copies = self._seen.pop(key := hash(payload), (now, Counter[str]()))
        answered = max(copies.values(), default=0)
        copies[host] += 1
        self._seen[key] = now, copies
        return copies[host] <= answered


class Dispatcher:
    """Answers hooks side by side, and runs the guard's background work between them."""

    def __init__(self, home: Path) -> None:
        self._home, self._supervisor = home, WorkerSupervisor(home)
        self._service: HookService | None = None
        self._opening, self._duplicates = threading.Lock(), DuplicateFilter()
        self._pool = ThreadPoolExecutor(_THREADS, "request")
        self._active = 0
        self._replied = threading.Event()
        self._closing = False
        self._background = threading.Thread(
            target=self._run_background, name="background", daemon=True
        )
        self._background.start()

    def is_duplicate(self, host: str, payload: bytes) -> bool:
        return self._duplicates.is_duplicate(host, payload, time.monotonic())

    async def wait_for_turn(
        self, payload: bytes, deadline: float, is_exiting: Callable[[], bool]
    ) -> bool:
        """Wait until the agent's earlier hooks are done. Return False if the daemon exits first."""
        if not (earlier := tickets.earlier(str(self._home), deadline)):
            return True
        agent = summary.of(payload)[:2]
        for moment, ticket in earlier:
            while self._holds_up(agent, ticket, moment):
                if is_exiting():
                    return False
                await asyncio.sleep(_QUEUE_INTERVAL)
        return True

    def _holds_up(self, agent: tuple[str, str], ticket: str, moment: float) -> bool:
        """Whether a ticket is this agent's, and in use. An abandoned one is a lost hook."""
        signature = tickets.signature_of(ticket)
        if tickets.remove_if_abandoned(ticket):
            if signature and signature[2]:
                fail_open.mark_missed(self._home, signature[0], moment - client.GUARD_TIMEOUT)
            return False
        return signature is not None and signature[:2] == agent

    async def answer(self, host: str, payload: bytes, deadline: float) -> bytes:
        """Return what the hook should print, or raise MemexError, however long that takes."""
        self._active += 1
        work = asyncio.wrap_future(self._pool.submit(self._respond, host, payload, deadline))
        try:  # past its deadline, a request no longer keeps background work waiting
            await asyncio.wait([work], timeout=deadline - time.time())
        finally:
            asyncio.get_running_loop().call_later(_IDLE_DELAY, self._end_request)
        return await work

    def _end_request(self) -> None:
        self._active -= 1
        self._replied.set()

    def close(self) -> None:
        self._closing = True
        self._replied.set()
        self._background.join(_CLOSE_TIMEOUT)
        if self._service:
            self._service.close()

    def _respond(self, host: str, payload: bytes, deadline: float) -> bytes:
        try:
            event = _decode(payload)
            with fail_open.missed_since(self._home, summary.session_of(payload)) as missed:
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
        """Open the service on first use. After a failure, the next request tries again."""
        with self._opening:
            if self._service is None:
                self._service = HookService(self._home, partial(failures.record, self._home))
            return self._service

    def _run_background(self) -> None:
        again = False
        while True:
            self._replied.wait(_AGAIN_SECONDS if again else None)
            self._replied.clear()
            again = False
            if self._closing:
                return
            try:
                if self._service:
                    again = self._service.idle(self._is_idle)
                    self._supervisor.report_active(self._service.take_active())
                if self._is_idle():
                    _collect_garbage()
            except Exception as error:
                if not self._closing:
                    cause = failures.describe(error)
                    failures.record(self._home, f"Background work failed with {cause}.")

    def _is_idle(self) -> bool:
        return not (self._active or self._closing)


def _collect_garbage() -> None:
    """Collect as the interpreter would, but between requests."""
    young, middle, old = gc.get_count()
    if young > _GC_THRESHOLD:
        gc.collect(2 if old > 10 else 1 if middle > 10 else 0)


def _decode(payload: bytes) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(event := json.loads(payload.decode("utf-8-sig")), dict):
            return event
    raise MemexError(
        "its payload was empty, cut short, nested too deeply or not UTF-8 JSON. "
        "Update the host if this happens again."
    )
