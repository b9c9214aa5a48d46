"""The daemon's HTTP interface. A failure's body is plain text for the user."""

import os
import secrets
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from memex_v1 import __version__
from memex_v1.daemon import client
from memex_v1.daemon.control import DaemonHealth
from memex_v1.daemon.dispatch import Dispatcher
from memex_v1.daemon.loopback import Loopback
from memex_v1.daemon.twins import DuplicateFilter
from memex_v1.util.errors import MemexError


def build_app(
    dispatcher: Dispatcher,
    loopback: Loopback | None,
    stamp: str,
    *,
    on_hook: Callable[[], None],
    give_way: Callable[[], None],
) -> ASGIApp:
    # No schema, and so no docs routes. No telemetry, whatever else is installed beside memex.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})
    twins, started = DuplicateFilter(), time.time()

    async def hook(request: Request) -> Response:
        on_hook()
        try:
            deadline = float(request.headers["memex-deadline"])
            if int(request.headers["content-length"]) > client.MAX_PAYLOAD:
                return Response(status_code=client.TOO_LARGE)
            payload = await request.body()
        except (KeyError, ValueError, ClientDisconnect):
            return Response("the request was incomplete.", 400)
        if request.headers.get("memex-stamp") != stamp:
            give_way()
            return Response(status_code=client.GAVE_WAY)
        host = request.path_params["host"]
        if twins.is_second(host, payload, time.monotonic()):
            return Response()
        try:
            return Response(await dispatcher.answer(host, payload, deadline))
        except MemexError as error:
            return Response(str(error).encode(errors="replace"), 500)

    async def health(request: Request) -> Response:
        transport = "tcp" if loopback else "unix"
        return JSONResponse(
            DaemonHealth(os.getpid(), __version__, started, transport, _rss())._asdict()
        )

    # Plain routes: neither has parameters to validate, and resolving none still costs every hook.
    app.add_route("/hook/{host}", hook, ["POST"])
    app.add_route("/health", health, ["GET"])
    return _admitting(app, loopback) if loopback else app


def _admitting(app: ASGIApp, loopback: Loopback) -> ASGIApp:
    """Asks for the token, and turns browsers away: they send an Origin or a foreign Host."""

    async def admit(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        offered = headers.get("authorization", "").encode()
        admitted = (
            secrets.compare_digest(offered, loopback.authorization.encode())
            and headers.get("host") == loopback.host
            and "origin" not in headers
        )
        refusal = Response("the daemon refused the request. Run `memex v1 stop`.", 403)
        await (app if admitted else refusal)(scope, receive, send)

    return admit


def _rss() -> int | None:
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if sys.platform != "win32":
        with suppress(OSError), open("/proc/self/statm", "rb") as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return None
