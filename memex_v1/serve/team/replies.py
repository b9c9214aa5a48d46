"""Answers and errors as JSON."""

from __future__ import annotations

import json
import sqlite3
from contextlib import suppress

import anyio
from mcp.types import INTERNAL_ERROR
from starlette.requests import Request
from starlette.responses import Response

from memex_v1.knowledge.storage.protocol import Unavailable
from memex_v1.serve.access import Forbidden, NoProject
from memex_v1.serve.http.listening import HttpError, body_of
from memex_v1.serve.team.endpoints import Json

_STATUSES = {Forbidden: 403, NoProject: 404, Unavailable: 503}
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_GLANCE_BYTES, _GLANCE_SECONDS = 2**17, 1  # at the body of one who was not admitted


def as_json(body: Json, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    text = json.dumps(body, separators=(",", ":"))  # as ASCII, in which even half a character goes
    return Response(text, status, _HEADERS | (headers or {}), "application/json")


def refusal(error: Exception, body: Json | None = None) -> Response:
    headers = error.headers if isinstance(error, HttpError) else None
    return as_json(body or {"error": str(error)}, _status(error), headers)


async def refusal_of_call(error: Exception, request: Request) -> Response:
    """Some MCP clients show only a JSON-RPC error, and Codex waits on if that lacks its id."""
    with suppress(HttpError, ValueError, RecursionError), anyio.move_on_after(_GLANCE_SECONDS):
        match json.loads(await body_of(request, _GLANCE_BYTES)):
            case {"id": int(id) | str(id)}:
                reason = {"code": INTERNAL_ERROR, "message": str(error)}
                return refusal(error, {"jsonrpc": "2.0", "id": id, "error": reason})
    return refusal(error)


def _status(error: Exception) -> int:
    if isinstance(error, HttpError):
        return error.status
    if isinstance(error, OSError) or isinstance(error.__cause__, sqlite3.Error):
        return 503  # no fault of the request's, so it is worth sending again
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
