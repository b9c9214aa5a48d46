"""A request as the body of a POST, and its result as the body of the response."""

import socket

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from memex_v1.serve.http import listening
from memex_v1.serve.http.auth import Authenticator
from memex_v1.serve.memory_tool.backend import MemoryToolBackend
from memex_v1.serve.memory_tool.commands import MAX_REQUEST

PATH = "/memory"


async def serve(backend: MemoryToolBackend, listener: socket.socket, token: str) -> None:
    async def answer(request: Request) -> Response:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_REQUEST:
                    break
        except ClientDisconnect:
            return Response(status_code=400)
        result = await backend.answer(bytes(body))
        # An error of the tool is for the model, so its caller should not take it for a failure.
        return JSONResponse(result._asdict(), 413 if len(body) > MAX_REQUEST else 200)

    gate, app = Authenticator(token), Starlette(routes=[Route(PATH, answer, methods=["POST"])])

    async def admit(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await gate.admit(Request(scope))
        except listening.HttpError as refusal:
            response = PlainTextResponse(str(refusal), refusal.status, refusal.headers)
            return await response(scope, receive, send)
        return await app(scope, receive, send)

    await listening.serve_app(admit, listener)
