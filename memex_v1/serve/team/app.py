"""The one way in over HTTP: every route, and the gate before it."""

from __future__ import annotations

import socket
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memex_v1.knowledge.projects.manager import friendly_errors
from memex_v1.knowledge.storage.api_keys import ANYONE, OWNER, ApiKey, KeyRole
from memex_v1.knowledge.storage.protocol import Store, Unavailable
from memex_v1.serve.access import Forbidden
from memex_v1.serve.http import listening
from memex_v1.serve.http.auth import TOKEN_FILE, Authenticator, owner_token
from memex_v1.serve.http.listening import HttpError
from memex_v1.serve.redaction import SEE_LOG
from memex_v1.serve.service import QueryService
from memex_v1.serve.team import (
    background,
    event_routes,
    graph_routes,
    key_routes,
    page,
    replies,
    stats_route,
)
from memex_v1.serve.team.endpoints import MAX_BODY, Endpoint, TeamRequest
from memex_v1.serve.team.health import HealthCheck
from memex_v1.util.errors import MemexError

MODULES = [
    event_routes.ROUTES,
    graph_routes.ROUTES,
    key_routes.ROUTES,
    *page.TABLES,
    stats_route.ROUTES,
]
ROUTES = {(route.method, route.path): route for route in chain(*MODULES)}
MCP, HEALTH, LIVE = "/mcp", "/health", "/live"  # these three wait for no handler's thread

_GRACE = 10  # seconds
# Requests under way: of one key, and with a graph for a body. The others wait with theirs unread.
_OF_A_KEY, _BULKY = 8, 2


class TeamServer:
    def __init__(
        self, server: MCPServer, service: QueryService, listener: socket.socket, rate: int
    ) -> None:
        self._service, self._listener, self._tell = service, listener, service.log.note
        self._is_local, self._is_down = listening.is_loopback(listener), False
        self._gate = Authenticator(
            owner_token(service.home) if self._is_local else None, self._find, rate
        )
        self._health, self._threads = HealthCheck(self._check), anyio.CapacityLimiter(16)
        self._turns: dict[str, anyio.Semaphore] = defaultdict(lambda: anyio.Semaphore(_OF_A_KEY))
        self._bulky = anyio.Semaphore(_BULKY)
        # For the owner, the SDK keeps sessions and turns away a foreign Host or Origin.
        server.streamable_http_app(host=listening.HOST)
        self._owners = server.session_manager
        # A key comes by any name that a proxy has, and next time perhaps to another server.
        anywhere = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        server.streamable_http_app(
            stateless_http=True, json_response=True, transport_security=anywhere
        )
        self._teams = server.session_manager

    async def serve(self) -> None:
        local = f"; its bearer token is in {self._service.home / TOKEN_FILE}"
        public = " to those with a key. This is plain HTTP: for TLS, put a proxy in front."
        address, store = listening.address_of(self._listener), "a store that fails for now"
        with (
            suppress(MemexError, OSError),
            friendly_errors(self._service.home),
        ):  # the cause is told next
            store = self._service.manager.store_configs.shared_location
        self._tell(f"serving {address}{MCP} from {store}{local if self._is_local else public}")
        threading.Thread(target=self._keep_house, daemon=True).start()
        async with self._owners.run(), self._teams.run():
            await listening.serve_app(
                GZipMiddleware(self, 4096, compresslevel=3), self._listener, _GRACE
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, path = Request(scope, receive), scope["path"].rstrip("/") or "/"
        try:
            respond = await self._response(request, path)
        except (MemexError, OSError) as error:
            respond = replies.refusal(error)
        except Exception:
            failure = HttpError(500, f"memex failed. {SEE_LOG}")
            await replies.refusal(failure)(scope, receive, send)
            raise
        await respond(scope, receive, send)

    async def _response(self, request: Request, path: str) -> ASGIApp:
        method = "GET" if request.method == "HEAD" else request.method
        if method == "GET" and path in (HEALTH, LIVE):
            is_good = path == LIVE or await self._health.is_good()
            status, word = (200, "ok") if is_good else (503, "unavailable")
            return replies.as_json({"status": word}, status)
        if path == MCP:
            return await self._mcp(request)
        route = ROUTES.get((method, path))
        key = ANYONE if route and not route.role else await self._gate.admit(request)
        if not route:
            raise _no_route(path)
        if not key.has_role(route.role or KeyRole.VIEWER):
            raise Forbidden(f"This takes the role {route.role}, and {key.name} has {key.role}.")
        async with self._turn(key), self._bulky if route.largest > MAX_BODY else nullcontext():
            body = await listening.body_of(request, route.largest)
            call = TeamRequest(key, self._service, request.query_params, body)
            return await anyio.to_thread.run_sync(
                self._handle, route, call, abandon_on_cancel=True, limiter=self._threads
            )

    def _turn(self, key: ApiKey) -> anyio.Semaphore | nullcontext[None]:
        """The owner's streams never end, and an open route takes no body."""
        return self._turns[key.digest] if key.digest else nullcontext()

    async def _mcp(self, request: Request) -> ASGIApp:
        try:
            key = await self._gate.admit(request)
        except MemexError as error:
            return await replies.refusal_of_call(error, request)
        manager = self._owners if key is OWNER else self._teams
        unread: list[Message] = []

        async def replay() -> Message:
            return unread.pop() if unread else await request.receive()

        async def respond(scope: Scope, _: Receive, send: Send) -> None:
            async with self._turn(key):
                try:
                    body = await listening.body_of(request, MAX_BODY)
                except HttpError as error:
                    return await replies.refusal(error)(scope, replay, send)
                unread.append({"type": "http.request", "body": body})
                return await manager.handle_request({**scope, "auth": key}, replay, send)

        return respond

    def _handle(self, route: Endpoint, call: TeamRequest) -> Response:
        with self._service.explained_to(call.key):
            result = route.handler(call)
        return result if isinstance(result, Response) else replies.as_json(result)

    def _keep_house(self) -> None:
        with suppress(Unavailable), self._store() as store:
            if all(key.revoked for key in store.keys()) and not self._is_local:  # noqa: SIM118
                self._tell("there are no keys yet. Make one: `memex keys add NAME --role admin`.")
        background.maintain_forever(self._service)

    def _check(self) -> None:
        with self._store() as store:
            store.check()

    def _find(self, digest: str) -> ApiKey | None:
        with self._store() as store:
            return store.key(digest)

    @contextmanager
    def _store(self) -> Iterator[Store]:
        """A caller may be anyone, so only the operator is told what ails it."""
        try:
            with friendly_errors(self._service.home):
                yield self._service.manager.shared
        except (MemexError, OSError) as error:
            self._is_down = True
            self._tell(str(error))
            raise Unavailable(
                "The team server cannot reach its database, and nothing was done. Try again "
                f"shortly. {SEE_LOG}"
            ) from None
        if self._is_down:
            self._is_down = False
            self._tell("the store answers again")


def _no_route(path: str) -> HttpError:
    hint = f"MCP is at {MCP}."
    if methods := ", ".join(method for method, known in ROUTES if known == path):
        return HttpError(405, f"This route takes {methods}. {hint}", {"Allow": methods})
    return HttpError(404, f"There is no such route. {hint}")
