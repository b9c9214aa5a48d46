"""Who is calling over HTTP, and whether they may call again so soon."""

from __future__ import annotations

import math
import os
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import anyio
from starlette.requests import Request

from memex_v1.knowledge.storage.api_keys import OWNER, ApiKey, secret_digest
from memex_v1.serve.http.listening import HttpError

TOKEN_FILE = "serve.token"


def owner_token(home: Path) -> str:
    """Other users of this machine can reach a loopback port. They cannot read this file."""
    file = home / TOKEN_FILE
    with suppress(FileNotFoundError):
        if token := file.read_text("utf-8-sig", "replace").strip():
            return token
    with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as stream:
        stream.write(token := secrets.token_urlsafe(32))
    return token


FAILURES = 30  # a minute, from one address
_REMEMBERED = 10_000  # keys, and addresses
_PATIENCE = 5.0  # seconds for the store to find a key

Finder = Callable[[str], ApiKey | None]  # by its digest


class RateLimiter:
    """So many a minute for each caller. What is not used is saved up, for one minute."""

    def __init__(self, rate: int, of: str) -> None:
        self._rate, self._of = rate, of
        self._left: dict[str, tuple[float, float]] = {}  # how many, and when; the idlest first

    def __contains__(self, caller: str) -> bool:
        return caller in self._left

    def spend(self, caller: str) -> None:
        now = time.monotonic()
        left, then = self._left.pop(caller, (self._rate, now))
        left = min(left + (now - then) * self._rate / 60, self._rate)
        self._left[caller] = left - (left >= 1), now
        if len(self._left) > _REMEMBERED:
            del self._left[next(iter(self._left))]
        if left < 1:
            wait = math.ceil((1 - left) * 60 / self._rate)
            message = f"More than {self._rate:,} {self._of} in a minute. Try again in {wait} s."
            raise HttpError(429, message, {"Retry-After": str(wait)})


class Authenticator:
    def __init__(self, token: str | None, find: Finder | None = None, rate: int = 1) -> None:
        """It admits the owner if there is a `token`, and keys if it can `find` them."""
        self._token, self._find = token, find
        self._requests = RateLimiter(rate, "requests with this key")
        self._failures = RateLimiter(FAILURES, "requests without a valid key from this address")
        # A key is looked up for each request, so that a revocation needs no telling. Those that
        # have never passed queue apart: a flood of them costs the store little, and holds up no
        # regular. Nor does an address ever bar a valid key, for it may be a whole team's proxy.
        self._regulars, self._strangers = anyio.CapacityLimiter(16), anyio.CapacityLimiter(4)

    async def admit(self, request: Request) -> ApiKey:
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        offered = offered.strip() if scheme.lower() == "bearer" else ""
        if self._token and secrets.compare_digest(offered.encode(), self._token.encode()):
            return OWNER
        digest = secret_digest(offered)
        key = await self._key(digest, self._find) if digest and self._find else None
        if key and not key.revoked:
            return key
        if self._find and not key:
            self._failures.spend(request.client.host if request.client else "")
        message = "This key was revoked. Ask an admin for a new one." if key else self._advice()
        raise HttpError(401, message, {"WWW-Authenticate": "Bearer"})

    async def _key(self, digest: str, find: Finder) -> ApiKey | None:
        if is_regular := digest in self._requests:
            self._requests.spend(digest)
        queue = self._regulars if is_regular else self._strangers
        with anyio.move_on_after(_PATIENCE):
            key = await anyio.to_thread.run_sync(
                find, digest, abandon_on_cancel=True, limiter=queue
            )
            if key and not is_regular:
                self._requests.spend(digest)
            return key
        raise HttpError(503, "The server's store does not answer, and nothing was done. Try again.")

    def _advice(self) -> str:
        means = {
            "a key that `memex keys add` made for this server": self._find,
            f"the token in memex's {TOKEN_FILE}": self._token,
        }
        return f"Send `Authorization: Bearer` with {', or '.join(k for k in means if means[k])}."
