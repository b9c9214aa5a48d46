"""Open a TCP socket, and serve an ASGI app on it."""

import ipaddress
import os
import socket

import uvicorn
from starlette.types import ASGIApp

from memex_v1.util.errors import MemexError

HOST = "127.0.0.1"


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
    """Serve until a signal, then give running requests `grace` seconds. Logs no address."""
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
