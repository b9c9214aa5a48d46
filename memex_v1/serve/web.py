"""HTTP on loopback and behind a token, for MCP and for the memory tool."""

from __future__ import annotations

import os
import secrets
import socket
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from memex_v1.errors import MemexError

if TYPE_CHECKING:
    from mcp.server.mcpserver import MCPServer

HOST = "127.0.0.1"
TOKEN_FILE = "serve.token"


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise MemexError(
            f"Port {port} cannot be used ({reason}). Choose another with --port."
        ) from error


def owners_token(home: Path) -> str:
    """Other users of this machine can reach a loopback port. They cannot read this file."""
    file = home / TOKEN_FILE
    with suppress(FileNotFoundError):
        if token := file.read_text("utf-8-sig", "replace").strip():
            return token
    with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as stream:
        stream.write(token := secrets.token_urlsafe(32))
    return token


async def serve_http(server: MCPServer, listener: socket.socket, token: str) -> None:
    """The SDK itself turns away a foreign Host or Origin, which is how a web page would come."""
    await serve_app(server.streamable_http_app(host=HOST), listener, token)


async def serve_app(app: ASGIApp, listener: socket.socket, token: str) -> None:
    config = uvicorn.Config(_admitting(app, token), log_level="error", timeout_graceful_shutdown=1)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    await uvicorn.Server(config).serve([listener])


def _admitting(app: ASGIApp, token: str) -> ASGIApp:
    refusal = PlainTextResponse(
        f"Send `Authorization: Bearer` with the token in memex's {TOKEN_FILE}.",
        401,
        {"WWW-Authenticate": "Bearer"},
    )

    async def admit(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            scheme, _, offered = Headers(scope=scope).get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(
                offered.encode(), token.encode()
            ):
                return await refusal(scope, receive, send)
        return await app(scope, receive, send)

    return admit
