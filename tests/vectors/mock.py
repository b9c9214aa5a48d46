"""An OpenAI-compatible embedding server on loopback, with a real model behind it."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from memex_v1.knowledge.vectors.local import LocalEmbedder


class Server(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.model = [], LocalEmbedder(folder)
        self.reply = self.embeddings  # from the texts, a status and a body
        self.released = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    @property
    def texts(self):
        return [text for _, _, body in self.requests for text in body["input"]]

    def embeddings(self, texts, width=None):
        """Backwards and not of length 1, both of which the API allows."""
        vectors = (3 * self.model.embed(texts, 0)[:, :width]).tolist()
        data = [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)]
        return 200, {"data": data[::-1]}

    def hang(self, texts):
        self.released.wait()
        return 503, {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        status, answer = self.server.reply(body["input"])
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Location", f"{self.server.url}/elsewhere")
            self.end_headers()
            self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    def log_message(self, *_):
        pass
