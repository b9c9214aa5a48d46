"""A model's API on loopback, for which the test is the model.

Each request waits until the test answers it. So between two lines of a test the client stands
still, as it does while a real model thinks, and nothing depends on timing.
"""

import json
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, Queue

PATIENCE = 60  # seconds; only a failing test waits this long


@dataclass
class Request:
    body: dict
    _events: Queue = field(default_factory=Queue)

    def answer(self, events):
        self._events.put(events)

    def stream(self):
        events = self._events.get()
        return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()


class Model(ThreadingHTTPServer):
    def __init__(self, subagent_header):
        interfaces = [name for _, name in socket.if_nameindex()]
        assert interfaces == ["lo"], "A client could reach the network. Use tests/clients/run."
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.subagent_header = subagent_header
        self.main, self.subagents = Queue(), Queue()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = Request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if not request.body.get("stream"):
            return self.send_error(404)  # such as a count of tokens, which the client does without
        model = self.server
        (model.subagents if model.subagent_header in self.headers else model.main).put(request)
        stream = request.stream()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(stream)))
        self.end_headers()
        return self.wfile.write(stream)

    def log_message(self, *_):
        pass


def take(queue, process):
    """The next item, or a failure that says what the client did in place of sending it."""
    for _ in range(PATIENCE * 10):
        has_exited = process.has_exited
        try:
            return queue.get(timeout=0.1)
        except Empty:
            if has_exited:
                break
    raise AssertionError(f"The client has stopped. It last printed:\n{process.output[-3000:]}")
