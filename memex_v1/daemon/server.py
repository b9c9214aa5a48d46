"""The daemon's HTTP server: its two routes, and when it exits. An error's body is plain text."""

import asyncio
import gc
import os
import secrets
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import FrameType

import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from memex_v1 import __version__
from memex_v1.daemon import client, process
from memex_v1.daemon.control import DaemonHealth
from memex_v1.daemon.dispatch import Dispatcher
from memex_v1.daemon.listener import Listener
from memex_v1.util.errors import MemexError
from memex_v1.util.http import BodyTooLarge, HttpError, read_body, require_auth

_WATCH_INTERVAL = 1.0
_DRAIN_TIMEOUT = 1  # for requests under way as the daemon exits
_EXIT_TIMEOUT = 2.5  # for the whole exit, since no other daemon can start until it is over
_YOUNG_OBJECTS = 10_000  # more than a check leaves; the dispatcher collects between requests
_SWITCH_INTERVAL = 0.0005  # a request changes threads twice, and may wait this long each time


class DaemonServer(uvicorn.Server):
    """Serves until it is idle, signalled, or called by another installation's client."""

    def __init__(self, home: Path, listener: Listener, stamp: str, idle_timeout: float) -> None:
        self._listener, self._idle_timeout = listener, idle_timeout
        self._dispatcher = Dispatcher(home)
        self._last_hook = time.monotonic()
        self._stopped = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._stamp, self._start_time = stamp, time.time()
        routes = [
            Route("/hook/{host}", self._hook, methods=["POST"]),
            Route("/health", self._health),
        ]
        config = uvicorn.Config(
            require_auth(Starlette(routes=routes), self._authenticate),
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
            timeout_graceful_shutdown=_DRAIN_TIMEOUT,
        )
        super().__init__(config)

    def serve_until_stopped(self) -> None:
        try:
            self.run([self._listener.socket])
        finally:
            self._dispatcher.close()

    async def main_loop(self) -> None:
        """Wait until it is time to exit. uvicorn's own loop wakes ten times a second."""
        self._loop = asyncio.get_running_loop()
        gc.freeze()  # imported modules are never garbage, so spare every collection the walk
        gc.set_threshold(_YOUNG_OBJECTS)
        gc.enable()
        sys.setswitchinterval(_SWITCH_INTERVAL)
        process.set_due(os.curdir, 0)
        while not self.should_exit and self._should_run():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopped.wait(), _WATCH_INTERVAL)
        self._stop()
        last_resort = threading.Timer(_EXIT_TIMEOUT, os._exit, [1])
        last_resort.daemon = True
        last_resort.start()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Stop on a signal. uvicorn would raise it again, and so skip closing the guard."""
        self.should_exit = True
        if self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._stop)

    def _should_run(self) -> bool:
        idle = time.monotonic() - self._last_hook > self._idle_timeout
        return not idle and self._listener.is_current()

    async def _authenticate(self, request: Request) -> None:
        """Over TCP, ask for the token. Turn away browsers, which send an Origin or another Host."""
        loopback, headers = self._listener.loopback, request.headers
        if loopback is None:  # only its owner can reach the Unix socket
            return
        offered = headers.get("authorization", "").encode()
        has_token = secrets.compare_digest(offered, loopback.authorization.encode())
        if not has_token or headers.get("host") != loopback.host or "origin" in headers:
            raise HttpError(403, "the daemon refused the request. Run `memex v1 stop`.")

    async def _hook(self, request: Request) -> Response:
        self._last_hook, host = time.monotonic(), request.path_params["host"]
        try:
            deadline = float(request.headers["memex-deadline"])
            payload = await read_body(request, client.MAX_PAYLOAD)
        except BodyTooLarge:
            return Response(status_code=client.TOO_LARGE)
        except (KeyError, ValueError, ClientDisconnect):
            return Response("the request was incomplete.", 400)
        if request.headers.get("memex-stamp") != self._stamp:
            self._stop()
            return Response(status_code=client.OUTDATED)
        if self._dispatcher.is_duplicate(host, payload):
            return Response()
        if not await self._dispatcher.wait_for_turn(payload, deadline, lambda: self.should_exit):
            return Response(status_code=client.OUTDATED)
        try:
            return Response(await self._dispatcher.answer(host, payload, deadline))
        except MemexError as error:
            return Response(str(error).encode(errors="replace"), 500)
        except asyncio.CancelledError:
            return Response("the daemon was stopped. The next hook starts a new one.", 500)

    async def _health(self, request: Request) -> Response:
        transport = "tcp" if self._listener.loopback else "unix"
        health = DaemonHealth(os.getpid(), __version__, self._start_time, transport, _rss())
        return JSONResponse(health._asdict())

    def _stop(self) -> None:
        self._listener.withdraw()
        self.should_exit = True
        self._stopped.set()


def _rss() -> int | None:
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if sys.platform != "win32":
        with suppress(OSError), open("/proc/self/statm", "rb") as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return None
