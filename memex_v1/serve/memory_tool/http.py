"""A request as the body of a POST, and its result as the body of the response."""

import socket

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from memex_v1.serve import web
from memex_v1.serve.gate import Gate
from memex_v1.serve.memory_tool.commands import LARGEST
from memex_v1.serve.memory_tool.memories import Memories

PATH = "/memory"


async def serve(memories: Memories, listener: socket.socket, token: str) -> None:
    async def answer(request: Request) -> Response:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > LARGEST:
                    break
        except ClientDisconnect:
            return Response(status_code=400)
        result = await memories.answer(bytes(body))
        # An error of the tool is for the model, so its caller should not take it for a failure.
        return JSONResponse(result._asdict(), 413 if len(body) > LARGEST else 200)

    gate, app = Gate(token), Starlette(routes=[Route(PATH, answer, methods=["POST"])])

    async def admit(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await gate.admit(Request(scope))
        except web.Refusal as refusal:
            response = PlainTextResponse(str(refusal), refusal.status, refusal.headers)
            return await response(scope, receive, send)
        return await app(scope, receive, send)

    await web.serve_app(admit, listener)
