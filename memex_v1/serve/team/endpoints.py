"""How a module declares routes: blocking functions of a call, each with the least role for it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from starlette.responses import Response

from memex_v1.code import quoting
from memex_v1.knowledge.storage.api_keys import ApiKey, KeyRole
from memex_v1.repo.identity import check_id
from memex_v1.serve.access import Forbidden
from memex_v1.serve.service import QueryService
from memex_v1.util.errors import MemexError

MAX_BODY = 4 * 2**20  # bytes of a request's body, unpacked, unless its route says otherwise

Json = dict[str, Any]


@dataclass(frozen=True)
class TeamRequest:
    key: ApiKey  # on an open route, one that sees no project
    service: QueryService
    query: Mapping[str, str]
    body: bytes

    @property
    def project(self) -> str:
        """The whole id that `?project=` gives. The store need not have it yet."""
        if not (id := self.query.get("project", "").strip()):
            raise MemexError("Name a project: add ?project=ID to the address.")
        if not self.key.sees(id):
            raise Forbidden(f"The key of {self.key.name} is not for {quoting.name(id)}.")
        return check_id(id)

    def json(self) -> Json:
        try:
            value = json.loads(self.body, parse_constant=_refuse)
        except (ValueError, RecursionError) as error:
            raise MemexError(f"The request's body is not JSON: {error}.") from None
        if not isinstance(value, dict):
            raise MemexError("The request's body must be a JSON object.")
        return value


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is no number")


Handler = Callable[[TeamRequest], Json | Response]
Function = TypeVar("Function", bound=Handler)


class Endpoint(NamedTuple):
    method: str
    path: str  # exact: what varies goes in the query
    role: KeyRole | None  # with none, it is open to anyone
    handler: Handler
    largest: int


class Endpoints:
    def __init__(self) -> None:
        self._routes: list[Endpoint] = []

    def __iter__(self) -> Iterator[Endpoint]:
        return iter(self._routes)

    def get(self, path: str, role: KeyRole | None) -> Callable[[Function], Function]:
        return self._adding("GET", path, role, 0)

    def post(
        self, path: str, role: KeyRole, largest: int = MAX_BODY
    ) -> Callable[[Function], Function]:
        return self._adding("POST", path, role, largest)

    def _adding(
        self, method: str, path: str, role: KeyRole | None, largest: int
    ) -> Callable[[Function], Function]:
        def add(handler: Function) -> Function:
            self._routes.append(Endpoint(method, path, role, handler, largest))
            return handler

        return add
