"""The HTTP client for one project on a team server. Its requests block, so no hook makes one."""

import gzip
import json
import os
import re
import ssl
import time
from collections.abc import Mapping
from functools import cache
from typing import Any

import httpx2

from memex_v1.knowledge.storage.protocol import Unavailable
from memex_v1.knowledge.team.link import TeamLink
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

_TIMEOUT = 20.0
_GZIP_FROM, _MAX_BYTES = 1_000, 64 * 2**20  # bytes
_ATTEMPTS = 4  # while the server asks for a pause


class RequestRefused(MemexError):
    """The server has refused the request, and would do so again."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class TeamClient:
    def __init__(self, link: TeamLink, key: str, project: str, timeout: float = _TIMEOUT) -> None:
        """`timeout` is how many seconds the server may be silent."""
        self.link, self.project, self._key, self._timeout = link, project, key, timeout

    def get(self, path: str, **query: str) -> Json:
        return self._request("GET", path, query, b"")

    def post(self, path: str, body: Json | bytes, **query: str) -> Json:
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        return self._request("POST", path, query, content)

    def _request(self, method: str, path: str, query: Mapping[str, str], content: bytes) -> Json:
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        if len(content) > _GZIP_FROM:
            content, headers["Content-Encoding"] = gzip.compress(content, 3), "gzip"
        url, params = f"{self.link.url}{path}", {"project": self.project, **query}
        for attempts_left in reversed(range(_ATTEMPTS)):
            reply, body = self._send(method, url, params=params, headers=headers, content=content)
            pause = reply.headers.get("retry-after", "")[:9]
            is_brief = reply.status_code == 429 and pause.isdecimal() and int(pause) < self._timeout
            if not (is_brief and attempts_left):
                break
            time.sleep(int(pause))
        return self._decode(reply, body)

    def _send(self, method: str, url: str, **request: Any) -> tuple[httpx2.Response, bytes]:
        """Send one request. No redirect is followed, and no proxy or password is inherited."""
        body, verify = bytearray(), _ssl_context(self.link.authorities)
        try:
            with (
                httpx2.Client(verify=verify, timeout=self._timeout, trust_env=False) as http,
                http.stream(method, url, **request) as response,
            ):
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > _MAX_BYTES:
                        raise self._not_memex(response.status_code)
        except httpx2.TimeoutException:
            raise Unavailable(
                f"{self.link.url} has not answered in {self._timeout:g} s. Check the network, and "
                "that the server runs."
            ) from None
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise Unavailable(self._unreachable(str(error) or type(error).__name__)) from None
        return response, bytes(body)

    def _unreachable(self, cause: str) -> str:
        fix = "Check the address and the network, and that the server runs."
        if "certificate" in cause.lower():
            fix = "If your team signs its own, name its CA's file in SSL_CERT_FILE and join again."
        elif re.search("wrong.version.number|record.layer.failure", cause, re.IGNORECASE):
            fix = "It seems to speak plain HTTP. Join with http://, or put a TLS proxy in front."
        return f"{self.link.url} cannot be reached ({self._quoted(cause)}). {fix}"

    def _decode(self, reply: httpx2.Response, body: bytes) -> Json:
        url, status, answer = self.link.url, reply.status_code, _parsed(body)
        if status == 200 and answer is not None:
            return answer
        if 300 <= status < 400:
            where = self._quoted(reply.headers.get("location", "another address"))
            cause = f"{url} redirects to {where}, and memex takes no key there"
            raise RequestRefused(f"{cause}. Join with the server's final address.", status)
        said = self._quoted(str((answer or {}).get("error", "")))
        if status == 429 or status >= 500:
            raise Unavailable(f"{url} cannot serve now (HTTP {status}). {said}".strip())
        if status == 401:
            fix = "Ask an admin for another, and run `memex team join` with it."
            raise RequestRefused(f"{url} does not know this key, or has revoked it. {fix}", status)
        if status == 413 and not said:
            said = "Let the proxy in front of it take larger requests."
        if not said:
            raise self._not_memex(status)
        raise RequestRefused(f"{url} has refused (HTTP {status}). {said}", status)

    def _not_memex(self, status: int) -> RequestRefused:
        cause = f"What answers at {self.link.url} is no memex team server (HTTP {status})"
        return RequestRefused(f"{cause}. Check the address.", status)

    def _quoted(self, text: str) -> str:
        return " ".join(text.replace(self._key, "…").split())[:400]


def _parsed(body: bytes) -> Json | None:
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


@cache
def _ssl_context(authorities: str) -> ssl.SSLContext:
    if not authorities:
        return httpx2.create_ssl_context(trust_env=False)
    try:
        if os.path.isdir(authorities):
            return ssl.create_default_context(capath=authorities)
        return ssl.create_default_context(cafile=authorities)
    except OSError as error:
        raise MemexError(
            f"The certificates in {authorities} cannot be read ({error.strerror}). Name a PEM file "
            "in SSL_CERT_FILE, or unset that, and run `memex team join` again."
        ) from None
