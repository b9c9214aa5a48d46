"""Read the body of a team's request, which may be packed with gzip, stall or break off."""

import gzip
import io
import zlib

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message

from memex_v1.util.http import BodyTooLarge, HttpError, read_body

_STALL_TIMEOUT = 30  # or a laptop that fell asleep in mid-request would keep its slot


async def read_unpacked(request: Request, limit: int) -> bytes:
    """Return the body, or raise HttpError. The limit holds both as it is sent and unpacked."""

    async def receive() -> Message:
        with anyio.move_on_after(_STALL_TIMEOUT):
            return await request.receive()
        raise HttpError(503, f"No more of the request came for {_STALL_TIMEOUT} s. Try again.")

    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise HttpError(415, "Send the request's body as it is, or packed with gzip.")
    try:
        body = await read_body(Request(request.scope, receive), limit)
    except ClientDisconnect:
        raise HttpError(400, "The request broke off.") from None
    return await anyio.to_thread.run_sync(_gunzip, body, limit) if encoding == "gzip" else body


def _gunzip(packed: bytes, limit: int) -> bytes:
    try:
        body = gzip.GzipFile(fileobj=io.BytesIO(packed)).read(limit + 1)
    except (OSError, EOFError, zlib.error):
        raise HttpError(400, "The request's body is not the gzip that it is said to be.") from None
    if len(body) > limit:
        raise BodyTooLarge(limit)
    return body
