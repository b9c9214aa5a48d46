"""The body limit and the authentication middleware that all of memex's HTTP servers use."""

from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from memex_v1.util.errors import MemexError


class HttpError(MemexError):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers or {}


class BodyTooLarge(HttpError):
    def __init__(self, limit: int) -> None:
        super().__init__(
            413, f"The request is too large: this route takes {limit:,} bytes at most."
        )


async def read_body(request: Request, limit: int) -> bytes:
    """Read a request's body, and raise BodyTooLarge as soon as it is known to be over the limit.

    Starlette's `max_body_size` would replace our documented JSON errors with its own plain text.
    """
    if int(request.headers.get("content-length", 0)) > limit:
        raise BodyTooLarge(limit)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise BodyTooLarge(limit)
    return bytes(body)


async def _plain_error(request: Request, error: HttpError) -> Response:
    return PlainTextResponse(str(error), error.status, error.headers)


def require_auth(
    app: ASGIApp,
    authenticate: Callable[[Request], Awaitable[object]],
    on_error: Callable[[Request, HttpError], Awaitable[Response]] = _plain_error,
) -> ASGIApp:
    """Wrap an app, so that a request is authenticated before it is routed or its body is read.

    `authenticate` raises HttpError, or returns what the app then finds in `request.auth`.
    """

    async def middleware(scope: Scope, receive: Receive, send: Send) -> None:
        request, respond = Request(scope, receive), app
        try:
            scope["auth"] = await authenticate(request)
        except HttpError as error:
            respond = await on_error(request, error)
        await respond(scope, receive, send)

    return middleware
