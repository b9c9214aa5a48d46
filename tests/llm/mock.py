"""Both providers' APIs on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "the-key-that-must-not-leak"
REFUSAL = object()


class Raw(NamedTuple):
    status: int
    body: str = ""
    headers: tuple = ()


class Request(NamedTuple):
    path: str
    headers: dict
    text: str

    @property
    def data(self):
        body = json.loads(self.text)
        if "messages" in body:
            return json.loads(body["messages"][0]["content"])
        return json.loads(body["contents"][0]["parts"][0]["text"])

    @property
    def subjects(self):
        return [commit["message"].partition("\n")[0] for commit in self.data]


class Mock:
    """`answer` makes of a request JSON for the model to say, its very text, `REFUSAL` or `Raw`."""

    def __init__(self):
        self.requests, self.says, self.answer = [], {}, self.usual
        self.arrived, self.released = threading.Event(), threading.Event()
        self.released.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def usual(self, request):
        """The decisions that `says` has for each subject."""
        if isinstance(request.data, dict):
            return {"paragraph": "Prices now need a currency."}
        return {
            "decisions": [
                {"commit": commit["commit"], "text": text, "rationale": "It is safer."}
                for commit, subject in zip(request.data, request.subjects, strict=True)
                for text in self.says.get(subject, ())
            ]
        }

    @property
    def sent(self):
        return "".join(request.text for request in self.requests)

    def close(self):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mock, text = self.server.mock, self.rfile.read(int(self.headers["Content-Length"])).decode()
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, text)
        mock.requests.append(request)
        mock.arrived.set()
        mock.released.wait()
        answer = mock.answer(request)
        if not isinstance(answer, Raw):
            said = json.dumps(answer) if isinstance(answer, dict) else answer
            wrap = _anthropic if self.path.endswith("/messages") else _gemini
            answer = Raw(200, json.dumps(wrap(said)))
        self.send_response(answer.status)
        for header in (("Content-Type", "application/json"), *answer.headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(answer.body.encode())

    def log_message(self, *_):
        pass


def _anthropic(said):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "mock",
        "content": [] if said is REFUSAL else [{"type": "text", "text": said}],
        "stop_reason": "refusal" if said is REFUSAL else "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def _gemini(said):
    if said is REFUSAL:
        return {"promptFeedback": {"blockReason": "SAFETY"}}
    content = {"role": "model", "parts": [{"text": said}]}
    return {"candidates": [{"content": content, "finishReason": "STOP"}]}
