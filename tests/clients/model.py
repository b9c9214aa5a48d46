"""A model's API on loopback, for which the test is the model.

Each request waits until the test answers it. So between two lines of a test the client stands
still, as it does while a real model thinks, and nothing depends on timing.
"""

import json
import socket
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, Queue

WAIT_TIMEOUT = 60  # seconds; only a failing test waits this long


@dataclass
class Request:
    path: str
    headers: Message
    body: dict
    _events: Queue = field(default_factory=Queue)

    def answer(self, events):
        self._events.put(events)

    def stream(self):
        return "".join(map(_sent, self._events.get())).encode()


def _sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class Model(ThreadingHTTPServer):
    def __init__(self, client):
        interfaces = [name for _, name in socket.if_nameindex()]
        assert interfaces == ["lo"], "A client could reach the network. Use tests/clients/run."
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.client = client
        self.main, self.subagents = Queue(), Queue()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        request = Request(self.path, self.headers, json.loads(body))
        if model.client.is_turn(request):
            (model.subagents if model.client.is_subagent(request) else model.main).put(request)
            self._send("text/event-stream", request.stream())
        elif reply := model.client.aside(request):
            self._send("application/json", json.dumps(reply).encode())
        else:
            self.send_error(404)

    def _send(self, kind, body):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def take(queue, process):
    """The next item, or a failure that says what the client did in place of sending it."""
    for _ in range(WAIT_TIMEOUT * 10):
        has_exited = process.has_exited
        try:
            return queue.get(timeout=0.1)
        except Empty:
            if has_exited:
                break
    raise AssertionError(f"The client has stopped. It last printed:\n{process.output[-3000:]}")
