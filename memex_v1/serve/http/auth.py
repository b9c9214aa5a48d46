"""Authenticate HTTP requests by their bearer token, and limit how often each caller may ask."""

import math
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import anyio
from starlette.requests import Request

from memex_v1.knowledge.storage.api_keys import OWNER, ApiKey, secret_digest
from memex_v1.util.files import atomic_write
from memex_v1.util.http import HttpError
from memex_v1.util.text import to_text

TOKEN_FILE = "serve.token"
MAX_FAILURES = 30  # a minute, from one address
_MAX_CALLERS = 10_000  # keys, and addresses
_LOOKUP_TIMEOUT = 5.0  # seconds for the store to find a key

KeyFinder = Callable[[str], ApiKey | None]  # by its digest


def owner_token(home: Path) -> str:
    """Read or make the owner's token. Other users can reach a loopback port, but not this file."""
    file = home / TOKEN_FILE
    with suppress(FileNotFoundError):
        if token := to_text(file.read_bytes()).strip():
            return token
    token = secrets.token_urlsafe(32)
    atomic_write(file, token.encode())
    return token


class RateLimiter:
    """A token bucket for each caller: `rate` requests a minute, which may come all at once."""

    def __init__(self, rate: int, unit: str) -> None:
        self._rate, self._unit = rate, unit
        self._left: dict[str, tuple[float, float]] = {}  # how many, and when; the idlest first

    def __contains__(self, caller: str) -> bool:
        return caller in self._left

    def spend(self, caller: str) -> None:
        now = time.monotonic()
        left, then = self._left.pop(caller, (self._rate, now))
        left = min(left + (now - then) * self._rate / 60, self._rate)
        self._left[caller] = (left - 1 if left >= 1 else left), now
        if len(self._left) > _MAX_CALLERS:
            del self._left[next(iter(self._left))]
        if left < 1:
            wait = math.ceil((1 - left) * 60 / self._rate)
            message = f"More than {self._rate:,} {self._unit} in a minute. Try again in {wait} s."
            raise HttpError(429, message, {"Retry-After": str(wait)})


class Authenticator:
    """Admits the owner if it has a `token`, and API keys if it can `find` them."""

    def __init__(self, token: str | None, find: KeyFinder | None = None, rate: int = 1) -> None:
        self._token, self._find = token, find
        self._requests = RateLimiter(rate, "requests with this key")
        self._failures = RateLimiter(MAX_FAILURES, "requests without a valid key from this address")
        # A key is looked up for each request, so a revocation holds at once. Keys that have never
        # passed queue apart: a flood of them costs the store little, and delays no known key.
        # An address never bars a valid key, since it may be a whole team's proxy.
        self._known_queue, self._new_queue = anyio.CapacityLimiter(16), anyio.CapacityLimiter(4)

    async def authenticate(self, request: Request) -> ApiKey:
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        offered = offered.strip() if scheme.lower() == "bearer" else ""
        if self._token and secrets.compare_digest(offered.encode(), self._token.encode()):
            return OWNER
        digest = secret_digest(offered)
        key = await self._look_up(digest, self._find) if digest and self._find else None
        if key and not key.revoked:
            return key
        if self._find and not key:
            self._failures.spend(request.client.host if request.client else "")
        message = "This key was revoked. Ask an admin for a new one." if key else self._advice()
        raise HttpError(401, message, {"WWW-Authenticate": "Bearer"})

    async def _look_up(self, digest: str, find: KeyFinder) -> ApiKey | None:
        if is_known := digest in self._requests:
            self._requests.spend(digest)
        queue = self._known_queue if is_known else self._new_queue
        with anyio.move_on_after(_LOOKUP_TIMEOUT):
            key = await anyio.to_thread.run_sync(
                find, digest, abandon_on_cancel=True, limiter=queue
            )
            if key and not is_known:
                self._requests.spend(digest)
            return key
        raise HttpError(503, "The server's store does not answer, and nothing was done. Try again.")

    def _advice(self) -> str:
        means = []
        if self._find:
            means.append("a key that `memex keys add` made for this server")
        if self._token:
            means.append(f"the token in memex's {TOKEN_FILE}")
        return f"Send `Authorization: Bearer` with {', or '.join(means)}."
