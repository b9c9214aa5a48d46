"""What MCP, the team's routes and the memory tool share of HTTP."""

from __future__ import annotations

import gzip
import io
import ipaddress
import os
import socket
import zlib

import anyio
import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp

from memex_v1.util.errors import MemexError

HOST = "127.0.0.1"
_SILENCE = 30  # seconds, after which a laptop that fell asleep in mid-request loses its turn


class HttpError(MemexError):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers or {}


def listen(port: int, host: str = HOST) -> socket.socket:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    except (socket.gaierror, UnicodeError) as error:
        raise MemexError(
            f"{host!a} is no address. Give --host one of this machine's, or 0.0.0.0 for all."
        ) from error
    try:
        return socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        where, flags = ("", "--port") if host == HOST else (f" of {host}", "--port or --host")
        raise MemexError(
            f"Port {port}{where} cannot be used ({reason}). Choose another with {flags}."
        ) from error


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


async def serve_app(app: ASGIApp, listener: socket.socket, grace: int = 1) -> None:
    """On a signal, the requests under way have `grace` seconds. No address is ever logged."""
    config = uvicorn.Config(
        app,
        log_level="error",
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than a balancer's, which else sends on a closed connection
        timeout_graceful_shutdown=grace,
    )
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    await uvicorn.Server(config).serve([listener])


async def body_of(request: Request, largest: int) -> bytes:
    """Unpacked. Of one that is too large, no more is read or unpacked than shows it."""
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise HttpError(415, "Send the request's body as it is, or packed with gzip.")
    _check_size(int(request.headers.get("content-length", 0)), largest)
    body = bytearray()
    try:
        with anyio.fail_after(_SILENCE) as patience:
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body), largest)
                patience.deadline = anyio.current_time() + _SILENCE
    except TimeoutError:
        raise HttpError(503, f"No more of the request came for {_SILENCE} s. Try again.") from None
    except ClientDisconnect:
        raise HttpError(400, "The request broke off.") from None
    if encoding == "gzip":
        return await anyio.to_thread.run_sync(_unpacked, body, largest)
    return bytes(body)


def _unpacked(packed: bytearray, largest: int) -> bytes:
    try:
        body = gzip.GzipFile(fileobj=io.BytesIO(packed)).read(largest + 1)
    except (OSError, EOFError, zlib.error):
        raise HttpError(400, "The request's body is not the gzip that it is said to be.") from None
    _check_size(len(body), largest)
    return body


def _check_size(size: int, largest: int) -> None:
    if size > largest:
        raise HttpError(
            413, f"The request is too large: this route takes {largest:,} bytes at most."
        )
