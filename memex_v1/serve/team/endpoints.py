"""What a team route is made of: a blocking handler, and the least role that may call it."""

import json
from collections.abc import Callable, Mapping
from typing import NamedTuple

from starlette.responses import Response

from memex_v1.code import quoting
from memex_v1.knowledge.storage.api_keys import ApiKey, KeyRole
from memex_v1.knowledge.storage.protocol import Store
from memex_v1.repo.identity import check_id
from memex_v1.serve.access import Forbidden
from memex_v1.serve.service import QueryService
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

MAX_BODY = 4 * 2**20  # bytes of a request's body, unpacked, unless its route says otherwise


class TeamRequest(NamedTuple):
    key: ApiKey  # on an open route, one that sees no project
    service: QueryService
    query: Mapping[str, str]
    body: bytes

    @property
    def project(self) -> str:
        """The full id in `?project=`, if the key may see it. The store need not have it yet."""
        if not (id := self.query.get("project", "").strip()):
            raise MemexError("Name a project: add ?project=ID to the address.")
        if not self.key.sees(id):
            raise Forbidden(f"The key of {self.key.name} is not for {quoting.name(id)}.")
        return check_id(id)

    @property
    def store(self) -> Store:
        project = self.project  # first, so that a key is refused even while the store is down
        return self.service.manager.store_of(project)

    def json(self) -> Json:
        try:
            value = json.loads(self.body, parse_constant=_reject_constant)
        except (ValueError, RecursionError) as error:
            raise MemexError(f"The request's body is not JSON: {error}.") from None
        if not isinstance(value, dict):
            raise MemexError("The request's body must be a JSON object.")
        return value


def _reject_constant(constant: str) -> None:
    raise ValueError(f"{constant} is no number")


class Endpoint(NamedTuple):
    method: str
    path: str  # exact: what varies goes in the query
    role: KeyRole | None  # with none, it is open to anyone
    handler: Callable[[TeamRequest], Json | Response]
    max_body: int = MAX_BODY  # a GET takes no body, whatever this says
