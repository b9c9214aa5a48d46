"""Serve the memory tool over HTTP: a command is the body of a POST, its result the response."""

import socket

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from memex_v1.serve.http import listening
from memex_v1.serve.http.auth import Authenticator
from memex_v1.serve.memory_tool.backend import MemoryToolBackend, error_result
from memex_v1.serve.memory_tool.commands import MAX_REQUEST, TOO_LARGE
from memex_v1.util.http import BodyTooLarge, read_body, require_auth

PATH = "/memory"


async def serve(backend: MemoryToolBackend, listener: socket.socket, token: str) -> None:
    async def answer(request: Request) -> Response:
        try:
            body = await read_body(request, MAX_REQUEST)
        except BodyTooLarge:
            return JSONResponse(error_result(TOO_LARGE), 413)
        except ClientDisconnect:
            return Response(status_code=400)
        # Always 200: an error of the tool is for the model, and no failure of the request.
        return JSONResponse(await backend.answer(body))

    app = Starlette(routes=[Route(PATH, answer, methods=["POST"])])
    await listening.serve_app(require_auth(app, Authenticator(token).authenticate), listener)
