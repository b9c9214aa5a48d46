"""The team server's Starlette app: its routes, their authentication and their limits.

A request is authenticated (401, 429), routed (404, 405) and checked for its role (403). Only then
does it wait for a slot, have its body read (415, 413), and run its handler in a thread.
"""

import socket
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memex_v1.knowledge.projects.manager import friendly_errors
from memex_v1.knowledge.storage.api_keys import ANYONE, OWNER, ApiKey
from memex_v1.knowledge.storage.protocol import Store
from memex_v1.serve.access import Forbidden
from memex_v1.serve.http import listening
from memex_v1.serve.http.auth import TOKEN_FILE, Authenticator, owner_token
from memex_v1.serve.http.body import read_unpacked
from memex_v1.serve.redaction import SEE_LOG
from memex_v1.serve.service import QueryService
from memex_v1.serve.team import event_routes, graph_routes, key_routes, page, stats_route
from memex_v1.serve.team.background import maintain_forever
from memex_v1.serve.team.endpoints import MAX_BODY, Endpoint, TeamRequest
from memex_v1.serve.team.health import HealthCheck
from memex_v1.serve.team.replies import as_json, error_response, rpc_error_response
from memex_v1.util.errors import MemexError
from memex_v1.util.http import HttpError, require_auth

_MODULES = event_routes, graph_routes, key_routes, page, stats_route
ENDPOINTS: list[Endpoint] = [endpoint for module in _MODULES for endpoint in module.ENDPOINTS]
MCP, HEALTH, LIVE = "/mcp", "/health", "/live"  # these three wait for no handler's thread
_OPEN = {HEALTH, LIVE, *(endpoint.path for endpoint in ENDPOINTS if not endpoint.role)}

_NO_KEYS = "there are no keys yet. Make one: `memex keys add NAME --role admin`."
_SHUTDOWN_TIMEOUT = 10
# Requests that run at once: of one key, and graph uploads. Others wait, with their bodies unread.
_KEY_SLOTS, _UPLOAD_SLOTS = 8, 2
_Slot = anyio.Semaphore | nullcontext[None]


class TeamServer:
    """Serves those with a key and, if it listens on loopback, the owner with their token."""

    def __init__(
        self, server: MCPServer, service: QueryService, listener: socket.socket, rate: int
    ) -> None:
        self._service, self._listener, self._log = service, listener, service.log
        self._is_local, self._is_down = listening.is_loopback(listener), False
        token = owner_token(service.home) if self._is_local else None
        self._authenticator = Authenticator(token, self._find_key, rate)
        self._health, self._threads = HealthCheck(self._check_store), anyio.CapacityLimiter(16)
        self._key_slots = defaultdict[str, anyio.Semaphore](lambda: anyio.Semaphore(_KEY_SLOTS))
        self._upload_slots = anyio.Semaphore(_UPLOAD_SLOTS)
        self._mcp = _McpEndpoint(server, self._slot)

    async def serve(self) -> None:
        home = self._service.home
        local = f"; its bearer token is in {home / TOKEN_FILE}"
        public = " to those with a key. This is plain HTTP: for TLS, put a proxy in front."
        address, store = listening.address_of(self._listener), "a store that fails for now"
        with suppress(MemexError, OSError), friendly_errors(home):  # the cause is logged next
            store = self._service.manager.store_configs.shared_location
        self._log.write(f"serving {address}{MCP} from {store}{local if self._is_local else public}")
        threading.Thread(target=self._run_background, daemon=True).start()
        async with self._mcp.owner.run(), self._mcp.team.run():
            await listening.serve_app(self._build_app(), self._listener, _SHUTDOWN_TIMEOUT)

    def _build_app(self) -> ASGIApp:
        routes = [Route(MCP, self._mcp), Route(HEALTH, self._probe), Route(LIVE, self._probe)]
        routes += (Route(e.path, partial(self._respond, e), methods=[e.method]) for e in ENDPOINTS)
        app = Starlette(routes=routes, exception_handlers={404: _no_route, 405: _no_route})
        app.add_exception_handler(500, _on_crash)
        app.add_exception_handler(MemexError, _on_error)
        app.add_exception_handler(OSError, _on_error)
        app.add_middleware(require_auth, self._authenticate, _on_unauthenticated)
        app.add_middleware(_ignore_trailing_slash)
        return GZipMiddleware(app, 4096, compresslevel=3)

    async def _authenticate(self, request: Request) -> ApiKey:
        if request.method in ("GET", "HEAD") and request.scope["path"] in _OPEN:
            return ANYONE
        return await self._authenticator.authenticate(request)

    async def _probe(self, request: Request) -> Response:
        if request.scope["path"] == LIVE or await self._health.is_good():
            return as_json({"status": "ok"})
        return as_json({"status": "unavailable"}, 503)

    async def _respond(self, endpoint: Endpoint, request: Request) -> Response:
        key: ApiKey = request.auth

        def handle(call: TeamRequest) -> Response:
            with self._service.errors_for(key):
                reply = endpoint.handler(call)
            return reply if isinstance(reply, Response) else as_json(reply)

        if endpoint.role and not key.has_role(endpoint.role):
            raise Forbidden(f"This takes the role {endpoint.role}, and {key.name} has {key.role}.")
        limit = endpoint.max_body if endpoint.method == "POST" else 0
        async with self._slot(key), self._upload_slots if limit > MAX_BODY else nullcontext():
            body = await read_unpacked(request, limit)
            call = TeamRequest(key, self._service, request.query_params, body)
            return await anyio.to_thread.run_sync(
                handle, call, abandon_on_cancel=True, limiter=self._threads
            )

    def _slot(self, key: ApiKey) -> _Slot:
        """Limit a key, but not the owner, whose streams never end, nor an open route."""
        return self._key_slots[key.digest] if key.digest else nullcontext()

    def _run_background(self) -> None:
        with suppress(HttpError), self._store() as store:
            if all(key.revoked for key in store.keys()) and not self._is_local:  # noqa: SIM118
                self._log.write(_NO_KEYS)
        maintain_forever(self._service)

    def _check_store(self) -> None:
        with self._store() as store:
            store.check()

    def _find_key(self, digest: str) -> ApiKey | None:
        with self._store() as store:
            return store.key(digest)

    @contextmanager
    def _store(self) -> Iterator[Store]:
        """Yield the shared store. Anyone may be calling, so only the log gets an error's cause."""
        try:
            with friendly_errors(self._service.home):
                yield self._service.manager.shared
        except (MemexError, OSError) as error:
            self._is_down = True
            self._log.write(str(error))
            raise HttpError(
                503,
                "The team server cannot reach its database, and nothing was done. Try again "
                f"shortly. {SEE_LOG}",
            ) from None
        if self._is_down:
            self._is_down = False
            self._log.write("the store answers again")


class _McpEndpoint:
    """The SDK's two MCP transports, the owner's and the team's, as one ASGI app."""

    def __init__(self, server: MCPServer, slot: Callable[[ApiKey], _Slot]) -> None:
        self._slot = slot
        # For the owner, the SDK keeps sessions and turns away a foreign Host or Origin.
        server.streamable_http_app(host=listening.HOST)
        self.owner = server.session_manager
        # A key comes by any name that a proxy has, and next time perhaps to another server.
        anywhere = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        server.streamable_http_app(
            stateless_http=True, json_response=True, transport_security=anywhere
        )
        self.team = server.session_manager

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Read the body within our own limits, then replay it to the SDK."""

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        sessions = self.owner if scope["auth"] is OWNER else self.team
        async with self._slot(scope["auth"]):
            body = await read_unpacked(Request(scope, receive), MAX_BODY)
            unread = [{"type": "http.request", "body": body}]
            await sessions.handle_request(scope, replay, send)


def _ignore_trailing_slash(app: ASGIApp) -> ASGIApp:
    """Starlette would redirect instead, to an address that is wrong behind a proxy."""

    async def middleware(scope: Scope, receive: Receive, send: Send) -> None:
        await app({**scope, "path": scope["path"].rstrip("/") or "/"}, receive, send)

    return middleware


async def _on_unauthenticated(request: Request, error: HttpError) -> Response:
    if request.scope["path"] == MCP:
        return await rpc_error_response(error, request)
    return error_response(error)


async def _on_error(_: Request, error: Exception) -> Response:
    return error_response(error)


async def _on_crash(*_: object) -> Response:
    return error_response(HttpError(500, f"memex failed. {SEE_LOG}"))


async def _no_route(request: Request, _: Exception) -> Response:
    hint = f"MCP is at {MCP}."
    if methods := ", ".join(e.method for e in ENDPOINTS if e.path == request.scope["path"]):
        error = HttpError(405, f"This route takes {methods}. {hint}", {"Allow": methods})
        return error_response(error)
    return error_response(HttpError(404, f"There is no such route. {hint}"))
