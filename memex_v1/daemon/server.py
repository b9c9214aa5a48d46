"""The daemon's life between its first request and its last."""

import asyncio
import gc
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import FrameType

import uvicorn

from memex_v1.daemon import failures, process
from memex_v1.daemon.app import build_app
from memex_v1.daemon.dispatch import Dispatcher
from memex_v1.daemon.listener import Listener

_WATCH_SECONDS = 1.0
_DRAIN_SECONDS = 1  # for requests under way as the daemon exits
_EXIT_SECONDS = 2.5  # for the whole exit, since no other daemon can start until it is over
_YOUNG_OBJECTS = 10_000  # more than a check leaves; the dispatcher collects between requests
_SWITCH_SECONDS = 0.0005  # a request changes threads twice, and may wait this long each time


class DaemonServer(uvicorn.Server):
    def __init__(self, home: Path, listener: Listener, stamp: str, idle_seconds: float) -> None:
        self._home, self._listener, self._idle_seconds = home, listener, idle_seconds
        self._dispatcher = Dispatcher(home)
        self._last_hook = time.monotonic()
        self._retired = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None
        app = build_app(
            self._dispatcher, listener.loopback, stamp, on_hook=self._touch, give_way=self._retire
        )
        config = uvicorn.Config(
            app,
            loop="asyncio",
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="critical",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
        super().__init__(config)

    def serve_until_retired(self) -> None:
        try:
            self.run([self._listener.socket])
        finally:
            self._dispatcher.close()

    async def main_loop(self) -> None:
        """Replaces uvicorn's, which wakes ten times a second."""
        self._loop = asyncio.get_running_loop()
        gc.freeze()  # imported modules are never garbage, so spare every collection the walk
        gc.set_threshold(_YOUNG_OBJECTS)
        gc.enable()
        sys.setswitchinterval(_SWITCH_SECONDS)
        process.set_due(os.curdir, 0)
        while not self.should_exit and self._is_wanted():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._retired.wait(), _WATCH_SECONDS)
        self._retire()
        last_resort = threading.Timer(_EXIT_SECONDS, os._exit, [1])
        last_resort.daemon = True
        last_resort.start()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's, does not raise the signal again, which would skip closing the guard."""
        self.should_exit = True
        if self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._retire)

    def _is_wanted(self) -> bool:
        if self._dispatcher.is_hung():
            failures.record(self._home, "A request never ended, so the daemon exited.")
            return False
        idle = time.monotonic() - self._last_hook > self._idle_seconds
        return not idle and self._listener.is_current()

    def _touch(self) -> None:
        self._last_hook = time.monotonic()

    def _retire(self) -> None:
        self._listener.withdraw()
        self.should_exit = True
        self._retired.set()
