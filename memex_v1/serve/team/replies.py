"""Turn the team server's results and errors into JSON responses."""

import json
import sqlite3
from contextlib import suppress

import anyio
from mcp.types import INTERNAL_ERROR
from starlette.requests import Request
from starlette.responses import Response

from memex_v1.knowledge.storage.protocol import Unavailable
from memex_v1.serve.access import Forbidden, NoProject
from memex_v1.serve.http.body import read_unpacked
from memex_v1.util.http import HttpError
from memex_v1.util.json_types import Json

_STATUSES = {Forbidden: 403, NoProject: 404, Unavailable: 503}
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_PEEK_BYTES, _PEEK_TIMEOUT = 2**17, 1  # for the body of a request that was not admitted


def as_json(body: Json, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    text = json.dumps(body, separators=(",", ":"))  # as ASCII, which can carry a lone surrogate
    return Response(text, status, _HEADERS | (headers or {}), "application/json")


def error_response(error: Exception) -> Response:
    body = {"error": str(error)}
    if isinstance(error, HttpError):
        return as_json(body, error.status, error.headers)
    if isinstance(error, OSError) or isinstance(error.__cause__, sqlite3.Error):
        return as_json(body, 503)  # no fault of the request's, so it is worth sending again
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
    return as_json(body, status)


async def rpc_error_response(error: HttpError, request: Request) -> Response:
    """Refuse an MCP call in JSON-RPC, as some clients need. Codex hangs if the id is missing."""
    with suppress(HttpError, ValueError, RecursionError), anyio.move_on_after(_PEEK_TIMEOUT):
        match json.loads(await read_unpacked(request, _PEEK_BYTES)):
            case {"id": int(id) | str(id)}:
                reason = {"code": INTERNAL_ERROR, "message": str(error)}
                body = {"jsonrpc": "2.0", "id": id, "error": reason}
                return as_json(body, error.status, error.headers)
    return error_response(error)
